"""An experiment's report.html."""

import re
import warnings

from threadpoolctl import threadpool_limits

from textda.diagnostics import domain_distance as distances
from textda.diagnostics.topics import HELD_CORRELATION, STABLE_SHIFT, Topic
from textda.experiment.method import CEILING
from textda.experiment.results import Results
from textda.experiment.task import Task
from textda.report.experiment import tables
from textda.report.experiment.score_plots import difference_plot, error_curve, sweep_plots
from textda.report.experiment.spaces import DRAWN_ROWS, MEASURED_ROWS, Spaces, look_inside, space_plots
from textda.report.rendering.page import Bullets, Code, Heading, Page
from textda.report.rendering.table import Table
from textda.report.rendering.text import shortened

DETAILED_TASKS = 3
MOST_COLUMNS = 11
MOST_MATRICES, MOST_MATRIX_CELLS = 6, 1_600
SOLVER_NOTE = (
    "The residual is the relative error in the neighbours' squared distances, and the gap is the objective's relative "
    "distance from a proven bound. A solve has converged when both are small. Otherwise its alignment may be false."
)
TOPIC_NOTE = (
    "A topic is one latent dimension, named by the terms that correlate with its ends. A term is held if its "
    f"correlation is at least {HELD_CORRELATION} within each domain. The shift is the Kolmogorov-Smirnov distance "
    "between the domains' values, from 0 (alike) to 1 (no overlap). "
    f"A topic is stable if most of its terms are held and its shift is at most {STABLE_SHIFT}."
)


def experiment_page(results: Results) -> Page:
    plan, page = results.plan, Page(tables.heading(results))
    page.add(Heading("Results"), _upright(tables.score_table(results)), tables.summary_table(results))
    with page.attempt("The plot of differences"):
        page.add(difference_plot(results))
    if differences := tables.difference_table(results):
        page.add(_upright(differences))
    page.add(Bullets(["The best method is in bold.", *tables.explanation(results), *results.notes]))
    if any(method.swept for method in plan.methods):
        with page.attempt("The plots of sweeps"):
            page.add(Heading("Sensitivity"), sweep_plots(results))
    if solver := tables.solver_table(results):
        page.add(Heading("The solver"), SOLVER_NOTE, solver)
    if len(plan.tasks) > DETAILED_TASKS:
        page.add(f"Only the first {DETAILED_TASKS} of the {len(plan.tasks)} tasks are shown in detail below.")
    for number, task in enumerate(plan.tasks[:DETAILED_TASKS], 1):
        prefix = f"task{number}-" + re.sub(r"[^a-z0-9]+", "-", task.label.lower())[:40].strip("-")
        _add_task(page, results, task, prefix.strip("-"))
    page.add(Heading("To reproduce"), Code(plan.command))
    page.add("run.json has the settings and versions, and the folder figures has each plot as a PDF file.")
    return page


def _upright(table: Table) -> Table:
    """A table of one task, or of many methods and few tasks, reads better turned."""
    is_wide = len(table.rows) == 2 or len(table.rows[0]) > max(MOST_COLUMNS, len(table.rows))
    return table.transposed() if is_wide else table


def _add_task(page: Page, results: Results, task: Task, prefix: str) -> None:
    page.add(Heading(f"Inside {task.label}"))
    # The notes already hold this fit's warnings. One thread repeats its arithmetic exactly.
    with (
        page.attempt(f"The view of the spaces of {task.label}"),
        warnings.catch_warnings(action="ignore"),
        threadpool_limits(1, user_api="blas"),
    ):
        spaces = look_inside(results, task)
        page.add(Heading("Distance between the domains", 3), _distance_table(spaces))
        page.add(
            f"Measured on up to {MEASURED_ROWS:,} rows a side of the first repeat. The spread is the rows' "
            "root-mean-square distance from their mean. Domains that are alike give 0, 50% and 50%. "
            "Closer domains need not mean a better score."
        )
        if spaces.topics:
            page.add(Heading("Latent topics", 3), _topic_table(spaces.topics), TOPIC_NOTE)
        page.add(
            Heading("Source and target", 3),
            f"Up to {DRAWN_ROWS} rows a side, on the first two principal components of each space.",
            space_plots(spaces, prefix, by_class=not results.plan.is_regression),
        )
    with page.attempt(f"The view of the errors on {task.label}"):
        if results.plan.is_regression:
            page.add(Heading("Errors", 3), error_curve(results, task, f"{prefix}-errors"))
        else:
            _add_confusions(page, results, task)


def _distance_table(spaces: Spaces) -> Table:
    named = {"before: original": spaces.original}
    if spaces.method:
        named[f"after: {spaces.method.label}"] = spaces.latent
    rows = [["space", "dimensions", "distance of means / spread", "told apart linearly", "neighbours of own domain"]]
    for name, X in named.items():
        told_apart = distances.separability(X, spaces.is_source)
        rows.append(
            [
                name,
                f"{X.shape[1]:,}",
                f"{distances.mean_distance(X, spaces.is_source):.3f}",
                "" if told_apart is None else f"{told_apart:.0%}",
                f"{distances.own_domain_share(X, spaces.is_source):.0%}",
            ]
        )
    return Table.of("", *rows).transposed()


def _topic_table(topics: list[Topic]) -> Table:
    rows = [
        [
            str(number),
            "yes" if topic.is_stable else "no",
            ", ".join(shortened(term, 30) for term in topic.high),
            ", ".join(shortened(term, 30) for term in topic.low),
            f"{topic.held}/{len(topic.high + topic.low)}",
            f"{topic.shift:.2f}",
        ]
        for number, topic in enumerate(topics, 1)
    ]
    return Table.of("", ["topic", "stable", "one end", "the other end", "held", "shift"], *rows)


def _add_confusions(page: Page, results: Results, task: Task) -> None:
    means = {method.label: results.mean(method.label, task) for method in results.plan.methods}
    scored = {label: mean for label, mean in means.items() if mean is not None and label != CEILING}
    if not scored:
        return
    labels = sorted(scored, key=lambda label: (label != results.plan.baseline, -scored[label]))
    n_classes = len({*task.split.source.labels, *task.split.target.labels})
    page.add(Heading("Confusion matrices", 3))
    if n_classes**2 > MOST_MATRIX_CELLS:
        page.add(f"{n_classes:,} classes are too many to show. From Python, each cell of the results has its matrix.")
        return
    shown = labels[: MOST_MATRICES if n_classes <= 6 else 2]
    page.add(
        "Target rows over all repeats, shaded by their share of the true class."
        + (f" Of {len(labels)} methods, only the baseline and the best are shown." if shown != labels else ""),
        [tables.confusion_table(results, task, label) for label in shown],
    )
