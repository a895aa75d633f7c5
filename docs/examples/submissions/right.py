"""An example submission that is right."""

import numpy as np


def posterior(Phi, y, alpha, beta):
    cov = np.linalg.inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    return beta * cov @ Phi.T @ y, cov
