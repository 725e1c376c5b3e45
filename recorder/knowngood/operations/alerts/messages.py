"""Works out which alerts have started or cleared since the last run, and puts them in the outbox."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, cast

from knowngood.capture.observe import general_redactor
from knowngood.config.model import Config
from knowngood.model import jsontext, words
from knowngood.model.address import Address
from knowngood.model.clock import epoch, timestamp
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, MirrorState, Problem, Record, recast, riskiest_first
from knowngood.operations.alerts.targets import targets
from knowngood.queries.health.alerts import agent_alerts
from knowngood.queries.health.points import Points, unresolved_changes
from knowngood.queries.health.timetable import RunCoverage
from knowngood.queries.reader import Reader
from knowngood.queries.review.choosing import OpenChanges
from knowngood.queries.review.groups import grouped
from knowngood.queries.subject import subject
from knowngood.store import journal_keys
from knowngood.store.public import public_changes
from knowngood.store.store import Store
from knowngood_filters.secrets.placeholder import fingerprint

# After so long with no flip, it has come to rest.
_REST_SECONDS = 24 * 3600
_LOOKED_BACK = 100
MessageEvent = Literal["change", "check", "stalled", "mirror", "gate"]
_OUTBOX_LENGTH = 100
_CHANGES_SHOWN = 20
_VALUE_WIDTH = 200
_CLEARED = {
    "check": "check {} no longer fails",
    "stalled": "{} is no longer stalled",
    "mirror": "mirror {} is no longer in trouble",
}


class Flaps:
    """Mutes a setting that goes back and forth: it is announced once, and again only when it has settled."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.known = dict(store.journal.get(journal_keys.FLAPS))

    def news(self, number: int, changes: list[Change]) -> list[Change]:
        """The changes of a snapshot that were not announced lately."""
        now = time.time()
        # What comes back after a person restored it is news again.
        lately = self._store.history.index.snapshots(until=number, limit=_LOOKED_BACK)
        restored = max((epoch(each.time) + 1 for each in lately if each.trigger == "restore"), default=0)
        recent = {
            name for name, flap in self.known.items() if flap["time"] > max(now - _REST_SECONDS, restored)
        }
        rejected = {each.id for each in self._store.history.decisions() if each.verdict == "rejected"}
        settings = [change for change in changes if change.key and change.id not in rejected]
        for name in map(self._name, settings):
            self.known[name] = journal_keys.Flap(time=now, muted=number if name in recent else None)
        return [change for change in changes if change not in settings or self._name(change) not in recent]

    def settled(self) -> Iterator[tuple[int, list[Change]]]:
        """The muted changes that have since come to rest and are still open. All that rests is forgotten."""
        resting = [name for name, flap in self.known.items() if time.time() - flap["time"] >= _REST_SECONDS]
        muted = {name: number for name in resting if (number := self.known.pop(name)["muted"])}
        for change in OpenChanges(Reader.of_store(self._store)).changes if muted else ():
            if number := muted.get(self._name(change)):
                yield number, [change]

    def _name(self, change: Change) -> str:
        """A keyed hash that is the same for a change and its reverse."""
        sides = sorted(jsontext.dumps(side) for side in (change.old, change.new))
        return fingerprint(
            self._store.key, jsontext.dumps([change.path, change.key.rstrip("0123456789"), *sides])
        )


@dataclass(frozen=True)
class Message(Record):
    event: MessageEvent
    state: Literal["started", "cleared"]
    subject: str
    title: str
    text: str = ""
    snapshot: int | None = None
    changes: list[Json] = field(default_factory=list)


def queue_notifications(config: Config, store: Store, mirrors: list[MirrorState]) -> list[str]:
    """Queues a message for each alert or risky change that started or cleared.

    Returns a notice for each alert among them. The messages and the record of what was announced are one
    transaction.
    """
    journal, last = store.journal, store.history.last()
    if last is None:
        return []
    announced = journal.get(journal_keys.ANNOUNCED)
    troubles = _troubles(config, store, mirrors)
    messages = [message for name, message in troubles.items() if name not in announced]
    messages += [_cleared(*about) for name, about in announced.items() if name not in troubles]
    drift_before = journal.get(journal_keys.DRIFT)
    flaps = Flaps(store)
    drift, about_changes = _follow_drift(config, store, drift_before or {"upto": last.snapshot}, flaps)
    if not messages and drift == drift_before and flaps.known == journal.get(journal_keys.FLAPS):
        return []

    with journal.transaction():
        for message in (*about_changes, *messages):
            _queue(config, store, replace(message, snapshot=message.snapshot or last.snapshot))
        journal.put(
            journal_keys.ANNOUNCED, {name: [each.event, each.subject] for name, each in troubles.items()}
        )
        journal.put(journal_keys.DRIFT, drift)
        journal.put(journal_keys.FLAPS, flaps.known)
    return [". ".join(filter(None, [each.title, each.text])) for each in messages if each.event != "mirror"]


def queue_refusal(
    config: Config, store: Store, job: str, changes: list[Change], problems: list[Problem]
) -> None:
    """Queues the message that a job was not started."""
    job, last = words.brief(general_redactor(config, store.key).redact_text(job), 80), store.history.last()
    unread = (f"unread: {words.brief(each.path, 120)}" for each in problems[:_CHANGES_SHOWN])
    text = "\n".join([*_lines(public_changes(changes)), *unread, "Settle it: knowngood review"])
    message = Message("gate", "started", job, f"{job} was not started", text, last.snapshot if last else None)
    with store.journal.transaction():
        _queue(config, store, message)


