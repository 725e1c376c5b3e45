"""Read a mirror that can't be trusted, through a private copy, and carry its history on in a new store."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from knowngood_mirror import kept, lfs, lfs_objects, upkeep
from knowngood_mirror.checkout import edits_between
from knowngood_mirror.errors import GitError
from knowngood_mirror.importer import Importer, NewCommit
from knowngood_mirror.names import ATTRIBUTES
from knowngood_mirror.refs import (
    HEADS,
    PRIVATE,
    PUBLIC,
    RECEIPTS,
    TAGS,
    checked_ref,
    moves_between,
    read_refs,
)
from knowngood_mirror.repository import Repository, move_refs
from knowngood_mirror.transport import Remote
from knowngood_mirror.urls import is_path

_ORIGIN = "refs/remotes/origin/"


class FetchedMirror(Repository):
    """A mirror's objects and refs, without its config, hooks or files."""

    def __init__(self, path: Path, url: str = "", timeout: float = 0) -> None:
        super().__init__(path)
        self.url, self.timeout = url, timeout
        # Whether the next reader gets this copy, so that what is learnt of it is worth saving in it.
        self.is_kept = False

    def remote(self) -> Remote:
        return Remote(self.url, time.monotonic() + self.timeout)

    def fetch_large_file(self, pointer: bytes) -> None:
        lfs.download(self, self.remote(), pointer)


@contextmanager
def open_mirror(
    url: str,
    *,
    branch: str | None = None,
    tips_only: bool = False,
    with_tags: bool = True,
    timeout: float = 300.0,
    keeping: kept.Keeping | None = None,
) -> Iterator[FetchedMirror]:
    """Fetch a clone, a bare repository or a URL into a temporary folder.

    `branch` limits it to one branch and its receipts. `tips_only` takes last commits only, and no tags.
    With `keeping`, an earlier copy is brought up to date, unless the mirror has dropped anything since.
    """
    if is_path(url):
        url = os.path.abspath(os.path.expanduser(url))
        if not any(os.path.exists(os.path.join(url, name)) for name in (".git", "objects")):
            raise GitError(
                f"{url} is not a mirror", "Name the top folder of a mirror or clone, or a git URL."
            )
    patterns = _patterns(branch) + ([f"{TAGS}*"] if with_tags and not tips_only else [])
    refspecs = [f"{pattern}:{pattern}" for pattern in patterns]
    place = keeping.place(url, patterns) if keeping else None
    with ExitStack() as stack:
        mirror = _caught_up(place, url, timeout, refspecs, stack) if place else None
        is_worth_keeping = mirror is not None
        if mirror is None:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="knowngood-")), "copy")
            mirror = stack.enter_context(FetchedMirror.create(folder))
            mirror.url, mirror.timeout = url, timeout
            # A shallow fetch of nothing fails, and does not say why.
            if not tips_only or mirror.remote().refs(mirror.git, *patterns):
                mirror.remote().fetch(mirror.git, refspecs, "--depth=1" if tips_only else "--update-shallow")
            is_worth_keeping = keeping is not None and _has_more_commits(mirror, keeping.short_history)
        is_as_fetched = not _settle_branches(mirror, branch)
        mirror.is_kept = is_worth_keeping and is_as_fetched and not (mirror.path / "shallow").exists()
        yield mirror
        if place and mirror.is_kept:
            mirror.close()
            kept.put_back(mirror.path, place)


def _patterns(branch: str | None) -> list[str]:
    if branch is None:
        return [f"{HEADS}*", f"{_ORIGIN}*"]
    name = checked_ref(HEADS + branch).removeprefix(HEADS)
    # An absent name would fail the fetch, so each is a pattern, with its `*` where it stands for nothing.
    places = ("refs/h*eads/", "refs/r*emotes/origin/")
    return [f"{place}{name}{suffix}" for place in places for suffix in ("", "-receipts")]


