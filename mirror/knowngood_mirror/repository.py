"""The store's history: a public chain of commits, and a private one that adds the `local` content."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from knowngood_mirror import upkeep
from knowngood_mirror.disk import make_private_folder, read_marker, sync_with_parents, write_marker
from knowngood_mirror.errors import GitError
from knowngood_mirror.git import Git, error_summary
from knowngood_mirror.importer import PRIVATE_EMAIL, Importer, NewCommit, Stored
from knowngood_mirror.refs import (
    HEADS,
    PRIVATE,
    PUBLIC,
    RECEIPTS,
    RefUpdate,
    moves_between,
    read_ref,
    read_refs,
    transaction,
)

__all__ = ["PRIVATE", "PUBLIC", "RECEIPTS", "Commit", "NewCommit", "Repository", "Stored", "blob_id"]

_IN_STEP = "knowngood-in-step"  # the two heads, when last known to match
_SWITCH = "knowngood-switch"  # the refs that a rewrite is about to set
_VERIFY = "Run `knowngood verify`."


class Commit(NamedTuple):
    id: str
    time: int
    message: str
    parents: tuple[str, ...]


def object_id(kind: str, data: bytes) -> str:
    digest = hashlib.sha1(b"%s %d\0" % (kind.encode(), len(data)), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def blob_id(data: bytes) -> str:
    return object_id("blob", data)


class Repository:
    """A bare repository. Opening it starts no process."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.git = Git(self.path)
        self._reader: Any = None

    @classmethod
    def create(cls, path: Path) -> Self:
        """Make the repository, or finish making it."""
        repository = cls(path)
        make_private_folder(repository.path)
        with repository.writing() as git:
            upkeep.clear_leftovers(repository.path)
            git.init(PUBLIC.removeprefix(HEADS))
        return repository

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        reader, self._reader = self._reader, None
        if reader is not None:
            reader.kill()
            with suppress(BrokenPipeError), reader:
                pass

    def head(self, ref: str) -> str | None:
        return read_ref(self.path, ref)

    def branches(self) -> dict[str, str]:
        return {ref.removeprefix(HEADS): commit for ref, commit in read_refs(self.path, HEADS).items()}

    def read(self, commit: str, path: str) -> bytes | None:
        """A file's bytes, or None if that commit has no such file."""
        if "\n" in path or "\0" in path or path.startswith(("./", "../")):
            return None
        content = self._object(f"{commit}:{path}", "blob")
        if content is None:
            self._required(f"{commit}^{{commit}}", "commit")  # a lost commit is not one without files
        return content

    def blob(self, id: str) -> bytes:
        return self._required(id, "blob")

    def files(self, commit: str, under: str = "") -> dict[str, str]:
        """The blob id of each file at or below `under`, by its whole path."""
        limit = [under.rstrip("/")] if under else []
        listing = self.git.text("ls-tree", "-r", "-z", "--end-of-options", commit, *limit)
        entries = (entry.partition("\t") for entry in listing.split("\0"))
        return {path: facts[-40:] for facts, _, path in entries if facts.startswith("100")}

    def log(self, tip: str, *, after: str | None = None) -> list[Commit]:
        """One chain, oldest first."""
        span = f"{after}..{tip}" if after else tip
        options = ("-z", "--first-parent", "--format=%H%n%ct%n%P%n%ce%n%B", "--end-of-options")
        commits = []
        for entry in self.git.run("log", *options, span, "--").decode(errors="replace").split("\0")[:-1]:
            id, time, parents, email, message = entry.split("\n", 4)
            commits.append(Commit(id, int(time or 0), message, tuple(parents.split())))
            if email == PRIVATE_EMAIL and len(commits[-1].parents) == 1:
                break
        return commits[::-1]

    def holds(self, id: str) -> bool:
        return not self.git.text("cat-file", "--batch-check", feed=f"{id}\n".encode()).endswith(" missing")

    def is_ancestor(self, a: str, b: str) -> bool:
        """Whether `b` is `a` or descends from it. False if `a` is unknown here."""
        if a in _parents(self._object(b, "commit") or b""):
            return True  # the usual case, and it takes no further process
        return self.holds(a) and not self.git.run("rev-list", "-1", "--end-of-options", a, f"^{b}", "--")

    def public_of(self, private_commit: str) -> str:
        return _last_parent(self._required(private_commit, "commit"))

    def fetch_large_file(self, pointer: bytes) -> None:
        """Get a missing LFS object. Only a fetched mirror has somewhere to get it from."""

    def append(self, public: NewCommit, private: NewCommit) -> tuple[str, str]:
        """Add a commit to each chain, and return the (public, private) ids."""
        with self.writing() as git:
            self._catch_up(git)
            old_public, old_private = self.head(PUBLIC), self.head(PRIVATE)
            importer = Importer()
            public_mark = importer.commit(public, _present(old_public))
            private_mark = importer.commit(private, _present(old_private, public_mark), private=True)
            ids = importer.write(git)
            new_public, new_private = ids[public_mark], ids[private_mark]
            # The first move is the one that counts: `recover` can always redo the second.
            move_refs(
                git,
                [RefUpdate(PRIVATE, old_private, new_private)],
                [RefUpdate(PUBLIC, old_public, new_public)],
            )
            self._note_in_step()
        return new_public, new_private

    def append_to(self, ref: str, commit: NewCommit) -> str:
        """Add a commit to a chain of its own."""
        with self.writing() as git:
            old = self.head(ref)
            importer = Importer()
            mark = importer.commit(commit, _present(old))
            new = importer.write(git)[mark]
            move_refs(git, [RefUpdate(ref, old, new)])
        return new

    def recover(self) -> None:
        """Finish or clear away whatever a killed run left. Starts no process when all is well."""
        with self.writing() as git:
            upkeep.clear_leftovers(self.path)
            self._finish_switch(git)
            self._catch_up(git)

    def tidy(self) -> None:
        if upkeep.is_due(self.path):
            self.close()
            with self.writing() as git:
                upkeep.repack(git)

    def is_switching(self) -> bool:
        """Whether a rewrite has begun to move the refs, and not ended."""
        return (self.path / _SWITCH).exists()

    def switch(self, git: Git, refs: dict[str, str]) -> None:
        """Make these the only refs, and drop what they don't reach. Once begun, `recover` ends it."""
        write_marker(self.path / _SWITCH, json.dumps(refs), durable=True)
        self._finish_switch(git)

    @contextmanager
    def writing(self) -> Iterator[Git]:
        try:
            with self.git.locked() as git:
                yield git
        except OSError as error:
            raise GitError(
                f"can't write to {self.path}: {error.strerror}",
                "Check its permissions and the disk's free space.",
            ) from error

    def _finish_switch(self, git: Git) -> None:
        if (note := read_marker(self.path / _SWITCH)) is not None:
            self.close()
            move_refs(git, moves_between(read_refs(self.path), json.loads(note)))
            upkeep.drop_unreachable(git)
            os.unlink(self.path / _SWITCH)

    def _catch_up(self, git: Git) -> None:
        private, public = self.head(PRIVATE), self.head(PUBLIC)
        if private is None or read_marker(self.path / _IN_STEP) == f"{private} {public}":
            return
        wanted = _last_parent(git.run("cat-file", "commit", private))
        if wanted != public:
            move_refs(git, [RefUpdate(PUBLIC, public, wanted)])
        self._note_in_step()

    def _note_in_step(self) -> None:
        with suppress(OSError):  # the note only saves a process
            write_marker(self.path / _IN_STEP, f"{self.head(PRIVATE)} {self.head(PUBLIC)}")

    def _required(self, name: str, kind: str) -> bytes:
        content = self._object(name, kind)
        if content is None:
            raise GitError(f"the history has no {kind} {name[:40]!r}", _VERIFY)
        return content

    def _object(self, name: str, kind: str) -> bytes | None:
        if "\n" in name:
            return None
        if self._reader is None:
            self._reader = self.git.start("cat-file", "--batch")
        process = self._reader
        with suppress(BrokenPipeError):
            process.stdin.write(name.encode(errors="surrogateescape") + b"\n")
            process.stdin.flush()
        header = process.stdout.readline()
        if header.endswith((b" missing\n", b" ambiguous\n")):
            return None
        if header:
            _, found, size = header.split()
            content: bytes = process.stdout.read(int(size))
            if process.stdout.read(1):
                return content if found.decode() == kind else None
        cause = error_summary(process.stderr.read())
        self.close()
        raise GitError(f"the history in {self.path} can't be read: {cause}", _VERIFY)


