"""The errors that knowngood raises on purpose. Each says what went wrong and what to do next."""

from collections.abc import Sequence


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
