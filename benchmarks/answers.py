"""Answers to the exercises as students might write them, right and wrong. Model-written.

Each wrong one is a right one with one edit, and comes with words that its diagnosis must contain.
"""

PREAMBLE = """\
import numpy as np
import scipy.linalg as sl
from numpy.linalg import inv, slogdet, solve
from scipy import stats
"""

TEXTBOOK = {
    "least_squares": """
def least_squares(Phi, y):
    return inv(Phi.T @ Phi) @ Phi.T @ y
""",
    "noise_precision": """
def noise_precision(Phi, y):
    N, D = Phi.shape
    r = y - Phi @ np.linalg.pinv(Phi) @ y
    return N / (r @ r)
""",
    "ridge": """
def ridge(Phi, y, alpha, beta):
    N, D = Phi.shape
    return solve(Phi.T @ Phi + alpha / beta * np.eye(D), Phi.T @ y)
""",
    "posterior": """
def posterior(Phi, y, alpha, beta):
    A = alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi
    S = inv(A)
    m = beta * S @ Phi.T @ y
    return m, S
""",
    "update": """
def update(mean, cov, Phi, y, beta):
    S = inv(inv(cov) + beta * Phi.T @ Phi)
    return S @ (solve(cov, mean) + beta * Phi.T @ y), S
""",
    "predictive": """
def predictive(Phi, y, Phi_new, alpha, beta):
    S = inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    var = 1 / beta + np.diag(Phi_new @ S @ Phi_new.T)
    return beta * Phi_new @ S @ Phi.T @ y, var
""",
    "log_evidence": """
def log_evidence(Phi, y, alpha, beta):
    N, D = Phi.shape
    A = alpha * np.eye(D) + beta * Phi.T @ Phi
    m = beta * solve(A, Phi.T @ y)
    E = beta / 2 * np.sum((y - Phi @ m) ** 2) + alpha / 2 * m @ m
    logs = D / 2 * np.log(alpha) + N / 2 * np.log(beta)
    return logs - E - slogdet(A)[1] / 2 - N / 2 * np.log(2 * np.pi)
""",
    "gp_predictive": """
def gp_predictive(K, K_cross, k_new, y, beta):
    C = K + np.eye(len(y)) / beta
    var = k_new - np.sum(K_cross * solve(C, K_cross), axis=0) + 1 / beta
    return K_cross.T @ solve(C, y), var
""",
}

