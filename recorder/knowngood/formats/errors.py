"""Why a text could not be read. An error names a position, never what stands there."""

from knowngood.model import limits
from knowngood.model.errors import KnowngoodError, ReadError

_HINT = "Give this path the `summarize` or `ignore` policy with `knowngood policy set`."


class Unparsable(KnowngoodError):
    """The text is not valid in its format."""

    def __init__(self, position: str) -> None:
        super().__init__(f"it does not parse at {position}", "Fix the file there, or restore it.")
        self.position = position


def unparsable_at(text: str, offset: int) -> Unparsable:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return Unparsable(f"line {line}, column {column}")


def too_deep() -> ReadError:
    return ReadError(f"it is nested more than {limits.NESTING} levels deep", _HINT)


def too_many_nodes() -> ReadError:
    return ReadError(f"it holds more than {limits.YAML_NODES:,} values, aliases expanded", _HINT)


def too_many_values(most: int) -> ReadError:
    return ReadError(f"it holds more than {most:,} values", _HINT)


def line_too_long() -> ReadError:
    return ReadError(f"it has a line of more than {limits.LINE_LENGTH:,} characters", _HINT)
