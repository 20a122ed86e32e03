"""Parse Reuters-21578. Its SGML is Latin-1 and has character references that XML parsers refuse."""

import fnmatch
import html
import io
import re
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Any

from textda.errors import TextdaError

SGML_FILES = "reut2-*.sgm"
TAG_SETS = ("topics", "places", "people", "orgs", "exchanges")
CONTROL_REFERENCE = re.compile(r"&#0*(?:[12]?\d|3[01]|127);")


def read_reuters(path: Path) -> dict[str, list[Any]]:
    """Read the columns `id`, `title`, `body` and a list of tags for each of `TAG_SETS`, from an archive or folder."""
    try:
        if path.is_dir():
            files = {file.name: file.read_bytes() for file in path.glob(SGML_FILES)}
        else:
            with path.open("rb") as archive:
                files = _unpack(archive)
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise TextdaError(f"{path} is not a whole Reuters-21578 archive. Delete it and fetch it again.") from error
    stories = [
        _parse(story)
        for name in sorted(files)
        for story in files[name].decode("latin-1").split("</REUTERS>")
        if "<REUTERS" in story
    ]
    if not stories:
        raise TextdaError(f"{path} holds no Reuters-21578 stories. Name the archive or folder with {SGML_FILES}.")
    return {column: [story[column] for story in stories] for column in stories[0]}


def _unpack(archive: IO[bytes]) -> dict[str, bytes]:
    """Return the SGML files of the tar archive, or of the zip that holds it or them. Nothing is written to disk."""
    is_zip = archive.read(2) == b"PK"
    archive.seek(0)
    if is_zip:
        with zipfile.ZipFile(archive) as outer:
            for name in fnmatch.filter(outer.namelist(), "*reuters21578.tar.gz"):
                return _unpack(io.BytesIO(outer.read(name)))
            return {name: outer.read(name) for name in outer.namelist() if PurePosixPath(name).match(SGML_FILES)}
    with tarfile.open(fileobj=archive) as tar:
        return {
            member.name: content.read()
            for member in tar
            if member.isfile() and PurePosixPath(member.name).match(SGML_FILES) and (content := tar.extractfile(member))
        }


def _parse(story: str) -> dict[str, Any]:
    number = re.search(r'NEWID="(\d+)"', story)
    unprocessed = '<TEXT TYPE="UNPROC">' in story  # such a story has neither TITLE nor BODY
    return {
        "id": number[1] if number else "",
        "title": _plain(_element(story, "TITLE")),
        "body": _plain(_element(story, "TEXT" if unprocessed else "BODY")),
        **{name: re.findall("<D>([^<]*)</D>", _element(story, name.upper())) for name in TAG_SETS},
    }


def _element(story: str, name: str) -> str:
    start = re.search(f"<{name}(?: [^>]*)?>", story)
    return story[start.end() :].partition(f"</{name}>")[0] if start else ""


def _plain(sgml: str) -> str:
    return html.unescape(CONTROL_REFERENCE.sub(" ", sgml)).strip()
