"""Where textda looks for data and keeps its caches."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path | None:
    """The folder of corpora that `TEXTDA_DATA` names. It may be read-only."""
    named = os.environ.get("TEXTDA_DATA")
    return Path(named).expanduser() if named else None


def cache_folder() -> Path:
    """Downloads, encoded texts and finished experiment cells. `TEXTDA_CACHE` moves it."""
    return Path(os.environ.get("TEXTDA_CACHE") or platformdirs.user_cache_dir("textda")).expanduser()


def builtin_folder(name: str) -> Path:
    """The shipped `corpora` or `pipelines`: inside an installed package, beside it in a clone."""
    package = Path(__file__).parent
    installed = package / "builtin" / name
    return installed if installed.is_dir() else package.parent / name
