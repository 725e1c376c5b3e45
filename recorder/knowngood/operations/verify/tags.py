"""Whether the tags say what the list of known-good points says."""

from collections.abc import Iterator, Mapping

from knowngood.model.jsontext import Json
from knowngood.operations.verify.model import Finding
from knowngood_mirror.refs import TAGS, read_refs
from knowngood_mirror.repository import Repository
from knowngood_mirror.tags import Tag, read_tag

_SET_AGAIN = "The list in the history is the truth. Set the tags from it: knowngood mirror sync"


def read_tags(repository: Repository, name: str) -> dict[str, Tag | None]:
    """One store's tags, by name. None for one that is not annotated."""
    refs = read_refs(repository.path, f"{TAGS}good/{name}/")
    return {ref.removeprefix(TAGS): read_tag(repository, id_) for ref, id_ in refs.items()}


def tag_findings(
    tags: Mapping[str, Tag | None], marks: list[Json], commits: Mapping[int, str], *, may_lag: bool
) -> Iterator[Finding]:
    """Tags are set after their marks, so with `may_lag` one can be missing, or not yet withdrawn."""
    standing = {mark["tag"]: mark["snapshot"] for mark in marks if not mark.get("revoked")}
    for name, number in standing.items():
        if number not in commits:
            yield Finding(
                "tags", "it vouches for a snapshot that the history lacks", snapshot=number, path=name
            )
        elif name not in tags:
            if not may_lag:
                yield Finding("tags", "the tag is missing", _SET_AGAIN, number, name)
        elif not (tag := tags[name]) or tag.commit != commits[number]:
            yield Finding("tags", "the tag does not name its snapshot", _SET_AGAIN, number, name)
    excused = {mark["tag"] for mark in marks} if may_lag else set()
    for name in sorted(tags.keys() - standing.keys() - excused):
        yield Finding("tags", "no known-good point stands behind the tag", _SET_AGAIN, path=name)
