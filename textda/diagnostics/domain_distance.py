"""How far apart two domains lie in a space."""

import numpy as np
from sklearn.utils.extmath import row_norms

from textda.estimator import Matrix
from textda.numerics.neighbours import nearest_neighbours

NEIGHBOURS = 10
FOLDS = 3


def mean_distance(X: Matrix, is_source: np.ndarray) -> float:
    """Return the distance between the domains' means, over the root-mean-square distance of rows from their mean."""
    X = X.astype(np.float64)
    contrast = np.where(is_source, 1 / is_source.sum(), -1 / (~is_source).sum())
    variance = row_norms(X, squared=True).mean() - np.sum(np.square(X.mean(axis=0)))
    return float(np.linalg.norm(X.T @ contrast) / np.sqrt(variance)) if variance > 0 else 0.0


def own_domain_share(X: Matrix, is_source: np.ndarray) -> float:
    """Return the share of a row's nearest neighbours that are of its own domain. Well-mixed domains give 0.5."""
    neighbours, _ = nearest_neighbours(X, min(NEIGHBOURS, X.shape[0] - 1))
    same = is_source[neighbours] == is_source[:, None]
    return float(same[is_source].mean() + same[~is_source].mean()) / 2


def separability(X: Matrix, is_source: np.ndarray) -> float | None:
    """Return the cross-validated balanced accuracy of a linear classifier of domains, or None for too few rows."""
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.svm import LinearSVC

    if min(is_source.sum(), (~is_source).sum()) < 3 * FOLDS:
        return None
    model, folds = (
        LinearSVC(class_weight="balanced", random_state=0),
        StratifiedKFold(FOLDS, shuffle=True, random_state=0),
    )
    return float(cross_val_score(model, X, is_source, cv=folds, scoring="balanced_accuracy").mean())
