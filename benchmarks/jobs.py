"""Work timed through Python, each job in a process of its own: `python benchmarks/jobs.py JOB SOURCE TARGET`."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from plain import pipeline, read
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.semi_supervised import SelfTrainingClassifier

from textda import MMDE, TSVM, AdaptiveTextClassifier, make_method
from textda.embedding.mmde.graph import squared_lengths
from textda.learners.linear import SVM
from textda.model.feature_choice import named_features
from textda.numerics import neighbours

PEER_QUERIES = 5_000


class Task:
    def __init__(self, source: str, target: str) -> None:
        first, second = read(source), read(target)
        self.texts = [text for text, _ in first + second]
        self.y = np.unique([label for _, label in first + second], return_inverse=True)[1]
        self.domain = np.repeat([1, -1], [len(first), len(second)])
        self.split = len(first)

    def vectorise(self) -> Any:
        """Distinct rows that are not empty, so that every peer solves the same problem."""
        X = named_features("svm", None).fit_transform(self.texts).astype(np.float64)
        kept = np.unique(X @ np.random.default_rng(0).normal(size=X.shape[1]).round(6), return_index=True)[1]
        kept = np.sort(kept[X.getnnz(axis=1)[kept] > 0])
        self.y, self.domain = self.y[kept], self.domain[kept]
        return X[kept]

    def accuracy(self, model: Any, X: Any) -> float:
        return float(np.mean(model.predict(X[self.domain < 0]) == self.y[self.domain < 0]))


def timed(work: Callable[[], Any], runs: int = 1) -> tuple[float, Any]:
    """The median time, and the result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


def mmde(task: Task) -> dict:
    X = task.vectorise()
    MMDE().fit(X[:300])  # loads the compiled kernels
    seconds, model = timed(lambda: MMDE().fit(X, sample_domain=task.domain), 5 if len(task.y) < 20_000 else 1)
    Z = model.transform(X)
    return {
        "seconds": seconds,
        "objective": model.objective_,
        "residual": model.residual_,
        "sweeps": model.n_iter_,
        "gap": model.duality_gap_,
        "svm accuracy": task.accuracy(SVM().fit(Z, task.y, task.domain), Z),
    }


def scs(task: Task) -> dict:
    """The same programme on the same graph. Only cvxpy and SCS are timed."""
    import cvxpy as cp

    X = task.vectorise()
    edges = MMDE().fit(X, sample_domain=task.domain).edges_
    n, (i, j), is_source = X.shape[0], edges.T, task.domain > 0
    e = np.where(is_source, 1 / is_source.sum(), -1 / (~is_source).sum())
    K = cp.Variable((n, n), PSD=True)
    kept = K[i, i] + K[j, j] - 2 * K[i, j] == squared_lengths(X, edges)
    problem = cp.Problem(cp.Minimize(n * (e @ K @ e) - cp.trace(K)), [kept, cp.sum(K) == 0])
    seconds, value = timed(lambda: problem.solve(solver=cp.SCS, eps=1e-3))
    return {"seconds": seconds, "objective": value / n}


def graph(task: Task) -> dict:
    X = task.vectorise()
    seconds, (_, distances) = timed(lambda: neighbours.nearest_neighbours(X, 10))
    exact = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X[::100])[0][:, -1:] ** 2
    return {"seconds": seconds, "recall": float(np.mean(distances[::100] <= exact + 1e-6))}


def sklearn_graph(task: Task) -> dict:
    """Its time is linear in the queries, so some are timed and the time is scaled."""
    X = task.vectorise()
    queries = X[:PEER_QUERIES]
    seconds, _ = timed(lambda: NearestNeighbors(n_neighbors=11, n_jobs=-1).fit(X).kneighbors(queries))
    return {"seconds": seconds * X.shape[0] / queries.shape[0]}


def tsvm(task: Task) -> dict:
    X = task.vectorise()
    seconds, model = timed(lambda: TSVM().fit(X, task.y, task.domain), runs=3)
    return {"seconds": seconds, "accuracy": task.accuracy(model, X)}


def sklearn_self_training(task: Task) -> dict:
    """Ten rounds that take in the whole target, as TSVM's do, with the quicker of two solvers."""
    X = task.vectorise()
    y, rounds = np.where(task.domain > 0, task.y, -1), {"k_best": int(np.sum(task.domain < 0)) // 10, "max_iter": 10}
    peers = [
        SelfTrainingClassifier(LogisticRegression(solver=s), criterion="k_best", **rounds)
        for s in ("lbfgs", "liblinear")
    ]
    seconds, model = min((timed(lambda peer=peer: peer.fit(X, y), runs=3) for peer in peers), key=lambda run: run[0])
    return {"seconds": seconds, "accuracy": task.accuracy(model, X)}


def classifier(task: Task, **parameters: Any) -> dict:
    """Fit and label the target, then label one short text at a time."""
    source, labels, target = task.texts[: task.split], task.y[: task.split], task.texts[task.split :]
    AdaptiveTextClassifier(**parameters | {"encoder": None}).fit(source[:200], labels[:200], target[:200])  # warms up
    model = AdaptiveTextClassifier(**parameters)
    seconds, predicted = timed(lambda: model.fit_predict(source, labels, target))
    singles = [timed(lambda text=text: model.predict([f"{text[:80]}."]))[0] for text in target[:101]]
    return {"seconds": seconds, "accuracy": np.mean(predicted == task.y[task.split :]), "one text": np.median(singles)}


def words_alone(task: Task) -> dict:
    return classifier(task, encoder=None)


def svm(task: Task) -> dict:
    return classifier(task, method="svm")


def sklearn_classifier(task: Task) -> dict:
    source, labels, target = task.texts[: task.split], task.y[: task.split], task.texts[task.split :]
    seconds, predicted = timed(lambda: pipeline().fit(source, labels).predict(target))
    return {"seconds": seconds, "accuracy": np.mean(predicted == task.y[task.split :])}


def rivals(task: Task) -> dict:
    X = task.vectorise()
    names = ("lsa+svm", "tca+svm", "coral+svm", "msda+svm", "srica")
    each = {name: timed(lambda name=name: make_method(name).fit(X, task.y, task.domain))[0] for name in names}
    return {"seconds": sum(each.values()), **each}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(globals()[sys.argv[1]](Task(*sys.argv[2:]))))
