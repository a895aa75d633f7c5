"""Record what varied calls return, to show that a refactoring changes nothing.

With one JSON path it writes a record. With two, it lists how the second differs from the first.
"""

import json
import math
import sys
import warnings
from pathlib import Path

import pymc as pm
from grading import outcomes
from slips import AFTERWARDS, example
from timing import bayescheck
from zoo import ZOO

import bayescheck as bc

ROOT = Path(__file__).resolve().parents[1]
PLANTS = ROOT / "docs/examples/plants.csv"
REGRESSION_OPTIONS = [
    "--x water --y height",
    "--x water --y height --degree 3 --alpha auto",
    "--x water --y height --basis fourier --alpha per-weight",
    "--x water --y height --basis gaussian --alpha 0.01 --unknown-noise",
    "--x water soil day --y height --noise-sd sd",
    "--formula height~water*soil --alpha 0.01 --beta 1",
    "--x water --y height --kernel RBF",
]


def summarize_result(result):
    findings = [[each.claim, each.test, each.outcome, each.resolution] for each in result.findings]
    return {"verdict": result.verdict, "mistake": result.mistake, "findings": findings}


def generate_records():
    """Yield a label and a JSON value for each call."""
    options = {"seed": 0, "draws": 0, "progress": False}
    for name, build in ZOO.items():
        with pm.Model() as model:
            right, wrong = build()
        for index, claim in enumerate([right, *wrong]):
            yield (
                f"claim {name} {index}",
                summarize_result(bc.verify_claim(model, claim, **options)),
            )
    for name, (right, edit) in {name: edit for name, *edit, _ in AFTERWARDS}.items():
        result = bc.verify_derivation(*example(name, right, edit), **options)
        yield f"derivation {name}", summarize_result(result)
    for arguments in REGRESSION_OPTIONS:
        record = bayescheck("verify", PLANTS, *arguments.split())
        for key in ("file", "command", "versions"):
            del record[key]
        yield f"verify {arguments}", record
    for path in sorted((ROOT / "benchmarks/classes").iterdir()):
        for number, exercise, _, status, feedback in outcomes(path, seed=0):
            yield f"mark {path.stem} {number} {exercise}", [status, feedback]


def find_differences(old, new, path=""):
    """Yield the path and both values wherever they differ by more than round-off error."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from find_differences(
                old.get(key, "absent"), new.get(key, "absent"), f"{path}/{key}"
            )
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        yield from find_differences(dict(enumerate(old)), dict(enumerate(new)), path)
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=1e-6, abs_tol=1e-10):
            yield path, old, new
    elif old != new:
        yield path, old, new


def main(*paths):
    if len(paths) == 1:
        with warnings.catch_warnings(action="ignore"):
            records = dict(generate_records())
        Path(paths[0]).write_text(json.dumps(records, indent=1), encoding="utf-8")
        return False
    old, new = (json.loads(Path(path).read_text(encoding="utf-8")) for path in paths)
    differences = list(find_differences(old, new))
    for path, old_value, new_value in differences:
        print(f"{path}: {old_value!r} became {new_value!r}")
    print(f"{len(old)} calls, {len(differences)} differences")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
