"""The accuracy of `auto`, its ablations, and harder variants of each task.

    python benchmarks/transfer.py FOLDER [--arm NAME]... [--variant NAME]... [--every N]

FOLDER holds FAMILY/NAME.MIX/{source,target,answers}.csv: texts with labels, texts alone, and their true labels.
Gains are in macro-F1 points over a linear SVM on scikit-learn's TF-IDF, trained on the source alone.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from plain import read
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from textda import AdaptiveTextClassifier, AutoAdapter
from textda.learners.auto import mix_estimate, term_weights

Rows = list[list[str]]


def shares(rows: Rows, classes: set[str]) -> dict[str, float]:
    counts = Counter(label for _, label in rows)
    return {label: counts[label] / len(rows) for label in sorted(classes)}


def thinned(rows: Rows, label: str, keep: float, rng: np.random.Generator) -> Rows:
    return [row for row in rows if row[1] != label or rng.random() < keep]


def shortened(rows: Rows) -> Rows:
    return [[" ".join(text.split()[:10]), label] for text, label in rows]


def pooled(source: Rows, target: Rows, rng: np.random.Generator) -> tuple[Rows, Rows]:
    both = source + target
    rows = [both[row] for row in rng.permutation(len(both))]
    return rows[::2], rows[1::2]


# Each takes the source, the target, a class drawn at random, and a generator.
VARIANTS: dict[str, Callable[..., tuple[Rows, Rows]]] = {
    "as given": lambda s, t, c, rng: (s, t),
    "first 10 words": lambda s, t, c, rng: (shortened(s), shortened(t)),
    "200 texts a side": lambda s, t, c, rng: (s[:200], t[:200]),
    "class rare in source": lambda s, t, c, rng: (thinned(s, c, 0.1, rng), t),
    "class rare in both": lambda s, t, c, rng: (thinned(s, c, 0.1, rng), thinned(t, c, 0.1, rng)),
    "class rare in target": lambda s, t, c, rng: (s, thinned(t, c, 0.1, rng)),
    "class absent from target": lambda s, t, c, rng: (s, thinned(t, c, 0, rng)),
    "no shift": lambda s, t, c, rng: pooled(s, t, rng),
}
# The classifier's arguments, given the source's and the target's mix, and constants to replace.
ARMS: dict[str, tuple[Callable[[dict, dict], dict[str, Any]], dict[Any, dict[str, float]]]] = {
    "auto": (lambda source, target: {}, {}),
    "true mix": (lambda source, target: {"class_mix": target}, {}),
    "source's mix": (lambda source, target: {"class_mix": source}, {}),
    "one round": (lambda source, target: {"settings": {"n_rounds": 1}}, {}),
    "stems only": (lambda source, target: {"method": AutoAdapter()}, {}),
    "no class weights on terms": (lambda source, target: {}, {term_weights: {"BASE_WEIGHT": 1e4}}),
    "count with all terms": (lambda source, target: {}, {term_weights: {"SHARED_POWER": 0}}),
    "count by the source model alone": (lambda source, target: {}, {mix_estimate: {"FORWARD_SHARE": 1}}),
    "plain count": (lambda source, target: {}, {mix_estimate: {"PRIOR_WEIGHT": 0, "MATCHED_WEIGHT": 0}}),
    **{name: (lambda source, target, name=name: {"method": name}, {}) for name in ("svm", "tsvm", "mmde+svm")},
}


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """Expected calibration error, over 10 equal bins of confidence."""
    return abs(np.bincount(np.minimum(10 * confidence, 9).astype(int), is_right - confidence)).sum() / len(confidence)


def baseline(source: Rows, target: Rows) -> np.ndarray:
    X = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform([text for text, _ in source + target])
    return LinearSVC(random_state=0).fit(X[: len(source)], [label for _, label in source]).predict(X[len(source) :])


def measure(arm: str, source: Rows, target: Rows, plain: np.ndarray) -> list[float]:
    (texts, labels), (new_texts, answers) = zip(*source, strict=True), map(np.array, zip(*target, strict=True))
    true_mix, (arguments, constants) = shares(target, set(labels)), ARMS[arm]
    model = AdaptiveTextClassifier(**arguments(shares(source, set(labels)), true_mix))
    for module, values in constants.items():
        patch.multiple(module, **values).start()
    probabilities = model.fit_predict_proba(texts, labels, new_texts)
    patch.stopall()
    predicted = model.classes_[probabilities.argmax(axis=1)]
    ours, theirs = (100 * f1_score(answers, p, labels=np.unique(answers), average="macro") for p in (predicted, plain))
    mix_error = sum(abs(model.class_mix_[label] - share) for label, share in true_mix.items()) / 2
    return [ours - theirs, mix_error, calibration_error(probabilities.max(axis=1), predicted == answers)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arm", action="append", choices=[*ARMS, "all"])
    parser.add_argument("--variant", action="append", choices=[*VARIANTS, "all"])
    parser.add_argument("--every", type=int, default=1, help="use every Nth task, in sorted order")
    given = parser.parse_args()
    arms = list(ARMS) if given.arm == ["all"] else given.arm or ["auto"]
    folders = sorted(path.parent for path in given.folder.glob("*/*/answers.csv"))[:: given.every]
    print(
        "| Tasks | Method | Mean gain | Worst | Lose over 2 | Mix error | Calibration error |\n|---|---|" + "--:|" * 5
    )
    for variant in list(VARIANTS) if given.variant == ["all"] else given.variant or ["as given"]:
        rng, figures = np.random.default_rng(0), {arm: [] for arm in arms}
        for folder in folders:
            source, texts, answers = (read(str(folder / f"{name}.csv")) for name in ("source", "target", "answers"))
            target = [text + answer for text, answer in zip(texts, answers, strict=True)]
            source, target = VARIANTS[variant](source, target, rng.choice(sorted({row[1] for row in source})), rng)
            plain = baseline(source, target)
            for arm in arms:
                figures[arm].append(measure(arm, source, target, plain))
        for arm in arms:
            gain, mix_error, calibration = np.transpose(figures[arm])
            cells = f"{gain.mean():+.1f} | {gain.min():+.1f} | {np.sum(gain < -2)} of {len(gain)}"
            print(f"| {variant} | {arm} | {cells} | {mix_error.mean():.3f} | {calibration.mean():.3f} |", flush=True)


if __name__ == "__main__":
    main()
