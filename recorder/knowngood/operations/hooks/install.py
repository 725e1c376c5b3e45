"""Adds our entries to an agent's settings, or takes them out. All else in the file stays as it is written."""

import json
import os
import shlex
import stat
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from knowngood.capture.sessions.agent import Agent, Json, table, text
from knowngood.capture.sessions.hook_command import (
    FOUND_LIST,
    FOUND_MAP,
    NEVER_FAILS,
    hook_command,
    own_fields,
)
from knowngood.capture.tasks.compact import program
from knowngood.config.model import Config
from knowngood.config.policy.profile import load_profile
from knowngood.formats.edit import delete_key, set_key
from knowngood.formats.encoding import NOT_TEXT, decode, encode
from knowngood.formats.formats import Unparsable, parse
from knowngood.model import jsontext
from knowngood.model.errors import KnowngoodError
from knowngood.model.records import Record
from knowngood.model.system.files import with_tilde, write_atomically


@dataclass(frozen=True)
class Installed(Record):
    agent: str
    file: str
    changed: bool
    # The events that call us now.
    events: list[str]


def install_hooks(config: Config | None, agent: Agent, config_file: Path) -> Installed:
    """Adds our hooks to the agent's settings. `config` is None while `config_file` is still to be written."""
    settings = _Settings(settings_file(config, agent), agent)
    first = {"type": "command", "command": hook_command(config_file, agent.name)}
    for event, fields in own_fields(agent.name).items():
        settings.put(event, first | fields)
    return settings.save()


def remove_hooks(config: Config | None, agent: Agent) -> Installed:
    settings = _Settings(settings_file(config, agent), agent)
    for event in settings.events():
        while places := settings.ours(event):
            settings.take_out(event, *places[-1])
    return settings.save()


def has_hooks(config: Config, agent: Agent) -> bool:
    return bool(_Settings(settings_file(config, agent), agent).events())


def settings_file(config: Config | None, agent: Agent) -> Path:
    """The agent's settings file: in its source if the config has just one, or else where the agent looks."""
    folders = [
        source.path for source in (config.sources if config else ()) if source.profile.name == agent.name
    ]
    location = load_profile(agent.name).whereabouts.locate(os.environ)
    assert location is not None, "an agent with hooks has a home"
    return Path(folders[0] if len(folders) == 1 else location.path, agent.facts["settings"])


class _Settings:
    def __init__(self, path: Path, agent: Agent) -> None:
        self._path = path
        self._agent = agent
        decoded = decode(path.read_bytes() if path.exists() else b"")
        if decoded is None:
            raise self._refusal(f"is {NOT_TEXT}")
        self._encoding = decoded.encoding
        self._text = self._original = decoded.text if decoded.text.strip() else "{}\n"
        self._had_empty_map = self._settings().get("hooks") == {}

    def events(self) -> list[str]:
        return [event for event in self._hooks() if self.ours(event)]

    def ours(self, event: str) -> list[tuple[int, int]]:
        """The group and the place in it of each of our entries."""
        groups = self._hooks().get(event)
        return [
            (group_index, index)
            for group_index, group in enumerate(groups if isinstance(groups, list) else ())
            for index, entry in enumerate(_entries(group))
            if _is_ours(text(table(entry).get("command")), self._agent)
        ]

    def put(self, event: str, entry: Json) -> None:
        """One of ours that is there keeps its place, since an agent may trust a hook by its place."""
        while len(places := self.ours(event)) > 1:
            self.take_out(event, *places[-1])
        groups = self._hooks().get(event)
        if places:
            group, index = places[0]
            old = self._command(event, group, index)
            if old != (new := entry["command"] + _marker(old)):
                self._text = set_key(
                    self._text, "json", ("hooks", event, group, "hooks", index, "command"), new
                )
            return
        finding = FOUND_LIST if groups == [] else FOUND_MAP if self._had_empty_map else ""
        entry = entry | {"command": entry["command"] + finding}
        if groups is None:
            self._text = set_key(self._text, "json", ("hooks", event), [{"hooks": [entry]}])
        elif isinstance(groups, list):
            self._text = set_key(
                self._text, "json", ("hooks", event, len(groups)), {"hooks": [entry]}, insert=True
            )
        else:
            raise self._refusal(f"has no list under hooks.{event}")

    def take_out(self, event: str, group: int, index: int) -> None:
        """Removes one hook, with each level around it that would be left empty and was not so before."""
        hooks, finding = self._hooks(), _marker(self._command(event, group, index))
        shortest = {FOUND_LIST: 3, FOUND_MAP: 2}.get(finding, 1)
        path: tuple[str | int, ...] = ("hooks", event, group, "hooks", index)
        for length, around in ((3, hooks[event][group]["hooks"]), (2, hooks[event]), (1, hooks)):
            if len(around) > 1 or length < shortest:
                break
            path = path[:length]
        self._text = delete_key(self._text, "json", path)

    def save(self) -> Installed:
        changed = self._text != self._original
        if changed:
            if "".join(self._original.split()) == "{}":
                # There was no layout to follow.
                self._text = jsontext.dumps(json.loads(self._text), indent=True) + "\n"
            # Where the file is a link, its target is written.
            target = self._path.resolve()
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
            write_atomically(target, encode(self._text, self._encoding), mode)
        return Installed(self._agent.name, with_tilde(self._path), changed, self.events())

    def _command(self, event: str, group: int, index: int) -> str:
        return text(self._hooks()[event][group]["hooks"][index]["command"])

    def _hooks(self) -> Json:
        return table(self._settings().get("hooks"))

    def _settings(self) -> Json:
        try:
            settings = parse(self._text, "json").value
        except Unparsable:
            raise self._refusal("is not valid JSON") from None
        if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
            raise self._refusal("is not an object with an object under `hooks`")
        return settings

    def _refusal(self, why: str) -> KnowngoodError:
        return KnowngoodError(
            f"{with_tilde(self._path)} {why}", "Nothing was changed. Fix it, then try again."
        )


def _is_ours(command: str, agent: Agent) -> bool:
    """Whether it calls our hook and does nothing else. A line that only mentions it is the user's."""
    try:
        words = shlex.split(command.removesuffix(_marker(command)).removesuffix(NEVER_FAILS))
    except ValueError:
        return False
    is_module = ("-m", "knowngood") in pairwise(words)
    calls_us = (is_module or program(command) == "knowngood") and ("hook", agent.name) in pairwise(words)
    return calls_us and not any(word in ("&&", "||", "|") or word.endswith(";") for word in words)


def _marker(command: str) -> str:
    return next(filter(command.endswith, (FOUND_LIST, FOUND_MAP)), "")


def _entries(group: object) -> list[object]:
    entries = table(group).get("hooks")
    return entries if isinstance(entries, list) else []
