"""The textbook formulas, literally, in high precision. The studies and the tests share them."""

from dataclasses import dataclass

import mpmath as mp
import numpy as np

# The textbook formula squares condition numbers of up to 1e50; this leaves 50 digits.
DIGITS = 150


@dataclass
class Truth:
    mean: np.ndarray
    cov: np.ndarray
    log_evidence: float
    curve_mean: np.ndarray
    curve_var: np.ndarray

    def error(self, fitted, x_new):
        """The worst error: of a mean in units of its sd, or of a variance relative to it."""
        variances, predicted = np.diag(self.cov), fitted.predict(x_new)
        return max(
            np.max(np.abs(fitted.mean - self.mean) / np.sqrt(variances)),
            np.max(np.abs(np.diag(fitted.cov) / variances - 1)),
            np.max(np.abs(predicted.mean - self.curve_mean) / np.sqrt(self.curve_var)),
            np.max(np.abs(predicted.curve_var / self.curve_var - 1)),
        )


def _design(x, degree):
    rows = np.asarray(x, float).tolist()
    if degree is None:
        return mp.matrix(rows)
    return mp.matrix([[mp.mpf(value) ** k for k in range(degree + 1)] for value in rows])


def _floats(matrix):
    return np.array(matrix.tolist(), dtype=float)


@mp.workdps(DIGITS)
def posterior(x, y, degree, alpha, beta, x_new):
    """With `degree=None`, x is Φ."""
    phi, new, y = _design(x, degree), _design(x_new, degree), mp.matrix(list(map(float, y)))
    alpha, beta = mp.mpf(float(alpha)), mp.mpf(float(beta))
    precision = alpha * mp.eye(phi.cols) + beta * phi.T * phi
    cov = precision**-1
    mean = beta * cov * (phi.T * y)
    energy = beta * mp.norm(y - phi * mean) ** 2 + alpha * mp.norm(mean) ** 2
    logs = phi.cols * mp.log(alpha) + phi.rows * mp.log(beta / (2 * mp.pi))
    evidence = (logs - energy - mp.log(mp.det(precision))) / 2
    curve_var = [float((new[i, :] * cov * new[i, :].T)[0]) for i in range(new.rows)]
    curve = _floats(new * mean)[:, 0], np.array(curve_var)
    return Truth(_floats(mean)[:, 0], _floats(cov), float(evidence), *curve)


@mp.workdps(DIGITS)
def least_squares(x, y, degree):
    phi = _design(x, degree)
    return _floats((phi.T * phi) ** -1 * (phi.T * mp.matrix(list(map(float, y)))))[:, 0]
