"""Fit one method on a source and an unlabelled target."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from textda.data.corpora.examples import Examples
from textda.experiment.method import Method
from textda.model.classifier import AdaptiveTextClassifier
from textda.model.methods import make_method


@dataclass
class Fitted:
    """A fitted method and its predictions for the target. For text, `classifier` holds the features too."""

    source: Examples
    target_inputs: Any
    chain: Any
    predictions: np.ndarray
    classifier: AdaptiveTextClassifier | None = None

    @cached_property
    def rows(self) -> tuple[Any, np.ndarray, np.ndarray]:
        """`X`, `y` and `sample_domain` in the original space: the source's rows, then the target's."""
        if self.classifier is None:
            return _stacked(self.source, self.target_inputs)
        vectorise = self.classifier.features_.transform
        return _stacked(replace(self.source, inputs=vectorise(self.source.inputs)), vectorise(self.target_inputs))

    @property
    def n_features(self) -> int:
        return int(self.classifier.features_.n_features_ if self.classifier else self.target_inputs.shape[1])

    @property
    def solver(self) -> dict[str, Any] | None:
        for step in self.chain.embeddings_:
            if hasattr(step, "converged_"):
                return {
                    "duality_gap": float(step.duality_gap_),
                    "residual": float(step.residual_),
                    "rank": int(step.rank_),
                    "cross_edges": int(step.cross_edges_),
                    "converged": bool(step.converged_),
                }
        return None

    def predictions_at(self, n_components: int) -> np.ndarray:
        """The predictions with another number of latent dimensions, from the same solve."""
        X, y, sample_domain = self.rows
        if self.classifier is None:
            return self.chain.resized(n_components, X, y, sample_domain).predict(X[sample_domain < 0])
        resized = copy.copy(self.classifier)
        positions = {label: position for position, label in enumerate(resized.classes_)}
        resized.chain_ = self.chain.resized(n_components, X, np.array([positions[label] for label in y]), sample_domain)
        return resized.predict(self.target_inputs)


def fit_method(method: Method, source: Examples, target_inputs: Any, encoder: str | None, random_state: int) -> Fitted:
    """The target's labels are no argument, so that they cannot reach a fit."""
    name, settings = method.arguments(random_state)
    if source.is_text:
        classifier = AdaptiveTextClassifier(name, encoder=encoder, random_state=random_state, settings=settings)
        predictions = classifier.fit_predict(source.inputs, source.labels.tolist(), target_inputs)
        return Fitted(source, target_inputs, classifier.chain_, predictions, classifier)
    X, y, sample_domain = _stacked(source, target_inputs)
    chain = make_method(name, settings, random_state).fit(X, y, sample_domain=sample_domain)
    return Fitted(source, target_inputs, chain, chain.predict(X[sample_domain < 0]))


def _stacked(source: Examples, target: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    blocks = [source.inputs, target]
    X = scipy.sparse.vstack(blocks, format="csr") if any(map(scipy.sparse.issparse, blocks)) else np.vstack(blocks)
    filler = np.repeat(source.labels[:1], target.shape[0], axis=0)  # y is never read on target rows
    return X, np.concatenate([source.labels, filler]), np.repeat([1, -1], [len(source), target.shape[0]])
