"""Write everything that an experiment leaves behind."""

import csv
import io
import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import textda
from textda.atomic import write_text
from textda.data.cells import escape_formula, plain
from textda.data.corpora.split_files import manifest
from textda.errors import TextdaError
from textda.experiment.fingerprint import CODE_DIGEST, library_versions
from textda.experiment.options import portable
from textda.experiment.results import Results
from textda.report.experiment.markup import latex, markdown
from textda.report.experiment.page import experiment_page
from textda.report.rendering.figure_files import save_figures
from textda.report.rendering.page import Page

FORMAT_VERSION = 1
PAGE, FIGURES = "report.html", "figures"
LIBRARIES = ("python", "numpy", "scipy", "scikit-learn", "numba", "nltk", "joblib", "cvxpy", "scs")
ENCODER_LIBRARIES = ("sentence-transformers", "transformers", "torch")


def results_csv(results: Results) -> str:
    """A row for each cell. The columns after `seconds` appear only where the experiment needs them."""
    plan = results.plan
    columns = ["task", "method", "repeat", "accuracy", "macro_f1", "seconds"]
    columns += ["mean_error"] * plan.is_regression + ["split_seed"] * bool(plan.pipeline.split_seeds)
    columns += ["failure"] * bool(results.failures)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for task in plan.tasks:
        for method in plan.methods:
            for repeat, cell in enumerate(results.repeats(task, method.label)):
                row = {"task": task.name, "method": method.label, "repeat": repeat, "split_seed": task.split.seed}
                row |= vars(cell) | {"seconds": round(cell.seconds, 4)}
                values = (row[column] for column in columns)
                writer.writerow(escape_formula(plain(each)) if isinstance(each, str) else each for each in values)
    return text.getvalue()


def run_json(results: Results) -> str:
    """The seeds, settings and versions of a run."""
    plan = results.plan
    libraries = LIBRARIES + ENCODER_LIBRARIES * bool(plan.encoder)
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "name": plan.name,
        "command": plan.command,
        "seed": plan.options.seed,
        "encoder": plan.encoder and portable(plan.encoder),
        "baseline": plan.baseline,
        "methods": [
            {"label": method.label, "name": method.name, "settings": method.settings}
            | ({"source_sha256": method.user.fingerprint} if method.user else {})
            for method in plan.methods
        ],
        "versions": {"textda": textda.__version__, "textda_source_sha256": CODE_DIGEST}
        | {name: library_versions().get(name) for name in libraries},
        "credits": {corpus.name: corpus.definition.credit for corpus in plan.corpora},
        "tasks": [
            {"protocol": task.protocol.model_dump()}
            | {key: value for key, value in manifest(task.corpus, task.split).items() if key not in _SAID_ABOVE}
            for task in plan.tasks
        ],
    }
    return json.dumps(record, indent=1, default=str) + "\n"


_SAID_ABOVE = ("format_version", "credit")
FILES = {"results.csv": results_csv, "table.md": markdown, "table.tex": latex, "run.json": run_json}


def check_folder(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot take the report, before the work and without creating it."""
    existing = next(path for path in [folder.absolute(), *folder.absolute().parents] if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise TextdaError(
            f"Cannot write to the folder {folder}: {error.strerror}. Choose another with --out."
        ) from error
    resolved = set(map(Path.resolve, inputs))
    for output in (folder / name for name in [*FILES, PAGE]):
        if output.is_dir() or output.resolve() in resolved:
            raise TextdaError(f"{output} is {'a folder' if output.is_dir() else 'an input'}. Choose another --out.")


def write_report(results: Results, folder: Path) -> list[str]:
    """Write every file of the report into `folder`. Returns what had to be left out, and why."""
    tables = {name: render(results) for name, render in FILES.items()}
    return write_files(folder, tables, lambda: experiment_page(results))


def write_files(folder: Path, tables: dict[str, str], make_page: Callable[[], Page]) -> list[str]:
    """The tables go first, so that nothing which befalls a plot can lose them."""
    for name, text in tables.items():
        write_text(folder / name, text)
    page = make_page()
    with page.attempt("The figure files"):
        page.problems += save_figures(page.plots, folder / FIGURES)
    write_text(folder / PAGE, page.html())
    return page.problems
