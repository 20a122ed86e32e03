"""The tables of an experiment and the text around them, free of any markup."""

from collections import Counter
from statistics import fmean, stdev

from textda.data.readers.rows import counted
from textda.experiment.ceiling import FOLDS
from textda.experiment.method import CEILING
from textda.experiment.pipeline import Published
from textda.experiment.results import Results
from textda.experiment.statistics import CONFIDENCE, Difference
from textda.experiment.task import Task
from textda.report.rendering.table import Entry, Table

DECIMALS = 3


def heading(results: Results) -> str:
    plan = results.plan
    description = plan.pipeline.description or (
        plan.corpora[0].definition.description if len(plan.corpora) == 1 else ""
    )
    return f"{plan.name}: {description}" if description else plan.name


def score_name(results: Results) -> str:
    unit = results.plan.corpora[0].definition.unit
    return ("Mean error" + (f" ({unit})" if unit else "")) if results.plan.is_regression else "Accuracy"


def score_table(results: Results) -> Table:
    """A row for each task, as in the MMDE paper's Table 1: its size, then each method's mean (sd)."""
    tasks, columns = results.plan.tasks, _columns(results)
    unit = "documents" if all(task.corpus.is_text for task in tasks) else "rows"
    header = ["task", f"source {unit}", f"target {unit}", "features"]
    header += [column if isinstance(column, str) else column.label for column in columns]
    rows = [list(map(Entry, header))]
    for task in tasks:
        sizes = [len(task.split.source), len(task.split.target), results.n_features(task)]
        names = [task.label, *(f"{size:,}" if size else "" for size in sizes)]
        rows.append([*map(Entry, names), *_score_entries(results, task)])
    if len(tasks) > 1:
        rows.append([*map(Entry, ["mean", "", "", ""]), *_score_entries(results, None)])
    repeated = any(task.protocol.repeats > 1 for task in tasks)
    return Table(f"{score_name(results)} on the target" + (": mean (sd) over repeats" if repeated else ""), rows, True)


def summary_table(results: Results) -> Table:
    """A row for each method: its overall mean, and its paired difference from the baseline."""
    plan = results.plan
    header = ["method", "mean", "difference", f"{CONFIDENCE:.0%} interval", "won-lost"]
    rows = [list(map(Entry, header))]
    for column, mean in zip(_columns(results), _score_entries(results, None), strict=True):
        comparison = [""] * 3
        if isinstance(column, str) and (difference := results.difference(column)):
            counts = [difference.higher, difference.lower][:: -1 if plan.is_regression else 1]
            comparison = [_signed(difference.mean), _interval(difference), "-".join(map(str, counts))]
        if mean.text:
            rows.append([Entry(column if isinstance(column, str) else column.label), mean, *map(Entry, comparison)])
    count, unit = (len(plan.tasks), "task") if len(plan.tasks) > 1 else (plan.tasks[0].protocol.repeats, "repeat")
    title = f"{score_name(results)} over {counted(count, unit)}"
    if plan.baseline is None:
        return Table(title, [row[:2] for row in rows])
    if count == 1:
        rows = [[*row[:3], *row[4:]] for row in rows]  # one pair has no interval
    return Table(f"{title}, and the paired difference from {plan.baseline}", rows)


def difference_table(results: Results) -> Table | None:
    """A row for each task, with each method's difference from the baseline. None if the others say it all."""
    plan = results.plan
    labels = [method.label for method in plan.methods if method.label not in (plan.baseline, CEILING)]
    if not (plan.baseline and labels and len(plan.tasks) > 1 and any(t.protocol.repeats > 1 for t in plan.tasks)):
        return None
    rows = [list(map(Entry, ["task", *labels]))]
    for task in plan.tasks:
        differences = [results.difference(label, task) for label in labels]
        texts = [f"{_signed(each.mean)} {_interval(each)}".strip() if each else "" for each in differences]
        rows.append(list(map(Entry, [task.label, *texts])))
    return Table(
        f"Difference from {plan.baseline} on each task, with its {CONFIDENCE:.0%} interval over repeats", rows, True
    )


def solver_table(results: Results) -> Table | None:
    """A row for each method that solves MMDE's or MVU's programme, over all its runs."""
    solves: dict[str, list[dict]] = {}
    for method in results.plan.methods:
        name = f"{method.series}, any dimension" if method.shares_a_solve else method.label
        cells = [cell for task in results.plan.tasks for cell in results.repeats(task, method.label)]
        if found := [cell.solver for cell in cells if cell.solver]:
            solves.setdefault(name, found)
    header = ["method", "converged", "largest gap", "largest residual", "largest rank", "fewest edges between domains"]
    rows = [
        [
            name,
            f"{sum(solve['converged'] for solve in found)}/{len(found)}",
            f"{max(solve['duality_gap'] for solve in found):.2%}",
            f"{max(solve['residual'] for solve in found):.1e}",
            str(max(solve["rank"] for solve in found)),
            f"{min(solve['cross_edges'] for solve in found):,}",
        ]
        for name, found in solves.items()
    ]
    return Table.of("", header, *rows) if rows else None


