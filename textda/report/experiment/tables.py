"""The tables of an experiment, free of any markup."""

from collections import Counter
from statistics import fmean, stdev

from textda.data.readers.rows import counted
from textda.experiment.comparison import choice_worth, clear_winner, oracle_settings, p_values
from textda.experiment.method import Role
from textda.experiment.pipeline import Published
from textda.experiment.results import Results
from textda.experiment.scoring import Metric
from textda.experiment.statistics import CONFIDENCE, Difference
from textda.experiment.task import Task
from textda.report.rendering.table import Entry, Table, confusion_matrix

DECIMALS = 3


def score_name(results: Results, metric: Metric | None = None) -> str:
    """Name a metric, by default the run's first, with a capital and its unit."""
    metric, unit = metric or results.plan.metrics[0], results.plan.corpora[0].definition.unit
    return metric.title[0].upper() + metric.title[1:] + (f" ({unit})" if unit and metric.for_regression else "")


def score_table(results: Results, metric: Metric, with_sizes: bool = True) -> Table:
    """Give each task a row, as the MMDE paper's Table 1 does: its size, then each method's mean (sd).

    For text, a row above the tasks says which features each method used.
    """
    tasks, columns = results.plan.tasks, _columns(results)
    unit = "documents" if all(task.corpus.is_text for task in tasks) else "rows"
    size_names = [f"source {unit}", f"target {unit}", "dimensions"] if with_sizes else []
    blank = [""] * len(size_names)
    rows = [list(map(Entry, ["task", *size_names, *map(_label, columns)]))]
    features = [" or ".join(results.features(column)) if isinstance(column, str) else "" for column in columns]
    if any(features):
        rows.append(list(map(Entry, ["features", *blank, *features])))
    for task in tasks:
        sizes = [len(task.split.source), len(task.split.target), results.n_features(task)] if with_sizes else []
        names = [task.label, *(f"{size:,}" if size else "" for size in sizes)]
        rows.append([*map(Entry, names), *_score_entries(results, task, metric)])
    if len(tasks) > 1:
        rows.append([*map(Entry, ["mean", *blank]), *_score_entries(results, None, metric)])
    spread = ": mean (sd) over repeats" if any(task.protocol.repeats > 1 for task in tasks) else ""
    return Table(f"{score_name(results, metric)} on the target{spread}", rows, may_turn=True)


def summary_table(results: Results) -> Table:
    """Give each method a row: its overall mean in each metric, and its paired difference from the baseline."""
    plan, significance = results.plan, p_values(results)
    names = ["mean"] if len(plan.metrics) == 1 else [metric.title for metric in plan.metrics]
    rows = [list(map(Entry, ["method", *names, "diff.", f"{CONFIDENCE:.0%} interval", "won-lost", "p"]))]
    means = (_score_entries(results, None, metric) for metric in plan.metrics)
    for column, *scores in zip(_columns(results), *means, strict=True):
        comparison = [""] * 4
        if isinstance(column, str) and (difference := results.difference(column)):
            record = "-".join(map(str, [difference.higher, difference.lower][:: plan.metrics[0].sign]))
            record = record if len(plan.metrics) == 1 else ""  # a terminal has room for this or for a second mean
            comparison = [_signed(difference.mean), _interval(difference), record, _p(significance.get(column))]
        if any(score.text for score in scores):
            rows.append([Entry(_label(column)), *scores, *map(Entry, comparison)])
    count, unit = (len(plan.tasks), "task") if len(plan.tasks) > 1 else (plan.tasks[0].protocol.repeats, "repeat")
    title = f"{score_name(results) if len(names) == 1 else 'Means'} over {counted(count, unit)}"
    if plan.baseline is not None:
        title += f", and the paired difference{'' if len(names) == 1 else f' in {names[0]}'} from {plan.baseline}"
    return _without_empty_columns(Table(title, rows))


def difference_table(results: Results) -> Table | None:
    """Give each task a row, with each method's difference from the baseline. None if the summary says it all."""
    plan = results.plan
    labels = [each.label for each in plan.methods if each.label != plan.baseline and each.role is not Role.IN_DOMAIN]
    if not (plan.baseline and labels and len(plan.tasks) > 1):
        return None
    rows = []
    for task in plan.tasks:
        significance, texts = p_values(results, task), []
        for label in labels:
            each = results.difference(label, task)
            parts = [_signed(each.mean), _interval(each), f"({_p(significance[label])})"] if each else []
            texts.append(" ".join(filter(None, parts)))
        rows.append([task.label, *texts])
    interval = f" [{CONFIDENCE:.0%} interval over repeats]" if any(t.protocol.repeats > 1 for t in plan.tasks) else ""
    title = f"Difference in {plan.metrics[0].title} from {plan.baseline} on each task{interval} (p)"
    return Table.of(title, ["task", *labels], *rows, may_turn=True)


