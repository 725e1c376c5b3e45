"""Importing this does all that a command does once per process, so that the forks of that process need not.

It imports the whole program and rehearses it in a throwaway home, which compiles its patterns and schemas.
"""

import gc
import importlib
import io
import os
import pkgutil
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import knowngood
import knowngood_filters
from knowngood.cli.main import run


def _import_everything():
    for package in (knowngood, knowngood_filters):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if "mcp" not in module.name:
                importlib.import_module(module.name)


def _rehearse(home):
    bot = home / "bot"
    bot.mkdir()
    for step, command in enumerate([["init", str(bot)], ["snapshot"], ["status"], ["restore", "1", "--yes"]]):
        (bot / "AGENTS.md").write_text(f"Never push before `test {step}`.\npassword: rehearsal-{step}-x7Kq\n")
        (bot / "config.yaml").write_text(f"model: m{step}\nallow: [{', '.join('abc'[:step])}]\n")
        (bot / "status.json").write_text(f'{{"ticks": {step}, "updated_at": "2026-01-01T00:00:0{step}Z"}}')
        with redirect_stdout(io.TextIOWrapper(io.BytesIO())):
            assert run(command) == 0, command


_import_everything()
with (
    tempfile.TemporaryDirectory() as folder,
    mock.patch.dict(os.environ, {"HOME": folder, "PATH": os.environ["PATH"]}, clear=True),
):
    _rehearse(Path(folder))
gc.freeze()  # or each fork copies every page, as it searches them for garbage
