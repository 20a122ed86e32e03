"""Tables as Markdown, in which users' names stay text."""

import re

from textda.report.rendering.table import Entry, Table, TableDocument
from textda.report.rendering.text import one_line

WIDTH = 170


def markdown_document(document: TableDocument) -> str:
    """Give each table a section, and end with the notes and the command."""
    parts = [f"# {escape_markdown(document.title)}"]
    for table in document.tables:
        parts += [f"## {escape_markdown(table.title)}", *map(_block, table.fitted(WIDTH))]
    parts += ["## Notes", "\n".join(f"- {escape_markdown(line)}" for line in document.notes)]
    return "\n\n".join([*parts, "To reproduce:", f"    {one_line(document.command)}"]) + "\n"


def escape_markdown(text: str) -> str:
    """Escape all markup. An underscore inside a word, as in orgs_vs_people, has no meaning and stays readable."""
    text = re.sub(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=:)/(?=/)", r"\\\g<0>", one_line(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _block(table: Table) -> str:
    header, *body = ("| " + " | ".join(map(_cell, row)) + " |" for row in table.rows)
    return "\n".join([header, "|:--|" + "--:|" * (len(table.rows[0]) - 1), *body])


def _cell(entry: Entry) -> str:
    is_figure = re.fullmatch(r"([\d.,+()\[\] -]|<(?=\d))*", entry.text) and not re.search(r"\]\S", entry.text)
    text = entry.text if is_figure else escape_markdown(entry.text)
    return f"**{text}**" if entry.best else text + "†" * entry.oracle
