"""What the target's own labels would buy: an SVM cross-validated on them. It is a yardstick, not a method."""

import numpy as np

from textda.data.corpora.examples import Examples
from textda.embedding.mmde.graph import row_keys
from textda.errors import TextdaError
from textda.model.methods import make_method, text_features
from textda.text_identity import text_key

FOLDS = 5


def cross_validated(target: Examples, encoder: str | None, random_state: int) -> np.ndarray:
    """A prediction for each row, from a model that saw neither the row nor a copy of it."""
    folds = _folds(target)
    if not folds.any():
        raise TextdaError("The target has too few distinct rows to cross-validate.")
    X = text_features("svm", encoder).fit_transform(target.inputs) if target.is_text else target.inputs
    predictions = np.empty_like(target.labels)
    for fold in np.unique(folds):
        held_out, labels = folds == fold, target.labels[folds != fold]
        if not target.is_regression and len(set(labels)) == 1:
            predictions[held_out] = labels[0]
            continue
        model = make_method("svr" if target.is_regression else "svm", None, random_state)
        predictions[held_out] = model.fit(X[~held_out], labels).predict(X[held_out])
    return predictions


def _folds(target: Examples) -> np.ndarray:
    """Deal the shuffled rows out class by class. Copies of a row share its fold."""
    keys = list(map(text_key, target.inputs)) if target.is_text else row_keys(target.inputs).tolist()
    fold_of: dict[object, int] = {}
    for row in np.arange(len(target)) if target.is_regression else np.argsort(target.labels, kind="stable"):
        fold_of.setdefault(keys[row], len(fold_of) % FOLDS)
    return np.array([fold_of[key] for key in keys])
