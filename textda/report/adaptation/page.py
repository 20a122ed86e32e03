"""The page of `textda adapt --report`: a verdict, the class shares, what is new, the score and what to do next."""

import shlex
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice, zip_longest

from textda.data.readers.rows import counted
from textda.model.confounding import confounding_warning
from textda.report import sentences
from textda.report.adaptation.background import add_background, quote
from textda.report.adaptation.facts import Facts
from textda.report.adaptation.sheets import as_csv, labelling_sheet
from textda.report.rendering.page import Banner, Bar, Bars, Card, Code, Download, Heading, Page, Quotes, Step, Steps
from textda.report.rendering.table import confusion_matrix
from textda.report.rendering.text import shortened

MOST_BARS, MOST_MATRIX_CLASSES, MOST_UNKNOWN_ROWS = 40, 40, 10
LONGEST_NAME, MOST_MISSED = 60, 4
CLEAR_NOVELTY = 0.9  # a shift alone often makes groups below this
GROUP_EXAMPLES, GROUP_SHEET_ROWS = 3, 25
SUGGESTIONS_FILE, GROUPS_FILE = "to-label.csv", "new-groups.csv"
HEADLINES = {  # without labels for the target, and with them
    "good": ("", "The labels are good"),
    "fair": ("The labels need measuring", "The labels need checking"),
    "poor": ("Do not use these labels yet", "Do not use these labels yet"),
    "unknown": ("The labels need measuring", ""),
}


def adaptation_page(facts: Facts, title: str, output: str) -> Page:
    """Build the page. `output` is the file of labelled rows, for the commands that the page shows."""
    page = Page(title)
    page.add(_banner(facts, output))
    _add_shares(page, facts)
    _add_groups(page, facts)
    page.add(Heading("What should I do next?"), _steps(facts, output))
    _add_score(page, facts)
    add_background(page, facts)
    return page


def headline(facts: Facts) -> str:
    """Give the verdict in one sentence."""
    start = HEADLINES[facts.verdict.level][facts.verdict.is_measured]
    return start + (
        ", and there may be a new class." if _is_clearly_new(facts) and facts.verdict.level == "fair" else "."
    )


def what_is_new(facts: Facts) -> str:
    """Say in one sentence whether some documents may be of a new class."""
    if facts.groups is None:
        return "There is too little to go on for a search for new classes."
    if not facts.groups:
        return "No group of documents stands out as a new class."
    share = sentences.roughly(sum(group.share for group in facts.groups))
    found = f"{share.capitalize()} of the target, in {counted(len(facts.groups), 'group')}, is unlike the source"
    return found + (" and may be of a new class." if _is_clearly_new(facts) else ", though perhaps only in its words.")


def _is_clearly_new(facts: Facts) -> bool:
    return any(group.novelty > CLEAR_NOVELTY for group in facts.groups or ())


def _banner(facts: Facts, output: str) -> Banner:
    verdict, model = facts.verdict, facts.model
    lines, figures = sentences.warnings_of(verdict), []
    if model.confounded_classes_:
        lines.append(confounding_warning(model.confounded_classes_))
    if verdict.score and verdict.is_measured:
        score = verdict.score
        lines.append(
            f"{score.accuracy:.0%} of the labels agree with the target's own, on {counted(score.total, 'document')}. "
            f"Always naming its commonest class would get {score.majority:.0%}."
        )
        if missed := [f"“{_name(label)}”" for label, recall in score.recalls.items() if recall < 0.5]:
            named = ", ".join(missed[:MOST_MISSED]) + (" and others" if len(missed) > MOST_MISSED else "")
            lines.append(f"The model misses most documents of {named}.")
        figures.append((f"{score.accuracy:.0%}", "right, as measured"))
    else:
        lines += sentences.not_measured(model, output)
        if expected := sentences.expected_range(model):
            figures.append((expected, "right, by the model's guess"))
    lines += sentences.source_notes(verdict)
    if verdict.source_score is not None:
        figures.append((f"{verdict.source_score:.0%}", f"right on the source, where chance is {verdict.chance:.0%}"))
    figures.append((f"{len(facts.texts):,}", f"documents, in {len(model.classes_):,} classes"))
    if facts.groups is not None:
        figures.append((str(len(facts.groups) or "no"), f"group{'s' * (len(facts.groups) != 1)} unlike the source"))
    if model.encoder_missing_:
        lines.append("The encoder could not be had, so the model reads words alone, which is less accurate.")
    download = _download(facts, facts.suggested, SUGGESTIONS_FILE, "to label")
    return Banner(facts.verdict.level, headline(facts), lines, figures, download)


def _add_shares(page: Page, facts: Facts) -> None:
    model, sizes, origin = facts.model, facts.verdict.source_sizes, sentences.mix_origin(facts.model)
    written, mix = sentences.shares(model), model.class_mix_
    bars = [
        Bar(_name(label), mix[label], written[label], sizes[label] / sizes.total())
        for label in sorted(mix, key=lambda label: -mix[label])[:MOST_BARS]
    ]
    note = sentences.MIX_NOTES[origin]
    if origin == "estimated":
        note = "With labels this poor, the shares mean little." if facts.verdict.level == "poor" else note
        note += " An audit gives each an interval."
    longest = max(max(bar.value, bar.mark or 0) for bar in bars)
    page.add(
        Heading("How common is each class?"),
        Bars(bars, 1 if longest > 1 / 3 else 1.2 * longest, f"target, {origin}", "source"),
        f"These are the {MOST_BARS} largest of {len(mix):,} classes." if len(mix) > MOST_BARS else None,
        note,
    )


