"""Look up corpora and tasks by name."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from textda.data.corpora.corpus import Corpus
from textda.data.corpora.definition import check_names
from textda.errors import unknown_name
from textda.locations import builtin_folder


@cache
def builtin_corpora() -> dict[str, Corpus]:
    """Return the corpora that ship with textda, by name."""
    return {path.stem: Corpus.from_toml(path) for path in sorted(builtin_folder("corpora").glob("*.toml"))}


def is_toml(name: str) -> bool:
    return name.lower().endswith(".toml")


def find_tasks(name: str, folder: Path = Path(), other_names: Iterable[str] = ()) -> tuple[Corpus, list[str]]:
    """Find the corpus and tasks that `name` means: a task, a corpus, a TOML file in `folder`, or CORPUS:TASK."""
    corpora = builtin_corpora()
    if is_toml(name) or name in corpora:
        corpus = corpora.get(name) or Corpus.from_toml(folder / name)
        return corpus, list(corpus.tasks)
    owner, _, task = name.rpartition(":")
    if is_toml(owner) or owner in corpora:
        corpus, tasks = find_tasks(owner, folder)
        check_names("task", [task], tasks)
        return corpus, [task]
    owners = {task: corpus for corpus in corpora.values() for task in corpus.tasks}
    if name not in owners:
        short_first = sorted(owners, key=lambda task: len(owners[task].tasks))
        raise unknown_name("name", name, dict.fromkeys([*other_names, *corpora, *short_first]))
    return owners[name], [name]
