"""Download one file with pooch, verified by its checksum."""

import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from textda import progress
from textda.errors import TextdaError

TIMEOUTS = (5, 30)  # seconds to connect, and of silence afterwards


def download(urls: list[str], sha256: str, destination: Path) -> Path:
    """Try each address in turn. `destination` appears only once its checksum is right."""
    import pooch

    def fetch(url: str, partial: str, _registry: Any) -> None:
        with ExitStack() as stack:
            bar = _Bar(f"Downloading {destination.name}", stack)
            pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16, timeout=TIMEOUTS)(url, partial, None)
        _unwrap(Path(partial), destination.name)

    failures = []
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        for url in urls:
            try:
                pooch.retrieve(url, f"sha256:{sha256}", destination.name, destination.parent, downloader=fetch)
            except (OSError, ValueError, zipfile.BadZipFile) as error:
                failures.append(f"  {url}: {_reason(error)}")
            else:
                return destination
    finally:
        logger.disabled = was_disabled
    raise TextdaError("\n".join([f"Could not download {destination.name}:", *failures]))


def _unwrap(path: Path, name: str) -> None:
    """Some hosts serve the file inside a zip. The checksum is that of the file itself."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        inner = [archive.read(member) for member in archive.namelist() if Path(member).name == name]
    if inner:
        path.write_bytes(inner[0])


def _reason(error: Exception) -> str:
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"HTTP status {error.response.status_code}"
    if isinstance(error, exceptions.ChunkedEncodingError):
        return "the transfer was cut short"
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return "no connection"
    return str(error) if isinstance(error, OSError) else "the checksum is wrong, so the file was discarded"


class _Bar:
    """The progress-bar interface that pooch drives. It sets `total` before the first update."""

    def __init__(self, description: str, stack: ExitStack) -> None:
        self.description, self.stack, self.total = description, stack, 0
        self.advance: Callable[[int], None] | None = None

    def update(self, size: int) -> None:
        self.advance = self.advance or self.stack.enter_context(progress.step(self.description, self.total or None))
        self.advance(size)

    def reset(self) -> None:
        self.advance = lambda size: None  # pooch goes on to report the whole size a second time

    def close(self) -> None:
        pass
