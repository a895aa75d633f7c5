import pytest
from distribution_sweep import sweep_distribution


@pytest.mark.parametrize(
    "name", ["Logistic", "TruncatedNormal", "VonMises", "Categorical", "Dirichlet", "Multinomial"]
)
def test_batched_prior_agrees_and_a_perturbed_one_disagrees(name):
    results = sweep_distribution(name, "batched", ["joint", "conditional"], draws=0)
    assert len(results) >= 4
    for case, (verdict, reason) in results.items():
        assert verdict == ("agree" if case[2] else "disagree"), (case, reason)


def test_round_off_error_does_not_fail_a_mean_field_without_monte_carlo_error():
    results = sweep_distribution("Logistic", "batched", ["mean field"])
    assert [verdict for verdict, _ in results.values()] == ["agree", "disagree"] * 2
