"""knowngood mirror"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import click
from rich.text import Text

from knowngood.cli.app import App, Exit, group, print_notice, subcommand
from knowngood.cli.consent import Consent, asks_first, dry_run_option
from knowngood.cli.views.terminal import line
from knowngood.config.validation import suggestion
from knowngood.model import words
from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.jsontext import Json
from knowngood.model.records import MirrorState
from knowngood.operations.alerts import outbox
from knowngood.operations.alerts.messages import queue_notifications
from knowngood.store.deliver import deliver_all
from knowngood.store.outgoing import Outgoing, find_outgoing, was_purged
from knowngood.store.store import Store, reading, writing

NO_MIRRORS = "The config names no mirror. Add one: knowngood init --mirror URL"
CANNOT_RECALL = (
    "A reseed cannot recall what has left a mirror. Clones, forks, backups and a git host's caches keep "
    "the old history, and so does a remote until it collects garbage. Rotate any secret that was in it."
)


@group("knowngood mirror sync --dry-run")
def mirror(app: App) -> None:
    """Deliver to the mirrors now, or reseed them after a purge."""


@subcommand(mirror, "sync", "knowngood mirror sync --dry-run")
@dry_run_option
def sync(app: App, dry_run: bool) -> Exit:
    """Bring every mirror up to the last snapshot.

    With --dry-run it lists what would leave the machine.
    """
    if not dry_run:
        return _finish(app, _deliver(app), {})
    with _store(app) as store:
        plans = find_outgoing(app.config, store)
    app.show(_plan_json(plans), lambda: outgoing_view(plans))
    return Exit.INCOMPLETE if any(plan.mirror.in_trouble for plan in plans) else Exit.DONE


@subcommand(mirror, "reseed", "knowngood mirror reseed --yes")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@asks_first
def reseed(app: App, names: tuple[str, ...], consent: Consent) -> Exit:
    """Replace the history in the mirrors that a purge has blocked.

    It shows its plan and asks. A NAME is that of a mirror in the config.
    """
    known = [each.name for each in app.config.mirrors]
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"the config has no mirror {unknown[0]}", suggestion(unknown[0], known))
    with _store(app) as store:
        if not was_purged(store):
            raise KnowngoodError(
                "nothing was purged, so no mirror is rewritten",
                "A blocked mirror names its own way out: knowngood mirror sync",
            )
        plans = [each for each in find_outgoing(app.config, store) if each.mirror.name in (names or known)]
    blocked = [plan for plan in plans if plan.mirror.state == "blocked"]
    data = _plan_json(blocked) | {"reseeded": [], "cannot_recall": CANNOT_RECALL}
    must_ask = consent.dry_run or (blocked and not consent.yes)
    # The store is free while a person thinks.
    if must_ask and not consent.ask("Reseed?", data, lambda: reseed_view(blocked)):
        return consent.withheld
    if blocked and not must_ask:
        print_notice(CANNOT_RECALL)
    chosen = [plan.mirror.name for plan in blocked]
    mirrors = _deliver(app, reseeding=chosen)
    reseeded = [each.name for each in mirrors if each.name in chosen and each.state == "delivered"]
    code = _finish(app, mirrors, {"reseeded": reseeded, "cannot_recall": CANNOT_RECALL})
    # Even within its grace, a mirror that was not reached may still hold what was purged.
    return Exit.INCOMPLETE if any(each.state == "offline" for each in mirrors) else code


@contextmanager
def _store(app: App) -> Iterator[Store]:
    """Opens the store to write.

    It is read first, which refuses an empty store where writing would make one.
    """
    with reading(app.config), writing(app.config) as store:
        yield store


def _deliver(app: App, reseeding: Collection[str] = ()) -> list[MirrorState]:
    with _store(app) as store:
        mirrors = deliver_all(app.config, store, reseeding=reseeding)
        notices = queue_notifications(app.config, store, mirrors)
    for notice in (*notices, *outbox.send_notifications(app.config, complete=False)):
        print_notice(notice)
    return mirrors


def _plan_json(plans: list[Outgoing]) -> Json:
    return {"applied": False, "mirrors": [plan.to_json() for plan in plans]}


def _finish(app: App, mirrors: list[MirrorState], more: Json) -> Exit:
    app.show(
        {"applied": True, "mirrors": [each.to_json() for each in mirrors], **more}, lambda: sync_view(mirrors)
    )
    for each in mirrors:
        if each.in_trouble or (each.why and not app.quiet):
            print_notice(f"mirror {each.name} is {each.state}: {each.why}. {each.hint}")
    return Exit.INCOMPLETE if any(each.in_trouble for each in mirrors) else Exit.DONE


def sync_view(mirrors: list[MirrorState]) -> Iterator[Text]:
    yield from map(_standing, mirrors) if mirrors else [line(NO_MIRRORS)]


def outgoing_view(plans: list[Outgoing]) -> Iterator[Text]:
    for plan in plans:
        yield _standing(plan.mirror)
        if plan.mirror.state in ("offline", "blocked"):
            yield line(
                f"  {plan.mirror.why}. Once that is fixed, it gets what is new since its last delivery."
            )
        for commit in plan.commits:
            yield line("  commit  ", (commit.id[:8], "dim"), " ", commit.message.partition("\n")[0])
        yield from (line("  tag     ", tag) for tag in plan.tags)
        yield from (line("  untag   ", tag) for tag in plan.withdrawn_tags)
        yield from (line("  file    ", file) for file in plan.files)
        if plan.report:
            yield line(f"  branch  {plan.branch}-receipts")
    yield line("Nothing was sent." if plans else NO_MIRRORS)


def reseed_view(plans: list[Outgoing]) -> Iterator[Text]:
    for plan in plans:
        yield line(f"Mirror {plan.mirror.name} ({plan.mirror.url}): {plan.mirror.why}.")
        yield line(
            f"  Its branches {plan.branch} and {plan.branch}-receipts, and our tags, will be replaced."
        )
        yield line("  Any commit on them that this store did not make is lost.")
    yield line(CANNOT_RECALL if plans else "No mirror is blocked.")


def _standing(mirror: MirrorState) -> Text:
    style = "bold red" if mirror.in_trouble else "green" if mirror.state == "delivered" else "yellow"
    lacks = f", lacks {words.plural(mirror.behind, 'snapshot')}" if mirror.behind else ""
    return line((mirror.name, "bold"), f" ({mirror.url}): ", (mirror.state, style), lacks)
