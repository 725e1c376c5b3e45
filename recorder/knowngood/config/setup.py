"""Writes the first config, or adds what is new to the one that is there."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from knowngood.config.build import host_name
from knowngood.config.discover import new_sources, written_path
from knowngood.config.file import TomlFile
from knowngood.config.load import config_from, read_config
from knowngood.config.locations import absolute, default_mirror, default_store
from knowngood.config.model import Config, Mirror
from knowngood.config.names import is_safe_name, unique_name
from knowngood.formats import formats
from knowngood.formats.edit import set_key
from knowngood.formats.toml_file.writer import inline, sections
from knowngood.model.errors import UsageError
from knowngood.model.policy import TomlTable
from knowngood_mirror.urls import is_path

_CREDENTIALS = (
    r"://[^/@]*:[^@]*[^/@]@",  # a password
    r"^[^/@:]+:[^/@]+@[^/]+:",  # the same in an scp-like address
    r"(?i)https?://(?:[^/@]{32,}|(?=[^/@]*[0-9A-Z])(?:gh[a-z]_|github_pat_|gl[a-z]+-|hf_)[^/@]+)@",
    r"https?://(?=[^/@]*[0-9])[\w-]{20,}@",  # like the last, a token in the place of a user's name
    r"(?i)[?&][\w-]*(?:token|key|secret|password|auth|sig)[\w-]*=",
)
_HEAD = """\
# What knowngood records, and where. A line that starts with "# " and holds a key is optional:
# remove the mark to use it. A relative path starts at this file's folder.

# The history, the journal and the fingerprint key. Keep it outside every source.
store = {store}

# This machine's name in tags. It is fixed when the store is made.
{mark}name = {name}
"""
SOURCE_OPTIONS = """\
# Any source can have rules of its own. They come before its profile's, and the first match wins.
# rules = [{ match = "clients/**", policy = "local", why = "names of clients" }]
# noise = [{ match = "status.json", key = "/pools/*/waiting", why = "backlog length" }]
# signal = [{ match = "audit.json", key = "/reviewed_at" }]
"""
MIRROR_OPTIONS = """\
# A mirror holds instructions and memory, so keep it private. It may be offline for its grace.
# branch = "main"
# grace = "24h"
# timeout = "60s"
"""
OTHER_OPTIONS = """
# Agents that are installed later, and the projects that agents open, are recorded too.
[discover]
agents = true
# projects = true
# exclude = ["~/clients"]

# When the timer runs. Instead of every, you can give a crontab line: cron = "0 9 * * 1-5".
# [schedule]
# every = "15m"

# A snapshot is tagged known-good when all checks pass, or when it has stood for the settled time.
# [known_good]
# checks = [{ name = "smoke", run = ["/srv/bot/smoke.sh"], timeout = "60s" }]
# settled = "72h"
# min_gap = "24h"
# accept_high_risk = false

# Whom to tell: a command that reads JSON, Apprise URLs, and a dead-man's switch.
# [notify]
# risk = "high"
# command = ["/srv/bot/tell-me.sh"]
# urls = ["ntfys://ntfy.example.com/agents"]
# ping = "https://status.example.com/ping/knowngood"

# RE2 expressions for further secrets, and for values that only look like one.
# [secrets]
# patterns = ['acme_[a-z0-9]{32}']
# allow = ['^pk_test_']

# How long runs, receipts and command lines stay in the journal. The history is kept.
# [retention]
# journal = "30d"

# Whether hooks keep a prompt's first line as the task, and give a new session the handoff.
# [checkpoints]
# task_from_prompt = false
# handoff_on_start = false
"""


@dataclass(frozen=True)
class Setup:
    config: Config
    created: bool
    # The names of the new sources.
    added: list[str]


def initialise(
    path: Path,
    folders: Sequence[Path],
    *,
    profile: str | None = None,
    mirror: str | None = None,
    branch: str | None = None,
    name: str | None = None,
) -> Setup:
    """Writes or extends the config, as `init` does.

    Nothing is written unless the whole result is valid. `{name}` in `branch` is the config's name.
    """
    path, url = absolute(path), mirror_url(mirror)
    before = read_config(path) if os.path.exists(path) else None
    known = config_from(before) if before and before.parse().get("sources") else None
    written = [each for each in known.sources if each.name not in known.discover.found] if known else []
    sources = new_sources(written, folders, profile)
    if not sources and not known:
        raise UsageError("found no agent to record", "Name its folder: knowngood init PATH")
    known_as = _name(name, before)
    branch = branch and branch.replace("{name}", known_as)
    if before and before.text.strip():
        after = _with_mirror(replace(before, text=add_tables(before.text, "sources", sources)), url, branch)
    else:
        after = TomlFile(path, first_text(sources, url or str(default_mirror()), branch, name))
    config = config_from(after)
    if after != before:
        after.save()
    return Setup(config, created=before is None, added=list(sources))


def _name(given: str | None, before: TomlFile | None) -> str:
    if given is not None and not is_safe_name(given):
        raise UsageError("that name cannot be part of a git ref", "Use letters, digits, - and _.")
    if not (before and before.text.strip()):
        return given or host_name()
    name = str(before.parse().get("name") or host_name())
    if given not in (None, name):
        raise UsageError(
            f"this machine is already named {name}",
            "Its tags have that name. For another, start a new config and store.",
        )
    return name


def mirror_url(mirror: str | None) -> str | None:
    if mirror is None:
        return None
    if not mirror.strip():
        raise UsageError("--mirror is empty", "Give a folder or a git URL.")
    if is_path(mirror):
        return str(absolute(mirror))
    if any(re.search(pattern, mirror) for pattern in _CREDENTIALS):
        raise UsageError(
            "the mirror's URL holds a password or token",
            "Leave it out, and give it to a credential helper (git help credentials), or use an SSH key.",
        )
    return mirror


def first_text(sources: TomlTable, url: str, branch: str | None, name: str | None = None) -> str:
    # The store is written down because a timer may not have XDG_STATE_HOME.
    return (
        head(written_path(default_store()), name or host_name(), is_chosen=bool(name))
        + sections("sources", sources)
        + SOURCE_OPTIONS
        + sections("mirrors", _mirror_table(url, branch, ()))
        + (MIRROR_OPTIONS.replace('# branch = "main"\n', "") if branch else MIRROR_OPTIONS)
        + OTHER_OPTIONS
    )


def add_tables(text: str, group: str, tables: TomlTable) -> str:
    """The config's text with further tables under `group`: at its end, unless the group is inline."""
    root = formats.locate(text, "toml").root
    if (existing := root and root.child(group)) and existing.flow:
        for name, table in tables.items():
            text = set_key(text, "toml", (group, name), table)
        return text
    return text.removesuffix("\n") + "\n" + sections(group, tables) if tables else text


def _with_mirror(file: TomlFile, url: str | None, branch: str | None) -> TomlFile:
    if url is None:
        return file
    known = config_from(file).mirrors
    if any(mirror.url == url and branch in (None, mirror.branch) for mirror in known):
        return file
    return replace(file, text=add_tables(file.text, "mirrors", _mirror_table(url, branch, known)))


def _mirror_table(url: str, branch: str | None, known: Sequence[Mirror]) -> TomlTable:
    name, written = ("local", written_path(Path(url))) if is_path(url) else ("remote", url)
    table = {"url": written, "branch": branch} if branch else {"url": written}
    return {unique_name(name, [mirror.name for mirror in known]): table}


def head(store: str, name: str, *, is_chosen: bool) -> str:
    return _HEAD.format(store=inline(store), name=inline(name), mark="" if is_chosen else "# ")
