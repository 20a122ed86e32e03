"""Read an HTML text as the words that a browser would show."""

import re
from collections.abc import Iterable

# A lone opening tag is as likely to be a word about HTML, or a name in angle brackets.
_HTML = re.compile(
    r"<(?:!doctype html|br\s*/?>|/(?:html|body|div|p|span|a|b|i|u|em|strong|font|t[dr]|table|[ou]l|li|h\d|pre|code)>)",
    re.IGNORECASE,
)
_UNSEEN = 'head, script, style, template, [hidden], [style*="display:none" i], [style*="display: none" i]'
_BLOCKS = "br, hr, p, div, td, th, li, dt, dd, h1, h2, h3, h4, h5, h6, pre, blockquote, table, section, header, footer"


def visible_texts(texts: Iterable[str]) -> list[str]:
    """Return each text without its markup if it is HTML, and otherwise as it is."""
    return [_visible(text) if "<" in text and _HTML.search(text) else text for text in texts]


def _visible(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html.encode("utf-8", "replace").decode())
    for node in reversed(page.css(_UNSEEN)):  # the inner ones first
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(" ")
        node.insert_after(" ")
    return " ".join(page.body.text().split()) if page.body else ""
