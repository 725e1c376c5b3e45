"""A mirror that is a checked-out folder on this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from knowngood_mirror import checkout, lfs, upkeep
from knowngood_mirror.disk import make_private_folder, read_marker, write_marker
from knowngood_mirror.errors import Blocked, Offline
from knowngood_mirror.git import Git
from knowngood_mirror.plan import MirrorTarget, replaced, roots
from knowngood_mirror.refs import HEADS, RefUpdate, checked_id, read_ref, read_refs
from knowngood_mirror.repository import Repository, move_refs
from knowngood_mirror.urls import is_path

# Notes in .git. The intent is there while we write, so that what a kill leaves is known to be ours. Once
# files may change, it names the commits that they go from and to.
_INTENT = "knowngood-intent"
_OURS = "knowngood-mirror"
_PRUNE = "knowngood-prune"  # a reseed has yet to remove the old objects
_NO_COMMIT = "-"
_REMAKE = "or delete the folder: the next run makes it again."


def is_local(url: str) -> bool:
    """Whether this is a path, and not that of a bare repository."""
    return is_path(url) and not (os.path.isfile(f"{url}/HEAD") and os.path.isdir(f"{url}/objects"))


def takes_deliveries(folder: Path) -> bool:
    """Whether it is a mirror that we made or a bare repository, and not somebody's clone."""
    return not is_local(str(folder)) or (folder / ".git" / _OURS).exists()


def watched_paths(target: MirrorTarget) -> list[str]:
    """The files and folders of a local mirror whose stat would show any tampering. Empty for a remote."""
    if not is_local(target.url):
        return []
    control = os.path.join(target.url, ".git")
    paths = [control, *(os.path.join(control, name) for name in ("HEAD", "config", "index", "packed-refs"))]
    paths = [path for path in paths if os.path.exists(path)]
    for top in (target.url, os.path.join(control, "refs"), os.path.join(control, "objects")):
        for folder, folders, files in os.walk(top):
            folders[:] = [name for name in folders if name != ".git"]
            paths += [folder, *(f"{folder}/{name}" for name in files if name != checkout.FINDER_LITTER)]
    return paths or [target.url]


