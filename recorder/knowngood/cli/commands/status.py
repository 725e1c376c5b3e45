"""knowngood status"""

import math
import textwrap
from collections.abc import Sequence

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.options import RISK, addresses_argument
from knowngood.cli.views.changes import MARGIN, group_table, loaded_by, tally
from knowngood.cli.views.phrases import ago, command_line
from knowngood.cli.views.receipts import skipped
from knowngood.cli.views.terminal import Line, Lines, Piece, cells, fitted, line, screen_width
from knowngood.model import words
from knowngood.model.records import Change, MirrorState
from knowngood.model.words import masked
from knowngood.queries.review.groups import Group
from knowngood.queries.selection import select
from knowngood.queries.status import Status, read_status
from knowngood_filters.model import Risk
from knowngood_mirror.urls import public_url

# One row of the 24 is the prompt's.
ROWS = 23
_FEWEST_CHANGES = 4
_LABEL = 12
_INDENT = "  "


@command("knowngood status --check --risk medium", reads=True)
@addresses_argument
@click.option("--check", is_flag=True, help="Exit 4 on a risky change, an alert or a mirror in trouble.")
@click.option("--risk", type=RISK, default="high", help="The least risk that fails --check. Default: high.")
def status(app: App, addresses: tuple[str, ...], check: bool, risk: Risk) -> Exit:
    """Sum up what changed and is not yet reviewed.

    An ADDRESS, such as a source, narrows it. The id that ends each line is for accept, reject and diff.
    """
    with app.reader() as reader:
        found = read_status(reader, select(reader, addresses))
    app.show(found.to_json(), lambda: status_view(found, _options(app)))
    if check and found.needs_attention(risk):
        return Exit.FOUND
    return Exit.DONE if found.complete else Exit.INCOMPLETE


def _options(app: App) -> list[str]:
    """The global options that a suggested command needs to reach the same record."""
    given = {"--config": app.config_file, "--from": app.from_mirror and public_url(app.from_mirror)}
    return [word for flag, value in given.items() if value for word in (flag, value)]


def status_view(status: Status, options: Sequence[str] = ()) -> Lines:
    """The status on one screen. `options` go into each command that it suggests: `("--config", FILE)`."""
    width = screen_width()
    above = [_heading(status), line(), _known_good(status), _changed(status)]
    below = [*_reverted(status), *_skipped(status), *_troubles(status), *_mirrors(status)]
    room = ROWS - len(above) - len(below) - 1
    groups, steps = status.groups, list(_next_steps(status, options, width))
    # Where rows are short, the riskiest changes matter more than any step but the first and the last.
    while len(steps) > 2 and room - _height(steps, width) < min(len(groups), _FEWEST_CHANGES):
        del steps[-2]
    changes = _changes(groups, room - _height(steps, width), width, options)
    yield from (fitted(each, width) for each in (*above, *changes, *below, line()))
    yield from steps


def _height(steps: list[Line], width: int) -> int:
    """The rows that the commands take. They are never cut, so the terminal wraps a long one."""
    return sum(math.ceil(step.cell_len / (width if step.plain.isascii() else width - 1)) for step in steps)


def _row(label: str, *pieces: Piece, style: str = "bold") -> Line:
    return line((f"{label:{_LABEL}}", style), *pieces)


def _heading(status: Status) -> Line:
    facts = [f"snapshot {status.last.snapshot:,}, {ago(status.last.time)}"]
    facts += [
        f"last success {ago(status.last_success)}" if status.last_success else "no successful run known"
    ]
    facts += [] if status.store_bytes is None else [f"store {words.size(status.store_bytes)}"]
    rest = " · " + " · ".join(facts)
    return line((words.shorten(status.name, max(screen_width() - len(rest), 6)), "bold"), (rest, "dim"))


def _known_good(status: Status) -> Line:
    mark = status.known_good
    if mark is None:
        return _row("Known good", ("none yet", "yellow"), ", so this compares with the first snapshot")
    return _row(
        "Known good",
        (f"snapshot {mark.snapshot}", "green"),
        f", marked {ago(mark.time)} by {mark.by}",
        (f": {masked(mark.why)}" if mark.why else "", "dim"),
    )


def _changed(status: Status) -> Line:
    if not status.changes:
        return _row("Since then", ("no meaningful change", "green"))
    waiting = f" ({status.unrecorded:,} not recorded yet)" if status.unrecorded else ""
    if status.known_good and status.known_good.snapshot != status.since.snapshot:
        return _row(
            "Unreviewed", tally(status.changes), (f" since snapshot {status.since.snapshot}{waiting}", "dim")
        )
    return _row("Since then", tally(status.changes), (waiting, "dim"))


def _loader(group: Group) -> str | None:
    return group.changes[0].loaded_by if group.kind != "baseline" else None


def _reason(change: Change, width: int) -> list[str]:
    """Why it is high, in one row or two. The second is cut later if it is too long."""
    text = f"{change.category}: {masked(change.why)}"
    first = textwrap.wrap(text, width - len(_INDENT + MARGIN), break_on_hyphens=False)[0]
    return [first, text[len(first) :].lstrip()] if len(first) < len(text) else [text]


