"""Put a model's pretrained encoders into its file, and take them out again."""

import atexit
import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textda.errors import TextdaError
from textda.features.encoders.encoder import BUILT_IN
from textda.features.encoders.record import EncoderRecord

FOLDER = "encoders"
# Settings, vocabularies and plain weights, at the top or in a module's folder: no pickle, code or path that leads out.
MEMBER = re.compile(r"(\d+_\w+/)?\w[\w.-]*\.(json|txt|model|safetensors)", re.ASCII)
MODULE = re.compile(r"sentence_transformers(\.\w+)*\.(Transformer|Pooling|Normalize|Dense)")
ACTIVATION = re.compile(r"torch\.nn\.modules\.(activation\.\w+|linear\.Identity)")
NAMES_CODE = ("auto_map", "trust_remote_code", "_name_or_path", "attn_implementation")

_unpacked: dict[tuple, Path] = {}  # so that loading a model again and again does not fill the disk


def pack(encoders: Sequence[EncoderRecord], archive: zipfile.ZipFile) -> None:
    """Add the files of each encoder that is not the user's own code."""
    for number, record in enumerate(encoders):
        if record.is_custom:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            record.loaded().runtime.export(folder := Path(scratch))
            for path in sorted(folder.rglob("*")):
                if MEMBER.fullmatch(name := path.relative_to(folder).as_posix()):
                    archive.write(path, f"{FOLDER}/{number}/{name}")
            if record.runtime != BUILT_IN and (cause := _foreign_code(folder)):
                raise TextdaError(
                    f"The encoder {record.name!r} cannot be bundled, since loading it would run {cause}. "
                    "Save the model without it, and copy the encoder's folder."
                )


def unpack(encoders: Sequence[EncoderRecord], archive: zipfile.ZipFile) -> None:
    """Give each bundled encoder a private folder, which lasts until the process ends."""
    for number, record in enumerate(encoders):
        prefix = f"{FOLDER}/{number}/"
        if not (members := [each for each in archive.infolist() if each.filename.startswith(prefix)]):
            continue
        content = tuple((each.filename, each.file_size, each.CRC) for each in members)
        if content not in _unpacked or not _unpacked[content].is_dir():
            _unpacked[content] = _extract(archive, members, prefix)
        if record.runtime != BUILT_IN and (cause := _foreign_code(_unpacked[content])):  # that runtime reads only data
            raise ValueError(f"its encoder would run {cause}")
        record.unpacked_in(_unpacked[content])


def _extract(archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], prefix: str) -> Path:
    if strays := [each.filename for each in members if not MEMBER.fullmatch(each.filename.removeprefix(prefix))]:
        raise ValueError(f"it holds {strays[0]!r}, which is no part of an encoder")
    scratch = tempfile.mkdtemp(prefix="textda-")
    atexit.register(_remove, scratch, os.getpid())
    archive.extractall(scratch, members)
    return Path(scratch, prefix)


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked worker of a web server, whose siblings still need it
        shutil.rmtree(folder, ignore_errors=True)


def _foreign_code(folder: Path) -> str | None:
    """Name the first setting that would make sentence-transformers import anything but its plain modules."""
    for module in json.loads((folder / "modules.json").read_bytes()):
        if not MODULE.fullmatch(module["type"]) or not re.fullmatch(r"(\d+_\w+)?", module["path"]):
            return str(module["type"])
    for path in folder.rglob("*config*.json"):
        for key, value in _entries(json.loads(path.read_bytes())):
            if key == "activation_function" and "." in str(value) and not ACTIVATION.fullmatch(str(value)):
                return str(value)
            if value and key != "_name_or_path" and key.endswith(NAMES_CODE):
                return f"what {key} names"
    return None


def _entries(value: Any) -> list[tuple[str, Any]]:
    """List the keys and values of a JSON object at every depth."""
    if not isinstance(value, dict):
        return []
    return [*value.items(), *(entry for each in value.values() for entry in _entries(each))]
