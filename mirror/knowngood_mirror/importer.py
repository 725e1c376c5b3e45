"""Write commits and tags as one pack, through `git fast-import`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knowngood_mirror.errors import GitError
from knowngood_mirror.git import EMAIL, NAME, Git
from knowngood_mirror.names import is_safe
from knowngood_mirror.refs import checked_id

# Marks the private chain, whose first commit would otherwise look like the second public one.
PRIVATE_EMAIL = "private@knowngood.invalid"

_SCRATCH = b"refs/scratch"


class Stored(NamedTuple):
    """A blob that the repository already holds."""

    id: str


class NewCommit(NamedTuple):
    """A commit to make. `files` are edits to its first parent's tree; None deletes."""

    message: str
    time: int
    files: Mapping[str, bytes | Stored | None]


class Importer:
    """Collects commits, then writes them at once. It moves no ref: until one names them, they don't count."""

    def __init__(self) -> None:
        self.blob_bytes = 0
        self._stream: list[bytes] = []
        self._blobs: dict[bytes, bytes] = {}
        self._commits: list[str] = []
        # As they are quoted. Both chains write the same ones.
        self._safe_paths: dict[str, bytes] = {}

    def commit(
        self, commit: NewCommit, parents: Sequence[str], *, private: bool = False, tree: str | None = None
    ) -> str:
        """Add a commit, and return a mark that can stand for it as a parent. `tree` replaces its files."""
        # Deletions go first, so that a file can give way to a folder of the same name.
        edits = [b"D %s\n" % _quoted(path) for path, content in commit.files.items() if content is None]
        edits += [self._write(path, content) for path, content in commit.files.items() if content is not None]
        if tree:
            edits = [b'M 040000 %s ""\n' % checked_id(tree).encode()]
        elif private and len(parents) == 1:
            edits.insert(0, b"deleteall\n")  # the chain starts empty, though its parent is a public commit
        mark = self._next_mark()
        self._commits.append(mark)
        self._stream += [
            b"reset %s\ncommit %s\nmark %s\n" % (_SCRATCH, _SCRATCH, mark.encode()),
            b"committer %s\n" % signature(commit.time, PRIVATE_EMAIL if private else EMAIL),
            data(encoded(commit.message)),
            *(f"{'merge' if index else 'from'} {parent}\n".encode() for index, parent in enumerate(parents)),
            *edits,
            b"\n",
        ]
        return mark

    def write(self, git: Git) -> dict[str, str]:
        """Write everything, and return the commit id of each mark."""
        questions = [f"get-mark {mark}\n".encode() for mark in self._commits]
        output = fast_import(git, [*self._stream, b"reset %s\n\n" % _SCRATCH], b"".join(questions))
        return dict(zip(self._commits, output.decode().split(), strict=True))

    def _write(self, path: str, content: bytes | Stored) -> bytes:
        if path not in self._safe_paths:
            if not is_safe(path):
                raise _unsafe(path)
            self._safe_paths[path] = _quoted(path)
        blob = checked_id(content.id).encode() if isinstance(content, Stored) else self._blob(content)
        return b"M 100644 %s %s\n" % (blob, self._safe_paths[path])

    def _blob(self, content: bytes) -> bytes:
        if content not in self._blobs:
            mark = self._blobs[content] = self._next_mark().encode()
            self.blob_bytes += len(content)
            self._stream += [b"blob\nmark %s\ndata %d\n" % (mark, len(content)), content, b"\n"]
        return self._blobs[content]

    def _next_mark(self) -> str:
        return f":{len(self._blobs) + len(self._commits) + 1}"


def fast_import(git: Git, stream: Sequence[bytes], questions: bytes = b"") -> bytes:
    """With `--done`, a stream cut short by our death is refused. Deltas are left to the next repack."""
    options = ("-c", "pack.compression=1", "fast-import", "--done", "--quiet", "--depth=0")
    return git.drive(*options, bulk=stream, feed=questions + b"done\n")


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
