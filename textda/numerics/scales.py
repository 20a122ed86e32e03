"""The spread of a matrix's rows, by which estimators make their defaults independent of its scale."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms
from sklearn.utils.sparsefuncs import mean_variance_axis

from textda.estimator import Matrix


def typical_norm(X: Matrix) -> float:
    """The root mean square of the rows' norms, or 1 if all are zero, so that `X` can always be divided by it."""
    return float(np.sqrt(row_norms(X, squared=True).mean(dtype=np.float64))) or 1.0


def total_variance(X: Matrix) -> float:
    """The mean squared distance of the rows from their mean, but no less than rounding error at their size."""
    variance = (mean_variance_axis(X, axis=0)[1] if sparse.issparse(X) else X.var(axis=0)).sum()
    return max(float(variance), 1e-12 * typical_norm(X) ** 2)
