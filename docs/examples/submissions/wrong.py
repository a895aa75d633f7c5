"""An example submission that forgets β in the mean."""

import numpy as np


def posterior(Phi, y, alpha, beta):
    cov = np.linalg.inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    return cov @ Phi.T @ y, cov