def move_refs(git: Git, *groups: Sequence[RefUpdate]) -> None:
    """Group by group. A group applies only if it arrives whole and its old values hold.

    Git syncs no folder, and before 2.36 no ref. So it is halted while the new refs are still lock files, and
    a ref takes its place only when both it and the objects that it names are on disk.
    """
    top = git.directory
    with git.interact("update-ref", "--stdin") as say:
        for moves in groups:
            say(transaction(moves), b"prepare: ok\n")
            loose = (top / "objects" / new[:2] / new[2:] for _, _, new in moves if new)
            drafts = (top / f"{move.ref}.lock" for move in moves)
            sync_with_parents(
                top, top / "objects/pack", *filter(Path.exists, loose), *drafts, top / "packed-refs.new"
            )
            say(b"commit\n", b"commit: ok\n")
            sync_with_parents(top, *((top / move.ref).parent for move in moves))


def _present(*commits: str | None) -> list[str]:
    return [commit for commit in commits if commit]


def _parents(commit: bytes) -> list[str]:
    header = commit.partition(b"\n\n")[0].decode(errors="replace").split("\n")
    return [line.removeprefix("parent ") for line in header if line.startswith("parent ")]


def _last_parent(commit: bytes) -> str:
    if not (parents := _parents(commit)):
        raise GitError("a private commit names no public one", _VERIFY)
    return parents[-1]
