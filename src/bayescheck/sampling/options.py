"""The options that every `verify…` function takes."""

import secrets
from dataclasses import dataclass

from bayescheck.errors import InputError
from bayescheck.inputs import positive, whole
from bayescheck.progress import Progress

LEVEL = 0.001
MAX_UNKNOWNS = 500
MAX_STORED = 100_000_000  # chains × draws × unknowns


@dataclass(frozen=True)
class Options:
    """Pass any of these by name to a `verify…` function.

    Attributes
    ----------
    seed
        The same seed gives the same result. If None, one is drawn and kept in `result.seed`; a
        second claim about an unchanged model keeps that of the first, and so shares its draws.
    draws, chains
        The number of draws in each chain, and of chains. With `draws=0`, only the tests that need
        no sampler run.
    level
        The false-alarm rate: a right claim gets "disagree" at most this often.
    progress
        A function to call with a short message at each stage, or False for none. By default
        progress shows in a notebook and on a terminal.
    """

    seed: int | None = None
    draws: int = 8_000
    chains: int = 4
    level: float = LEVEL
    progress: Progress | bool | None = None

    def __post_init__(self) -> None:
        seed = secrets.randbits(32) if self.seed is None else self.seed
        object.__setattr__(self, "seed", whole(seed, "seed", 0, 2**63 - 1))
        whole(self.chains, "chains", 2, 64)
        if self.draws != 0:
            whole(self.draws, "Unless it is 0, draws", 100, 1_000_000)
        check_level(self.level)

    def check_size(self, unknowns: int) -> None:
        """Refuse, before any work, what is too large to sample."""
        whole(unknowns, "The number of unknowns", 1, MAX_UNKNOWNS)
        whole(self.draws, "For this model, draws", 0, MAX_STORED // (self.chains * unknowns))


def check_level(level: float) -> float:
    if positive(level, "level") > 0.2:
        raise InputError(f"level is a false-alarm rate, such as 0.001: at most 0.2, not {level}.")
    return float(level)
