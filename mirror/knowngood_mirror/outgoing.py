"""What the public commits after some point would carry to a mirror."""

from knowngood_mirror import lfs_objects
from knowngood_mirror.refs import PUBLIC
from knowngood_mirror.repository import Repository


def span(since: str | None) -> str:
    return f"{since}..{PUBLIC}" if since else PUBLIC


def written_files(repository: Repository, since: str | None) -> list[str]:
    """Each stored path that gets new content, even one that a later commit deletes."""
    options = ("-z", "--root", "--format=", "--name-only", "--no-renames", "--diff-filter=d")
    return sorted(set(repository.git.text("log", *options, span(since), "--").split("\0")) - {""})


def size(repository: Repository, since: str | None) -> int:
    """About how many bytes a push would send, with LFS objects."""
    packed = int(repository.git.text("rev-list", "--disk-usage", "--objects", span(since), "--"))
    return packed + lfs_objects.held_bytes(repository.git, span(since))


def stages(repository: Repository, since: str | None, length: int) -> list[str]:
    """Every `length`th commit on the way, oldest first, short of the last."""
    return repository.git.text("rev-list", "--reverse", span(since), "--").split()[length - 1 : -1 : length]
