"""One use of a tool, as far as one witness saw it: a hook, a transcript, or our own process runner."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

# A hook loads this for each tool call, and cannot afford the model.
if TYPE_CHECKING:
    from knowngood.model.checkpoint import CommandStatus, Decider
    from knowngood_filters.secrets.redactor import Redactor


_COMMAND_LENGTH = 2000
_TAIL_LENGTH = 1000
# Much more is searched than is kept, so that no secret is cut in two before it is found.
_SEARCHED = 32 * 1024


class Call(NamedTuple):
    """None stands for what this witness cannot tell."""

    id: str | None = None
    tool: str | None = None
    command: str | None = None
    # The files that it writes.
    paths: list[str] | None = None
    domain: str | None = None
    # Tells calls apart where the agent gives them no id.
    likeness: str | None = None
    status: CommandStatus | None = None
    exit_code: int | None = None
    duration: float | None = None
    tail: str | None = None
    asked: bool | None = None
    # Who or what allowed or denied it.
    by: Decider | None = None
    mode: str | None = None
    # For a check: a digest of the task's edits when it ended, or "" until then.
    checked: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def updated_by(self, later: Call) -> Call:
        return self._replace(**later.to_json())

    def redacted(self, redactor: Redactor) -> Call:
        """The call without secrets. Only a command that did not pass keeps the end of its output."""
        hide = redactor.redact_text
        subject = self.command or " ".join(path.rpartition("/")[2] for path in self.paths or ())
        command = self.command and hide(self.command[:_SEARCHED])[:_COMMAND_LENGTH]
        tail = None
        if self.tail and self.status != "passed":
            redactor.learn(list(redactor.found.values()))
            tail = _end_of(self.tail, hide)
        return self._replace(
            tool=self.tool and hide(self.tool),
            command=command,
            paths=self.paths and [hide(path) for path in self.paths],
            domain=self.domain and hide(self.domain),
            likeness=fingerprint(redactor, subject) if subject else None,
            tail=tail,
        )


def fingerprint(redactor: Redactor, text: str) -> str:
    """The keyed hash in a placeholder."""
    return redactor.placeholder(text).rpartition(".")[2].removesuffix(">")


def _end_of(output: str, hide: Callable[[str], str]) -> str:
    if len(output) > _SEARCHED:
        output = output[-_SEARCHED:].partition("\n")[2]
    return hide(output).rstrip()[-_TAIL_LENGTH:]