def _add_groups(page: Page, facts: Facts) -> None:
    page.add(Heading("Is there anything new?"))
    if not facts.groups:
        page.add(what_is_new(facts) + " A small or scattered class can go unnoticed." * (facts.groups is not None))
        return
    page.add(f"{what_is_new(facts)} Read the examples, to tell a new class from a known one in new words.")
    predicted = facts.model.classes_[facts.probabilities.argmax(axis=1)]
    for group in facts.groups:
        [(label, count)] = Counter(predicted[group.rows].tolist()).most_common(1)
        here, there = map(sentences.roughly, (group.share, group.labelled_share))
        about = (
            f"{here.capitalize()} of the target, and {there} of the labelled documents. "
            f"The model gives {count / len(group.rows):.0%} of them the label “{_name(label)}”."
        )
        examples = [quote(facts, row, f"now {_name(predicted[row])}") for row in group.rows[:GROUP_EXAMPLES]]
        page.add(Card(" · ".join(map(_name, group.terms)), about, Quotes(examples), is_open=group is facts.groups[0]))


def _steps(facts: Facts, output: str) -> Steps:
    verdict, groups = facts.verdict, facts.groups or []
    steps: list[Step] = []
    if verdict.level == "poor" and sentences.warnings_of(verdict):
        advice = "See that the texts and labels are read from the right columns, and that the source suits the target."
        steps.append(("Check the inputs.", [advice]))
    again = "Then run the same command again with:"
    in_turns = (row for row in chain(*zip_longest(*(each.rows for each in groups))) if row is not None)
    if sheet := _download(facts, islice(in_turns, GROUP_SHEET_ROWS * len(groups)), GROUPS_FILE, "of the groups"):
        advice = f"In the column “label”, give each document a known class or the name of a new one. {again}"
        steps.append(("Name what is new.", [sheet, advice, Code(f"--labelled {GROUPS_FILE}")]))
    improve: list[Step] = []
    if sheet := _download(facts, facts.suggested, SUGGESTIONS_FILE, "to label"):
        advice = (
            f"These would teach the model most. Fill in the column “label” from the top, as far as you like. {again}"
        )
        improve.append(("Label a few documents.", [sheet, advice, Code(f"--labelled {SUGGESTIONS_FILE}")]))
    command = f"textda audit {shlex.quote(output)}"
    advice = "Label 100 random rows. That measures the accuracy and the shares, and marks the rows that you can accept."
    draw, check = Code(sentences.audit_command(output)), Code(f"{command} --checked sheet.xlsx --out marked.xlsx")
    audit: list[Step] = [("Audit the labels.", [advice, draw, "Fill in the sheet, and then run:", check])]
    steps += improve + audit if verdict.level == "poor" or verdict.is_measured else audit + improve
    if verdict.level != "poor":
        advice = "Run adapt with --save my.model. Then predict labels later batches, and says if they have drifted."
        steps.append(("Keep the model.", [advice, Code("textda predict my.model next.csv --out next-labelled.csv")]))
    return Steps(steps)


def _add_score(page: Page, facts: Facts) -> None:
    if (score := facts.verdict.score) is None:
        return
    sizes = score.sizes
    recalls = [Bar(_name(label), each, f"{each:.0%} of {sizes[label]:,}") for label, each in score.recalls.items()]
    page.add(
        Heading("How do the labels compare with the target's own?"),
        f"The accuracy is {score.accuracy:.3f} and the macro-F1 {score.macro_f1:.3f}, on "
        f"{counted(score.total, 'document')} whose label the model never saw.",
        sentences.unknown_labels(score) if score.unknown else None,
        Bars(recalls[:MOST_BARS], 1, "recall: the share of a class's documents that got its label"),
        f"These are the {MOST_BARS} largest of {len(sizes):,} classes." if len(sizes) > MOST_BARS else None,
    )
    if len(score.classes) > MOST_MATRIX_CLASSES:
        page.add(f"{len(score.classes):,} classes are too many for a confusion matrix.")
        return
    unknown = [label for label, _ in score.unknown.most_common(MOST_UNKNOWN_ROWS)]
    page.add(confusion_matrix("Confusion matrix", score.pairs, score.classes, unknown))


def _download(facts: Facts, rows: Iterable[int], file_name: str, which: str) -> Download | None:
    if not (chosen := list(rows)):
        return None
    sheet = labelling_sheet(facts.model.classes_, facts.texts, facts.given, facts.probabilities, chosen)
    return Download(f"Download {counted(len(chosen), 'document')} {which}", file_name, as_csv(sheet))


def _name(label: object) -> str:
    return shortened(str(label), LONGEST_NAME)
