"""Download one file, verified by its checksum."""

import hashlib
import zipfile
from pathlib import Path

from textda import progress
from textda.atomic import atomic_path
from textda.errors import TextdaError

TIMEOUTS = (5, 30)  # seconds to connect, and of silence afterwards
RETRIES = 3  # of a request that the server is too busy for
BACKOFF_SECONDS = 1.0  # urllib3 retries at once, then after twice and four times this
_BUSY = (429, 500, 502, 503, 504)


def download(urls: list[str], sha256: str, destination: Path) -> Path:
    """Try each address in turn. `destination` appears only once its checksum is right."""
    failures = []
    for url in urls:
        try:
            with atomic_path(destination) as partial:
                _fetch(url, partial, f"Downloading {destination.name}")
                _unwrap(partial, destination.name)
                with partial.open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != sha256.lower():
                        raise TextdaError("the checksum is wrong, so the file was discarded")
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            failures.append(f"  {url}: {_reason(error)}")
        else:
            return destination
    raise TextdaError("\n".join([f"Could not download {destination.name}:", *failures]))


def _fetch(url: str, path: Path, description: str) -> None:
    import requests
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(
        status=RETRIES,
        status_forcelist=_BUSY,
        backoff_factor=BACKOFF_SECONDS,
        connect=0,
        read=0,
        other=0,
        respect_retry_after_header=False,  # it may ask for hours, and another address may answer now
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        with session.get(url, stream=True, timeout=TIMEOUTS) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0)) or None
            with path.open("wb") as file, progress.step(description, size) as advance:
                for chunk in response.iter_content(1 << 16):
                    advance(file.write(chunk))


def _unwrap(path: Path, name: str) -> None:
    """Replace a zip that holds the file `name` by that file. Some hosts serve it so, and the checksum is the file's."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        inner = [archive.read(member) for member in archive.namelist() if Path(member).name == name]
    if inner:
        path.write_bytes(inner[0])


def _reason(error: Exception) -> str:
    """Say in a few words why a download failed."""
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"HTTP status {error.response.status_code}"
    if isinstance(error, exceptions.ChunkedEncodingError):
        return "the transfer was cut short"
    if isinstance(error, exceptions.SSLError):
        return (
            f"the secure connection failed ({getattr(error.args[0], 'reason', error)}). If your network uses a "
            "certificate of its own, set REQUESTS_CA_BUNDLE to its file"
        )
    if isinstance(error, exceptions.ProxyError):
        return "no connection through the proxy"
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return "no connection"
    return str(error)
