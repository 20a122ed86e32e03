"""The page of `textda adapt --report`."""

import csv
import io
import re
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from textda.data.cells import cell_texts, escape_formulas
from textda.data.readers.rows import counted
from textda.diagnostics.suggestions import distinct_rows
from textda.diagnostics.vocabulary import Vocabulary
from textda.report.rendering.page import Bullets, Code, Download, Heading, Page, Quotes
from textda.report.rendering.table import Entry, Table
from textda.report.rendering.text import shortened

if TYPE_CHECKING:
    from textda.report.adaptation.findings import Findings

WORDS, CHANGES, EXAMPLES, SHOWN_SUGGESTIONS = 12, 8, 6, 10
LONGEST_WORD, LONGEST_QUOTE = 40, 400
CSV_NAME = "to-label.csv"


def summary(findings: "Findings") -> list[str]:
    distinct, running = findings.unseen_shares
    lines = [
        f"The source never showed {distinct:.0%} of the target's distinct words, which make {running:.0%} of its text."
    ]
    if findings.separability is not None:
        lines.append(f"A classifier tells source from target {findings.separability:.0%} of the time (50% is chance).")
    if findings.source_only is not None:
        share = len(findings.changed) / max(findings.given.count(None), 1)
        lines.append(
            f"Adaptation changed {counted(len(findings.changed), 'label')} ({share:.0%}), "
            "against an SVM trained on the source alone."
        )
    return lines


def adaptation_page(findings: "Findings", title: str) -> Page:
    page, model = Page(title), findings.model
    method = model.method if isinstance(model.method, str) else type(model.method).__name__
    known = len(findings.texts) - findings.given.count(None)
    sizes = (
        f"The method {method} learned from {counted(findings.source_sizes.total(), 'source document')} and "
        f"{counted(len(findings.texts), 'target document')}" + (f", {known:,} of them labelled." if known else ".")
    )
    page.add(Bullets([sizes, *summary(findings)]))
    page.add("These figures describe the data. They do not estimate accuracy: only labelled documents can do that.")
    if method == "auto" and model.encoder is None:  # where benchmarks/signals.py has measured it
        page.add(
            f"The mean confidence is {findings.probabilities.max(axis=1).mean():.0%}. Across test tasks, a higher one "
            "went with higher accuracy, but on average it overstated accuracy, and sometimes by far."
        )
    for add_section in (_add_words, _add_mix, _add_changes, _add_terms, _add_suggestions):
        add_section(page, findings)
    return page


def suggestions_csv(findings: "Findings") -> bytes:
    """For `--labelled`: the suggested documents with empty labels, then those that have a label already."""
    rows = [*findings.suggested, *(row for row, label in enumerate(findings.given) if label is not None)]
    text = io.StringIO()
    writer = csv.writer(text)
    # By its last two columns the reader knows textda's own output, and undoes the escape of formulas.
    writer.writerow(["document", "label", "text", "predicted_label", "confidence"])
    for row in rows:
        shares = findings.probabilities[row]
        guess = [findings.model.classes_[shares.argmax()], f"{shares.max():.4f}"]
        writer.writerow(escape_formulas(cell_texts([row + 1, findings.given[row], findings.texts[row], *guess])))
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # Excel needs the mark to read UTF-8


def _add_words(page: Page, findings: "Findings") -> None:
    source, target = findings.source_words, findings.target_words

    def typical(title: str, here: Vocabulary, there: Vocabulary) -> Table:
        words = here.typical(there, WORDS)
        rows = ([_word(word), f"{source.share(word):.1%}", f"{target.share(word):.1%}"] for word in words)
        return Table.of(title, ["word", "source", "target"], *rows)

    tables = [typical("Typical of the source", source, target), typical("Typical of the target", target, source)]
    unseen = Counter({word: target.documents[word] for word in target.unseen_in(source)})
    rows = ([_word(word), f"{target.share(word):.1%}"] for word, _ in unseen.most_common(WORDS))
    tables.append(Table.of("Never in the source", ["word", "target"], *rows))
    page.add(
        Heading("How different are the domains?"),
        f"Of the target's {len(target.uses):,} distinct words, {len(unseen):,} never occur in the source. "
        f"They make {findings.unseen_shares[1]:.1%} of its text. "
        f"In more documents of the source's own kind, about {source.novelty:.1%} would be new.",
        "The tables give the share of documents that have the word."
        + ("" if any(table.rows[1:] for table in tables[:2]) else " No word is clearly more common in either domain."),
        [table for table in tables if len(table.rows) > 1],
    )


