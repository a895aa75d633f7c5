"""NIST's certified linear regression problems, read from ../shared/reference."""

import json
from pathlib import Path

import numpy as np

import bayescheck as bc

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
SETS = [
    *("Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"),
    *(f"Wampler{number}" for number in range(1, 6)),
]


def load(name):
    """x, y, the basis, and the certified weights and standard errors."""
    entry = json.loads((REFERENCE / "nist/certified.json").read_text())[name]
    table = np.loadtxt(REFERENCE / "nist" / entry["file"], delimiter=",", skiprows=1)
    basis = bc.Polynomial(entry["degree"] or 1, intercept=entry["intercept"])
    certified = (np.array(entry[key], float) for key in ("coefficients", "coefficient_sds"))
    return table[:, :-1], table[:, -1], basis, *certified


def digits(found, certified):
    """Correct digits of the worst entry: relative, or absolute where the true value is zero."""
    error = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(max(error.max(), 1e-15))
