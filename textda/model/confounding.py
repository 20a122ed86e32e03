"""Find the classes that a model could tell apart by their source alone."""

from collections.abc import Sequence

import numpy as np

SCARCE = 0.1
CHANCE = 0.01
MOST_NAMED = 8


def confounded(sizes: np.ndarray) -> np.ndarray:
    """Mark each class that shares no source with some other class. `sizes` is of shape (n_sources, n_classes).

    A source holds a class if it has over a tenth of the rows that the pooled mix would give it, so a few stray rows
    hide nothing. Classes so rare that chance would often keep them apart do not count.
    """
    source_shares, totals = sizes.sum(axis=1) / sizes.sum(), sizes.sum(axis=0)
    holds = sizes > SCARCE * np.outer(source_shares, totals)
    # At [a, b], the chance that all rows of b would miss the sources that hold a.
    by_chance = np.maximum(1 - source_shares @ holds, 0)[:, None] ** totals
    return (~(holds.T @ holds) & (by_chance * by_chance.T < CHANCE) & (np.minimum.outer(totals, totals) > 1)).any(
        axis=1
    )


def confounding_warning(classes: Sequence[object]) -> str:
    """Say which classes are confounded with their sources, and what mends it."""
    names = ", ".join(repr(str(name)[:40]) for name in classes[:MOST_NAMED]) + (", ..." * (len(classes) > MOST_NAMED))
    return (
        f"Source and class are confounded: of the classes {names}, some never occur in the same source. A source's "
        "style may then pass for its classes, and the score on the source flatters the model. Add texts of the "
        "missing classes to a source, or label some of the target."
    )
