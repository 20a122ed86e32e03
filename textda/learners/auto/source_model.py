"""The calibrated model of the labelled rows, from which adaptation starts."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from textda.learners.auto.calibration import stack
from textda.learners.auto.ridge import scores
from textda.learners.auto.views import DenseView, RowSample, SparseView


class SourceModel:
    """A ridge regression in each view, stacked into log-likelihoods by their leave-one-out scores.

    Parameters
    ----------
    views : sequence of views
    rows : RowSample
    codes : ndarray of shape (n_rows,)
        The position of each labelled row's class.
    weights : ndarray of shape (n_rows,)
        The weight of each row's domain. It is 0 on rows without a label.
    n_classes : int
    name_vectors : ndarray of shape (n_classes, n_dimensions), or None
        The classes' names in the last view. A row's similarity to them is one more score, which needs no labels.

    Attributes
    ----------
    posteriors : list of Posterior
    scales : ndarray of shape (n_views,)
    name_coef : ndarray of shape (n_dimensions, n_classes), or 0
        The names' calibrated linear model.
    biases : ndarray of shape (n_classes,)
    held_out : ndarray of shape (n_labelled, n_classes)
        The calibrated scores of the sampled labelled rows.
    view_scores : list of ndarray of shape (n_target, n_classes)
        Each view's scores of the target. Those of a labelled target row are held out.
    fixed_scores, target_scores : ndarray of shape (n_target, n_classes)
        The part of the target's calibrated scores that comes from the names and biases, and the whole of them.
    """

    def __init__(
        self,
        views: Sequence[SparseView | DenseView],
        rows: RowSample,
        codes: np.ndarray,
        weights: np.ndarray,
        n_classes: int,
        name_vectors: np.ndarray | None,
    ) -> None:
        one_hot, labelled = np.eye(n_classes, dtype=np.float32), rows.labelled
        self._codes, balanced = codes, _balanced(codes, weights, n_classes)
        targets = (one_hot - (np.bincount(codes, balanced, n_classes) / balanced.sum()).astype(np.float32))[codes]
        sizes = np.bincount(codes[labelled], minlength=n_classes)[codes[labelled]]
        # Leaving a row out tilts the class balance against it, which would hide the skill of a small sample.
        tilt = targets[labelled] * ((balanced / (balanced.sum() - balanced))[labelled] * (sizes > 1))[:, None]
        fitted = (view.fit(targets, balanced) for view in views)
        self.posteriors = [each._replace(held_out=each.held_out + tilt) for each in fitted]

        held_out = [each.held_out for each in self.posteriors]
        if name_vectors is not None:
            names = normalize(name_vectors - name_vectors.mean(axis=0)).T
            held_out.append(views[-1].labelled @ names)
        # Without its own row, a class of one has no example, so it says nothing about the scales.
        votes = _balanced(codes[labelled], weights[labelled], n_classes) * (sizes - 1) / sizes
        scales, self.biases = stack(np.array(held_out), one_hot[codes[labelled]], votes)
        self.held_out = np.tensordot(scales, held_out, 1) + self.biases
        self.scales, self.name_coef = scales[: len(views)], 0 if name_vectors is None else scales[-1] * names

        self.view_scores = [scores(view.target, each.coef) for view, each in zip(views, self.posteriors, strict=True)]
        _, in_target, in_labelled = np.intersect1d(rows.target, labelled, return_indices=True)
        for view_scores, posterior in zip(self.view_scores, self.posteriors, strict=True):
            view_scores[in_target] = posterior.held_out[in_labelled]
        self.fixed_scores = np.tile(self.biases, (len(rows.target), 1))
        if name_vectors is not None:
            self.fixed_scores += views[-1].target @ self.name_coef
        self.target_scores = self.fixed_scores + np.tensordot(self.scales, self.view_scores, 1)

    def add_to_target(self, offsets: np.ndarray) -> None:
        """Add an offset to each class's score for all rows but the labelled sample."""
        self.biases = self.biases + offsets
        self.fixed_scores, self.target_scores = self.fixed_scores + offsets, self.target_scores + offsets

    @property
    def offset_variance(self) -> float:
        """The posterior covariance of two distinct target rows' scores, on average: the variance of what they share."""
        n = len(self.target_scores)
        shared = [(each.covariance.sum(dtype=np.float64) - each.covariance.trace()) for each in self.posteriors]
        return max(float(np.average(shared, weights=self.scales**2)), 0) / max(n * (n - 1), 1)

    @property
    def unshifted_variance(self) -> float:
        """The offset variance that a sample of the source itself would show, at about the target's mix."""
        mix = softmax(self.target_scores.astype(np.float32), axis=1).sum(axis=0) / max(len(self.target_scores), 1)
        sizes = [np.bincount(self._codes[each.observed], minlength=len(mix)) for each in self.posteriors]
        return float(np.average(np.sum(mix**2 / np.maximum(sizes, 1), axis=1), weights=self.scales**2))


def _balanced(codes: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """Rescale the weights so that classes count about equally. Adding one example to each restrains the rarest."""
    sizes, totals = np.bincount(codes, weights > 0, n_classes), np.bincount(codes, weights, n_classes)
    balanced = weights * (sizes / (sizes + 1) / np.maximum(totals, 1e-12))[codes]
    return balanced * weights.sum() / balanced.sum()
