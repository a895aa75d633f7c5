"""Self-checks of claims, as commit d880eb0 stored them and as they are stored now."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import bayescheck as bc
from bayescheck.grading.sealed import seal, unseal

STORED_TEXT = Path(__file__).with_name("claim_checks_format_1.txt").read_text(encoding="utf-8")


@pytest.fixture(params=["format 1", "written again"])
def checks(request):
    stored = unseal(STORED_TEXT)
    return stored if request.param == "format 1" else unseal(seal(list(stored.values())))


@pytest.mark.parametrize(
    ("build_distribution", "expected"),
    [
        (lambda count, exposure: stats.gamma(count + 1, scale=1 / exposure), None),
        (
            lambda count, exposure: stats.gamma(count + 1, 1 / exposure),
            "The parameter loc of your gamma distribution for rate is not zero.",
        ),
        (
            lambda count, exposure: stats.gamma(count + 1, scale=exposure),
            "The parameter scale of your gamma distribution for rate",
        ),
    ],
)
def test_stored_parameters_name_the_mistake(checks, build_distribution, expected):
    def rate_posterior(count, exposure):
        return {"rate": build_distribution(count, exposure)}

    result = bc.check(rate_posterior, checks)
    assert result.status == ("wrong" if expected else "right")
    assert not expected or result.mistake.startswith(expected)


@pytest.mark.parametrize(("sign", "status"), [(-1, "right"), (1, "wrong")])
def test_stored_labels_match_the_kinds_of_claim(checks, sign, status):
    def rate_marginal(count, exposure):
        posterior = stats.gamma(count + 1, scale=1 / exposure)
        return [bc.Marginal("rate", posterior), bc.Evidence(sign * np.log(exposure))]

    assert bc.check(rate_marginal, checks).status == status
