"""The errors of this package. Each says what went wrong and what to do next."""


class GitError(Exception):
    """Git could not do the job."""

    def __init__(self, message: str, hint: str, *, is_damage: bool = False) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        # Whether a remote's objects are themselves at fault.
        self.is_damage = is_damage


class Offline(GitError):
    """A mirror can't be reached now. Trying again later may be enough."""


class Blocked(GitError):
    """A mirror can't take the record until a person acts."""
