"""The report of the synthetic example."""

import csv
import io
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from textda.diagnostics.domain_distance import mean_distance
from textda.experiment.options import SYNTHETIC, Options
from textda.experiment.synthetic import POINTS, Example, Projection
from textda.report.experiment.files import write_files
from textda.report.experiment.page import SOLVER_NOTE
from textda.report.experiment.spaces import domain_groups, scatter
from textda.report.rendering.drawing import DASHES, draw, legend
from textda.report.rendering.latex import latex_document
from textda.report.rendering.markdown import markdown_document
from textda.report.rendering.page import Bullets, Code, Heading, Page
from textda.report.rendering.table import Table, TableDocument
from textda.report.rendering.terminal import terminal_document

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = f"{SYNTHETIC}: two Gaussians, projected to one dimension"
FORMATS = {"distance": ".3f", "objective": ".4f", "residual": ".1e", "gap": ".2%"}


def write_example(example: Example, folder: Path) -> list[str]:
    """As `write_report`."""
    records, text = [_record(example, each) for each in example.projections], io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([records[0], *(record.values() for record in records)])
    document = TableDocument(TITLE, [_table(example)], _notes(example), _command(example))
    tables = {
        "results.csv": text.getvalue(),
        "table.md": markdown_document(document),
        "table.tex": latex_document(document),
    }
    return write_files(folder, tables, lambda: _page(example))


def example_text(example: Example, width: int) -> str:
    """For the terminal."""
    return terminal_document(TableDocument(TITLE, [_table(example)], _notes(example), ""), width)


def _command(example: Example) -> str:
    return Options(seed=example.seed).command(SYNTHETIC)


def _record(example: Example, projection: Projection) -> dict[str, Any]:
    model = projection.model
    return {
        "method": projection.method,
        "solver": projection.solver,
        "distance": mean_distance(projection.values[:, None], example.is_source),
        "objective": model.objective_,
        "residual": model.residual_,
        "gap": model.duality_gap_,
        "converged": "yes" if model.converged_ else "no",
    }


def _table(example: Example) -> Table:
    records = [_record(example, each) for each in example.projections]
    rows = ([format(value, FORMATS.get(key, "")) for key, value in record.items()] for record in records)
    return Table.of("Distance between the domains, and each solver's account of itself", records[0], *rows)


def _notes(example: Example) -> list[str]:
    model = example.projections[0].model
    notes = [
        "The distance is that between the domains' means, over the spread of all points. "
        f"In the original two dimensions it is {mean_distance(example.points, example.is_source):.3f}.",
        f"{POINTS} points a side, {model.n_neighbors} neighbours, lambda {model.variance_weight:g}. "
        f"Edges that join the domains: {model.cross_edges_} of {len(model.edges_)}.",
        "The optimum need not be unique, so the solvers may place the points differently at the same objective.",
        SOLVER_NOTE,
    ]
    if doubtful := [f"{each.method} by {each.solver}" for each in example.projections if not each.model.converged_]:
        notes.append(f"Not converged, and so no evidence alone: {', '.join(doubtful)}.")
    return notes


def _page(example: Example) -> Page:
    page = Page(TITLE)
    page.add(_table(example), Bullets(_notes(example)))
    with page.attempt("The plots"):
        paint = partial(scatter, points=example.points, groups=domain_groups(example.is_source), names="feature")
        page.add(Heading("The data"), [draw("original", "The original two dimensions.", paint)])
        lines = [
            draw(
                f"{each.method.lower()}-{each.solver}",
                f"{each.method}, solved by {each.solver}.",
                partial(_paint_line, example=example, projection=each),
                height=2.1,
            )
            for each in example.projections
        ]
        page.add(Heading("On one dimension"), "The curves are Gaussians fitted to each domain.", lines)
    page.add(Heading("To reproduce"), Code(_command(example)))
    return page


def _paint_line(axes: "Axes", example: Example, projection: Projection) -> None:
    from scipy.stats import norm

    grid, entries = np.linspace(-3, 3, 200), []
    for number, (name, rows, style) in enumerate(domain_groups(example.is_source)):
        values = projection.values[rows]
        axes.plot(grid, norm.pdf(grid, *norm.fit(values)), color=style["color"], linestyle=DASHES[number])
        height = np.full(len(values), 0.11 - 0.06 * number)
        axes.plot(values, height, linestyle="", alpha=0.6, transform=axes.get_xaxis_transform(), **style)
        entries.append((name, style | {"linestyle": DASHES[number]}))
    top, record = axes.get_ylim()[1], _record(example, projection)
    doubt = "" if projection.model.converged_ else ", not converged"
    title = f"{projection.method} ({projection.solver}{doubt}): distance {record['distance']:.2f}"
    axes.set(title=title, ylim=(-0.22 * top, top), yticks=[], xlabel="Latent dimension", ylabel="Density")
    legend(axes, entries)