def _queue(config: Config, store: Store, message: Message) -> None:
    body = message.to_json() | {"name": store.name, "time": timestamp()}
    for target in targets(config.notify, store.key):
        store.journal.add_to_outbox(target.id, body, _OUTBOX_LENGTH)


def init_alert_cursor(store: Store) -> None:
    """Makes a new journal treat what is recorded already as announced. Call it before a run commits."""
    if store.journal.get(journal_keys.DRIFT) is None:
        last = store.history.last()
        with store.journal.transaction():
            store.journal.put(journal_keys.DRIFT, journal_keys.Drift(upto=last.snapshot if last else 1))


def _troubles(config: Config, store: Store, mirrors: list[MirrorState]) -> dict[str, Message]:
    """A message for each alert and mirror in trouble, by name. The stalled clocks of one file share one."""
    troubles: dict[str, Message] = {}
    for alert in agent_alerts(config, store, RunCoverage(config, store)):
        if alert.kind == "check":
            name, title = f"check {alert.subject}", f"{alert.subject}: {alert.why}"
            troubles[name] = _started("check", alert.subject, title, alert.hint)
        else:
            name, title = f"stalled {Address.parse(alert.subject).path}", f"{alert.subject} has stalled"
            troubles.setdefault(name, _started("stalled", alert.subject, f"{title}: {alert.why}", alert.hint))
    for mirror in mirrors:
        if mirror.in_trouble:
            redact = general_redactor(config, store.key).redact_text
            title = f"mirror {mirror.name} is {mirror.state}: {redact(mirror.why)}"
            troubles[f"mirror {mirror.name}"] = _started("mirror", mirror.name, title, redact(mirror.hint))
    return troubles


def _started(event: MessageEvent, about: str, title: str, text: str) -> Message:
    return Message(event, "started", about, words.visible(title), words.visible(text))


def _cleared(event: str, about: str) -> Message:
    return Message(cast(MessageEvent, event), "cleared", about, words.visible(_CLEARED[event].format(about)))


def _follow_drift(
    config: Config, store: Store, drift: journal_keys.Drift, flaps: Flaps
) -> tuple[journal_keys.Drift, list[Message]]:
    """The messages about risky changes, and the new `drift`.

    That has the last snapshot looked at and, until they clear, where the announced changes began.
    """
    points = Points.read(config, store)
    looked: journal_keys.Drift = {"upto": points.last.snapshot}
    if not config.notify.command and not config.notify.urls:
        return looked, []
    since, paths = drift.get("since"), set(drift.get("paths", []))
    messages = []
    news = (
        (number, flaps.news(number, changes))
        for number, changes in _risky_snapshots(config, store, drift["upto"])
    )
    for number, changes in (each for each in (*news, *flaps.settled()) if each[1]):
        since, paths = since or number - 1, paths | {change.path for change in changes}
        messages.append(_about_changes(number, changes))
    if since is None:
        return looked, messages

    followed: journal_keys.Drift = {
        **looked,
        "since": since,
        "paths": sorted(paths),
        "head": store.history.head,
    }
    if followed == drift or _still_stands(config, store, max(since, points.accepted or 0), paths):
        return followed, messages
    title = f"the changes since snapshot {since} were undone or accepted"
    return looked, [*messages, Message("change", "cleared", f"snapshot {since + 1}", title)]


def _risky_snapshots(config: Config, store: Store, after: int) -> Iterator[tuple[int, list[Change]]]:
    for number, found in groupby(store.history.index.changes(after), key=lambda each: each[0]):
        if changes := [change for _, change in found if _is_worth_notifying(change, config)]:
            yield number, changes


def _is_worth_notifying(change: Change, config: Config) -> bool:
    return change.aspect not in ("first", "check") and change.reaches(config.notify.risk)


def _still_stands(config: Config, store: Store, since: int, paths: set[str]) -> bool:
    changes = unresolved_changes(Reader.of_store(store), since)
    # A file that is new since then has one change, however risky its later edits were.
    return any(
        change.path in paths
        and (change.reaches(config.notify.risk) or (change.kind, change.key) == ("added", ""))
        for change in changes
    )


def _about_changes(number: int, changes: list[Change]) -> Message:
    public = riskiest_first(public_changes(changes))
    shown = [recast(each, old=_short(each.old), new=_short(each.new)) for each in public[:_CHANGES_SHOWN]]
    text = "\n".join([*_lines(public), f"See all of it: knowngood show {number}"])
    listed = [change.to_json() | {"id": whole.id} for change, whole in zip(shown, public, strict=False)]
    return Message("change", "started", f"snapshot {number}", subject(public), text, number, listed)


def _lines(changes: list[Change]) -> Iterator[str]:
    for group in grouped(changes)[:_CHANGES_SHOWN]:
        count = f"{group.title}, {words.plural(len(group.changes), 'change')}; " if group.changes[1:] else ""
        yield words.visible(f"{group.risk}: {words.brief(group.address, 120)}: {count}{group.changes[0].why}")


def _short(value: object) -> object:
    return words.brief(value, _VALUE_WIDTH) if value and isinstance(value, str | list | dict) else value
