"""The classifier that takes raw texts and gives labels."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_regressor
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted

from textda.errors import TextdaError, require_two_classes
from textda.estimator import Matrix
from textda.features.text import says_nothing
from textda.model.chain import Chain
from textda.model.inputs import as_labels, as_texts, sorted_classes, uniform_classes
from textda.model.methods import make_method, text_features
from textda.model.steps import is_builtin
from textda.model.storage import read_model, unsaveable, write_model
from textda.numerics.class_prior import stated_mix
from textda.numerics.compiled import spans

MAX_CLASSES = 500
TEXTS_PER_BATCH = 50_000


class AdaptiveTextClassifier(ClassifierMixin, BaseEstimator):
    """Learn from labelled texts of one domain and unlabelled texts of another, to label the second.

    Parameters
    ----------
    method : str or estimator
        `auto`, another name that `textda list` shows, or a scikit-learn-style classifier. A step of a name may be
        `file.py:Class`, `module:Class` or `skada:Name`.
    encoder : str or None
        A sentence-transformers name or folder, whose vectors are used beside TF-IDF.
    class_mix : mapping of label to share, or None
        The target's class mix, if it is known.
    random_state : int or None
    settings : mapping or None
        Parameters of the method's steps, such as `{"n_components": 20}`.
    features : {"stems", "words", "encoder", "stems+encoder", "words+encoder"} or None
        What the method reads. None is "words" for `auto`, "encoder" for `probe` and "stems" for the others, with
        the encoder if one is named. An estimator whose tags say `input_tags.string` always gets the raw texts.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    class_mix_ : dict of label to share
        The target's class mix.
    class_mix_origin_ : {"stated", "assumed", "estimated"}
        Whether that mix was given, follows from the method's assumption that it is the source's, or was estimated.
    feature_set_ : str
        The features that were used: a value of `features`, or "text" for raw texts.
    features_ : TextFeatures
    chain_ : Chain
        The fitted method. Its classes are positions in `classes_`, or the labels themselves if a step is not textda's.
    """

    def __init__(
        self,
        method: Any = "auto",
        encoder: str | None = None,
        class_mix: Mapping[Any, float] | None = None,
        random_state: int | None = 0,
        settings: Mapping[str, Any] | None = None,
        features: str | None = None,
    ) -> None:
        self.method = method
        self.encoder = encoder
        self.class_mix = class_mix
        self.random_state = random_state
        self.settings = settings
        self.features = features

    @property
    def feature_set_(self) -> str:
        return self.features_.kind

    @property
    def class_mix_origin_(self) -> str:
        assumed = getattr(self.chain_.learner_, "assumes_source_mix", False)
        return "stated" if self.class_mix is not None else "assumed" if assumed else "estimated"

    def fit(
        self,
        source_texts: Iterable[str],
        source_labels: Iterable[Any],
        target_texts: Iterable[str],
        target_labels: Iterable[Any] | None = None,
    ) -> Self:
        """Fit the features and the method. `target_labels` holds a label or None for each target text."""
        self.fit_predict_proba(source_texts, source_labels, target_texts, target_labels)
        return self

    def fit_predict(self, *arguments: Any, **keywords: Any) -> np.ndarray:
        """Fit, and return the labels of the target texts."""
        best = self.fit_predict_proba(*arguments, **keywords).argmax(axis=1)
        return self.classes_[best]

    def fit_predict_proba(
        self,
        source_texts: Iterable[str],
        source_labels: Iterable[Any],
        target_texts: Iterable[str],
        target_labels: Iterable[Any] | None = None,
    ) -> np.ndarray:
        """Fit, and return the probabilities of the target texts, without reading them twice."""
        source, target = as_texts(source_texts, "source_texts"), as_texts(target_texts, "target_texts")
        labels = as_labels(source_labels, "source_labels", len(source))
        _check_source(labels)
        if not any(map(str.strip, target)):
            raise TextdaError("The target is empty. Give some texts of the domain that you want to label.")
        labels += (
            [None] * len(target) if target_labels is None else as_labels(target_labels, "target_labels", len(target))
        )
        chain = make_method(self.method, self.settings, self.random_state)
        if is_regressor(chain):
            raise TextdaError(f"{self.method} predicts numbers, not classes. Use a method such as auto or svm.")
        classes, shown = _classes_for(chain, labels[: len(source)])
        codes = _codes(labels, classes)
        mix = None if self.class_mix is None else stated_mix(self.class_mix, classes.tolist())
        if mix is not None:
            if not hasattr(chain.learner, "class_mix"):
                raise TextdaError(f"{self.method} cannot use a class mix. Use a method that ends in auto or tsvm.")
            chain.learner.class_mix = dict(zip(shown.tolist(), mix.tolist(), strict=True))
        chain.check_size(len(labels))

        texts, in_target = source + target, np.arange(len(labels)) >= len(source)
        # One fixed order, so that the order of the input cannot matter.
        order = np.array(
            sorted(range(len(texts)), key=list(zip(texts, codes.tolist(), in_target.tolist(), strict=True)).__getitem__)
        )
        features = text_features(chain, self.encoder, self.features)
        X = features.fit_transform([texts[row] for row in order])
        codes, in_target = codes[order], in_target[order]
        chain.fit(X, shown[codes], np.where(codes < 0, -1, 1), from_target=in_target & (codes >= 0))

        X = _safe_indexing(X, np.flatnonzero(in_target))
        probabilities, is_empty = chain.predict_proba(X), says_nothing(X)
        if is_empty.all():
            raise TextdaError("No target text has a word that occurs in another text. Is it the right column?")
        if mix is None:
            mix = getattr(chain.learner_, "class_mix_", probabilities[~is_empty].mean(axis=0))
        probabilities[is_empty] = mix
        self.classes_, self.features_, self.chain_ = classes, features, chain
        self.class_mix_ = dict(zip(classes.tolist(), mix.tolist(), strict=True))
        return probabilities[np.argsort(order[in_target])]

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        """The most probable label of each text."""
        best = self.predict_proba(texts).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """The probability of each of `classes_`, for each text. A text with no known word gets `class_mix_`."""
        check_is_fitted(self)
        texts = as_texts(texts, "texts")
        parts = [self._probabilities(self.features_.transform(texts[s])) for s in spans(len(texts), TEXTS_PER_BATCH)]
        return np.vstack([np.empty((0, len(self.classes_))), *parts])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `textda.load` reads."""
        check_is_fitted(self)
        if ":" in str(self.method) and not hasattr(self.method, "fit"):
            raise unsaveable(str(self.method))
        write_model(self, path)

    def _probabilities(self, X: Matrix) -> np.ndarray:
        probabilities = self.chain_.predict_proba(X)
        probabilities[says_nothing(X)] = list(self.class_mix_.values())
        return probabilities

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def load(path: str | os.PathLike[str]) -> AdaptiveTextClassifier:
    """Open a model that `AdaptiveTextClassifier.save` or `textda adapt --save` wrote."""
    return read_model(path, AdaptiveTextClassifier)


def _check_source(labels: list[Any]) -> None:
    if None in labels:
        raise TextdaError(f"Source text {labels.index(None)} has no label. Label it, or leave it out.")
    require_two_classes(labels)
    if (count := len(set(labels))) > MAX_CLASSES:
        raise TextdaError(f"The source has {count:,} classes, and the limit is {MAX_CLASSES}. Are these the labels?")


def _classes_for(chain: Chain, labels: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The classes, in the order of the method's columns, and the label under which the method is shown each."""
    classes = sorted_classes(labels)
    if all(map(is_builtin, chain.steps)):
        return classes, np.arange(len(classes))
    shown, order = np.unique(uniform_classes(classes), return_index=True)
    return classes[order], shown


def _codes(labels: list[Any], classes: np.ndarray) -> np.ndarray:
    """Each label's position in `classes`, and -1 for None."""
    position = {None: -1} | {label: code for code, label in enumerate(classes.tolist())}
    for label in set(labels) - set(position):
        raise TextdaError(
            f"The target label {label!r} is not one of the source's classes. Use None for a text without a label."
        )
    return np.array([position[label] for label in labels])
