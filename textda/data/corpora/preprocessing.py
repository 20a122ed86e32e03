"""The preprocessing steps that a corpus of ready-made features can declare. None reads a label."""

from collections.abc import Callable
from typing import Any

Step = Callable[[Any, Any], tuple[Any, Any]]  # (source matrix, target matrix) -> the same, processed


def dense(matrix: Any) -> Any:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def scale_rows(norm: str) -> Step:
    """Return a step that scales each row to unit `norm`, which is "l1" or "l2"."""

    def step(source: Any, target: Any) -> tuple[Any, Any]:
        from sklearn.preprocessing import normalize

        return normalize(source, norm=norm), normalize(target, norm=norm)

    return step


def standardise_each(source: Any, target: Any) -> tuple[Any, Any]:
    """Z-score the columns within each domain."""
    from sklearn.preprocessing import StandardScaler

    return StandardScaler().fit_transform(dense(source)), StandardScaler().fit_transform(dense(target))


def standardise_both(source: Any, target: Any) -> tuple[Any, Any]:
    """Z-score the columns over the two domains together."""
    import numpy as np
    from sklearn.preprocessing import StandardScaler

    both = StandardScaler().fit_transform(np.vstack([dense(source), dense(target)]))
    return both[: source.shape[0]], both[source.shape[0] :]


def shifted(matrix: Any, offset: float, absent: float | None) -> Any:
    """Add `offset` to every value, except that the value `absent` becomes 0."""
    if not offset and absent is None:
        return matrix
    values = dense(matrix)
    return (values + offset) * (values != absent)


STEPS: dict[str, Step] = {
    "unit_length": scale_rows("l2"),
    "unit_sum": scale_rows("l1"),
    "standardise_each": standardise_each,
    "standardise_both": standardise_both,
}