EDITS = {
    "least_squares": [
        ("inv(Phi.T @ Phi)", "(Phi.T @ Phi)", "not inverted"),
        ("inv(Phi.T @ Phi)", "(1 / (Phi.T @ Phi))", "entry by entry"),
        ("Phi.T @ Phi", "Phi @ Phi.T", "transposed"),
        ("@ Phi.T @ y", "@ Phi @ y", "transposed"),
        ("Phi.T @ Phi", "Phi.T * Phi", "entry by entry"),
        ("return inv", "return -inv", "sign"),
        ("@ y", "@ y / len(y)", "divided by N"),
    ],
    "noise_precision": [
        ("N / (r", "(N - D) / (r", "N − D"),
        ("N / (r", "(N - 1) / (r", "N − 1"),
        ("N / (r @ r)", "r @ r / N", "a variance where a precision"),
        ("N / (r @ r)", "1 / r.std()", None),
        ("N / (r @ r)", "np.sqrt(N / (r @ r))", "sd"),
        ("(r @ r)", "np.linalg.norm(r)", "never squared"),
        ("N / (r", "1 / (r", "N is missing"),
        ("N / (r @ r)", "r @ r / (N - D)", "N − D"),
    ],
    "ridge": [
        ("alpha / beta", "beta / alpha", "swapped"),
        ("alpha / beta", "alpha", "β is missing"),
        ("alpha / beta", "alpha * beta", "β is taken for a variance"),
        (" * np.eye(D)", "", "every entry"),
        ("+ alpha", "- alpha", "sign"),
        ("alpha / beta", "N * alpha / beta", "multiplied by N"),
        ("np.eye(D)", "np.eye(N)", "N and D"),
        ("np.eye(D)", "np.diag([0] + [1] * (D - 1))", "first diagonal entry"),
    ],
    "posterior": [
        ("m, S", "m, A", "a precision and a covariance"),
        ("m = beta * S", "m = S", "β is missing in the mean"),
        ("+ beta * Phi.T", "+ Phi.T", "β is missing in the precision"),
        ("A = alpha *", "alpha, beta = beta, alpha; A = alpha *", "swapped"),
        ("A = alpha *", "A = 1 / alpha *", "α is taken for a variance"),
        (" * np.eye(Phi.shape[1])", "", "every entry"),
        ("m, S", "m, np.diag(np.diag(S))", "only the diagonal"),
        ("m, S", "m, np.diag(S)", "only the diagonal"),
        ("m, S", "S, m", "wrong order"),
        ("m, S", "m, beta * S", "β is missing"),
        (
            "alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi",
            "beta * (Phi.T @ Phi + alpha)",
            "every entry",
        ),
        ("@ Phi.T @ y", "@ Phi @ y", "transposed"),
    ],
    "update": [
        ("solve(cov, mean) + ", "", "old mean's share is missing"),
        ("solve(cov, mean)", "cov @ mean", "not inverted in the mean"),
        ("inv(inv(cov)", "inv(cov", "not inverted in the precision"),
        ("+ beta * Phi.T @ y", "+ Phi.T @ y", "β is missing in the mean"),
        ("    S =", "    beta = 1 / beta\n    S =", "β is taken for a variance"),
        ("solve(cov, mean)", "mean", "old covariance"),
    ],
    "predictive": [
        ("1 / beta + ", "", "1/β is missing"),
        ("1 / beta + ", "beta + ", "β is taken for a variance"),
        (", var\n", ", np.sqrt(var)\n", "an sd where a variance"),
        ("1 / beta + ", "1 / alpha + ", "swapped"),
        ("return beta * ", "return ", "β is missing in the mean"),
        ("@ S @ Phi_new.T", "@ inv(S) @ Phi_new.T", "not inverted"),
        ("@ S @ Phi_new.T", "@ np.diag(np.diag(S)) @ Phi_new.T", "only the diagonal"),
        ("@ Phi.T @ y", "@ Phi @ y", "transposed"),
        ("np.diag(Phi_new @ S @ Phi_new.T)", "Phi_new @ S @ Phi_new.T", "whole covariance"),
    ],
    "log_evidence": [
        ("- slogdet", "+ slogdet", "log-determinant has the wrong sign"),
        ("- N / 2 * np.log(2", "- D / 2 * np.log(2", "D is used for N before ln 2π"),
        (" - N / 2 * np.log(2 * np.pi)", "", "ln 2π term is missing"),
        ("[1] / 2", "[1]", "twice too large"),
        (" + alpha / 2 * m @ m", "", "penalty is missing"),
        ("D / 2 * np.log(alpha)", "N / 2 * np.log(alpha)", "N is used for D"),
        ("slogdet(A)[1]", "np.linalg.det(A)", "logarithm"),
    ],
    "gp_predictive": [
        (" + 1 / beta", "", "1/β is missing in the predictive"),
        (" + np.eye(len(y)) / beta", "", "1/β is missing in the covariance"),
        ("np.eye(len(y)) / beta", "np.eye(len(y)) * beta", "β is taken for a variance"),
        ("np.eye(len(y)) / beta", "1 / beta", "every entry"),
        ("k_new - ", "k_new + ", "sign"),
        (", var\n", ", var**0.5\n", "an sd where a variance"),
    ],
}
WRONG = [
    (name, TEXTBOOK[name].replace(old, new), words)
    for name, edits in EDITS.items()
    for old, new, words in edits
]

