"""What the exports of Label Studio and Prodigy mean by their own fields."""

from textda.data.readers.rows import Rows

_ANSWERS = ("accept", "reject", "ignore")


def flatten_label_studio_task(record: dict) -> dict:
    """Give a task of Label Studio's JSON export its data as columns, and its annotators' choices as `label`.

    Any other record is returned as it is.
    """
    if not (isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)):
        return record
    choices: dict[str, list] = {}  # by the name of the question, of which a project may have several
    for annotation in record["annotations"]:
        if isinstance(annotation, dict) and not annotation.get("was_cancelled"):
            for result in annotation.get("result") or ():
                match result:
                    case {"value": {"choices": list(chosen)}}:
                        choices.setdefault(str(result.get("from_name", "label")), []).extend(chosen)
    every_choice = [choice for chosen in choices.values() for choice in chosen]
    return record | record["data"] | {"label": every_choice} | choices


def rejected_rows(rows: Rows) -> list[int]:
    """Return the positions of the rows whose label a Prodigy annotator rejected or skipped."""
    answers = rows.columns.get("answer", [])
    if not all(answer in _ANSWERS for answer in answers if answer):  # some other column of that name
        return []
    return [row for row, answer in enumerate(answers) if answer in ("reject", "ignore")]


def usual_label_column(rows: Rows) -> str:
    """Return the column that holds the labels if the user names none. Prodigy's choice interface calls it `accept`."""
    names = set(rows.columns)
    return "accept" if {"accept", "answer"} <= names and "label" not in names else "label"
