"""A task's rows in the original space and in a method's latent space, and their plots."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from textda.diagnostics.topics import Topic, latent_topics
from textda.estimator import Matrix
from textda.experiment.method import Method
from textda.experiment.results import Results
from textda.experiment.task import Task
from textda.model.methods import text_features
from textda.report.rendering.drawing import COLOURS, GREY, draw, legend, look
from textda.report.rendering.page import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURED_ROWS, DRAWN_ROWS = 1_000, 200  # of each domain
MOST_CLASSES = 20
MOST_TOPICS = 10


@dataclass(frozen=True)
class Spaces:
    """Some rows of the first repeat, in random order within each domain. `method` made the `latent` space."""

    is_source: np.ndarray
    labels: np.ndarray
    original: Matrix
    latent: Matrix | None
    method: Method | None
    topics: list[Topic]


def look_inside(results: Results, task: Task) -> Spaces:
    """Fits one method again: MMDE if the experiment has it, or else the first with a latent space."""
    sample, method = task.sample(0), _latent_method(results, task)
    source, target = sample.source, sample.target
    is_source, topics = np.arange(len(source) + len(target)) < len(source), []
    if method:
        fitted = results.refit(task, method)
        X = fitted.rows[0]
    elif source.is_text:
        X = text_features("svm", results.plan.encoder).fit_transform(source.inputs + target.inputs)
    else:
        X = sparse.vstack([sparse.csr_matrix(source.inputs), sparse.csr_matrix(target.inputs)], format="csr")
    usable = row_norms(X) > 0 if source.is_text else np.ones(len(is_source), dtype=bool)
    rows = np.concatenate([np.flatnonzero(usable & side)[:MEASURED_ROWS] for side in (is_source, ~is_source)])
    X, is_source, latent = X[rows], is_source[rows], None
    if method:
        latent = fitted.chain.transform(X) if fitted.chain.embeddings_ else fitted.chain.learner_.transform(X)
        if fitted.classifier and not sparse.issparse(latent) and latent.shape[1] < X.shape[1]:
            terms = fitted.classifier.features_.terms(source.inputs + target.inputs)
            topics = latent_topics(X, terms, latent[:, :MOST_TOPICS], is_source)
    return Spaces(is_source, np.concatenate([source.labels, target.labels])[rows], X, latent, method, topics)


def _latent_method(results: Results, task: Task) -> Method | None:
    def preference(method: Method) -> tuple[bool, bool, bool]:
        return "mmde" not in method.name, method.name.count("+") > 1, bool(method.settings)

    candidates = [
        method
        for method in results.plan.methods
        if not method.user
        and ("+" in method.name.removesuffix("+harmonic") or method.name == "srica")
        and results.repeats(task, method.label)[0].failure is None
    ]
    # Of a dimension sweep the first member may have one dimension, and the middle one shows more.
    best = [method for method in candidates if preference(method) == min(map(preference, candidates))]
    return best[len(best) // 2 if best[0].swept else 0] if best else None


def space_plots(spaces: Spaces, prefix: str, by_class: bool) -> list[Plot]:
    """Each space on its first two principal components, coloured by domain and then by class."""
    from sklearn.decomposition import KernelPCA

    rows = np.concatenate([np.flatnonzero(side)[:DRAWN_ROWS] for side in (spaces.is_source, ~spaces.is_source)])
    is_source, labels = spaces.is_source[rows], spaces.labels[rows]
    named = {"original": ("The original space", spaces.original)}
    if spaces.method:
        named["latent"] = (f"The latent space of {spaces.method.label}", spaces.latent)
    projection = KernelPCA(2, eigen_solver="dense")  # linear: it takes sparse rows and any number of columns
    points = {key: projection.fit_transform(X[rows].astype(np.float64)) for key, (_, X) in named.items()}
    colourings = {"domain": domain_groups(is_source)} | (
        {"class": _class_groups(labels, is_source)} if by_class else {}
    )
    return [
        draw(
            f"{prefix}-{key}-by-{colouring}",
            f"{title}, by {colouring}."
            + (" Filled marks are the source's, hollow ones the target's." if colouring == "class" else ""),
            lambda axes, key=key, groups=groups: scatter(axes, points[key], groups),  # type: ignore[misc]
        )
        for colouring, groups in colourings.items()
        for key, (title, _) in named.items()
    ]


Group = tuple[str, np.ndarray, dict[str, Any]]  # its name in the legend, its rows and their style


def domain_groups(is_source: np.ndarray) -> list[Group]:
    """In colours that the first classes do not have."""
    return [
        ("source", is_source, {"color": "#333333", "marker": "o"}),
        ("target", ~is_source, {"color": COLOURS[-1], "marker": "^"}),
    ]


def _class_groups(labels: np.ndarray, is_source: np.ndarray) -> list[Group]:
    classes = sorted(label for label, _ in Counter(labels).most_common(MOST_CLASSES))
    groups: list[Group] = []
    others = ~np.isin(labels, classes)
    styles = [(label, labels == label, look(number)) for number, label in enumerate(classes)]
    for name, rows, style in styles + [("other classes", others, {"color": GREY, "marker": "."})] * int(others.any()):
        groups += [(name, rows & is_source, style), (name, rows & ~is_source, style | {"markerfacecolor": "none"})]
    return groups


def scatter(axes: "Axes", points: np.ndarray, groups: list[Group], names: str = "component") -> None:
    entries: dict[str, dict[str, Any]] = {}
    for name, rows, style in groups:
        axes.plot(*points[rows].T, linestyle="", alpha=0.75, markeredgewidth=0.7, **style)
        entries.setdefault(name, style | {"linestyle": "", "markersize": 5})
    axes.set(xlabel=f"First {names}", ylabel=f"Second {names}")
    axes.locator_params(nbins=4)
    legend(axes, list(entries.items()))
