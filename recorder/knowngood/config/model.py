"""The config as the program sees it: checked, with paths absolute and durations in seconds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from knowngood.config.policy.profile import Profile, builtin_profiles, load_profile
from knowngood.config.policy.rules import FileKeyRule, PathRule
from knowngood.model.policy import TomlTable
from knowngood_filters.model import Risk
from knowngood_mirror.urls import is_path

_MINUTE, _HOUR, _DAY = 60.0, 3600.0, 86_400.0
_RULE_LISTS = ("rules", "noise", "signal")


@dataclass(frozen=True)
class Discover:
    """What is recorded without being named in the config."""

    projects: bool = True
    exclude: tuple[Path, ...] = ()
    # The folder that holds `etc`, if system-wide settings are read.
    system_root: Path | None = None
    # The sources that were found, and the paths at which another agent would show.
    found: tuple[str, ...] = ()
    awaited: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Source:
    """One agent's folder, or one file."""

    name: str
    path: Path
    # Files and folders outside `path`, by their relative path in the source. They may be absent.
    places: dict[str, Path]
    profile: Profile
    rules: tuple[PathRule, ...] = ()
    noise: tuple[FileKeyRule, ...] = ()
    signal: tuple[FileKeyRule, ...] = ()
    # The global ones, then the source's own.
    secret_patterns: tuple[str, ...] = ()
    secret_allow: tuple[str, ...] = ()
    # The three lists of rules as the user wrote them.
    written: TomlTable = field(default_factory=dict, compare=False, repr=False)
    # Where the files that its agent loads from elsewhere are counted from, and how far they are followed.
    outside: dict[str, Path] = field(default_factory=dict)
    discover: TomlTable = field(default_factory=dict)

    def describe(self) -> dict[str, Any]:
        """All that decides how the source is recorded, as JSON holds it."""
        name = self.profile.name
        is_builtin = name in builtin_profiles() and self.profile is load_profile(name)
        outside = {inside: str(place) for inside, place in self.outside.items()}
        return {
            "path": str(self.path),
            "places": {inside: str(place) for inside, place in sorted(self.places.items())},
            "profile": name if is_builtin else self.profile.table,
            **{kind: self.written.get(kind, []) for kind in _RULE_LISTS},
            "secrets": {"patterns": list(self.secret_patterns), "allow": list(self.secret_allow)},
            **({"outside": outside, "discover": self.discover} if outside else {}),
        }

    @classmethod
    def from_description(cls, name: str, description: TomlTable) -> Self:
        """The reverse of `describe`. It may come from a mirror, so nothing in it names a file to open."""
        profile, secrets = description.get("profile", "generic"), description.get("secrets", {})
        return cls(
            name,
            Path(description["path"]),
            {inside: Path(place) for inside, place in description.get("places", {}).items()},
            _builtin_or_generic(profile) if isinstance(profile, str) else Profile.from_table(profile),
            tuple(PathRule.from_table(rule) for rule in description.get("rules", ())),
            tuple(FileKeyRule.from_table(rule, "noise") for rule in description.get("noise", ())),
            tuple(FileKeyRule.from_table(rule, "signal") for rule in description.get("signal", ())),
            tuple(secrets.get("patterns", ())),
            tuple(secrets.get("allow", ())),
            {kind: description.get(kind, []) for kind in _RULE_LISTS},
            {inside: Path(place) for inside, place in description.get("outside", {}).items()},
            description.get("discover", {}),
        )


def _builtin_or_generic(name: str) -> Profile:
    return load_profile(name if name in builtin_profiles() else "generic")


@dataclass(frozen=True)
class Mirror:
    """A place that the record is delivered to."""

    name: str
    url: str
    branch: str = "main"
    grace: float = 24 * _HOUR
    timeout: float = _MINUTE

    @property
    def folder(self) -> Path | None:
        """The mirror's folder, if it is on this machine."""
        if self.url.startswith("file:///"):
            from urllib.parse import unquote

            return Path(unquote(self.url.removeprefix("file://")))
        return Path(self.url) if is_path(self.url) else None


@dataclass(frozen=True)
class Schedule:
    """When the timer runs. Exactly one of the two is set."""

    every: float | None = 15 * _MINUTE
    cron: str | None = None


@dataclass(frozen=True)
class Check:
    """A command that tests whether the state is good."""

    name: str
    run: tuple[str, ...]
    timeout: float = _MINUTE


@dataclass(frozen=True)
class KnownGood:
    """How a snapshot earns a tag."""

    min_gap: float = 24 * _HOUR
    checks: tuple[Check, ...] = ()
    settled: float | None = None
    accept_high_risk: bool = False


@dataclass(frozen=True)
class Retention:
    journal: float = 30 * _DAY


@dataclass(frozen=True)
class Notify:
    """Where notifications go. Any of the targets may hold a token."""

    risk: Risk = "high"
    command: tuple[str, ...] = field(default=(), repr=False)
    urls: tuple[str, ...] = field(default=(), repr=False)
    ping: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Checkpoints:
    task_from_prompt: bool = False
    handoff_on_start: bool = False


@dataclass(frozen=True)
class Config:
    path: Path
    # Covers the config, the user's profiles, where the sources turned out to be, and the program's version.
    digest: str
    store: Path
    name: str
    sources: tuple[Source, ...]
    mirrors: tuple[Mirror, ...] = ()
    schedule: Schedule = Schedule()
    known_good: KnownGood = KnownGood()
    retention: Retention = Retention()
    notify: Notify = Notify()
    checkpoints: Checkpoints = Checkpoints()
    discover: Discover = Discover()
    # The config itself, and the user's profiles.
    files: tuple[Path, ...] = ()
    # Covers only what was written, so it is known before anything is checked.
    checksum: str = field(default="", repr=False)