class LocalMirror:
    def __init__(self, repository: Repository, target: MirrorTarget) -> None:
        self._store = repository
        self._target = target
        self._folder = Path(target.url).absolute()
        self._control = self._folder / ".git"
        self._git = Git(self._control, self._folder)

    @contextmanager
    def opened(self, *, writing: bool) -> Iterator[None]:
        """Hold the mirror's lock; when writing, make the mirror first if it isn't there."""
        self._require_ours()
        if writing and not self._folder.exists():
            make_private_folder(self._folder)
        if not self._folder.exists():
            yield
            return
        with self._git.locked(self._target.timeout) as self._git:
            if writing and not self._is_made():
                self._make()
            yield

    def refs(self) -> dict[str, str]:
        return {ref: id for ref, id in read_refs(self._control).items() if self._target.owns(ref)}

    def roots(self) -> set[str]:
        return roots(self._git, self._target.ref)

    def prepare(self, *, writing: bool) -> None:
        """Raise Blocked if a person has been at work here; else finish any update that a kill cut short."""
        if not self._is_made():
            return
        self._require_our_branch()
        intent = read_marker(self._control / _INTENT)
        if intent is None and (locks := upkeep.lock_files(self._control)):
            raise Blocked(
                f"the mirror is locked by another git process ({locks[0].relative_to(self._folder)})",
                f"Let it finish. If none is running, delete {locks[0]}.",
            )
        if intent is None and self._target.untouched:
            return
        move = self._unfinished_move(intent)
        edits = checkout.edits_between(self._git, move.old, move.new) if move and move.new else []
        self._require_clean(edits)
        if writing and intent is not None:
            upkeep.clear_leftovers(self._control)
            self._advance([move] if move else [])
            self._finish()

    def send(self, moves: list[RefUpdate], *, force: bool = False) -> None:
        if self._target.untouched and any(move.ref == self._target.ref for move in moves):
            self._require_clean([])  # files are about to be overwritten, so nothing is taken on trust
        self._intend("")
        if force:
            write_marker(self._control / _PRUNE, "", durable=True)
        self._copy_objects(moves, whole=force)
        self._advance(moves)
        self._finish()
        if force:
            self._require_no_old_history()

    def _require_ours(self) -> None:
        folder = self._folder
        if not folder.exists():
            if folder.is_symlink() or (self._target.seen_before and not folder.parent.exists()):
                raise Offline(
                    f"the folder that holds {folder} is missing; its disk may not be mounted",
                    "Mount the disk, or make that folder again. The next run catches up.",
                )
        elif not (self._is_made() or self._is_vacant()):
            raise Blocked(
                f"{folder} is not ours: it is neither empty, a knowngood mirror nor a bare repository",
                "Name a new or empty folder. For a branch of an existing repository, give its file:// URL.",
            )

    def _is_made(self) -> bool:
        return (self._control / _OURS).exists()

    def _is_vacant(self) -> bool:
        """Empty, but for what we had begun to make."""
        if not self._folder.is_dir():
            return False
        names = set(os.listdir(self._folder)) - {checkout.FINDER_LITTER, "lost+found"}
        if names != {".git"} or not self._control.is_dir():
            return not names
        begun = set(os.listdir(self._control))
        return _INTENT in begun or all(name.startswith(_INTENT) for name in begun)

    def _make(self) -> None:
        self._folder.chmod(0o700)
        make_private_folder(self._control)
        self._intend("")
        upkeep.clear_leftovers(self._control)
        self._git.init(self._target.ref.removeprefix(HEADS))
        write_marker(self._control / _OURS, "1\n", durable=True)

    def _require_our_branch(self) -> None:
        head = (read_marker(self._control / "HEAD") or "").strip()
        if head == f"ref: {self._target.ref}":
            return
        other = head.removeprefix(f"ref: {HEADS}")
        why = (
            "has a detached HEAD"
            if other == head
            else f"is on the branch {other!r}, not {self._target.branch}"
        )
        raise Blocked(
            f"the mirror {why}", f"Run `git switch {self._target.branch}` in {self._folder}, {_REMAKE}"
        )

    def _require_clean(self, unfinished: list[checkout.LocalEdit]) -> None:
        if touched := checkout.touched_paths(self._git, self._folder, unfinished):
            named = ", ".join(map(repr, touched[:3]))
            more = f" and {len(touched) - 3} more" if len(touched) > 3 else ""
            raise Blocked(
                f"the mirror is dirty: {named}{more} edited, added or deleted there",
                f"Save what you need. Then run `git reset --hard && git clean -dfx` in {self._folder}, "
                + _REMAKE,
            )

    def _unfinished_move(self, intent: str | None) -> RefUpdate | None:
        if not intent:
            return None
        old, _, new = intent.partition(" ")
        move = RefUpdate(self._target.ref, None if old == _NO_COMMIT else checked_id(old), checked_id(new))
        return move if read_ref(self._control, move.ref) == move.old else None

    def _intend(self, text: str) -> None:
        write_marker(self._control / _INTENT, text, durable=True)

    def _copy_objects(self, moves: list[RefUpdate], *, whole: bool) -> None:
        held = {} if whole else self.refs()
        if any(move.ref == self._target.ref for move in moves):
            lfs.copy_objects(self._store, self._control, since=held.get(self._target.ref))
        if wanted := [move.new for move in moves if move.new]:
            present = [id for ref, id in held.items() if ref.startswith(HEADS)]
            upkeep.copy_pack(self._store.path, self._git, wanted=wanted, present=present)

    def _advance(self, moves: list[RefUpdate]) -> None:
        """Files first, then refs: a branch that has moved proves that its files are whole."""
        for ref, old, new in moves:
            if ref == self._target.ref and new:
                edits = checkout.edits_between(self._git, old, new)
                self._intend(f"{old or _NO_COMMIT} {new}")
                checkout.apply(self._git, self._folder, edits, new)
        if moves:
            move_refs(self._git, moves)

    def _finish(self) -> None:
        if (self._control / _PRUNE).exists():
            upkeep.drop_unreachable(self._git)
            (self._control / _PRUNE).unlink()
        elif upkeep.is_due(self._control):
            upkeep.repack(self._git)
        (self._control / _INTENT).unlink()

    def _require_no_old_history(self) -> None:
        """A person's own branch, tag or stash is never deleted, but may keep alive what was purged."""
        for ref in read_refs(self._control).keys() - self.refs().keys():
            commits = self._git.text("rev-list", ref, f"^{self._target.ref}", "--").split()
            if not replaced(self._store).isdisjoint(commits):
                raise Blocked(
                    f"the mirror's {ref} still holds the history from before the purge",
                    f"Delete it in {self._folder} and reseed again, {_REMAKE}",
                )
