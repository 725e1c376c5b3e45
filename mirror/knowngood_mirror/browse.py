"""Read a whole history as commits, trees and tags, through GitPython. `verify` and `purge` do."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import git

from knowngood_mirror.errors import GitError
from knowngood_mirror.refs import read_refs
from knowngood_mirror.repository import Commit, Repository
from knowngood_mirror.tags import Tag

Chain = Literal["public", "private", "receipts"]


@dataclass(frozen=True)
class Original:
    """A commit as it stands. `files` maps every path to its blob id, and holds only during the call."""

    chain: Chain
    commit: Commit
    files: Mapping[str, str]
    changed: frozenset[str]  # the paths that differ from the chain's previous commit


def walk(repository: Repository, chain: Chain, tip: str | None) -> Iterator[Original]:
    """The commits of one chain, oldest first."""
    files: dict[str, str] = {}
    previous = None
    with _opened(repository) as repo:
        for commit in repository.log(tip) if tip else []:
            tree = git.Commit(repo, bytes.fromhex(commit.id)).tree
            changes = dict(_differences(previous, tree))
            for path, blob in changes.items():
                if blob:
                    files[path] = blob
                else:
                    del files[path]
            previous = tree
            yield Original(chain, commit, files, frozenset(changes))


def read_tags(repository: Repository, prefix: str) -> dict[str, Tag | None]:
    """The tags whose refs start with `prefix`, by ref. None for one that is not annotated."""
    with _opened(repository) as repo:
        refs = read_refs(repository.path, prefix)
        return {ref: _annotation(repo, id) for ref, id in refs.items()}


def _annotation(repo: git.Repo, id: str) -> Tag | None:
    tag = git.TagObject(repo, bytes.fromhex(id))
    if not repo.is_valid_object(id, "tag"):
        return None
    return Tag(tag.object.hexsha, f"{tag.message}\n", tag.tagged_date)


def _differences(old: git.Tree | None, new: git.Tree | None) -> Iterator[tuple[str, str | None]]:
    """Each file that differs, with its new blob id, or None if it is gone."""
    before, after = ({(each.path, each.type): each for each in tree or ()} for tree in (old, new))
    for key in before | after:
        was, now = before.get(key), after.get(key)
        if was == now:
            continue
        if key[1] == "tree":
            yield from _differences(was, now)
        else:
            yield str(key[0]), now.hexsha if now else None


@contextmanager
def _opened(repository: Repository) -> Iterator[git.Repo]:
    try:
        with git.Repo(repository.path, expand_vars=False) as repo:
            repo.git.update_environment(**repository.git.pinned_variables())
            yield repo
    except (git.GitError, git.exc.ODBError, ValueError) as error:
        raise GitError(
            f"the history in {repository.path} can't be read", "Run `knowngood verify`."
        ) from error