def choice_tables(results: Results) -> list[Table]:
    """For each sweep that chooses a setting, show how much of the oracle's gain the choice keeps on each task."""
    plan, tables = results.plan, []
    for choice in (method for method in plan.methods if method.role is Role.CHOICE):
        rows = [["task", "at random", "chosen", "oracle", "gain kept", "chosen most often"]]
        for task in [*plan.tasks, None] if len(plan.tasks) > 1 else plan.tasks:
            if worth := choice_worth(results, choice, task):
                cells = results.repeats(task, choice.label) if task else results.runs(choice.label)
                usual = Counter(cell.choice for cell in cells).most_common(1)[0][0].removeprefix(f"{choice.sweep} ")
                scores = (f"{score:.{DECIMALS}f}" for score in (worth.blind, worth.chosen, worth.oracle))
                kept = "" if worth.kept is None else f"{worth.kept:z.0%}"
                rows.append([task.label if task else "mean", *scores, kept, usual])
        if len(rows) > 1:
            title = f"{score_name(results)} of {choice.sweep}, by how one of {len(plan.grid(choice))} settings is taken"
            tables.append(Table.of(title, *rows))
    return tables


def solver_table(results: Results) -> Table | None:
    """Give a row to each method that solves MMDE's or MVU's programme, over all its runs."""
    header = ["method", "distance", "objective", "converged", "largest gap", "largest residual", "largest rank"]
    rows = []
    for method in results.plan.methods:
        if method.role is not Role.CHOICE and (solves := [c.solver for c in results.runs(method.label) if c.solver]):
            distances = [solve["distance"] for solve in solves if solve["distance"] is not None]
            rows.append(
                [
                    method.label,
                    f"{fmean(distances):.3f}" if distances else "",
                    f"{fmean(solve['objective'] for solve in solves):.4f}",
                    f"{sum(solve['converged'] for solve in solves)}/{len(solves)}",
                    f"{max(solve['duality_gap'] for solve in solves):.2%}",
                    f"{max(solve['residual'] for solve in solves):.1e}",
                    str(max(solve["rank"] for solve in solves)),
                    f"{min(solve['cross_edges'] for solve in solves):,}",
                ]
            )
    return Table.of("The solver", [*header, "fewest edges between domains"], *rows, may_turn=True) if rows else None


def confusion_table(results: Results, task: Task, method: str) -> Table:
    """Count predictions over all repeats."""
    counts: Counter[tuple[str, str]] = Counter()
    for cell in results.repeats(task, method):
        for true, row in zip(cell.classes, cell.confusion, strict=True):
            counts.update({(true, guess): count for guess, count in zip(cell.classes, row, strict=True)})
    return confusion_matrix(method, counts, sorted({true for true, _ in counts}))


def _columns(results: Results) -> list[str | Published]:
    """List the methods' labels, each followed by its published figures."""
    labels, published = [method.label for method in results.plan.methods], results.plan.pipeline.published
    columns: list[str | Published] = []
    for label in labels:
        columns += [label, *(figures for figures in published if figures.beside == label)]
    return columns + [figures for figures in published if figures.beside not in labels]


def _label(column: str | Published) -> str:
    return column if isinstance(column, str) else column.label


def _score_entries(results: Results, task: Task | None, metric: Metric) -> list[Entry]:
    """Give each column's score on one task, or on all."""
    winner, oracles = clear_winner(results, task, metric), oracle_settings(results, task, metric)
    entries = []
    for column in _columns(results):
        if isinstance(column, Published):
            applies = metric.for_regression or column.metric == metric.name
            figure = _published_score(column, results, task) if applies else None
            entries.append(Entry("" if figure is None else f"{figure:.{DECIMALS}f}"))
        elif (scores := results.scores(column, task, metric.name)) is None:
            cells = results.repeats(task, column) if task else results.runs(column)
            entries.append(Entry(f"failed {sum(cell.failure is not None for cell in cells)}/{len(cells)}"))
        else:
            spread = f" ({stdev(scores):.{DECIMALS}f})" if task and len(scores) > 1 else ""
            text = f"{fmean(scores):.{DECIMALS}f}{spread}"
            entries.append(Entry(text, best=column == winner, oracle=column in oracles))
    return entries


def _published_score(figures: Published, results: Results, task: Task | None) -> float | None:
    if task:
        return figures.scores.get(task.name)
    names = [each.name for each in results.plan.tasks]
    return (
        fmean(map(figures.scores.__getitem__, names))
        if figures.scores.keys() >= set(names)
        else figures.scores.get("mean")
    )


def _without_empty_columns(table: Table) -> Table:
    columns = [column for column in table.transposed().rows if any(entry.text for entry in column[1:])]
    return Table(table.title, columns).transposed()


def _signed(value: float) -> str:
    return f"{value:+z.{DECIMALS}f}"


def _interval(difference: Difference) -> str:
    return f"[{', '.join(map(_signed, difference.interval))}]" if difference.interval else ""


def _p(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"
