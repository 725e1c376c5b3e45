"""Keep a family of annotated tags equal to a list."""

from collections.abc import Mapping
from typing import NamedTuple

from knowngood_mirror.git import Git
from knowngood_mirror.importer import encoded, signature
from knowngood_mirror.refs import TAGS, checked_id, checked_ref, moves_between, read_refs
from knowngood_mirror.repository import Repository, move_refs, object_id


class Tag(NamedTuple):
    commit: str
    message: str
    time: int


def sync_tags(repository: Repository, prefix: str, wanted: Mapping[str, Tag]) -> None:
    """Make the tags under `prefix` exactly these. A name may be given with or without the prefix.

    The same tag always has the same id, so finding that nothing differs takes no process.
    """
    tags = {checked_ref(TAGS + prefix + name.removeprefix(prefix)): tag for name, tag in wanted.items()}
    ids = {ref: object_id("tag", _content(ref, tag)) for ref, tag in tags.items()}
    moves = moves_between(read_refs(repository.path, TAGS + prefix), ids)
    if not moves:
        return
    with repository.writing() as git:
        if removed := [move for move in moves if move.new is None]:
            move_refs(git, removed)
        if made := [move for move in moves if move.new]:
            for move in made:
                write_tag_object(git, move.ref, tags[move.ref])
            move_refs(git, made)


def write_tag_object(git: Git, ref: str, tag: Tag) -> str:
    """Write the tag without naming it, for a caller that then moves many refs at once."""
    return git.text("mktag", feed=_content(ref, tag))


def _content(ref: str, tag: Tag) -> bytes:
    header = f"object {checked_id(tag.commit)}\ntype commit\ntag {ref.removeprefix(TAGS)}\n".encode()
    return b"%stagger %s\n\n%s" % (header, signature(tag.time), encoded(tag.message))
