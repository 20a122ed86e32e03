"""How likely a row's predicted label is to be right, by Bayesian logistic regression on the checked rows.

    logit P(right) = intercept + slope * rank + walk(rank) + offset[predicted class]

The rank is that of the row's confidence among all rows, so the confidences need not be calibrated. The random walk
lets the curve bend or turn down. Rows of one predicted class and one band of ranks form a cell, and share a chance.
"""

import numpy as np
from scipy.special import expit, log_expit, softmax
from scipy.stats import rankdata

BANDS = 20
# The standard deviations of the normal priors, in logits. All have the mean 0, so confidence is not trusted in advance.
INTERCEPT_SD, SLOPE_SD, WALK_SD = 4.0, 4.0, 2.0
OFFSET_SDS = (0.5, 1.5, 4.5)  # the data choose: classes may be alike, or some may be always wrong

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


def confidence_bands(confidences: np.ndarray) -> np.ndarray:
    """Cut the rows into `BANDS` bands of equal size, from the least sure up. Equal confidences share a band."""
    return (BANDS * (rankdata(confidences) - 0.5) / len(confidences)).astype(int)


def draw_chances(
    classes: np.ndarray, bands: np.ndarray, checked: np.ndarray, right: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw each cell's chance of a right label from the posterior.

    Parameters
    ----------
    classes, bands : ndarray of shape (n_cells,)
        Each cell's predicted class, as a number, and its band of confidence.
    checked, right : ndarray of shape (n_cells,)
        How many of its rows were checked, and how many of those were right.

    Returns
    -------
    ndarray of shape (draws, n_cells)
    """
    rank = (bands + 0.5) / BANDS - 0.5
    steps = (bands[:, None] >= np.arange(1, BANDS)) - np.linspace(1, 0, BANDS + 1)[1:-1]
    shared = np.column_stack([np.full(len(rank), INTERCEPT_SD), SLOPE_SD * rank, WALK_SD / BANDS**0.5 * steps])
    offsets = classes[:, None] == np.unique(classes)
    designs = [np.hstack([shared, sd * offsets]) for sd in OFFSET_SDS]
    seen = checked > 0
    fits = [normal_posterior(design[seen], checked[seen], right[seen]) for design in designs]
    counts = rng.multinomial(draws, softmax([evidence for _, _, evidence in fits]))
    logits = [
        rng.multivariate_normal(mean, covariance, count, method="cholesky") @ design.T
        for design, (mean, covariance, _), count in zip(designs, fits, counts, strict=True)
    ]
    return expit(np.vstack(logits))


def normal_posterior(X: np.ndarray, trials: np.ndarray, successes: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Fit a normal distribution to the posterior of a binomial logistic regression whose prior is standard normal.

    This is variational inference by damped natural-gradient steps. Unlike Laplace's approximation, it stays near the
    posterior's mass where no error was seen. It returns the mean, the covariance and the evidence lower bound.
    """
    curvature, pull = trials / 4, successes - trials / 2  # each observation's normal factor, in natural parameters
    previous = np.array(np.inf)
    for _ in range(200):
        covariance = np.linalg.inv(np.eye(X.shape[1]) + (X.T * curvature) @ X)
        mean = covariance @ (X.T @ pull)
        centre = X @ mean
        logits = centre[:, None] + np.sqrt(np.sum(X @ covariance * X, axis=1))[:, None] * _NODES
        if np.abs(logits - previous).max() < 0.03:
            break
        previous, chance = logits, expit(logits)
        wanted = trials * (chance * (1 - chance) @ _WEIGHTS)
        pull = (pull + successes - trials * (chance @ _WEIGHTS) + wanted * centre) / 2
        curvature = (curvature + wanted) / 2
    fit = successes @ log_expit(logits) @ _WEIGHTS + (trials - successes) @ log_expit(-logits) @ _WEIGHTS
    divergence = (np.trace(covariance) + mean @ mean - len(mean) - np.linalg.slogdet(covariance)[1]) / 2
    return mean, covariance, float(fit - divergence)
