"""Compare the default method with what users would run instead, on the tasks of tasks.py, as Markdown tables.

    python benchmarks/transfer.py [--seed N] [--corpus NAME]...      the comparison, by corpus and by case
    python benchmarks/transfer.py --ablation                         the method with one part changed at a time

It needs the corpora in TEXTDA_DATA. A score is the mean of accuracy and macro-F1, in points. A margin is over the
better peer of each task, which a user without target labels could not pick.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.svm import LinearSVC
from tasks import CORPORA, Task, tasks

from textda import AdaptiveTextClassifier
from textda.features.encoders.encoder import DEFAULT_ENCODER, load_encoder

NOT_TUNED_ON = ("news_blogs", "policy_topics", "crisis_types", "zh_reviews")
Figures = dict[str, float]


def points(task: Task, predicted: np.ndarray) -> float:
    truth, guesses = zip(*((a, p) for a, p in zip(task.answers, predicted, strict=True) if a is not None), strict=True)
    return 50 * (accuracy_score(truth, guesses) + f1_score(truth, guesses, labels=sorted(set(truth)), average="macro"))


def peers(task: Task) -> Figures:
    """Neither peer adapts. The second gets textda's own vectors, so that it differs only in the method."""
    texts, n = task.source + task.target, len(task.source)
    han_or_word = r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+"
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, ngram_range=(1, 2), token_pattern=han_or_word)
    models = {
        "words": (words.fit_transform(texts), LinearSVC(class_weight="balanced", random_state=0)),
        "encoder": (
            load_encoder(DEFAULT_ENCODER).encode(texts),
            LogisticRegression(C=100, class_weight="balanced", max_iter=500),
        ),
    }
    return {name: points(task, model.fit(X[:n], task.labels).predict(X[n:])) for name, (X, model) in models.items()}