def confusion_table(results: Results, task: Task, method: str) -> Table:
    """Counts over all repeats, shaded by their share of the true class. Many or long names give way to numbers."""
    counts: Counter[tuple[str, str]] = Counter()
    for cell in results.repeats(task, method):
        for true, row in zip(cell.classes, cell.confusion, strict=True):
            counts.update({(true, guess): count for guess, count in zip(cell.classes, row, strict=True)})
    classes = sorted({true for true, _ in counts})
    numbered = sum(len(name) + 2 for name in classes) > 44
    rows = [list(map(Entry, ["true \\ predicted", *(map(str, range(1, len(classes) + 1)) if numbered else classes)]))]
    for number, true in enumerate(classes, 1):
        row = [counts[true, guess] for guess in classes]
        entries = [Entry(f"{count:,}" if count else "", shade=count / max(sum(row), 1)) for count in row]
        rows.append([Entry(f"{number}.\u00a0{true}" if numbered else true), *entries])
    return Table(method, rows)


def explanation(results: Results) -> list[str]:
    """How to read the tables, and whose data and figures they show."""
    plan, lines = results.plan, []
    for protocol in dict.fromkeys(task.protocol for task in plan.tasks):
        limit = f", at most {protocol.size:,} rows" if protocol.size and protocol.fraction < 1 else ""
        runs = f"Each of {protocol.repeats} repeats" if protocol.repeats > 1 else "A single run"
        share = f"{protocol.fraction * 100:g}% of" if protocol.fraction < 1 else "all of"
        amount = f"{protocol.size:,} rows, or all if fewer, of" if protocol.size and protocol.fraction == 1 else share
        lines.append(f"{runs} uses {amount} each side{limit}. Target labels only score.")
    if plan.baseline and any(task.protocol.repeats > 1 for task in plan.tasks):
        lines.append(
            "Repeats vary the rows drawn and the methods' seeds, not the domains or the deal of subcategories. "
            "Their samples overlap, so an interval over repeats is too narrow for new data."
        )
    if plan.baseline and len(plan.tasks) > 1:
        lines.append("An interval over tasks treats them as independent, though they may share data.")
    if plan.pipeline.ceiling:
        learner = "SVR" if plan.is_regression else "SVM"
        lines.append(f"The ceiling is an {learner} cross-validated in {FOLDS} folds on the target's own labels alone.")
    if plan.encoder:
        lines.append("Every method, the baseline too, has the encoder's features.")
    for source in dict.fromkeys(figures.source for figures in plan.pipeline.published):
        labels = [figures.label for figures in plan.pipeline.published if figures.source == source]
        lines.append(f"Published, not measured here: {', '.join(labels)}. {source}")
    return lines + [f"Data: {corpus.definition.credit}" for corpus in plan.corpora if corpus.definition.credit]


def _columns(results: Results) -> list[str | Published]:
    """Method labels, each followed by its published figures."""
    labels, published = [method.label for method in results.plan.methods], results.plan.pipeline.published
    columns: list[str | Published] = []
    for label in labels:
        columns += [label, *(figures for figures in published if figures.beside == label)]
    return columns + [figures for figures in published if figures.beside not in labels]


def _score_entries(results: Results, task: Task | None) -> list[Entry]:
    """The scores of one task, or of all. Neither the ceiling nor a published figure can be the best."""
    means = {method.label: results.mean(method.label, task) for method in results.plan.methods}
    rivals = {label: round(mean, DECIMALS) for label, mean in means.items() if label != CEILING and mean is not None}
    best = (min if results.plan.is_regression else max)(rivals.values()) if len(rivals) > 1 else None
    tasks = [task] if task else results.plan.tasks
    entries = []
    for column in _columns(results):
        if isinstance(column, Published):
            known = [column.scores[each.name] for each in tasks if each.name in column.scores]
            figure = fmean(known) if len(known) == len(tasks) else None if task else column.scores.get("mean")
            entries.append(Entry("" if figure is None else f"{figure:.{DECIMALS}f}"))
        elif (scores := results.scores(column, task)) is None:
            cells = [cell for each in tasks for cell in results.repeats(each, column)]
            entries.append(Entry(f"failed {sum(cell.failure is not None for cell in cells)}/{len(cells)}"))
        else:
            spread = f" ({stdev(scores):.{DECIMALS}f})" if task and len(scores) > 1 else ""
            entries.append(Entry(f"{fmean(scores):.{DECIMALS}f}{spread}", column in rivals and rivals[column] == best))
    return entries


def _signed(value: float) -> str:
    return f"{value:+z.{DECIMALS}f}"


def _interval(difference: Difference) -> str:
    return f"[{', '.join(map(_signed, difference.interval))}]" if difference.interval else ""
