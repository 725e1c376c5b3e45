"""Rebuild the history through a caller's function, and leave no trace of what it took out."""

from collections.abc import Callable, Iterator, Mapping

from knowngood_mirror import upkeep
from knowngood_mirror.browse import Chain, Original, read_tags, walk
from knowngood_mirror.disk import read_marker, write_marker
from knowngood_mirror.errors import GitError
from knowngood_mirror.git import Git
from knowngood_mirror.importer import Importer, NewCommit, Stored
from knowngood_mirror.plan import REPLACED
from knowngood_mirror.refs import PRIVATE, PUBLIC, RECEIPTS, TAGS, read_refs
from knowngood_mirror.repository import Repository
from knowngood_mirror.tags import Tag, write_tag_object

_BATCH_BYTES = 16 << 20


Editor = Callable[[Original], NewCommit | None]


def rewrite(
    repository: Repository, edit: Editor, *, reword_tag: Callable[[str], str] = str
) -> dict[str, str]:
    """Put every commit through `edit`, oldest first, and return the new id of each that is kept.

    `edit` returns None to drop a commit, or a NewCommit whose `files` are edits to that commit's own tree.
    A public commit comes just before its private twin, which is dropped with it. A commit left as it is keeps
    its id, if all before it do. Tags follow their commits. Nothing changes if `edit` raises.
    """
    repository.recover()
    with repository.writing() as git:
        builder = _Builder(repository, git, edit)
        builder.rebuild()
        old_refs = read_refs(repository.path)
        refs = builder.tips() | _moved_tags(repository, git, builder.new_ids, reword_tag)
        gone = {*builder.seen, *old_refs.values()} - {*builder.new_ids.values(), *refs.values()}
        # Delivery tells by this list a mirror that awaits a reseed from one that has diverged.
        earlier = read_marker(repository.path / REPLACED) or ""
        write_marker(repository.path / REPLACED, earlier + "".join(f"{id}\n" for id in gone), durable=True)
        repository.switch(git, refs)
    repository.recover()
    return builder.new_ids


class _NewChain:
    """One chain being rebuilt: its new tip, and where the original tree may differ from that tip's."""

    def __init__(self, ref: str) -> None:
        self.ref = ref
        self.tip: str | None = None
        self._stale: set[str] = set()

    def skip(self, original: Original) -> None:
        self._stale |= original.changed

    def edits(self, original: Original, new: NewCommit) -> NewCommit:
        files = original.files
        paths = self._stale | original.changed
        self._stale = set(new.files)
        kept = {path: Stored(files[path]) if path in files else None for path in paths}
        return NewCommit(new.message, new.time, {**kept, **new.files})


class _Builder:
    def __init__(self, repository: Repository, git: Git, edit: Editor) -> None:
        self.new_ids: dict[str, str] = {}
        self.seen: list[str] = []
        self._repository, self._git, self._edit = repository, git, edit
        self._importer = Importer()
        self._marks: dict[str, str] = {}
        self._strands = {
            "public": _NewChain(PUBLIC),
            "private": _NewChain(PRIVATE),
            "receipts": _NewChain(RECEIPTS),
        }

    def rebuild(self) -> None:
        for public, private in zip(self._walk("public"), self._walk("private"), strict=True):
            if not self._take(public):
                self._strands["private"].skip(private)
            elif not self._take(private):
                raise GitError("a private commit can't be dropped alone", "Drop its public twin.")
        if self.seen and not self._strands["public"].tip:
            raise GitError(
                "that would leave no history at all", "Keep the last snapshot, or delete the store."
            )
        for receipts in self._walk("receipts"):
            self._take(receipts)
        self._flush()

    def tips(self) -> dict[str, str]:
        return {strand.ref: strand.tip for strand in self._strands.values() if strand.tip}

    def _walk(self, chain: Chain) -> Iterator[Original]:
        for original in walk(self._repository, chain, self._repository.head(self._strands[chain].ref)):
            self.seen.append(original.commit.id)
            yield original

    def _take(self, original: Original) -> bool:
        strand = self._strands[original.chain]
        new = self._edit(original)
        if new is None:
            strand.skip(original)
            return False
        private = original.chain == "private"
        parents = [tip for tip in (strand.tip, self._strands["public"].tip if private else None) if tip]
        strand.tip = self._importer.commit(strand.edits(original, new), parents, private=private)
        self._marks[original.commit.id] = strand.tip
        if self._importer.blob_bytes > _BATCH_BYTES:
            self._flush()
        return True

    def _flush(self) -> None:
        """Write what has gathered, so that neither memory nor unpacked objects grow with the history."""
        ids = self._importer.write(self._git)
        self.new_ids |= {old: ids[mark] for old, mark in self._marks.items()}
        for strand in self._strands.values():
            strand.tip = strand.tip and ids.get(strand.tip, strand.tip)
        self._importer, self._marks = Importer(), {}
        if upkeep.is_due(self._git.directory):
            self._repository.close()
            upkeep.repack(self._git)


def _moved_tags(
    repository: Repository, git: Git, new_ids: Mapping[str, str], reword: Callable[[str], str]
) -> dict[str, str]:
    moved = {}
    for ref, tag in read_tags(repository, TAGS).items():
        if tag and tag.commit in new_ids:
            moved[ref] = write_tag_object(git, ref, Tag(new_ids[tag.commit], reword(tag.message), tag.time))
    return moved
