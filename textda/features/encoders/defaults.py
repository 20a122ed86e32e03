"""The default encoders, and the choice between them by the languages of the texts."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from textda.features.languages import ENGLISH, language_name

ENGLISH_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The multilingual encoder loses a few points on English, and the English one some tens of points on other languages.
FOREIGN_SHARE = 0.05
NAMED_LANGUAGES = 3


class KnownEncoder(NamedTuple):
    """The commit on the hub that textda uses, and the languages that the model's card lists."""

    revision: str
    languages: frozenset[str]


_CARD = """ar bg ca cs da de el en es et fa fi fr gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr my nl no pl pt ro
    ru sk sl sq sr sv th tr uk ur vi zh"""
KNOWN = {
    ENGLISH_ENCODER: KnownEncoder("ffb93f3bd4047442299a41ebb6fa998a38507c52", frozenset([ENGLISH])),
    MULTILINGUAL_ENCODER: KnownEncoder("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", frozenset(_CARD.split())),
}


def default_override() -> str | None:
    """Return the name, the folder or the `none` by which `TEXTDA_ENCODER` replaces the choice, if it is set."""
    return os.environ.get("TEXTDA_ENCODER") or None


def choose_encoder(languages: Mapping[str, Counter[str | None]]) -> tuple[str, str]:
    """Return what `encoder="auto"` stands for, and why. `languages` counts those of the source and of the target."""
    if name := default_override():
        return name, "TEXTDA_ENCODER names it"
    reasons = []
    for side, counts in languages.items():
        foreign = Counter({code: count for code, count in counts.items() if code not in (None, ENGLISH)})
        # One text alone may be misjudged.
        if foreign.total() >= max(FOREIGN_SHARE * counts.total(), min(2, counts.total() / 2)) > 0:
            names = ", ".join(language_name(str(code)) for code, _ in foreign.most_common(NAMED_LANGUAGES))
            share = foreign.total() / (counts.total() - counts[None])
            reasons.append(f"{share:.0%} of the {side} is not in English ({names})")
    if reasons:
        return MULTILINGUAL_ENCODER, " and ".join(reasons)
    return ENGLISH_ENCODER, "next to no text is in another language than English"
