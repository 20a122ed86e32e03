"""Find an encoder's files: in a folder, in the Hugging Face cache, or by download. No text is ever sent."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from textda.errors import TextdaError

WEIGHTS = "model.safetensors"
REQUIRED_FILES = ["config.json", "modules.json", "1_Pooling/config.json", "tokenizer.json", WEIGHTS]
FILES = [*REQUIRED_FILES, "sentence_bert_config.json", "config_sentence_transformers.json"]
SECONDS_TO_ANSWER = 5
SECONDS_BEFORE_RETRY = 60  # so that the folds of a cross-validation do not each wait for a silent hub
LFS_POINTER = b"version https://git-lfs"

_failures: dict[str, tuple[float, "EncoderUnavailableError"]] = {}


class EncoderUnavailableError(TextdaError):
    """The hub does not answer, or does not have the model."""


def model_folder(name: str) -> Path:
    """Return the folder that holds the model. The hub is asked only if its cache lacks a file."""
    if (folder := Path(name).expanduser()).is_dir():
        _refuse_lfs_pointers(folder)
        return folder
    from huggingface_hub import model_info, snapshot_download

    with suppress(OSError, ValueError):
        if has_required_files(folder := Path(snapshot_download(name, allow_patterns=FILES, local_files_only=True))):
            return folder
    if name in _failures and time.monotonic() < _failures[name][0] + SECONDS_BEFORE_RETRY:
        raise _failures[name][1]
    try:
        model_info(name, timeout=SECONDS_TO_ANSWER, expand=["sha"])  # a download would wait and retry for minutes
        return _download(name)
    except Exception as error:  # the hub's client raises the errors of whichever HTTP library its version uses
        failure = EncoderUnavailableError(
            f"Cannot get the encoder {name!r}: it is no folder, and the Hugging Face hub did not supply it "
            f"({type(error).__name__}). Check the name and the connection, or name a folder that holds the model."
        )
        _failures[name] = time.monotonic(), failure
        raise failure from error


def has_required_files(folder: Path) -> bool:
    """Whether the folder has every file that the built-in runtime reads."""
    return all((folder / name).is_file() for name in REQUIRED_FILES)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download, utils

    hide_bars = not sys.stderr.isatty() and not utils.are_progress_bars_disabled()
    if hide_bars:
        utils.disable_progress_bars()
    try:
        return Path(snapshot_download(name, allow_patterns=FILES))
    finally:
        if hide_bars:
            utils.enable_progress_bars()


def _refuse_lfs_pointers(folder: Path) -> None:
    """A clone made without Git LFS has a few lines of text in place of each large file."""
    weights = (
        [folder / WEIGHTS] if (folder / WEIGHTS).is_file() else [*folder.glob("*.safetensors"), *folder.glob("*.bin")]
    )
    for path in filter(Path.is_file, [*weights, folder / "tokenizer.json"]):
        with path.open("rb") as file:
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                raise TextdaError(
                    f"{path} is a Git LFS pointer, not the file itself. In that folder, run: git lfs pull"
                )
