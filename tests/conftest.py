import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEXTDA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora. Tests that ask for it skip without one."""
    folder = os.environ.get("TEXTDA_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real corpora: set TEXTDA_DATA to their folder")
    return Path(folder).resolve()
