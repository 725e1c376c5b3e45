"""Finds and removes all that knowngood has put outside its record."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from knowngood.capture.scan import SECRETS_FOLDER, UNDO_FOLDER
from knowngood.capture.sessions.agent import Agent, agent_names
from knowngood.capture.tasks.copies import private_folder
from knowngood.capture.tasks.spool import Tasks
from knowngood.config.locations import default_mirror, fetched_copies
from knowngood.config.model import Config
from knowngood.model.jsontext import Json
from knowngood.model.records import Problem
from knowngood.model.system.files import with_tilde
from knowngood.operations.hooks.install import has_hooks, remove_hooks, settings_file
from knowngood.operations.restore.guard import refusing
from knowngood.operations.schedule.timer import remove_timer
from knowngood.store.store import refuse_foreign_folder

ItemKind = Literal[
    "timer", "hooks", "undo copies", "secrets set aside", "fetched copies", "store", "mirror", "config"
]


@dataclass(frozen=True)
class InstalledItem:
    kind: ItemKind
    place: str
    # None for what stays.
    remove: Callable[[], object] | None = None

    def to_json(self) -> Json:
        return {"kind": self.kind, "place": self.place}


@dataclass
class Uninstall:
    items: list[InstalledItem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    applied: bool = False

    def to_json(self) -> Json:
        return {
            "applied": self.applied,
            "removed": [each.to_json() for each in self.items if each.remove],
            "kept": [each.to_json() for each in self.items if not each.remove],
            "problems": [each.to_json() for each in self.problems],
        }


def plan_uninstall(config: Config, *, with_record: bool) -> Uninstall:
    plan = Uninstall()
    for scheduler in remove_timer(config.path, dry_run=True):
        plan.items.append(
            InstalledItem("timer", scheduler, partial(remove_timer, config.path, dry_run=False))
        )
    for agent in map(Agent, agent_names()):
        file = with_tilde(settings_file(config, agent))
        with refusing(file, plan.problems):
            plan.items += [InstalledItem("hooks", file, partial(remove_hooks, config, agent))] * has_hooks(
                config, agent
            )
    plan.items += _folders(config, with_record=with_record)
    return plan


def apply_uninstall(plan: Uninstall) -> None:
    """Removes the plan's items. Timers and hooks go first, so that nothing makes the rest again."""
    for item in plan.items:
        with refusing(item.place, plan.problems):
            if item.remove:
                item.remove()
    plan.applied = True


def _folders(config: Config, *, with_record: bool) -> Iterator[InstalledItem]:
    def found(kind: ItemKind, folder: Path, *, goes: bool) -> list[InstalledItem]:
        remove = partial(shutil.rmtree, folder.resolve()) if goes else None
        return (
            [InstalledItem(kind, with_tilde(folder), remove)]
            if folder.is_dir() and not (kind == "undo copies" and folder.is_symlink())
            else []
        )

    for home in dict.fromkeys(
        each.path if each.path.is_dir() else each.path.parent for each in config.sources
    ):
        yield from found("undo copies", home / UNDO_FOLDER, goes=True)
        # Each is the last copy of a secret, so only its owner may delete it.
        yield from found("secrets set aside", home / SECRETS_FOLDER, goes=False)
    yield from found("undo copies", private_folder(Tasks(config.store)), goes=True)
    yield from found("fetched copies", fetched_copies(), goes=True)
    refuse_foreign_folder(config.store)
    yield from found("store", config.store, goes=with_record)
    for mirror in config.mirrors:
        # Any other may be shared with other hosts.
        if mirror.folder == default_mirror():
            yield from found("mirror", default_mirror(), goes=with_record)
        else:
            yield InstalledItem("mirror", mirror.name)
    yield InstalledItem("config", with_tilde(config.path))
