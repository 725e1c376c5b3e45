"""The errors that knowngood raises on purpose. Each says what went wrong and what to do next."""

import os
from collections.abc import Sequence

from knowngood_mirror.errors import GitError


class KnowngoodError(Exception):
    """The job could not be done."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class UsageError(KnowngoodError):
    """The request is wrong: an unknown revision, address or value."""


class ConfigError(UsageError):
    """The config or a profile is wrong. The message names every error."""

    def __init__(self, message: str, hint: str, errors: Sequence[str] = ()) -> None:
        super().__init__("\n  ".join([message, *errors]), hint)
        self.errors = errors


class ReadError(KnowngoodError):
    """One path could not be read. The run goes on and names it as a problem."""


def explain(error: BaseException) -> tuple[str, str]:
    """A message and a hint for any error, which are safe to print or log."""
    if isinstance(error, KnowngoodError | GitError):
        return error.message, error.hint
    if isinstance(error, OSError):
        return error.strerror or "a file could not be used", "Check the store's disk space and permissions."
    return describe_bug(error), "This is a bug in knowngood."


def describe_bug(error: BaseException) -> str:
    """An unexpected error's type and place. Its text is left out, since that may quote a secret."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = ", ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames)
    return f"unexpected {type(error).__name__}" + (f" at {places}" if places else "")
