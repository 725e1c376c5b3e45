"""Start every git process, so that neither the caller's environment nor the user's config steers one."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from knowngood_mirror.disk import take_lock
from knowngood_mirror.errors import GitError, Offline
from knowngood_mirror.urls import public_url

Result = subprocess.CompletedProcess[bytes]

OLDEST_VERSION = (2, 34)
PRIVATE_UMASK = 0o077
LOCK_PATIENCE = 60.0
NAME = "knowngood"
EMAIL = "recorder@knowngood.invalid"

_INSTALL_HINT = "Install git {}.{} or later, and put it on PATH.".format(*OLDEST_VERSION)
_ALWAYS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
_OWN_SETTINGS = (
    *_ALWAYS,
    # These two have default files under ~/.config, which apply even with the global config turned off.
    f"core.excludesFile={os.devnull}",
    f"core.attributesFile={os.devnull}",
    "core.autocrlf=false",
    "core.precomposeUnicode=false",
    "core.logAllRefUpdates=false",
    # Git before 2.36 ignores these two. It syncs packs anyway, and `move_refs` syncs the refs.
    "core.fsync=objects,pack-metadata,reference",
    "core.fsyncMethod=fsync",  # on macOS the default stops at the drive's cache
    "fastimport.unpackLimit=0",
    "fetch.unpackLimit=1",
)
_TRANSPORT_SETTINGS = (*_OWN_SETTINGS, "push.pushOption=", "push.negotiate=false", "color.ui=false")
_TRANSPORT_VARIABLES = re.compile(
    r"GIT_(SSH.*|SSL_.*|PROXY_.*|HTTP_.*|ALLOW_PROTOCOL|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_.*|VALUE_.*))"
)
_FIXED_VARIABLES = {
    "LC_ALL": "C",
    "GIT_AUTHOR_NAME": NAME,
    "GIT_AUTHOR_EMAIL": EMAIL,
    "GIT_COMMITTER_NAME": NAME,
    "GIT_COMMITTER_EMAIL": EMAIL,
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    # Else glibc hands zlib's buffers back to the kernel after each object, which doubles an import's time.
    "MALLOC_TRIM_THRESHOLD_": str(4 << 20),
}
_NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Git:
    """Git, aimed at one repository of ours. Paths are absolute."""

    directory: Path
    work_tree: Path | None = None
    lock: int | None = None

    def run(
        self,
        *arguments: str,
        feed: bytes = b"",
        umask: int = PRIVATE_UMASK,
        variables: Mapping[str, str] | None = None,
    ) -> bytes:
        """The output of a command that must succeed."""
        return _checked(arguments, _finish(self.start(*arguments, umask=umask, variables=variables), feed))

    def text(self, *arguments: str, feed: bytes = b"") -> str:
        return self.run(*arguments, feed=feed).decode(errors="surrogateescape").removesuffix("\n")

    def start(
        self, *arguments: str, umask: int = PRIVATE_UMASK, variables: Mapping[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        """A running command with open pipes."""
        environment = _environment() | _NO_USER_CONFIG | dict(variables or {})
        folder, locks = self.work_tree or self.directory, () if self.lock is None else (self.lock,)
        return _spawn(self._command(arguments), environment, umask=umask, cwd=folder, pass_fds=locks)

    @contextmanager
    def interact(self, *arguments: str) -> Iterator[Callable[[bytes, bytes], None]]:
        """Gives a function that feeds the command, and waits for the line that it must answer with."""
        require_version()  # an older git holds its answers back, and would be waited for without end
        process = self.start(*arguments)

        def say(feed: bytes, answer: bytes) -> None:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):  # git has given up, and says why below
                process.stdin.write(feed)
                process.stdin.flush()
            if answer not in process.stdout:
                raise EOFError

        try:
            with suppress(EOFError):
                yield say
        finally:
            result = _finish(process, b"")
        _checked(arguments, result)

    def stream(self, *arguments: str, bulk: Iterable[bytes], feed: bytes) -> bytes:
        """Runs git with a large input. `bulk` goes first, with no copy made, and must draw no answer."""
        process = self.start(*arguments)
        assert process.stdin
        try:
            with suppress(BrokenPipeError):  # git has given up, and says why below
                process.stdin.writelines(bulk)
        except BaseException:
            process.kill()
            _finish(process, b"")
            raise
        return _checked(arguments, _finish(process, feed))

    def pinned_variables(self) -> dict[str, str]:
        """What keeps a git on this repository where the inherited environment can only be added to."""
        places = {"GIT_DIR": "", "GIT_COMMON_DIR": "", "GIT_OBJECT_DIRECTORY": "objects"}
        return (
            {name: str(self.directory / to) for name, to in places.items()}
            | _FIXED_VARIABLES
            | _NO_USER_CONFIG
        )

    def transport(self, *arguments: str, deadline: float, feed: bytes = b"", umask: int = -1) -> Result:
        """Talk to a remote with the user's credentials, until `deadline` on the monotonic clock.

        A session of its own has no terminal to prompt on, and can be ended along with ssh and its kin.
        """
        kept = {name: value for name, value in os.environ.items() if _TRANSPORT_VARIABLES.fullmatch(name)}
        command = self._command(arguments, _TRANSPORT_SETTINGS)
        process = _spawn(
            command, _environment() | kept, cwd=self.directory, umask=umask, start_new_session=True
        )
        with process:
            try:
                output, errors = process.communicate(feed, timeout=max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                raise Offline(
                    "the remote did not answer within the time limit",
                    "A later run tries again. If the link is only slow, raise this mirror's `timeout`.",
                ) from None
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)
        return Result(command, process.returncode, output, errors)

    def init(self, branch: str) -> None:
        require_version()
        bare = [] if self.work_tree else ["--bare"]
        self.run("init", "-q", *bare, "--template=", "--object-format=sha1", f"--initial-branch={branch}")

    @contextmanager
    def locked(self, patience: float = LOCK_PATIENCE) -> Iterator["Git"]:
        """Be the only writer. Children inherit the lock, so one that outlives a killed run is waited for."""
        folder = self.work_tree or self.directory
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            # Some network file systems can't lock a folder. Git's own lock files still stand.
            with suppress(OSError):
                if not take_lock(descriptor, patience):
                    raise GitError(f"another process is still writing to {folder}", "Try again when it ends.")
            yield replace(self, lock=descriptor)
        finally:
            os.close(descriptor)

    def _command(self, arguments: Sequence[str], settings: Sequence[str] = _OWN_SETTINGS) -> list[str]:
        tree = [f"--work-tree={self.work_tree}"] if self.work_tree else []
        return ["git", f"--git-dir={self.directory}", *tree, *_options(settings), *arguments]


def ask(folder: Path, *arguments: str, feed: bytes = b"", settings: Sequence[str] = ()) -> Result:
    """Put a read-only question to a user's own repository, under their ignore rules and line-end settings."""
    command = ["git", "-C", str(folder), *_options([*_ALWAYS, *settings]), *arguments]
    return _finish(_spawn(command, _environment()), feed)


