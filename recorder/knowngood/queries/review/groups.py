"""Folds changes into what a person would call one thing: a skill, a job, some settings, an upgrade."""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.jsontext import Json
from knowngood.model.records import ID_LENGTH, Change, riskiest_first
from knowngood.model.state import split_path
from knowngood.model.system.files import way_to
from knowngood_filters.model import RISKS, Risk
from knowngood_filters.pointer import parse_key
from knowngood_filters.reasons import NOW_RECORDED, is_now_recorded

GroupKind = Literal["skill", "plugin", "job", "section", "file", "memory", "work", "baseline"]

# So many things of one kind, changed together, are read as one event.
_MANY = 3

_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True)
class Group:
    kind: GroupKind
    # The folder, file or key that holds all of it.
    address: str
    title: str
    # Riskiest first.
    changes: list[Change]

    @property
    def risk(self) -> Risk:
        return self.changes[0].risk

    @property
    def folder(self) -> str:
        """That of the skill, plugin or other thing that its riskiest change is in."""
        return _unit(self.changes[0]).address

    @property
    def is_one_thing(self) -> bool:
        return len(_by(self.changes, _unit)) == 1

    @property
    def id(self) -> str:
        return joint_id(change.id for change in self.changes)

    def to_json(self) -> Json:
        return {"id": self.id, "risk": self.risk, **vars(self), "changes": [each.id for each in self.changes]}


class _Unit(NamedTuple):
    """One thing, and the `family` of its like."""

    kind: GroupKind
    address: str
    title: str
    family: str


def joint_id(ids: Iterable[str]) -> str:
    """One that is bound to them all. For a single id, that id."""
    [first, *others] = sorted(set(ids))
    return hashlib.sha256("".join([first, *others]).encode()).hexdigest()[:ID_LENGTH] if others else first


def grouped(changes: Iterable[Change]) -> list[Group]:
    """The changes in groups, riskiest first. What is riskier than the rest of its group stands apart."""
    families = _by(changes, lambda change: ((unit := _unit(change)).kind, unit.family))
    groups = [group for family in families.values() for group in _folded(family)]
    return sorted(groups, key=lambda group: (-RISKS.index(group.risk), group.kind in ("work", "baseline")))


def split(group: Group) -> list[Group]:
    """One step finer: into its things, else its files, else its changes."""
    for name in (_unit, lambda change: change.path, lambda change: change.id):
        if len(parts := _by(group.changes, name)) > 1:
            return [_group(each) for each in parts.values()]
    return [group]


def _folded(changes: list[Change]) -> Iterator[Group]:
    units = _by(changes, _unit)
    if len(units) < _MANY:
        for own in units.values():
            yield from _apart(own)
        return
    risks = Counter(riskiest_first(own)[0].risk for own in units.values())
    usual = max(risks, key=lambda risk: (risks[risk], -RISKS.index(risk)))
    if usual == "high" and next(iter(units)).kind in ("section", "file", "job"):
        usual = "medium"  # each dangerous setting is read alone
    rest = [change for change in changes if RISKS.index(change.risk) <= RISKS.index(usual)]
    riskier = [change for change in changes if RISKS.index(change.risk) > RISKS.index(usual)]
    for own in _by((each for each in riskier if each.risk == "high"), _unit).values():
        yield from _apart(own)
    yield from _folded([each for each in riskier if each.risk != "high"])
    yield from [_group(rest)] if len(_by(rest, _unit)) >= _MANY else _folded(rest)


def _apart(changes: list[Change]) -> Iterator[Group]:
    high, rest = ([each for each in changes if (each.risk == "high") == side] for side in (True, False))
    is_one_event = len(high) > _MANY or _unit(changes[0]).kind in ("plugin", "skill", "job")
    yield from map(_group, [high] if high and is_one_event else ([each] for each in high))
    yield from [_group(rest)] if rest else []


def _group(changes: list[Change]) -> Group:
    changes, units = riskiest_first(changes), list(_by(changes, _unit))
    first, paths = units[0], {change.path for change in changes}
    if len(units) > 1:
        return Group(first.kind, first.family, words.plural(len(units), first.kind), changes)
    address = changes[0].address if len(changes) == 1 else first.address
    if first.kind in ("memory", "work") and len(paths) == 1:
        address = changes[0].path
    return Group(first.kind, address, first.title, changes)


def _unit(change: Change) -> _Unit:
    source, inside = split_path(change.path)
    if change.aspect == "first":
        return _Unit("baseline", source, first_words(change), source)
    if folder := change.plugin or change.skill:
        kind: GroupKind = "plugin" if change.plugin else "skill"
        return _Unit(kind, folder, f"{kind} {folder.rpartition('/')[2]}", _family(folder))
    if change.is_work_product:
        return _Unit("work", source, "work product", source)
    if change.category == "memory":
        return _Unit("memory", source, "memory", source)
    key = parse_key(change.key)
    item = next((depth for depth, segment in enumerate(key, 1) if "=" in segment), None)
    if change.category == "schedule" and (item or change.item):
        address = str(Address(change.path, key[: item or 2]))
        return _Unit(
            "job", address, f"job {change.item or key[(item or 2) - 1].partition('=')[2]}", change.path
        )
    if key:
        return _Unit("section", str(Address(change.path, key[:1])), key[0], change.path)
    if "/" not in inside:
        return _Unit("file", change.path, inside, change.path)
    return _Unit("file", change.path, inside.rpartition("/")[2], f"{source}/{inside.partition('/')[0]}")


def _family(folder: str) -> str:
    """The folder that holds its like, above any that only sort them, as in skills/email/inbox."""
    above = list(way_to(folder))[:-1]
    return next((each for each in above if each.endswith(("/skills", "/plugins"))), above[-1])


def first_words(change: Change) -> str:
    """How a file came to be recorded for the first time."""
    return NOW_RECORDED if is_now_recorded(change) else "first recorded"


def _by(changes: Iterable[Change], name: Callable[[Change], _Key]) -> dict[_Key, list[Change]]:
    found: dict[_Key, list[Change]] = {}
    for change in changes:
        found.setdefault(name(change), []).append(change)
    return found
