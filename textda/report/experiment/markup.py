"""An experiment's tables as terminal text, Markdown and LaTeX. Users' names stay text in each."""

import re

from rich.cells import cell_len

from textda.experiment.results import Results
from textda.report.experiment.tables import (
    Entry,
    Table,
    difference_table,
    explanation,
    heading,
    score_table,
    summary_table,
)
from textda.report.experiment.tables_layout import GAP, column_widths, fitted, one_line, wrapped

MARKDOWN_WIDTH = 170
LATEX_WIDTH = 160  # characters across a landscape A4 page in \footnotesize
LATEX_ROWS = 38  # on one page
MOST_ROWS_IN_TERMINAL = 50


def terminal_text(results: Results, width: int = 80) -> str:
    width = max(width, 40)
    parts = [wrapped(heading(results), width)]
    scores, summary, *_ = _sections(results, width)
    many = len(results.plan.tasks) > 1 and sum(len(block.rows) for block in scores) > MOST_ROWS_IN_TERMINAL
    for blocks in [summary] if many else [scores, summary]:
        parts += [wrapped(blocks[0].title, width), *map(terminal_block, blocks)]
    lines = ["* marks the best method." + (" Each task's scores are in table.md." if many else "")]
    parts.append("\n".join(wrapped(line, width) for line in lines + explanation(results)))
    return "\n\n".join(parts + [wrapped(note, width) for note in results.notes])


def markdown(results: Results) -> str:
    sections = _sections(results, MARKDOWN_WIDTH)
    return markdown_document(heading(results), sections, _notes(results), results.plan.command)


def latex(results: Results) -> str:
    return latex_document(heading(results), _sections(results, LATEX_WIDTH), _notes(results))


def markdown_document(title: str, sections: list[list[Table]], notes: list[str], command: str) -> str:
    """Each section is one table, in blocks."""
    parts = [f"# {escape_markdown(title)}"]
    for blocks in sections:
        parts += [f"## {escape_markdown(blocks[0].title)}", *map(_markdown_block, blocks)]
    parts += ["## Notes", "\n".join(f"- {escape_markdown(line)}" for line in notes)]
    return "\n\n".join([*parts, "To reproduce:", f"    {one_line(command)}"]) + "\n"


def latex_document(title: str, sections: list[list[Table]], notes: list[str]) -> str:
    """A whole document, for pdfLaTeX. Its tables need booktabs."""
    parts = [
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage[a4paper,landscape,margin=15mm]{geometry}",
        r"\usepackage{booktabs}",
        r"\begin{document}",
        r"\raggedright\footnotesize",
        rf"\section*{{{escape_latex(title)}}}",
    ]
    for blocks in sections:
        parts += [rf"\subsection*{{{escape_latex(blocks[0].title)}}}", *map(_latex_block, blocks)]
    parts += [escape_latex(line) + r"\par" for line in notes]
    return "\n".join([*parts, r"\end{document}"]) + "\n"


def escape_markdown(text: str) -> str:
    """An underscore inside a word, as in orgs_vs_people, has no meaning and stays readable."""
    text = re.sub(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=:)/(?=/)", r"\\\g<0>", one_line(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


_LATEX = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*-`"},  # options of \\ and \midrule, and ligatures
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def escape_latex(text: str) -> str:
    """pdfLaTeX stops at most characters beyond Latin-1, so those are shown by their code points."""
    return "".join(
        _LATEX.get(character, character) if ord(character) < 256 else f"(U+{ord(character):04X})"
        for character in one_line(text)
    )


def _notes(results: Results) -> list[str]:
    return ["The best method is in bold.", *explanation(results), *results.notes]


def _sections(results: Results, width: int) -> list[list[Table]]:
    sections = [fitted(score_table(results), width), fitted(summary_table(results), width, may_turn=False)]
    differences = difference_table(results)
    return [*sections, fitted(differences, width)] if differences else sections


def terminal_block(table: Table) -> str:
    widths, lines = column_widths(table), []
    for name, *entries in table.rows:
        cells = [name.text + " " * (widths[0] - cell_len(name.text))]
        for entry, width in zip(entries, widths[1:], strict=True):
            cells.append(" " * (width - cell_len(entry.text)) + entry.text + ("*" if entry.best else " "))
        lines.append((" " * GAP).join(cells))
    return "\n".join(line.rstrip() for line in [lines[0], "-" * cell_len(lines[0]), *lines[1:]])


def _markdown_block(table: Table) -> str:
    def cell(entry: Entry) -> str:
        is_figure = re.fullmatch(r"[\d.,+()\[\] -]*", entry.text) and not re.search(r"\]\S", entry.text)
        text = entry.text if is_figure else escape_markdown(entry.text)
        return f"**{text}**" if entry.best else text

    header, *body = ("| " + " | ".join(map(cell, row)) + " |" for row in table.rows)
    return "\n".join([header, "|:--|" + "--:|" * (len(table.rows[0]) - 1), *body])


def _latex_block(table: Table) -> str:
    def cell(entry: Entry) -> str:
        return rf"\textbf{{{escape_latex(entry.text)}}}" if entry.best else escape_latex(entry.text)

    header, *body = (" & ".join(map(cell, row)) + r" \\" for row in table.rows)
    start = [rf"\begin{{tabular}}{{l{'r' * (len(table.rows[0]) - 1)}}}", r"\toprule", header, r"\midrule"]
    end = [r"\bottomrule", r"\end{tabular}\par\medskip"]
    pages = (body[first : first + LATEX_ROWS] for first in range(0, len(body), LATEX_ROWS))
    return "\n".join(line for page in pages for line in start + page + end)
