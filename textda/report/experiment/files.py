"""Write everything that an experiment leaves behind."""

from collections.abc import Sequence
from pathlib import Path

from textda.atomic import write_text
from textda.data.writers.output import check_outputs
from textda.errors import TextdaError
from textda.experiment.results import Results
from textda.report.experiment.page import experiment_page
from textda.report.experiment.paper import PREAMBLE, latex_fragment
from textda.report.experiment.records import PREDICTION_COLUMNS, predictions_csv, results_csv, run_json
from textda.report.experiment.summary import table_document
from textda.report.rendering.figure_files import save_figures
from textda.report.rendering.latex import latex_document
from textda.report.rendering.markdown import markdown_document

FROM_RESULTS = {
    "results.csv": results_csv,
    "predictions.csv": predictions_csv,
    "run.json": run_json,
    "fragment.tex": latex_fragment,
}
FROM_TABLES = {"table.md": markdown_document, "table.tex": latex_document}
PAGE, FIGURES = "report.html", "figures"
# Users give these names to files of their own. A report's are told by how they begin.
OPENINGS = {"predictions.csv": ",".join(PREDICTION_COLUMNS), "fragment.tex": PREAMBLE}


def check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder that cannot take the report, before the work and without creating it."""
    check_outputs(
        [folder / name for name in [*FROM_RESULTS, *FROM_TABLES, PAGE]], [path for path in inputs if path.is_file()]
    )
    for name, opening in OPENINGS.items():
        if (path := folder / name).exists():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if file.read(len(opening)) != opening:
                    raise TextdaError(f"{path} is not from a report, and would be replaced. Move it, or change --out.")


def write_report(results: Results, folder: Path) -> list[str]:
    """Write every file of the report into `folder`. Return what had to be left out, and why.

    The figures come last, so that nothing which befalls a plot can lose a table.
    """
    for name, write in FROM_RESULTS.items():
        write_text(folder / name, write(results))
    document = table_document(results)
    for name, render in FROM_TABLES.items():
        write_text(folder / name, render(document))
    page = experiment_page(results, document)
    with page.attempt("The figure files"):
        page.problems += save_figures(page.plots, folder / FIGURES)
    write_text(folder / PAGE, page.html())
    return page.problems
