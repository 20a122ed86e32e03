"""A user's own estimator, named as `module:Class` or `file.py:Class`."""

import hashlib
import importlib
import sys
import time
import types
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textda.errors import TextdaError, unknown_name

_STARTED = time.time()


def source_digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, files)):
        digest.update(hashlib.sha256(file.name.encode("utf-8", "replace") + file.read_bytes()).digest())
    return digest.hexdigest()


def _imported_digest(files: list[Path]) -> str:
    """A file edited while Python runs may not be the code that was imported, so it matches no cached cell."""
    edited = any(_STARTED < file.stat().st_mtime <= time.time() for file in files if file.is_file())
    return uuid.uuid4().hex if edited else source_digest(files)


@dataclass(frozen=True)
class UserEstimator:
    """How to build the estimator in any process.

    Attributes
    ----------
    code : bytes or None
        The content of a .py file, so that a worker on another machine needs no copy. None for an importable module.
    digest : str
        Changes with the Python files that it may import: those of its package, or those beside it.
    """

    module: str
    attribute: str
    code: bytes | None
    digest: str

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    @classmethod
    def find(cls, name: str, folder: Path) -> "UserEstimator":
        module, _, attribute = name.rpartition(":")
        file = folder / (module if module.endswith(".py") else f"{module}.py")
        if file.is_file():
            neighbours = [other for other in file.parent.glob("*.py") if other != file]
            return cls(file.stem, attribute, file.read_bytes(), _imported_digest(neighbours))
        if module.endswith(".py"):
            raise TextdaError(f"There is no file {file}, which the method {name!r} names. Check the path.")
        cls(module, attribute, None, "")._factory()
        top = sys.modules[module.partition(".")[0]]
        files = [file for root in getattr(top, "__path__", ()) for file in Path(root).rglob("*.py")]
        if not files and (own_file := getattr(top, "__file__", None)):
            files = list(Path(own_file).parent.glob("*.py"))
        return cls(module, attribute, None, _imported_digest(files))

    def build(self, settings: dict[str, Any], random_state: int) -> Any:
        """A fresh estimator. A `random_state` that it leaves open is seeded, so that runs repeat."""
        factory = self._factory()
        try:
            estimator = factory(**settings)
        except Exception as error:
            raise TextdaError(f"Cannot create {self.attribute}: {type(error).__name__}: {error}") from error
        if not all(hasattr(estimator, name) for name in ("fit", "predict")):
            raise TextdaError(f"{self.attribute} is no estimator: it needs fit and predict, as in scikit-learn.")
        if hasattr(estimator, "get_params"):
            open_seeds = [
                key
                for key, value in estimator.get_params().items()
                if key.rpartition("__")[2] == "random_state" and value is None
            ]
            estimator.set_params(**dict.fromkeys(open_seeds, random_state))
        return estimator

    def _factory(self) -> Any:
        try:
            module = importlib.import_module(self.module) if self.code is None else self._run(self.code)
        except Exception as error:
            raise TextdaError(
                f"Cannot import {self.module!r}: {type(error).__name__}: {error}. "
                "Name an installed module, or one self-contained .py file."
            ) from error
        if not hasattr(module, self.attribute):
            raise unknown_name("class", self.attribute, [name for name in vars(module) if name[0].isupper()])
        return getattr(module, self.attribute)

    def _run(self, code: bytes) -> types.ModuleType:
        module = types.ModuleType(f"_textda_user_{hashlib.sha256(code).hexdigest()[:16]}")
        sys.modules[module.__name__] = module  # dataclasses and pickling look a class's module up
        exec(compile(code, f"{self.module}.py", "exec"), vars(module))
        return module