_OTHER_WAYS = """
def least_squares(Phi, y):
    return np.linalg.lstsq(Phi, y)[0].tolist()

def least_squares(Phi, y):
    Q, R = np.linalg.qr(Phi)
    return sl.solve_triangular(R, Q.T @ y.reshape(-1, 1))

def least_squares(Phi, y):
    w, rate = np.zeros(Phi.shape[1]), 1 / np.sum(Phi**2)
    while np.abs(slope := Phi.T @ (Phi @ w - y)).max() > 1e-9:
        w -= rate * slope
    return w

def noise_precision(Phi, y):
    r = y - Phi @ solve(Phi.T @ Phi, Phi.T @ y)
    return len(y) / (r.T @ r)[0, 0]

def noise_precision(Phi, y):
    return len(y) / np.linalg.lstsq(Phi, y)[1]

def ridge(Phi, y, alpha, beta):
    return Phi.T @ solve(Phi @ Phi.T + alpha / beta * np.eye(len(y)), y)

def ridge(Phi, y, alpha, beta):
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    return Vt.T @ (s / (s**2 + alpha / beta) * (U.T @ y))

def posterior(Phi, y, alpha, beta):
    eye = np.eye(Phi.shape[1])
    factor = sl.cho_factor(alpha * eye + beta * Phi.T @ Phi)
    return [sl.cho_solve(factor, beta * Phi.T @ y)[:, None], sl.cho_solve(factor, eye).tolist()]

def posterior(Phi, y, alpha, beta):
    gain = Phi.T @ inv(Phi @ Phi.T + alpha / beta * np.eye(len(y)))
    return gain @ y, (np.eye(Phi.shape[1]) - gain @ Phi) / alpha

def posterior(Phi, y, alpha, beta):
    P = np.matrix(Phi)
    S = (alpha * np.eye(P.shape[1]) + beta * P.T * P).I
    return beta * S * P.T * np.matrix(y).T, S

def posterior(Phi, y, alpha, beta):
    Phi *= beta**0.5
    print("scaled", Phi)
    S = inv(alpha * np.eye(Phi.shape[1]) + Phi.T @ Phi)
    return S @ Phi.T @ y * beta**0.5, S

def update(mean, cov, Phi, y, beta):
    for row, target in zip(Phi, y):
        gain = cov @ row / (1 / beta + row @ cov @ row)
        mean, cov = mean + gain * (target - row @ mean), cov - np.outer(gain, row @ cov)
    return mean, cov

def predictive(Phi, y, Phi_new, alpha, beta):
    S = inv(alpha * np.eye(Phi.shape[1]) + beta * Phi.T @ Phi)
    m = beta * S @ Phi.T @ y
    return [row @ m for row in Phi_new], [1 / beta + row @ S @ row for row in Phi_new]

def predictive(Phi, y, Phi_new, alpha, beta):
    k = Phi @ Phi_new.T / alpha
    B = solve(Phi @ Phi.T / alpha + np.eye(len(y)) / beta, k)
    return B.T @ y, (Phi_new**2).sum(1) / alpha - (k * B).sum(0) + 1 / beta

def log_evidence(Phi, y, alpha, beta):
    return stats.multivariate_normal(cov=Phi @ Phi.T / alpha + np.eye(len(y)) / beta).logpdf(y)

def gp_predictive(K, K_cross, k_new, y, beta):
    L = np.linalg.cholesky(K + (1 / beta + 1e-8) * np.eye(len(K)))
    V = solve(L, K_cross)
    return V.T @ solve(L, y), k_new + 1 / beta - (V**2).sum(0)
"""
RIGHT = [
    *TEXTBOOK.items(),
    *((source.split()[1].partition("(")[0], source) for source in _OTHER_WAYS.split("\n\n")),
]


def function(name, source):
    namespace = {}
    exec(PREAMBLE + source, namespace)
    return namespace[name]
