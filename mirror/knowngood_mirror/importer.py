"""Write commits and tags as one pack, through `git fast-import`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, NamedTuple

from knowngood_mirror.errors import GitError
from knowngood_mirror.git import EMAIL, NAME, Git
from knowngood_mirror.names import is_safe
from knowngood_mirror.refs import checked_id

# Marks the private chain, whose first commit would otherwise look like the second public one.
PRIVATE_EMAIL = "private@knowngood.invalid"

_SCRATCH = b"refs/scratch"
_PIECE_BYTES = 1 << 20


class Stored(NamedTuple):
    """A blob that the repository already holds."""

    id: str


class Unread(NamedTuple):
    """A blob whose bytes are asked for only as they are written."""

    id: str
    read: Callable[[str], bytes]


# An open file is written from its start.
Content = bytes | Stored | Unread | IO[bytes]


class NewCommit(NamedTuple):
    """A commit to make. `files` are edits to its first parent's tree; None deletes."""

    message: str
    time: int
    files: Mapping[str, Content | None]


class Importer:
    """Collects commits, then writes them at once. It moves no ref: until one names them, they don't count."""

    def __init__(self) -> None:
        self.blob_bytes = 0
        self._stream: list[Iterable[bytes]] = []
        self._commits: list[str] = []
        self._written: set[str] = set()
        # Both chains write the same ones.
        self._safe_paths: set[str] = set()

    def commit(
        self, commit: NewCommit, parents: Sequence[str], *, private: bool = False, tree: str | None = None
    ) -> str:
        """Add a commit, and return a mark that can stand for it as a parent. `tree` replaces its files."""
        if tree:
            edits: Iterable[bytes] = [b'M 040000 %s ""\n' % checked_id(tree).encode()]
        else:
            self._check(commit.files)
            # The private chain starts empty, though its parent is a public commit.
            edits = self._edits(commit.files, afresh=private and len(parents) == 1)
        mark = f":{len(self._commits) + 1}"
        self._commits.append(mark)
        heading = [
            b"reset %s\ncommit %s\nmark %s\n" % (_SCRATCH, _SCRATCH, mark.encode()),
            b"committer %s\n" % signature(commit.time, PRIVATE_EMAIL if private else EMAIL),
            data(encoded(commit.message)),
            *(f"{'merge' if index else 'from'} {parent}\n".encode() for index, parent in enumerate(parents)),
        ]
        self._stream += [heading, edits, [b"\n"]]
        return mark

    def write(self, git: Git) -> dict[str, str]:
        """Write everything, and return the commit id of each mark."""
        questions = [f"get-mark {mark}\n".encode() for mark in self._commits]
        stream = chain(*self._stream, [b"reset %s\n\n" % _SCRATCH])
        output = fast_import(git, stream, b"".join(questions))
        return dict(zip(self._commits, output.decode().split(), strict=True))

    def _check(self, files: Mapping[str, Content | None]) -> None:
        for path, content in files.items():
            if content is not None and path not in self._safe_paths:
                if not is_safe(path):
                    raise _unsafe(path)
                self._safe_paths.add(path)
            self.blob_bytes += len(content) if isinstance(content, bytes) else 0

    def _edits(self, files: Mapping[str, Content | None], *, afresh: bool) -> Iterator[bytes]:
        if afresh:
            yield b"deleteall\n"
        # Deletions go first, so that a file can give way to a folder of the same name.
        yield from (b"D %s\n" % _quoted(path) for path, content in files.items() if content is None)
        for path, content in files.items():
            if isinstance(content, Stored) or (isinstance(content, Unread) and content.id in self._written):
                yield b"M 100644 %s %s\n" % (checked_id(content.id).encode(), _quoted(path))
            elif content is not None:
                yield b"M 100644 inline %s\n" % _quoted(path)
                yield from self._inline(content)

    def _inline(self, content: bytes | Unread | IO[bytes]) -> Iterator[bytes]:
        if isinstance(content, Unread):
            self._written.add(content.id)
            content = content.read(content.id)
        if isinstance(content, bytes):
            yield from (b"data %d\n" % len(content), content)
        else:
            yield b"data %d\n" % content.seek(0, os.SEEK_END)
            content.seek(0)
            while piece := content.read(_PIECE_BYTES):
                yield piece
        yield b"\n"


def fast_import(git: Git, stream: Iterable[bytes], questions: bytes = b"") -> bytes:
    """Feeds a stream to `git fast-import`, and returns the answers to `questions`.

    With `--done`, a stream cut short by our death is refused. Deltas are left to the next repack.
    """
    options = ("-c", "pack.compression=1", "fast-import", "--done", "--quiet", "--depth=0")
    return git.stream(*options, bulk=stream, feed=questions + b"done\n")


def signature(time: int, email: str = EMAIL) -> bytes:
    return f"{NAME} <{email}> {max(int(time), 0)} +0000".encode()


def encoded(message: str) -> bytes:
    return message.replace("\0", "\\0").encode(errors="backslashreplace")


def data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    if not path or "\0" in path:
        raise _unsafe(path)
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return b'"%s"' % escaped.encode(errors="surrogateescape")


def _unsafe(path: str) -> GitError:
    return GitError(f"the path {path!r} is not safe to store", "Pass it through `stored_path` first.")
