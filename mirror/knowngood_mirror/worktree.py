"""Read-only questions about a user's code repository. Paths are relative to its top."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from knowngood_mirror.errors import GitError
from knowngood_mirror.git import ask, error_summary

# The LFS filter would store objects while git only compares, and a partial clone would fetch them.
_WRITE_NOTHING = (
    "filter.lfs.clean=",
    "filter.lfs.smudge=",
    "filter.lfs.process=",
    "filter.lfs.required=false",
    "protocol.allow=never",
    "i18n.logOutputEncoding=UTF-8",
)


_MODES: dict[str, Literal["file", "executable", "link"]] = {
    "100644": "file",
    "100755": "executable",
    "120000": "link",
}


class Blob(NamedTuple):
    id: str
    mode: Literal["file", "executable", "link"]

    def holds(self, data: bytes) -> bool:
        """Whether these are its bytes, with no filter or change of line ends between."""
        algorithm = "sha1" if len(self.id) == 40 else "sha256"
        return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest() == self.id


@dataclass(frozen=True)
class CommitFacts:
    """What outlives a commit's id: a rebase keeps the patch, a rewording the tree, an amend the time."""

    id: str
    patch_id: str | None  # None for a merge or an empty commit
    tree: str
    author_time: int
    subject: str


def top(folder: Path) -> Path | None:
    """The top of the repository that holds `folder`, if one does."""
    found = answer(folder, "rev-parse", "--show-toplevel")
    return Path(found) if found else None


def resolve(top: Path, revision: str) -> str | None:
    """The id of the commit that `revision` names, if it names one."""
    return answer(top, "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def is_linked(top: Path) -> bool:
    """Whether it is a further work tree of some repository, as `git worktree add` makes."""
    folders = (answer(top, "rev-parse", "--git-dir", "--git-common-dir") or "").split("\n")
    return len({(top / folder).resolve() for folder in folders}) > 1


def ignored_paths(top: Path) -> list[str]:
    """The untracked paths that are ignored. A folder that holds nothing else ends in a slash."""
    listed = answer(top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return list(filter(None, (listed or "").split("\0")))


def blobs_at(top: Path, commit: str | None) -> dict[str, Blob]:
    """Every file and link of a commit."""
    entries = _fields(required(top, "ls-tree", "-r", "-z", "--end-of-options", commit)) if commit else []
    return {
        path: Blob(facts.rpartition(" ")[2], _MODES[facts[:6]])
        for facts, _, path in (entry.partition("\t") for entry in entries)
        if facts[:6] in _MODES
    }


def read_blob(top: Path, blob: str, path: str | None = None) -> bytes:
    """Its bytes as committed or, with `path`, as a checkout would write them there."""
    return required(top, "cat-file", *(("--filters", f"--path={path}") if path else ("blob",)), blob)


def reflog_file(top: Path) -> Path:
    """The file that grows whenever HEAD moves."""
    return top / os.fsdecode(required(top, "rev-parse", "--git-path", "logs/HEAD")).removesuffix("\n")


def commits_between(top: Path, old: str | None, new: str) -> list[str]:
    """The commits that `new` has and `old` lacks, oldest first."""
    span = f"{old}..{new}" if old else new
    return (
        required(top, "rev-list", "--reverse", "--topo-order", "--end-of-options", span, "--")
        .decode()
        .split()
    )


def paths_between(top: Path, old: str | None, new: str) -> list[str]:
    """The paths that differ between two commits. A rename is both of its names."""
    start = old or required(top, "hash-object", "-t", "tree", "--stdin").decode().strip()  # the empty tree
    options = ("-r", "-z", "--name-only", "--no-renames", "--end-of-options")
    return _fields(required(top, "diff-tree", *options, start, new, "--"))


def describe(top: Path, commits: Sequence[str]) -> list[CommitFacts]:
    """The facts of each commit, in three processes however many there are."""
    if not commits:
        return []
    options = ("--no-walk=unsorted", "--no-commit-header", "--format=%H %T %at %s", "--stdin")
    listing = required(top, "rev-list", *options, feed="\n".join([*commits, ""]).encode())
    rows = [line.split(" ", 3) for line in listing.decode(errors="replace").split("\n") if line]
    patches = _patch_ids(top, [row[0] for row in rows])
    return [
        CommitFacts(id, patches.get(id), tree, int(time or 0), subject) for id, tree, time, subject in rows
    ]


def _patch_ids(top: Path, commits: list[str]) -> dict[str, str]:
    options = ("--stdin", "--root", "-p", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
    patches = required(top, "diff-tree", *options, feed="\n".join([*commits, ""]).encode())
    pairs = required(top, "patch-id", "--stable", feed=patches).decode().split()
    return dict(zip(pairs[1::2], pairs[::2], strict=True))


def answer(folder: Path, *arguments: str) -> str | None:
    result = ask(folder, *arguments, settings=_WRITE_NOTHING)
    return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n")


def required(folder: Path, *arguments: str, feed: bytes = b"") -> bytes:
    result = ask(folder, *arguments, feed=feed, settings=_WRITE_NOTHING)
    if result.returncode:
        raise GitError(
            f"git {arguments[0]} failed in {folder}: {error_summary(result.stderr)}",
            "Run `git status` there.",
        )
    return result.stdout


def _fields(output: bytes) -> list[str]:
    return [os.fsdecode(field) for field in output.split(b"\0") if field]