def _add_mix(page: Page, findings: "Findings") -> None:
    model, sizes = findings.model, findings.source_sizes
    stated = model.class_mix is not None
    predicted = model.classes_[findings.probabilities.argmax(axis=1)].tolist()
    counts = Counter(guess if label is None else label for guess, label in zip(predicted, findings.given, strict=True))
    rows = [list(map(Entry, ["class", "source", f"target, {'given' if stated else 'estimated'}", "texts"]))]
    for label, share in model.class_mix_.items():
        shares = [Entry(f"{each:.1%}", shade=each) for each in (sizes[label] / sizes.total(), share)]
        rows.append([Entry(str(label)), *shares, Entry(f"{counts[label]:,}")])
    page.add(Heading("What is the target's class mix?"), Table("", rows))
    if not stated:
        page.add("If you know the true mix, give it with --class-mix: the methods auto and tsvm rest on it.")


def _add_changes(page: Page, findings: "Findings") -> None:
    page.add(Heading("Which labels did adaptation change?"))
    changed, before, classes = findings.changed, findings.source_only, findings.model.classes_
    if before is None or not len(changed):
        page.add("An SVM trained on the source alone " + ("finds no words to use." if before is None else "agrees."))
        return
    after, confidence = findings.probabilities.argmax(axis=1), findings.probabilities.max(axis=1)
    moves = Counter(zip(before[changed].tolist(), after[changed].tolist(), strict=True)).most_common(CHANGES)
    rest = len(changed) - sum(count for _, count in moves)
    rows = [[str(classes[old]), str(classes[new]), f"{count:,}"] for (old, new), count in moves]
    page.add(
        f"{counted(len(changed), 'document')} got another label than from an SVM trained on the source alone.",
        Table.of("", ["from", "to", "texts"], *rows, *[["any other", "", f"{rest:,}"]] * bool(rest)),
    )
    surest, examples = changed[np.argsort(-confidence[changed], kind="stable")], []
    for (old, new), _ in moves[:EXAMPLES]:
        alike = surest[(before[surest] == old) & (after[surest] == new)]
        for row in distinct_rows(findings.texts, alike, max(1, EXAMPLES // len(moves))):
            examples.append(_quote(findings, row, f"from {classes[old]} to {classes[new]}"))
    page.add("The changes of each kind that the model is surest of:", Quotes(examples))


def _add_terms(page: Page, findings: "Findings") -> None:
    how = (
        "The model weighs these most for the class, and on the target they go with its probability."
        if findings.weighed
        else "This method weighs no single terms. These correlate most with each class's probability on the target."
    )
    if any(term[1:].endswith("*") for terms in findings.class_terms for term in terms):
        how += " A final * stands for any ending."
    pairs = zip(findings.model.classes_, findings.class_terms, strict=True)
    quotes = [(str(label), " · ".join(map(_term, terms)) or "(none)") for label, terms in pairs]
    page.add(Heading("Which terms drive each class?"), how, Quotes(quotes))


def _add_suggestions(page: Page, findings: "Findings") -> None:
    rows, classes = findings.suggested, findings.model.classes_
    if not len(rows):
        return
    page.add(
        Heading("Which documents should I check first?"),
        "The model is unsure of these, and they resemble many others that it is unsure of. "
        "They are harder than most, so its score on them is not its accuracy.",
        Download(f"Download {counted(len(rows), 'document')} to label", CSV_NAME, suggestions_csv(findings)),
        "Fill in the label column from the top, as far as you like. Then run the same command again with:",
        Code(f"--labelled {CSV_NAME}"),
        Quotes(
            [
                _quote(findings, row, f"now {classes[findings.probabilities[row].argmax()]}")
                for row in rows[:SHOWN_SUGGESTIONS]
            ]
        ),
    )


def _quote(findings: "Findings", row: int, about: str) -> tuple[str, str]:
    text = " ".join(findings.texts[row].split())
    return f"Document {row + 1:,}: {about}", text[:LONGEST_QUOTE] + "…" * (len(text) > LONGEST_QUOTE)


def _term(term: str) -> str:
    """Punctuation stands in quotation marks, lest it be taken for the page's own."""
    joined = re.sub(r" ?(['’]) ?", r"\1", term)
    return _word(joined) if re.fullmatch(r"\w+( \w+|\*)?", joined) else f"“{_word(joined)}”"


def _word(word: str) -> str:
    return shortened(word, LONGEST_WORD)
