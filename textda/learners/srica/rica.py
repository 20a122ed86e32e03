"""One layer of reconstruction independent component analysis (Le, Karpenko, Ngiam and Ng)."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

SMOOTHING = 2.5e-3  # |a| is replaced by sqrt(a^2 + SMOOTHING)


def descend(objective: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, steps: int) -> np.ndarray:
    """At most `steps` of L-BFGS on an objective that returns its value and gradient."""
    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x


def rica_objective(flat: np.ndarray, X: np.ndarray, moments: np.ndarray, sparsity: float) -> tuple[float, np.ndarray]:
    """The mean over rows of  sparsity |Wx|_1 + |W'Wx - x|^2 / 2,  and its gradient. `moments` is X'X / n."""
    W = flat.reshape(-1, X.shape[1])
    responses = X @ W.T
    sizes = np.sqrt(responses**2 + SMOOTHING)
    error = W.T @ W - np.eye(X.shape[1])
    weighted = error @ moments
    value = sparsity * sizes.sum() / len(X) + np.vdot(weighted, error) / 2
    gradient = sparsity / len(X) * (responses / sizes).T @ X + W @ (weighted + weighted.T)
    return float(value), gradient.ravel()


def fit_rica(X: np.ndarray, sparsity: float, steps: int, rng: np.random.RandomState) -> np.ndarray:
    """The square matrix of filters W, one a row, for centred rows `X`."""
    start = np.linalg.qr(rng.standard_normal((X.shape[1],) * 2))[0]  # a rotation reconstructs exactly
    moments = X.T @ X / len(X)
    return descend(lambda flat: rica_objective(flat, X, moments, sparsity), start.ravel(), steps).reshape(start.shape)
