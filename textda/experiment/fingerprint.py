"""Digests of everything that a score depends on, apart from the data and the settings."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import textda
from textda.model.plugins import source_digest

_PACKAGE = Path(textda.__file__).parent
# Taken at import, so that it describes the code that runs. Commands and reports cannot change a score.
CODE_DIGEST = source_digest(
    file for file in _PACKAGE.rglob("*.py") if file.relative_to(_PACKAGE).parts[0] not in ("cli", "report")
)


@cache
def library_versions() -> dict[str, str]:
    """List the versions of Python and of every installed package, since a user's estimator may import any."""
    versions = {"python": platform.python_version()}
    for distribution in metadata.distributions():
        fields = distribution.metadata
        versions.setdefault(str(fields["Name"]).lower(), fields["Version"])
    return versions


def environment_digest() -> str:
    """Digest textda's own code and the version of every library."""
    return hashlib.sha256(repr((CODE_DIGEST, sorted(library_versions().items()))).encode()).hexdigest()