def auto(
    task: Task,
    patches: dict[str, Any] | None = None,
    true_mix: bool = False,
    unseen: bool = False,
    numbered: bool = False,
    encoder: str | None = DEFAULT_ENCODER,
    **settings: Any,
) -> Figures:
    """Score the default method. `patches` replace names below textda.learners.auto."""
    counts, classes = Counter(filter(None, task.answers)), sorted(set(task.labels))
    mix = {label: counts[label] for label in classes} if true_mix else None
    labels = [classes.index(label) for label in task.labels] if numbered else task.labels
    model = AdaptiveTextClassifier(encoder=encoder, class_mix=mix, settings=settings)
    with ExitStack() as stack:
        for name, value in (patches or {}).items():
            stack.enter_context(patch(f"textda.learners.auto.{name}", value))
        if unseen:
            halves = task.target[: len(task.target) // 2], task.target[len(task.target) // 2 :]
            turns = zip(halves, halves[::-1], strict=True)
            probabilities = np.vstack([model.fit(task.source, labels, seen).predict_proba(new) for new, seen in turns])
        else:
            probabilities = model.fit_predict_proba(task.source, labels, task.target)
    predicted, scored = np.array(classes)[probabilities.argmax(axis=1)], np.not_equal(task.answers, None)
    confidence = probabilities.max(axis=1)[scored]
    excess = confidence - (predicted == np.array(task.answers))[scored]
    shares = Counter(dict(zip(classes, model.class_mix_.values(), strict=True)))
    return {
        "score": points(task, predicted),
        "calibration": 100 * abs(np.bincount(np.minimum(10 * confidence, 9).astype(int), excess)).sum() / len(excess),
        "mix": 50 * sum(abs(shares[label] - counts[label] / counts.total()) for label in {*shares, *counts}),
    }


SHARP = ("quantifiers", "co_training", "final_model", "estimator")
ABLATIONS: dict[str, dict[str, Any]] = {
    "The default": {},
    "Told the true mix": {"true_mix": True},
    "Each half labelled after adapting to the other": {"unseen": True},
    "The same, without the cascade": {"unseen": True, "cascade": False},
    "Words alone": {"encoder": None},
    "No rounds": {"n_rounds": 0},
    "Plain EM for the mix": {"quantifier": "em"},
    "The adjusted count for the mix": {"quantifier": "adjusted_count"},
    "No offset for the domain": {"patches": {"quantifiers.EVEN_SHIFT": np.inf}},
    "No prior around the source's mix": {
        "patches": {f"{module}.SOURCE_PRIOR_WEIGHT": 1e-6 for module in ("quantifiers", "co_training")}
    },
    "Pseudo-labels not sharpened": {"patches": {f"{module}.SHARPNESS": 1.0 for module in SHARP}},
    "Classes without names": {"numbered": True},
    "A penalty of 1 on the vectors": {"patches": {"views.DENSE_PENALTY": 1.0}},
    "No weights on terms": {"patches": {"training.shared_term_weights": lambda X, _: np.ones(X.shape[1], "f")}},
    "Near copies not merged": {"patches": {"rows.NEAR_COPY": 2.0}},
}


def measure(method: Callable[[Task], Figures], chosen: list[Task]) -> dict[str, np.ndarray]:
    rows = Parallel(n_jobs=-1)(delayed(method)(task) for task in chosen)
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print("", *(f"| {' | '.join(row)} |" for row in (header, ["---"] + ["--:"] * (len(header) - 1), *rows)), sep="\n")


def compare(chosen: list[Task], peer: dict[str, np.ndarray], groups: dict[str, np.ndarray]) -> None:
    ours, alone = measure(auto, chosen), measure(partial(auto, encoder=None), chosen)
    margin = ours["score"] - np.maximum(peer["words"], peer["encoder"])
    for key in ("corpus", "case"):
        values = np.array([getattr(task, key) for task in chosen])
        groups |= {f"`{value}`": values == value for value in dict.fromkeys(values)}
    header = ["Tasks", "Words + SVM", "Encoder + LR", "`auto`, words alone", "`auto`", "Margin", "Worst", "Lose over 3"]
    rows = [
        [
            name,
            *(f"{each[rows].mean():.1f}" for each in (peer["words"], peer["encoder"], alone["score"], ours["score"])),
            *(f"{each:+.1f}" for each in (margin[rows].mean(), margin[rows].min())),
            f"{np.sum(margin[rows] < -3)} of {rows.sum()}",
            *(f"{ours[key][rows].mean():.1f}" for key in ("calibration", "mix")),
        ]
        for name, rows in groups.items()
    ]
    print_table([*header, "Calibration error", "Mix error"], rows)


def ablate(chosen: list[Task], groups: dict[str, np.ndarray]) -> None:
    rows = []
    for name, changes in ABLATIONS.items():
        found = measure(partial(auto, **changes), chosen)
        scores = [f"{found['score'][each].mean():.1f}" for each in list(groups.values())[1:]]
        rows.append([name, *scores, *(f"{found[key].mean():.1f}" for key in ("calibration", "mix"))])
    print_table(["Method", *list(groups)[1:], "Calibration error", "Mix error"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", action="append", choices=CORPORA, default=[])
    parser.add_argument("--seed", type=int, default=1, help="the defaults were tuned on other draws")
    parser.add_argument("--ablation", action="store_true")
    options = parser.parse_args()
    chosen = list(tasks(options.corpus, seed=options.seed))
    load_encoder(DEFAULT_ENCODER).encode([text for task in chosen for text in task.source + task.target])
    is_new = np.array([task.corpus in NOT_TUNED_ON for task in chosen])
    groups = {"All": is_new | ~is_new, "Tuned on": ~is_new, "Not tuned on": is_new}
    groups = {name: rows for name, rows in groups.items() if rows.any()}
    if options.ablation:
        ablate(chosen, groups)
    else:
        compare(chosen, measure(peers, chosen), groups)
