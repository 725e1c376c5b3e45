"""One path's refusal becomes a problem, and the rest goes on."""

from collections.abc import Iterator
from contextlib import contextmanager

from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Problem
from knowngood_mirror.errors import GitError


@contextmanager
def refusing(path: str, problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except (KnowngoodError, GitError) as error:
        problems.append(Problem(path, error.message, error.hint))
    except OSError as error:
        hint = "Check its folder's permissions and the disk's space, and run this again."
        problems.append(Problem(path, f"it cannot be written: {error.strerror}", hint))
