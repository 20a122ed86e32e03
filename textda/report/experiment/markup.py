"""An experiment's tables as terminal text, Markdown and LaTeX."""

from textda.experiment.results import Results
from textda.report.experiment.tables import difference_table, explanation, heading, score_table, summary_table
from textda.report.rendering.latex import latex_document
from textda.report.rendering.markdown import markdown_document
from textda.report.rendering.table import TableDocument
from textda.report.rendering.terminal import terminal_document


def terminal_text(results: Results, width: int = 80) -> str:
    scores = score_table(results)
    many = len(results.plan.tasks) > 1 and sum(len(block.rows) for block in scores.fitted(width)) > 50
    notes = ["* marks the best method.", *explanation(results), *results.notes]
    return terminal_document(TableDocument(heading(results), [scores, summary_table(results)][many:], notes, ""), width)


def markdown(results: Results) -> str:
    return markdown_document(_document(results))


def latex(results: Results) -> str:
    return latex_document(_document(results))


def _document(results: Results) -> TableDocument:
    tables = list(filter(None, [score_table(results), summary_table(results), difference_table(results)]))
    notes = ["The best method is in bold.", *explanation(results), *results.notes]
    return TableDocument(heading(results), tables, notes, results.plan.command)
