"""Do signs of quality track true accuracy, and do suggested labels beat random ones?

    python benchmarks/signals.py FOLDER [--third 1 --third 2] [--arm suggested]

FOLDER holds FAMILY/NAME.MIX/{source,target,answers}.csv: texts with labels, texts alone, and their true labels.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import accuracy_score, f1_score

from textda import AdaptiveTextClassifier
from textda.data.documents import read_documents
from textda.data.readers import read_rows
from textda.diagnostics.suggestions import POOL, distinct_rows, representatives
from textda.experiment.statistics import paired_difference
from textda.numerics.class_prior import margins
from textda.report.adaptation.findings import SUGGESTED, Findings, examine

BUDGETS = (20, SUGGESTED)
SIGNS: dict[str, Callable[[Findings], float]] = {
    "mean confidence": lambda found: found.probabilities.max(axis=1).mean(),
    "share of labels changed": lambda found: len(found.changed) / len(found.texts),
    "separability of the domains": lambda found: found.separability,
    "unseen share of the text": lambda found: found.unseen_shares[1],
}


def random_rows(found: Findings, seed: int, count: int = SUGGESTED) -> np.ndarray:
    return distinct_rows(found.texts, np.random.default_rng(seed).permutation(len(found.texts)), count)


def typical_rows(found: Findings, seed: int) -> np.ndarray:
    pool = random_rows(found, seed, POOL)
    return pool[representatives(found.model.features_.transform([found.texts[row] for row in pool]), SUGGESTED)]


def unsure_rows(found: Findings, seed: int) -> np.ndarray:
    return distinct_rows(found.texts, np.argsort(margins(found.probabilities), kind="stable"), SUGGESTED)


ARMS = {"suggested": lambda found, seed: found.suggested, "least sure": unsure_rows, "typical": typical_rows}


def measure(folder: Path, seed: int, arms: dict[str, Callable], budgets: tuple[int, ...]) -> dict:
    source, target = read_documents(folder / "source.csv"), read_documents(folder / "target.csv").texts
    answers = np.array([label for rows in read_rows(folder / "answers.csv") for label in rows.columns["label"]])
    model = AdaptiveTextClassifier()
    probabilities = model.fit_predict_proba(source.texts, source.labels, target)
    found = examine(model, source.texts, source.labels, target, probabilities=probabilities)
    predicted = model.classes_[probabilities.argmax(axis=1)]
    figures = {name: sign(found) for name, sign in SIGNS.items()} | {"accuracy": accuracy_score(answers, predicted)}

    chosen = {name: arm(found, seed) for name, arm in arms.items()}
    scored = np.setdiff1d(np.arange(len(target)), np.concatenate(list(chosen.values())))  # the same for every arm
    figures["no labels"] = f1_score(answers[scored], predicted[scored], average="macro")
    for name, rows in chosen.items():
        figures[name, "wrong"] = np.mean(predicted[rows] != answers[rows])
        for budget in budgets:
            given = np.full(len(target), None)
            given[rows[:budget]] = answers[rows[:budget]]
            after = AdaptiveTextClassifier().fit_predict(source.texts, source.labels, target, given)
            figures[name, budget] = f1_score(answers[scored], after[scored], average="macro")
    return figures


def points(scores: list[float], baseline: list[float]) -> str:
    difference = paired_difference(100 * np.array(scores), 100 * np.array(baseline))
    low, high = difference.interval or (np.nan, np.nan)
    return f"{difference.mean:+.1f} [{low:+.1f}, {high:+.1f}], {difference.higher}-{difference.lower}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--third", type=int, action="append", choices=range(3), help="every third task, from this one")
    parser.add_argument("--arm", action="append", choices=ARMS, help="compare only these with random labels")
    parser.add_argument("--signs-only", action="store_true", help="one fit for each task")
    options = parser.parse_args()
    files = sorted(options.folder.glob("*/*/answers.csv"))
    folders = [path.parent for number, path in enumerate(files) if number % 3 in (options.third or range(3))]
    if len(folders) < 3:
        parser.error(f"{options.folder} gives fewer than 3 tasks")
    arms = {"random": random_rows} | {name: ARMS[name] for name in options.arm or ARMS}
    budgets, tasks = () if options.signs_only else BUDGETS, []
    for seed, folder in enumerate(folders):
        tasks.append(measure(folder, seed, arms, budgets))
        print(folder.parent.name, folder.name, *(f"{value:.3f}" for value in tasks[-1].values()), flush=True)
    column = {key: np.array([task[key] for task in tasks]) for key in tasks[0]}
    families = np.array([folder.parent.name for folder in folders])

    print(f"\nSpearman's correlation with accuracy over {len(tasks)} tasks, then within each family")
    for name in SIGNS:
        overall = spearmanr(column[name], column["accuracy"])
        within = [
            f"{family} {spearmanr(column[name][rows], column['accuracy'][rows]).statistic:+.2f}"
            for family in np.unique(families)
            if (rows := families == family).sum() >= 5
        ]
        print(f"  {name:<28} {overall.statistic:+.2f} (p = {overall.pvalue:.2g})  ", ", ".join(within))
    excess = column["mean confidence"] - column["accuracy"]
    print(f"  mean confidence minus accuracy: {excess.mean():+.3f}, from {excess.min():+.3f} to {excess.max():+.3f}")
    print(f"\nMacro-F1 points [95% interval], won-lost. Without labels: {100 * column['no labels'].mean():.1f}")
    for name in arms:
        print(f"  {name}: {column[name, 'wrong'].mean():.0%} of its {SUGGESTED} documents had a wrong label")
        for budget in budgets:
            gain, edge = (points(column[name, budget], column[key]) for key in ("no labels", ("random", budget)))
            print(f"    {budget} labels: {gain}" + f";  over random: {edge}" * (name != "random"))


if __name__ == "__main__":
    main()
