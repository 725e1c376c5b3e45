"""Known-good points. The list in the history is the truth, and the tags follow from it."""

from knowngood.model import words
from knowngood.model.clock import epoch
from knowngood.model.records import Mark
from knowngood.store import journal_keys
from knowngood.store.store import Store
from knowngood_mirror.refs import TAGS, read_refs
from knowngood_mirror.tags import Tag, sync_tags


def tag_prefix(store: Store) -> str:
    return f"good/{store.name}/"


def sync_mark_tags(store: Store) -> list[str]:
    """Makes the store's tags match the list, and gives the tags that were withdrawn."""
    history, marks = store.history, cached_marks(store)
    tagged = {mark.tag: mark for mark in tagged_marks(marks).values()}
    noted = store.journal.get(journal_keys.TAGS)
    if (noted.get("head"), noted.get("refs")) != (history.head, _tag_refs(store)):
        wanted = {
            name: Tag(history.public_commit(mark.snapshot), tag_message(mark) + "\n", int(epoch(mark.time)))
            for name, mark in tagged.items()
        }
        sync_tags(store.repository, tag_prefix(store), wanted)
        with store.journal.transaction():
            listed = [each.to_json() for each in marks]
            store.journal.put(
                journal_keys.TAGS, journal_keys.Tags(head=history.head, refs=_tag_refs(store), marks=listed)
            )
    return sorted({mark.tag for mark in marks} - tagged.keys())


def cached_marks(store: Store) -> list[Mark]:
    """The history's marks, without starting git where the journal's copy is current."""
    noted = store.journal.get(journal_keys.TAGS)
    if noted and noted["head"] == store.history.head:
        return [Mark.from_json(mark) for mark in noted["marks"]]
    return store.history.marks()


def _tag_refs(store: Store) -> dict[str, str]:
    return read_refs(store.repository.path, TAGS + tag_prefix(store))


def tagged_marks(marks: list[Mark]) -> dict[int, Mark]:
    """Each snapshot's first mark that is not revoked. That one has the tag, since a tag must not move."""
    return {mark.snapshot: mark for mark in reversed(marks) if not mark.revoked}


def tag_message(mark: Mark) -> str:
    """The message of a mark's tag. Its wording is fixed, since a tag that was delivered must not change."""
    return f"Vouched for by {words.visible(mark.by)}" + (f": {words.visible(mark.why)}" if mark.why else "")


def last_approved(marks: list[Mark]) -> int | None:
    """The newest snapshot that a person marked good, as opposed to checks or time."""
    return max((mark.snapshot for mark in marks if not mark.earned and not mark.revoked), default=None)
