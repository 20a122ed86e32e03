"""Tell the files that textda wrote from a user's, by a list of checksums.

A file that a user has made, edited or renamed is not on that list, and is never replaced or removed.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from textda.atomic import atomic_path, write_text

CHECKSUMS = "SHA256SUMS"  # in the format of sha256sum


class OwnFiles:
    """The files on the list in `folder`. They need not lie in that folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, listing = folder, folder / CHECKSUMS
        self._lines = listing.read_text("utf-8", "replace").splitlines() if listing.is_file() else []

    def lists(self, path: Path) -> bool:
        """Whether the list has this name, whatever the file now holds."""
        return any(_name_in(line) == self._name(path) for line in self._lines)

    def has(self, path: Path) -> bool:
        """Whether the file is just as textda wrote it."""
        return path.is_file() and self._line(path, path.read_bytes()) in self._lines

    def write(self, contents: Mapping[Path, bytes | None]) -> None:
        """Write each file, or delete it if its content is None."""
        names, fresh = set(map(self._name, contents)), [self._line(*each) for each in contents.items() if each[1]]
        self._save(self._lines + fresh)  # both versions are listed until the end, in case this is interrupted
        for path, content in contents.items():
            if content is None:
                path.unlink()
                continue
            with atomic_path(path) as partial:
                partial.write_bytes(content)
        kept = (line for line in self._lines if _name_in(line) not in names)
        self._save([line for line in kept if (self._folder / _name_in(line)).exists()] + fresh)

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()

    def _line(self, path: Path, content: bytes | None) -> str:
        return f"{hashlib.sha256(content or b'').hexdigest()}  {self._name(path)}"

    def _save(self, lines: list[str]) -> None:
        write_text(self._folder / CHECKSUMS, "".join(f"{line}\n" for line in lines))
        self._lines = lines


def _name_in(line: str) -> str:
    return line.partition("  ")[2]