def require_version(oldest: tuple[int, int] = OLDEST_VERSION) -> str:
    """Git's version, if it is new enough."""
    found = re.search(r"(\d+)\.(\d+)\S*", _version_line(os.environ.get("PATH")))
    if not found:
        raise GitError("git does not say which version it is", _INSTALL_HINT)
    if (int(found[1]), int(found[2])) < oldest:
        raise GitError(f"git {found[0]} is too old", _INSTALL_HINT)
    return found[0]


@cache
def _version_line(_search_path: str | None) -> str:
    output = _finish(_spawn(["git", "version"], _environment() | _NO_USER_CONFIG), b"").stdout
    return output.decode(errors="replace")


def error_summary(errors: bytes) -> str:
    """The start of git's error output, as one printable line without credentials."""
    lines = [line.strip() for line in public_url(errors.decode(errors="replace")).splitlines()]
    telling = [
        re.sub(r"^(fatal|error): ", "", line) for line in lines if line and not line.startswith("hint:")
    ]
    return "".join(c if c.isprintable() else " " for c in "; ".join(telling[:2]))[:300]


def _environment() -> dict[str, str]:
    # Git runs hooks with GIT_DIR, GIT_INDEX_FILE and more set, and a hook may be what started us.
    kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k == "GIT_EXEC_PATH"}
    return kept | _FIXED_VARIABLES


def _options(settings: Sequence[str]) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]


def _spawn(command: list[str], environment: dict[str, str], **options: Any) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, **options)
    except OSError as error:
        if error.filename == "git":
            raise GitError("git is not installed, or can't be run", _INSTALL_HINT) from error
        raise GitError(f"git could not be started: {error}", "Check that the folder is there.") from error


def _finish(process: subprocess.Popen[bytes], feed: bytes) -> Result:
    # Closing its input fails if git has stopped reading, and then its exit code tells.
    with suppress(BrokenPipeError), process:
        output, errors = process.communicate(feed)
    return Result(process.args, process.returncode, output, errors)


def _checked(arguments: Sequence[str], result: Result) -> bytes:
    if result.returncode == 0:
        return result.stdout
    require_version()  # asked only now, to save a process on every run that goes well
    command = next(word for word in arguments if word[0] != "-" and "=" not in word)
    cause = error_summary(result.stderr) or f"exit status {result.returncode}"
    if re.search(r"No space left|Out of diskspace|quota exceeded", cause):
        raise GitError(f"git {command} failed: {cause}", "Free some disk space, then run again.")
    raise GitError(f"git {command} failed: {cause}", "Run `knowngood doctor`, then `knowngood verify`.")
