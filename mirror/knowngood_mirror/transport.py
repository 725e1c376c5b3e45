"""Read from a remote within a time limit, and tell one that is away from one that refuses."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from knowngood_mirror.errors import Blocked, GitError, Offline
from knowngood_mirror.git import PRIVATE_UMASK, Git, error_summary
from knowngood_mirror.repository import Repository
from knowngood_mirror.urls import public_url

_REFUSALS = (
    (
        r"authentication failed|could not read (username|password)|permission denied \("
        r"|permission to .* denied|returned error: 40[13]"
        r"|authorization error|credentials for .* not found|too many authentication",
        "authentication was refused",
        "Set up a credential helper or an SSH key that needs no prompt and, to deliver, may push.",
    ),
    (
        r"host key verification failed|certificate",
        "the remote's identity could not be verified",
        "Check its host key or certificate, by running `git ls-remote` on the URL yourself.",
    ),
    (
        r"access denied|not exported|service not enabled|repository.* not found|returned error: 404"
        r"|not allowed to|read.only|could not be found or you don",
        "the remote refuses access to that repository",
        "Check the URL, that the repository exists, and that you may push to it.",
    ),
    (
        r"unable to find remote helper|transport '.*' not allowed|protocol '.*' is not supported|strange "
        r"|dubious ownership|hash algorithm|bad config|fsck error",
        "git can't use the remote",
        "Run `git ls-remote` on the URL yourself, and fix what it reports.",
    ),
)
# How git says that it could not fetch because of the objects themselves. It puts a path in quotes.
_DAMAGE = r"corrupt|pack-objects died|fsck error|bad object|not our ref|necessary objects"


@dataclass(frozen=True)
class Remote:
    """A URL, and the moment on the monotonic clock by which all talk with it must end."""

    url: str
    deadline: float

    def refs(self, git: Git, *patterns: str) -> dict[str, str]:
        listing = self.call(git, "ls-remote", "--refs", "--", self.url, *patterns)
        lines = (
            line.partition("\t") for line in listing.decode(errors="surrogateescape").split("\n") if line
        )
        return {ref: id for id, _, ref in lines}

    def fetch(self, git: Git, refspecs: Sequence[str], *options: str) -> None:
        fixed = (
            "-q",
            "--no-tags",
            "--no-prune",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--stdin",
        )
        feed = "".join(f"{refspec}\n" for refspec in refspecs).encode(errors="surrogateescape")
        self.call(git, "-c", "fetch.fsckObjects=true", "fetch", *fixed, *options, "--", self.url, feed=feed)

    def call(self, git: Git, *arguments: str, feed: bytes = b"") -> bytes:
        result = git.transport(*arguments, deadline=self.deadline, feed=feed, umask=PRIVATE_UMASK)
        if result.returncode:
            raise failure(self.url, result.stderr)
        return result.stdout


def failure(url: str, errors: bytes) -> GitError:
    """Why a remote could not be used. Whatever is not a known refusal may pass, so it counts as offline."""
    if user_info := re.search(r"://(\S*)@", url):
        # Git and its helpers also print a URL in pieces. A lone name may be a token, unless it is ssh's.
        user, _, password = user_info[1].partition(":")
        for secret in (password, "" if url.startswith("ssh:") else user):
            for spelling in {secret, unquote(secret)}:
                if len(spelling) > 3:
                    errors = errors.replace(spelling.encode(errors="surrogateescape"), b"***")
    said = error_summary(_cause(errors)).rstrip(".")
    unquoted = public_url(errors.decode(errors="replace")).replace(public_url(url), "").lower()
    is_damage = bool(re.search(_DAMAGE, re.sub(r"'.*'", "", unquoted)))
    for pattern, why, hint in _REFUSALS:
        if re.search(pattern, unquoted):
            return Blocked(f"{why}: {said}", hint, is_damage=is_damage)
    return Offline(
        f"{public_url(url)} can't be reached: {said}",
        "If this lasts, check the network and the URL. Deliveries catch up by themselves.",
        is_damage=is_damage,
    )


def _cause(errors: bytes) -> bytes:
    """Over ssh it is said last, after any banner and warnings, and before a stock line of git's."""
    earlier, stock, _ = errors.partition(b"fatal: Could not read from remote repository")
    worded = [line for line in earlier.splitlines() if re.search(rb"\w", line.removeprefix(b"remote:"))]
    return b"\n".join(worded[-2:]) if stock and worded else errors


@contextmanager
def scratch_repository() -> Iterator[Repository]:
    """An empty repository in a private temporary folder."""
    import tempfile

    with (
        tempfile.TemporaryDirectory(prefix="knowngood-") as folder,
        Repository.create(Path(folder)) as scratch,
    ):
        yield scratch
