import os
import stat
import subprocess

import pytest

from in_process import answer, ask
from knowngood.config.load import load_config
from knowngood.operations.tasks import manual
from sessions import make_repository
from support import write


class Shop:
    """A repository in which shell lines are run, by its user or as tasks."""

    def __init__(self, home):
        self.home, self.top = home, make_repository(home.path / "shop")

    def sh(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.top, check=True, capture_output=True)

    def task(self, script, text="t"):
        """The files that its record lists."""
        faults, config = [], load_config(self.home.config)
        ending = manual.run(
            lambda: config, ["sh", "-ec", script], text=text, timeout=None, on_error=faults.append
        )
        if faults:
            raise faults[0]
        assert ending.exit_code == 0
        return {each["path"]: each["kind"] for each in answer("checkpoint", "show")["files"]}

    def undo(self, *name, exit=0):
        """The paths that it names as not undone."""
        return [each["path"] for each in answer("checkpoint", "undo", *name, "--yes", exit=exit)["problems"]]

    def shown(self, *words):
        return ask("checkpoint", *words)

    def tree(self):
        """Each file, link and folder, with its mode and bytes."""
        found = {}
        for folder, folders, files in os.walk(self.top):
            folders[:] = set(folders) - {".git"}
            for path in (self.top / folder / name for name in (*folders, *files)):
                data = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
                found[str(path.relative_to(self.top))] = (stat.filemode(path.lstat().st_mode), data)
        return found


@pytest.fixture
def work(home, monkeypatch):
    home.write({"settings.json": {"model": "a"}})
    settings = "[user]\nname = test\nemail = test@example.com\n[protocol.file]\nallow = always\n"
    write(home.path / ".gitconfig", settings.replace("protocol.file", 'protocol "file"'))
    shop = Shop(home)
    monkeypatch.chdir(shop.top)
    return shop