def _caught_up(
    place: Path, url: str, timeout: float, refspecs: list[str], stack: ExitStack
) -> FetchedMirror | None:
    """A branch that was rewritten or deleted may have been purged, so then nothing of the copy stays."""
    if (folder := kept.take(place)) is None:
        return None
    stack.callback(shutil.rmtree, folder, ignore_errors=True)
    mirror = stack.enter_context(FetchedMirror(folder, url, timeout))
    with suppress(GitError):
        before = read_refs(folder)
        mirror.remote().fetch(mirror.git, refspecs, "--prune", "--update-shallow")
        if before.keys() <= read_refs(folder).keys():
            mirror.tidy()
            return mirror
    return None


def _has_more_commits(mirror: Repository, count: int) -> bool:
    return int(mirror.git.text("rev-list", "--count", f"--max-count={count + 1}", "--branches")) > count


def adopt(mirror: Repository, branch: str, store: Repository, *, tag_prefix: str = "") -> None:
    """Make a fetched branch the history of an empty store, with its tags, receipts and LFS objects."""
    tip = mirror.head(checked_ref(HEADS + branch))
    if tip is None:
        raise GitError(f"the mirror has no branch {branch!r}", "Name one of its branches.")
    require_whole(mirror)
    edits_between(mirror.git, None, tip)  # refuses links, submodules and names that would act
    refs = {PUBLIC: tip, **_tags_within(mirror, tip, tag_prefix)}
    if receipts := mirror.head(f"{HEADS}{branch}-receipts"):
        refs[RECEIPTS] = receipts
    with store.writing() as git:
        if read_refs(store.path):
            raise GitError(f"{store.path} already has a history", "Move that store away, or name a new one.")
        upkeep.copy_pack(mirror.path, git, wanted=list(refs.values()), present=[])
        _copy_large_files(mirror, tip, store)
        importer = Importer()
        parents: list[str] = []
        trees = mirror.git.text("rev-list", "--first-parent", "--reverse", "--format=%T", tip).split()[2::3]
        for commit, tree in zip(mirror.log(tip), trees, strict=True):
            twin = NewCommit(commit.message, commit.time, {})
            parents = [importer.commit(twin, [*parents, commit.id], private=True, tree=tree)]
        store.switch(git, refs | {PRIVATE: importer.write(git)[parents[0]]})
    store.recover()


def require_whole(mirror: Repository) -> None:
    if (mirror.path / "shallow").exists():
        raise GitError(
            "the mirror's history is cut short", "Run `git fetch --unshallow` there, or give its URL."
        )


def _settle_branches(mirror: Repository, only: str | None) -> bool:
    """Whether any moved. A clone's origin/* branches count, unless its own of that name is further on."""
    own = mirror.branches()
    branches = dict(own)
    for ref, commit in read_refs(mirror.path, _ORIGIN).items():
        name = ref.removeprefix(_ORIGIN)
        if name == "HEAD" or own.get(name) == commit:
            continue
        if name not in own or mirror.is_ancestor(own[name], commit):
            branches[name] = commit
    if only:
        branches = {name: commit for name, commit in branches.items() if name in (only, f"{only}-receipts")}
    if moves := [move._replace(ref=HEADS + move.ref) for move in moves_between(own, branches)]:
        move_refs(mirror.git, moves)
    return bool(moves)


def _tags_within(mirror: Repository, tip: str, prefix: str) -> dict[str, str]:
    merged = set(mirror.git.text("for-each-ref", f"--merged={tip}", "--format=%(refname)", TAGS).split("\n"))
    return {ref: id for ref, id in read_refs(mirror.path, TAGS + prefix).items() if ref in merged}


def _copy_large_files(mirror: Repository, tip: str, store: Repository) -> None:
    if mirror.git.run("rev-list", "-1", tip, "--", ATTRIBUTES):
        for oid, pointer in lfs_objects.pointers(mirror.git, tip).items():
            mirror.fetch_large_file(pointer)
            lfs_objects.copy(mirror.path, store.path, oid)
