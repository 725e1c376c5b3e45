"""How HEAD has moved in a user's repository: which commits were made there, and which only came."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from knowngood_mirror import worktree
from knowngood_mirror.worktree import answer, required

_MOST_ENTRIES = 2000
# One reflog entry can recur, so a place in the log is known by several.
_MARKED_ENTRIES = 3
# Every other entry of a reflog stands for a new commit.
_ONLY_A_MOVE = re.compile(
    r"(checkout|reset|clone|[^:]*\((start|finish|abort)\)): |initial pull|$"
    r"|(merge|pull|cherry-pick|rebase)[^:]*: (?i:fast-forward|checkout )|(pull|merge) .*: Fast-forward"
)


class Position(NamedTuple):
    commit: str | None
    # Stands for the newest entries of HEAD's reflog.
    mark: str | None


class Moves(NamedTuple):
    # Oldest first, without those that were amended or dropped.
    made: list[str]
    # Pairs of commits, in order. What differs within a pair was pulled, merged or switched to.
    pulled: list[tuple[str | None, str]]


def position(top: Path) -> Position:
    return Position(worktree.resolve(top, "HEAD"), _mark(_reflog(top, _MARKED_ENTRIES)))


def since(top: Path, start: Position, seconds: float) -> Moves:
    """How HEAD has moved since it was at `start`.

    `seconds` is when HEAD was at `start`. It serves only where there is no reflog.
    """
    head = worktree.resolve(top, "HEAD")
    if head is None:
        return Moves([], [])
    entries, has_switched = _entries_since(top, start), False
    if entries:
        own = {commit for commit, message in entries if not _ONLY_A_MOVE.match(message)}
        has_switched = any(message.startswith("checkout: ") for _, message in entries)
    else:
        own = set(_committed_since(top, start.commit, head, seconds) if head != start.commit else ())
    parents = _parents(top, own)
    base, pulled = start.commit, list[tuple[str | None, str]]()
    if has_switched:
        target = next(commit for commit, message in entries if message.startswith("checkout: "))
        for line in _others_work(target, parents)[:1]:
            pulled, base = [(base, line)], line
    for tip in _others_work(head, parents):
        fork = base and answer(top, "merge-base", base, tip)
        if fork != tip:
            pulled.append((fork, tip))
            base = tip if fork == base else base
    return Moves(_standing(top, own, start.commit), [(old, new) for old, new in pulled if old != new])


def _entries_since(top: Path, start: Position) -> list[tuple[str, str]]:
    """Each one's commit and message, newest first."""
    entries = _reflog(top, _MOST_ENTRIES)
    for count in range(len(entries) + 1):
        if _mark(entries[count : count + _MARKED_ENTRIES]) == start.mark:
            # With no mark, only a new repository's whole log is known to be new.
            is_known = start.mark or not start.commit
            return [(commit, message) for commit, _, message in entries[: count if is_known else 0]]
    return []


def _reflog(top: Path, most: int) -> list[list[str]]:
    options = ("-g", f"-{most}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    return [
        line.split(" ", 2) for line in (answer(top, "log", *options, "HEAD", "--") or "").split("\n") if line
    ]


def _mark(entries: list[list[str]]) -> str | None:
    return hashlib.sha256(ascii(entries).encode()).hexdigest()[:16] if entries else None


def _committed_since(top: Path, old: str | None, new: str, seconds: float) -> list[str]:
    span = f"{old}..{new}" if old else new
    options = ("--first-parent", f"--max-age={int(seconds)}")
    return required(top, "rev-list", *options, span, "--not", "--remotes", "--").decode().split()


def _parents(top: Path, commits: set[str]) -> dict[str, list[str]]:
    if not commits:
        return {}
    rows = required(top, "rev-list", "--no-walk", "--parents", "--stdin", feed=_lines(*commits))
    return {commit: parents for commit, *parents in map(str.split, rows.decode().splitlines())}


def _others_work(commit: str, parents: dict[str, list[str]]) -> list[str]:
    """The nearest commits that `commit` builds on and that were not made here, its own line first."""
    found, seen, waiting = [], set(), [commit]
    while waiting:
        if (each := waiting.pop()) not in seen:
            seen.add(each)
            waiting += reversed(parents.get(each, ()))
            found += [] if each in parents else [each]
    return found


def _standing(top: Path, own: set[str], start: str | None) -> list[str]:
    if not own:
        return []
    options = ("--reverse", "--topo-order", "--ignore-missing", "--branches", "--stdin")
    feed = _lines("HEAD", *([f"^{start}"] if start else []))
    return [each for each in required(top, "rev-list", *options, feed=feed).decode().split() if each in own]


def _lines(*words: str) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
