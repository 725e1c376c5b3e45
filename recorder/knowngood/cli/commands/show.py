"""knowngood show"""

import sys

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish_reading
from knowngood.cli.options import complete_address, complete_rev
from knowngood.cli.views.log import snapshot_view
from knowngood.cli.views.terminal import Lines, line, write_out
from knowngood.model import jsontext, words
from knowngood.queries.addresses import find_address
from knowngood.queries.content import AddressContent, read_content
from knowngood.queries.log import read_entry
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.revisions import resolve
from knowngood_filters.lazy import regex

_LAYOUT = regex(r"(\r?\n|\t)")


@command("knowngood show good 'hermes/config.yaml#/model'", reads=True)
@click.argument("rev", default="last", shell_complete=complete_rev)
@click.argument("address", required=False, shell_complete=complete_address)
def show(app: App, rev: str, address: str | None) -> Exit:
    """Show one snapshot, or what it holds at an address.

    REV is last unless you name one. ADDRESS is a folder, a file, a key, a table or a row. Secrets stand as
    placeholders, and control or invisible characters are spelt out. --json has the text exactly.
    """
    with app.reader() as reader:
        revision = resolve(reader, rev)
        if address is None:
            _show_snapshot(app, reader, revision.number)
            return Exit.DONE
        _show_content(app, reader, revision, address)
        return finish_reading(reader, revision)


def _show_snapshot(app: App, reader: Reader, number: int) -> None:
    entry, receipts = read_entry(reader, number), reader.history.index.receipts(number - 1, number)
    data = entry.to_json() | {"receipts": [receipt.to_json() for receipt in receipts]}
    app.show(data, lambda: snapshot_view(entry, receipts), page=True)


def _show_content(app: App, reader: Reader, revision: Revision, address: str) -> None:
    content = read_content(reader.state(revision), find_address(reader, address), str(revision))
    if app.json or app.quiet or sys.stdout.isatty():
        data = {"snapshot": revision.number, **content.to_json()}
        app.show(data, lambda: content_view(content_text(content)), page=True)
    else:
        write_out([for_a_pipe(content_text(content))])


def content_text(content: AddressContent) -> str:
    """A file as it was recorded, a string bare, a folder as a listing, and any other value as JSON."""
    if content.text is not None:
        return content.text
    if content.policy is None:
        return "".join(f"{policy:14}{words.visible(path)}\n" for path, policy in content.value.items())
    is_text = isinstance(content.value, str)
    return (content.value if is_text else jsontext.dumps(content.value, indent=True)) + "\n"


def for_a_pipe(text: str) -> str:
    """Exact, but for what could steer a terminal at the pipe's far end or hide text there."""
    parts = _LAYOUT.split(text)
    return "".join(part if index % 2 else words.visible(part) for index, part in enumerate(parts))


def content_view(text: str) -> Lines:
    for row in text.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        yield line(row.expandtabs(4))
