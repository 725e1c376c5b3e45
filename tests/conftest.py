import gc
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import Home

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

KEPT_VARIABLES = {"PATH", "PYTEST_CURRENT_TEST", "LD_LIBRARY_PATH"}
MEMORY = "/dev/shm"


def pytest_configure():
    """Each snapshot syncs dozens of files, so homes lie in memory if that can do all that a disk can."""
    with suppress(OSError, AttributeError), tempfile.NamedTemporaryFile(dir=MEMORY) as probe:
        os.setxattr(probe.name, "user.probe", b"")
        if shutil.disk_usage(MEMORY).free > 2**31 and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY)


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/test_kills.py"))


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def throwaway_home(tmp_path_factory, monkeypatch):
    """No test sees the real home, or a variable that points into it."""
    # pytest's own numbering lists every earlier folder.
    folder, temporary = (Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp())) for _ in range(2))
    for name in set(os.environ) - KEPT_VARIABLES:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TZ", "UTC")
    return folder


@pytest.fixture
def home(throwaway_home):
    return Home(throwaway_home).configure()
