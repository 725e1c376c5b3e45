"""Drives the real command, in a throwaway home, and looks at what it left."""

import json
import os
import sqlite3
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from forked import run_forked

COMMAND = [sys.executable, "-m", "knowngood"]


class Home:
    """A home with one generic source, `bot`, and a local mirror."""

    def __init__(self, path):
        self.path = path
        self.config = path / ".config/knowngood/config.toml"
        self.store = path / ".local/state/knowngood"
        self.mirror = path / ".local/share/knowngood/mirror"
        self.bot = path / "bot"
        self.printed = []

    def configure(self, extra="", mirror=None):
        """`extra` continues the source's table. `mirror` is another URL than the default folder.

        It is False for a test that never looks at the mirror, which halves the cost of its snapshots.
        """
        self.bot.mkdir(exist_ok=True)
        mirrors = "" if mirror is False else f'[mirrors.local]\nurl = "{mirror or self.mirror}"\n'
        write(self.config, f'name = "box"\n{mirrors}[sources.bot]\npath = "{self.bot}"\n{extra}\n')
        self.config.chmod(0o600)
        return self

    def write(self, files, mtime=None):
        """Files of the source, by name. A dict or list is written as JSON, and None deletes."""
        for name, content in files.items():
            if content is None:
                (self.bot / name).unlink()
            else:
                write(self.bot / name, content, mtime)

    def run(self, *arguments, env=None, stdin="", cwd=None):
        """With `env` it starts a new interpreter, since a variable may act on its start-up."""
        words = list(map(str, arguments))
        place = {
            "cwd": cwd or self.path,
            "env": os.environ | {"HOME": str(self.path), "KNOWNGOOD_DEBUG": "1"} | (env or {}),
        }
        if env is None:
            done = run_forked(words, stdin=stdin, timeout=120, **place)
        else:
            done = subprocess.run(
                [*COMMAND, *words],
                input=stdin,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=120,
                **place,
            )
        self.printed.append(done.stdout + done.stderr)
        return done

    def json(self, *arguments, exit=0, **options):
        """The command's JSON, once its exit code is as expected."""
        done = self.run("--json", *arguments, **options)
        assert done.returncode in (exit if isinstance(exit, tuple) else (exit,)), done.stdout + done.stderr
        return json.loads(done.stdout)

    def snapshot(self, files=None, *, mtime=None, exit=0):
        self.write(files or {}, mtime)
        return self.json("snapshot", exit=exit)

    def leaks(self, *secrets):
        """Those that stand in the store, the mirror, temporary files or anything printed."""
        written = every_byte(self.store, self.mirror, os.environ["TMPDIR"])
        return [
            each for each in secrets if each.encode() in written or any(each in out for out in self.printed)
        ]


def write(path, content, mtime=None):
    match content:
        case dict() | list():
            data = f"{json.dumps(content, indent=2)}\n".encode()
        case str():
            data = content.encode()
        case _:
            data = content
    _with_folder(path).write_bytes(data)
    if mtime is not None:
        os.utime(path, times=(mtime, mtime))


def sql(path, script):
    connection = sqlite3.connect(_with_folder(path))
    try:
        connection.executescript(script)
    finally:
        connection.close()


def git(folder, *arguments, check=True):
    return _git("-C", folder, *arguments, check=check).decode(errors="replace").strip()


def every_byte(*folders):
    """All that lies under the folders, with git objects unpacked."""
    paths = [path for folder in folders for path in Path(folder).rglob("*")]
    repositories = [
        path.parent for path in paths if path.name == "HEAD" and path.with_name("objects").is_dir()
    ]
    objects = [
        _git(f"--git-dir={each}", "cat-file", "--batch", "--batch-all-objects") for each in repositories
    ]
    return b"\n".join([*objects, *(path.read_bytes() for path in paths if path.is_file())])


def _git(*arguments, check=True):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *author, *map(str, arguments)], capture_output=True, check=check).stdout


def _with_folder(path):
    os.makedirs(path.parent, exist_ok=True)
    return path


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def brief(records):
    """Changes or receipts as (address, old, new), to compare whole."""
    return [(f"{each['path']}#{each['key']}".rstrip("#"), each["old"], each["new"]) for each in records]
