"""What a shell offers for a REV or an ADDRESS."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import click

from knowngood.cli.app import App
from knowngood.model.errors import KnowngoodError
from knowngood.queries.reader import Reader
from knowngood_mirror.errors import GitError

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _revs(reader: Reader) -> list[str]:
    return ["good", "last", "live", *(mark.tag for mark in reader.marks if not mark.revoked)]


def _addresses(reader: Reader) -> list[str]:
    """A shell would put any other name on the terminal as it is."""
    return sorted(path for path in reader.history.index.paths() if path.isprintable())


def _completer(*sources: Callable[[Reader], Iterable[str]]) -> Completer:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        """A key press fetches no mirror, and shows no error."""
        app = context.ensure_object(App)
        if not app.from_mirror:
            with suppress(KnowngoodError, GitError, OSError), app.reader() as reader:
                return [word for source in sources for word in source(reader) if word.startswith(typed)]
        return []

    return complete


complete_rev = _completer(_revs)
complete_address = _completer(_addresses)
complete_either = _completer(_revs, _addresses)
