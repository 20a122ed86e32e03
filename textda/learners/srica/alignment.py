"""Which groups of rows SRICA's KL term compares: the whole domains, and each class across them."""

import numpy as np
from scipy import sparse

from textda.learners.srica.autoencoder import Alignment

BALANCING_STEPS = 10


def align(is_source: np.ndarray, groups: np.ndarray, weight: float) -> Alignment:
    """Pair the source and target rows of each group that has both. `weight` is shared out by target rows."""
    paired = np.intersect1d(groups[is_source], groups[~is_source])

    def averaging(domain: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        rows = np.flatnonzero(domain & np.isin(groups, paired))
        pairs = np.searchsorted(paired, groups[rows])
        sizes = np.bincount(pairs, minlength=len(paired))
        return sparse.csr_array((1 / sizes[pairs], (pairs, rows)), shape=(len(paired), len(groups))), sizes

    (source, _), (target, sizes) = averaging(is_source), averaging(~is_source)
    return Alignment(source, target, weight * sizes / max(sizes.sum(), 1))


def combined(*alignments: Alignment) -> Alignment:
    """One alignment that holds the pairs of all the given ones."""
    sources, targets, weights = zip(*alignments, strict=True)
    return Alignment(sparse.vstack(sources, "csr"), sparse.vstack(targets, "csr"), np.concatenate(weights))


def pseudo_labels(proba: np.ndarray, neighbours: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Each row's pseudo-label, after averaging with its neighbours and Sinkhorn scaling to the class prior `mix`."""
    proba = proba + sum(proba[column] for column in neighbours.T) + 1e-12
    for _ in range(BALANCING_STEPS):
        proba /= proba.sum(axis=1, keepdims=True)
        proba *= mix / proba.mean(axis=0)
    return proba.argmax(axis=1)
