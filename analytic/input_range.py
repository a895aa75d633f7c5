"""The range of the fitted inputs, outside which a prediction is an extrapolation."""

from dataclasses import dataclass

import numpy as np

from bayescheck.inputs import Array, Mask

_FOLDED_ROWS = 64


@dataclass(frozen=True, eq=False)
class InputRange:
    """The least and the greatest value of each column of x. With no rows, they are +∞ and −∞."""

    lower: Array
    upper: Array

    @staticmethod
    def from_inputs(x: Array) -> InputRange:
        count = len(x) // _FOLDED_ROWS * _FOLDED_ROWS
        if count and x.shape[1] > 1 and x.flags.c_contiguous:
            # NumPy reduces many short rows slowly, so they are first folded into long ones.
            folded = x[:count].reshape(-1, _FOLDED_ROWS * x.shape[1])
            ends = np.reshape([folded.min(axis=0), folded.max(axis=0)], (-1, x.shape[1]))
            x = np.concatenate([ends, x[count:]])
        return InputRange(x.min(axis=0, initial=np.inf), x.max(axis=0, initial=-np.inf))

    def merge(self, other: InputRange | None) -> InputRange:
        if other is None or other.lower.shape != self.lower.shape:
            return self
        return InputRange(np.minimum(self.lower, other.lower), np.maximum(self.upper, other.upper))

    def find_outside(self, x: Array) -> Mask:
        """Return True for each row with a value outside its column's range, if there is a range."""
        return (((x < self.lower) | (x > self.upper)) & (self.lower <= self.upper)).any(axis=1)
