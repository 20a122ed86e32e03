"""The prefix that an encoder expects before each text."""

import re
from collections.abc import Mapping

E5, NOMIC = "query: ", "classification: "
KNOWN_PREFIXES = (E5, NOMIC, "")


def expected_prefix(name: str, prompts: Mapping[str, str | None], default_prompt: str | None, card: str) -> str:
    """Return the prompt that the model declares for classification, or else the one that its model card asks for."""
    named = {key.lower(): prompt for key, prompt in prompts.items() if prompt}
    if declared := named.get("classification") or named.get(str(default_prompt).lower()):
        return declared
    # A renamed folder still names its model in the card that was saved with it.
    title = re.search(r"^# (.*)", card, re.MULTILINE)
    identity = f"{name.replace(chr(92), '/').rstrip('/').split('/')[-1]} {title[1] if title else ''}".lower()
    if re.search(r"\be5[-_](small|base|large)", identity) and "instruct" not in identity:
        return E5
    return NOMIC if "nomic-embed-text" in identity else ""
