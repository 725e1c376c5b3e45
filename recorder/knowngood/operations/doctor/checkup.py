"""Runs every check. One that fails, or lacks a config or a store, does not stop the others."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from knowngood.config.load import load_config
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.errors import KnowngoodError, explain
from knowngood.model.jsontext import Json
from knowngood.model.system.files import with_tilde
from knowngood.operations.doctor import checks
from knowngood.operations.doctor.checks import Diagnosis, Level
from knowngood.operations.verify.structure import lost_history
from knowngood.store.store import Store, reading, refuse_foreign_folder

# Each is given the store if it holds a record. One with nothing to check yields nothing.
_CHECKS: dict[str, Callable[[Config, Store | None], Iterator[Diagnosis]]] = {
    "git-lfs": checks.check_lfs,
    "commands": checks.check_commands,
    "sources": checks.check_sources,
    "permissions": checks.check_permissions,
    "schedule": checks.check_schedule,
    "last-success": checks.check_last_success,
    "mirrors": checks.check_mirrors,
    "disk": checks.check_disk,
    "alerts": checks.check_alerts,
    "notify": checks.check_notifications,
    "hooks": checks.check_hooks,
    "move": checks.check_move,
}
_ONLY_WHERE_NEEDED = ("git-lfs", "commands", "notify", "move")


@dataclass(frozen=True)
class Checkup:
    # By the name of the check.
    findings: dict[str, list[Diagnosis]]

    def at(self, level: Level) -> list[Diagnosis]:
        return [each for findings in self.findings.values() for each in findings if each.level == level]

    def to_json(self) -> Json:
        errors = self.at("error")
        checks = [{"name": name, **vars(each)} for name, found in self.findings.items() for each in found]
        failure = {"error": errors[0].message, "hint": errors[0].hint} if errors else {}
        return {"ok": not errors, "checks": checks, **failure}


def examine(config_file: Path) -> Checkup:
    findings = {"git": _run(checks.check_git), "sqlite": _run(checks.check_sqlite)}
    try:
        config = load_config(config_file)
    except KnowngoodError as error:
        skipped = [Diagnosis("skipped", "needs a sound config")]
        findings["config"] = [_as_finding(error)]
        return Checkup(findings | {name: skipped for name in _CHECKS if name not in _ONLY_WHERE_NEEDED})
    counts = f"{words.plural(len(config.sources), 'source')}, {words.plural(len(config.mirrors), 'mirror')}"
    findings["config"] = [Diagnosis("ok", f"{with_tilde(config.path)}: {counts}")]
    with ExitStack() as resources:
        store, findings["store"] = _open_store(config, resources)
        findings |= {name: _run(partial(check, config, store)) for name, check in _CHECKS.items()}
    return Checkup(findings)


def _open_store(config: Config, resources: ExitStack) -> tuple[Store | None, list[Diagnosis]]:
    shown = with_tilde(config.store)
    try:
        refuse_foreign_folder(config.store)
        if loss := lost_history(config.store):
            return None, [Diagnosis("error", loss.why, loss.hint)]
        if not Store(config, resources, writable=False).git_folder.exists():
            return None, [Diagnosis("ok", f"{shown} is made by the first snapshot")]
        store = resources.enter_context(reading(config))
        last = store.history.last()
    except Exception as error:
        return None, [_as_finding(error)]
    return store, [Diagnosis("ok", f"{shown}: at snapshot {last.snapshot if last else 0}")]


def _run(check: Callable[[], Iterator[Diagnosis]]) -> list[Diagnosis]:
    findings: list[Diagnosis] = []
    try:
        findings.extend(check())
    except Exception as error:
        findings.append(_as_finding(error))
    return findings


def _as_finding(error: Exception) -> Diagnosis:
    return Diagnosis("error", *explain(error))
