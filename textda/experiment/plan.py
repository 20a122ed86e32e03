"""Turn a name and options into tasks and methods. Whatever can be refused is refused here, before any fit."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from textda.data.corpora.catalog import find_tasks, is_toml
from textda.data.corpora.corpus import Corpus, Definition
from textda.data.corpora.corpus_reader import CorpusReader
from textda.data.corpora.definition import check_names, read_toml
from textda.data.splits import make_split
from textda.errors import TextdaError
from textda.experiment.method import CEILING, FEATURE_METHODS, REGRESSION_METHODS, TEXT_METHODS, Method, expand
from textda.experiment.options import SYNTHETIC, Options
from textda.experiment.pipeline import MethodEntry, Pipeline, builtin_pipelines, is_pipeline, read_pipeline
from textda.experiment.task import Task


@dataclass(frozen=True)
class Plan:
    """An experiment that is ready to run.

    Attributes
    ----------
    methods : list of Method
        The ceiling, if there is one, comes last.
    baseline : str or None
        The label of the method that the others are compared with.
    notes : list of str
        About the data.
    inputs : list of Path
        The files that the data came from.
    """

    name: str
    command: str
    pipeline: Pipeline
    options: Options
    tasks: list[Task]
    methods: list[Method]
    baseline: str | None
    encoder: str | None
    notes: list[str]
    inputs: list[Path]

    @property
    def is_regression(self) -> bool:
        return self.tasks[0].corpus.is_regression

    @property
    def corpora(self) -> list[Corpus]:
        return list({(task.corpus.name, task.corpus.path): task.corpus for task in self.tasks}.values())


def make_plan(name: str | None, options: Options) -> Plan:
    if (name is None) == (options.source is None):
        raise TextdaError("Give either a name, such as `sample`, or --source and --target. `textda list` shows names.")
    title, pipeline, folder, chosen = _from_files(options) if name is None else _from_name(name)
    corpora = [corpus for corpus, _ in chosen]
    if len({corpus.is_regression for corpus in corpora}) > 1:
        raise TextdaError(f"{title} mixes regression and classification. Give each a pipeline of its own.")
    encoder = options.encoder or pipeline.encoder
    if encoder and not all(corpus.is_text for corpus in corpora):
        raise TextdaError(f"An encoder reads text, and {title} has ready-made features. Leave the encoder out.")
    methods = _methods(pipeline, folder, corpora, options)
    labels = [method.label for method in methods]
    if not options.methods:
        check_names("method", list(filter(None, [pipeline.baseline, *(p.beside for p in pipeline.published)])), labels)
    baseline = pipeline.baseline or ("svr" if corpora[0].is_regression else "svm")

    readers = {corpus.path: CorpusReader(corpus, Path(options.data) if options.data else None) for corpus in corpora}
    tasks = _tasks([(readers[corpus.path], task) for corpus, task in chosen], pipeline, options)
    for figures in pipeline.published:
        check_names("task", list(figures.scores), ["mean", *(task.name for task in tasks)])
    notes = [note for reader in readers.values() for note in [reader.corpus.definition.caveat, *reader.notes]]
    return Plan(
        name=title,
        command=options.command(name),
        pipeline=pipeline,
        options=options,
        tasks=tasks,
        methods=methods,
        baseline=baseline if baseline in labels else None,
        encoder=encoder,
        notes=list(dict.fromkeys(filter(None, notes + [note for task in tasks for note in _data_notes(task)]))),
        inputs=[path for reader in readers.values() for path in reader.paths],
    )


Choice = tuple[str, Pipeline, Path, list[tuple[Corpus, str]]]  # title, pipeline, its folder, (corpus, task)s


def _from_name(name: str) -> Choice:
    if name == SYNTHETIC:
        raise TextdaError(f"{name} has no scores to compare. From Python, call textda.evaluate.synthetic().")
    pipelines = builtin_pipelines()
    if Path(name).is_file() and Path(name).suffix and not is_toml(name):
        raise TextdaError(f"{name} is not a TOML file. For two labelled files, give --source FILE --target FILE.")
    path = pipelines.get(name) or (Path(name) if is_toml(name) and is_pipeline(read_toml(Path(name))) else None)
    pipeline, folder = (read_pipeline(path), path.parent) if path else (Pipeline(tasks=[name]), Path())
    found = [find_tasks(each, folder, () if path else [*pipelines, SYNTHETIC]) for each in pipeline.tasks]
    chosen = list({(corpus.path, task): (corpus, task) for corpus, tasks in found for task in tasks}.values())
    corpus, task = chosen[0]
    title = path.stem if path else corpus.name if is_toml(name) or name == corpus.name else task
    return title, pipeline, folder, chosen


def _from_files(options: Options) -> Choice:
    files = {"source": os.fspath(options.source or ""), "target": os.fspath(options.target or "")}
    if files["source"] == files["target"] or not all(files.values()):
        raise TextdaError("--source and --target must name two different inputs.")
    title = "_to_".join(Path(file).name.partition(".")[0] or side for side, file in files.items())
    definition = {
        "data": {"text": list(options.text_columns), "label": options.label_column},
        "domains": {side: {"file": file} for side, file in files.items()},
        "tasks": {title: {"source": "source", "target": "target"}},
    }
    return title, Pipeline(tasks=[title]), Path(), [(Corpus(title, Definition.model_validate(definition)), title)]


def _methods(pipeline: Pipeline, folder: Path, corpora: list[Corpus], options: Options) -> list[Method]:
    first, is_regression = corpora[0], corpora[0].is_regression
    entries = pipeline.methods
    if not entries:
        usual = REGRESSION_METHODS if is_regression else TEXT_METHODS if first.is_text else FEATURE_METHODS
        entries = [MethodEntry(name=name) for name in first.definition.methods or usual]
        folder = first.path.parent if first.path else folder
    if options.methods:  # a label picks the pipeline's own entry, with its settings
        labelled = {entry.label: entry for entry in entries if entry.label}
        wanted = [
            (labelled[name], folder) if name in labelled else (MethodEntry(name=name), Path())
            for name in dict.fromkeys(options.methods)
        ]
    else:
        wanted = [(entry, folder) for entry in entries]
    methods = [method for entry, where in wanted for method in expand(entry, where, is_regression)]
    methods += [Method(CEILING, CEILING)] if pipeline.ceiling else []
    label, count = Counter(method.label for method in methods).most_common(1)[0]
    if count > 1:
        raise TextdaError(f"{count} methods are called {label!r}. Give each a label of its own.")
    return methods


def _tasks(chosen: list[tuple[CorpusReader, str]], pipeline: Pipeline, options: Options) -> list[Task]:
    overrides = pipeline.protocol.given() | ({"repeats": options.repeats} if options.repeats else {})
    uses = Counter(task for _, task in chosen)
    tasks = []
    for reader, task in chosen:
        corpus = reader.corpus
        name = task if uses[task] == 1 else f"{corpus.name}:{task}"
        seeds = list(dict.fromkeys(pipeline.split_seeds if corpus.definition.hierarchy else ())) or [options.seed]
        protocol = corpus.definition.protocol.model_copy(update=overrides)
        for seed in seeds:
            label = f"{name} (split {seed})" if len(seeds) > 1 else name
            tasks.append(Task(name, label, corpus, make_split(reader, task, seed), protocol, options.seed))
    label, count = Counter(task.label for task in tasks).most_common(1)[0]
    if count > 1:
        raise TextdaError(f"{count} tasks are called {label!r}. Rename one of them, or its TOML file.")
    return tasks


def _data_notes(task: Task) -> list[str]:
    split, notes = task.split, []
    if not split.subcategories:  # what a hierarchy's rules drop is routine, and stands in run.json
        notes += [f"{task.name}: left out {count:,} ({reason})." for reason, count in split.dropped.items()]
    if not split.source.is_regression and (unseen := sorted(set(split.target.labels) - set(split.source.labels))):
        notes.append(f"{task.name}: the source lacks {', '.join(map(repr, unseen[:5]))}, so those rows count as wrong.")
    return notes