def _changes(groups: list[Group], room: int, width: int, options: Sequence[str]) -> Lines:
    """The groups in `room` rows: the high ones, then their reasons, then the others, then blank rows."""
    if not groups:
        return
    alarms = sum(group.risk == "high" for group in groups)
    is_all_shown = len(groups) + alarms <= room or alarms == len(groups) <= room
    shown = groups if is_all_shown else groups[: max(min(alarms, room - 1), room - 1 - alarms, 1)]
    spare = room - len(shown) - (len(shown) < len(groups))
    blanks = spare - sum((group.risk == "high") + bool(_loader(group)) for group in shown)
    reasons = {group.id: _reason(group.changes[0], width) for group in shown if group.risk == "high"}
    may_wrap = blanks >= (second_rows := sum(len(rows) - 1 for rows in reasons.values()))
    blanks -= second_rows * may_wrap
    if blanks >= 2:
        yield line()
    for group, row in zip(shown, group_table(shown, width, indent=_INDENT), strict=True):
        yield row
        change = group.changes[0]
        if spare > 0 and change.risk == "high" and change.why not in row.plain:
            rows = reasons[group.id] if may_wrap else [" ".join(reasons[group.id])]
            spare -= len(rows)
            yield from (line(_INDENT, MARGIN, (each, "dim")) for each in rows)
        if spare > 0 and (loader := _loader(group)):
            spare -= 1
            yield line(_INDENT, MARGIN, loaded_by(loader, change.path))
    if hidden := [change for group in groups[len(shown) :] for change in group.changes]:
        high = sum(change.risk == "high" for change in hidden)
        more = f"and {len(hidden):,} more" + (f", {high:,} of them high" if high else "")
        command = command_line("diff", *options)
        yield line(_INDENT, MARGIN, (f"{more}: {command}" if cells(command) < width - 45 else more, "dim"))
    if blanks >= 1:
        yield line()


def _reverted(status: Status) -> Lines:
    if status.reverted:
        count = f"{len(status.reverted):,} changed and put back: "
        yield _row("Reverted", count, ", ".join(map(str, status.reverted[:3])))


def _skipped(status: Status) -> Lines:
    yield _row("Noise", skipped(status.receipts, "noise", screen_width() - _LABEL))
    yield _row("Activity", skipped(status.receipts, "activity", screen_width() - _LABEL))


def _troubles(status: Status) -> Lines:
    yield from _few("Alert", [(f"{each.subject}: {each.why}", each.hint) for each in status.alerts])
    yield from _few("Unread", [(f"{each.path}: {each.error}", each.hint) for each in status.problems])


def _few(label: str, troubles: list[tuple[str, str]]) -> Lines:
    """Troubles in two rows at most: one and its hint, or two, or the first and a count."""
    if not troubles:
        return
    (first, hint), others = troubles[0], troubles[1:]
    yield _row(label, first, style="bold red")
    if len(others) > 1:
        yield _row("", (f"and {len(others):,} more, in --json", "dim"))
    elif others or hint:
        yield _row("", others[0][0] if others else (hint, "dim"))


def _mirrors(status: Status) -> Lines:
    if status.store_bytes is None:
        yield _row("Mirror", "this is what the mirror holds; the live state may be ahead of it")
        return
    mirrors = sorted(status.mirrors, key=lambda each: (not each.in_trouble, each.state == "delivered"))
    if not mirrors:
        yield _row("Mirror", "none is set, so the record is on this machine alone")
        return
    yield _row("Mirror", *_mirror(mirrors[0]))
    if len(mirrors) == 2:
        yield _row("", *_mirror(mirrors[1]))
    elif len(mirrors) > 2:
        yield _row("", _by_state(mirrors[1:]))
    if mirrors[0].in_trouble:
        room = screen_width() - _LABEL
        hint = textwrap.wrap(mirrors[0].hint, room, max_lines=2, placeholder="…", break_on_hyphens=False)
        yield from (_row("", (row, "dim")) for row in hint)


def _mirror(mirror: MirrorState) -> list[Piece]:
    name = words.shorten(mirror.name, 20) + " "
    if mirror.state == "delivered":
        return [name, ("delivered", "green"), (f" to {mirror.url}", "dim")]
    behind = f", {mirror.behind:,} behind" if mirror.behind else ""
    return [name, (mirror.state, "bold red" if mirror.in_trouble else "yellow"), f"{behind}: {mirror.why}"]


def _by_state(mirrors: list[MirrorState]) -> str:
    """The mirrors' states in one line: by name while they are few, and else by number."""
    names: dict[str, list[str]] = {}
    for mirror in mirrors:
        names.setdefault(mirror.state, []).append(mirror.name)
    named = "; ".join(f"{', '.join(each)} {state}" for state, each in names.items())
    counted = ", ".join(f"{len(each):,} {state}" for state, each in names.items())
    return named if cells(named) <= screen_width() - _LABEL else f"the others: {counted}"


def _next_steps(status: Status, options: Sequence[str], width: int) -> Lines:
    for step in status.next_steps:
        commands = [command_line(*arguments, *options) for arguments in step.choices]
        fitting = [command for command in commands if _LABEL + cells(command) <= 2 * width]
        yield _row(step.purpose, ((fitting or commands[-1:])[0], "cyan"))
