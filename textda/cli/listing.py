"""`textda list`."""

import shutil
import textwrap

from textda.cli.console import show

MOST_TASKS = 12
OTHER_STEPS = {
    "file.py:Class": "your own estimator or transformer",
    "module:Class": "one from an installed package",
    "skada:Name": "one of skada's estimators or adapters",
}


def list_names() -> None:
    """Show the corpora, tasks, pipelines and methods."""
    from textda.data.corpora.catalog import builtin_corpora
    from textda.experiment.pipeline import builtin_pipelines, read_pipeline
    from textda.features.text import FEATURE_SETS
    from textda.model.methods import EMBEDDINGS, HARMONIC, LEARNERS

    corpora = builtin_corpora()
    sections = {
        "Corpora": {name: corpus.definition.description for name, corpus in corpora.items()},
        "Tasks, by corpus": {name: _some(list(corpus.tasks)) for name, corpus in corpora.items()},
        "Pipelines": {name: read_pipeline(path).description for name, path in builtin_pipelines().items()},
        "Methods are LEARNER or EMBEDDING+LEARNER, such as mmde+svm and mmde+tsvm.\nLearners": {
            name: entry.description for name, entry in LEARNERS.items()
        },
        "Embeddings": {name: entry.description for name, entry in EMBEDDINGS.items()},
        "An optional ending, as in mmde+svm+harmonic": {"+harmonic": HARMONIC.description},
        "Any step may also be": OTHER_STEPS,
        "Feature sets, for --features": FEATURE_SETS,
    }
    width = max(shutil.get_terminal_size().columns, 40)
    for title, entries in sections.items():
        show(f"{title}:")
        for name, text in entries.items():
            show(textwrap.fill(text, width, initial_indent=f"  {name:<15} ", subsequent_indent=" " * 18))
        show("")


def _some(tasks: list[str]) -> str:
    return ", ".join(tasks) if len(tasks) <= MOST_TASKS else f"{tasks[0]}, ..., {tasks[-1]} ({len(tasks)} tasks)"
