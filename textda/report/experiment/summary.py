"""Which of an experiment's tables go into a file of tables, and which into the terminal."""

from textda.experiment.results import Results
from textda.report.experiment import tables
from textda.report.experiment.explanation import SOLVER_NOTE, explanation, heading
from textda.report.rendering.table import ORACLE_MARK, TableDocument
from textda.report.rendering.terminal import terminal_document

MOST_ROWS_IN_TERMINAL = 50


def table_document(results: Results) -> TableDocument:
    """Gather every table and note."""
    plan, solver = results.plan, tables.solver_table(results)
    found = [
        *(tables.score_table(results, metric, with_sizes=metric == plan.metrics[0]) for metric in plan.metrics),
        tables.summary_table(results),
        tables.difference_table(results),
        *tables.choice_tables(results),
        solver,
    ]
    notes = explanation(results) + [SOLVER_NOTE] * bool(solver)
    return TableDocument(heading(results), list(filter(None, found)), notes, plan.command)


def terminal_text(results: Results, width: int = 80) -> str:
    """Show the main tables. The solver's is among them only if the pipeline asks to look at particular spaces."""
    plan, notes = results.plan, explanation(results, "*", ORACLE_MARK)
    scores = tables.score_table(results, plan.metrics[0])
    shown = [scores, tables.summary_table(results), *tables.choice_tables(results)]
    if len(plan.tasks) > 1 and sum(len(block.rows) for block in scores.fitted(width)) > MOST_ROWS_IN_TERMINAL:
        shown, notes = shown[1:], ["Each task's scores, and each method's features, are in table.md.", *notes]
    if plan.pipeline.spaces and (solver := tables.solver_table(results)):
        shown, notes = [*shown, solver], [*notes, SOLVER_NOTE]
    return terminal_document(TableDocument(heading(results), shown, notes, plan.command), width)
