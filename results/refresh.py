"""Run built-in pipelines again and refresh the results that the repository keeps.

    python results/refresh.py [NAME ...]

Without names it runs every pipeline, which needs TEXTDA_DATA. Whole reports go to reports/, which git ignores.
"""

import shutil
import sys
from pathlib import Path

from textda import progress
from textda.evaluate import evaluate
from textda.experiment.pipeline import builtin_pipelines

RESULTS = Path(__file__).resolve().parent
WHOLE_REPORTS = ["table1"]  # of the others, only table.md is kept


def refresh(name: str) -> None:
    report, kept = RESULTS.parent / "reports" / name, RESULTS / name
    with progress.showing():
        results = evaluate(name, out=report)
    if results.failures:
        sys.exit(f"{results.failures} runs of {name} failed, so {kept} stays as it was. See {report / 'table.md'}.")
    if name in WHOLE_REPORTS:
        shutil.rmtree(kept, ignore_errors=True)
        shutil.copytree(report, kept, ignore=shutil.ignore_patterns("predictions.csv"))
    else:
        kept.mkdir(exist_ok=True)
        shutil.copy(report / "table.md", kept)
    print(f"Refreshed {kept}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or builtin_pipelines():
        refresh(name)
