"""knowngood loaded"""

from collections.abc import Mapping, Sequence

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish
from knowngood.cli.views.changes import loaded_by, spelt_key
from knowngood.cli.views.terminal import Lines, line
from knowngood.config.validation import suggestion
from knowngood.model.address import Address
from knowngood.model.errors import UsageError
from knowngood.model.words import masked
from knowngood.queries.loaded import LoadedFile, LoadedSource, loaded_by_source
from knowngood.queries.policies import first_look

_COLUMNS = 14, 13


@command("knowngood loaded claude-code")
@click.argument("source", required=False)
def loaded(app: App, source: str | None) -> Exit:
    """List all that each agent loads, why, and what is not recorded.

    It reads the live files, and needs no snapshot.
    """
    names = [each.name for each in app.config.sources]
    if source and source not in names:
        raise UsageError("there is no such source", suggestion(source, names))
    state, look = first_look(app.config)
    sources = [loaded_by_source(name, state, look) for name in ([source] if source else names)]
    app.show({"sources": [each.to_json() for each in sources]}, lambda: loaded_view(sources), page=True)
    return finish(look.problems)


def loaded_view(sources: Sequence[LoadedSource]) -> Lines:
    for index, source in enumerate(sources):
        yield from [line()] if index else []
        yield line((source.name, "bold"))
        below: dict[str, list[LoadedFile]] = {}
        paths = {each.path for each in source.files}
        for file in source.files:
            parent = Address.parse(file.loaded_by or "").path
            below.setdefault(parent if parent in paths else "", []).append(file)
        shown: set[str] = set()
        # Files that only name each other have no top, and come last.
        yield from _tree([*below.get("", ()), *source.files], below, shown, 0)
        for gap in source.gaps:
            what = f"{masked(gap.what)}: " if gap.what else ""
            by = ["  ", loaded_by(gap.loaded_by, source.name)] if gap.loaded_by else []
            yield line((f"  {'not recorded':{sum(_COLUMNS)}}", "yellow"), what, gap.why, *by)


def _tree(
    files: Sequence[LoadedFile], below: Mapping[str, list[LoadedFile]], shown: set[str], depth: int
) -> Lines:
    for file in (each for each in files if each.path not in shown):
        shown.add(file.path)
        facts = f"  {file.role:{_COLUMNS[0]}}{file.policy:{_COLUMNS[1]}}"
        key = spelt_key(Address.parse(file.loaded_by or "").key)
        yield line((facts, "dim"), "  " * depth, masked(file.file), (key and f"  {masked(key)}", "dim"))
        yield from _tree(below.get(file.path, ()), below, shown, depth + 1)
