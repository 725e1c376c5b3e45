import pytest

from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot


@pytest.fixture
def record(home):
    """Writes files and takes a snapshot in this process, which is quicker than the command."""

    def run(files=None, mtime=None):
        home.write(files or {}, mtime)
        return take_snapshot(load_config(home.config), Cause()).to_json()

    return run
