"""What a file's path says about its content."""

from dataclasses import dataclass
from functools import lru_cache

from knowngood_filters.model import Category, Context, Key
from knowngood_filters.pointer import covers
from knowngood_filters.suffixes import DATA_SUFFIXES, PROSE_SUFFIXES, RULE_SUFFIXES, SCRIPT_SUFFIXES
from knowngood_filters.vocabulary import spaced

_DATA = (*DATA_SUFFIXES, ".jsonl")


@dataclass(frozen=True)
class PathTraits:
    # Its folders and its own name, outermost first, as words.
    names: tuple[str, ...]
    suffix: str

    @property
    def stem(self) -> str:
        return self.names[-1]

    @property
    def is_prose(self) -> bool:
        return self.suffix in PROSE_SUFFIXES

    @property
    def is_data(self) -> bool:
        return self.suffix in _DATA

    @property
    def is_rules(self) -> bool:
        return self.suffix in RULE_SUFFIXES

    @property
    def is_script(self) -> bool:
        return self.suffix in SCRIPT_SUFFIXES


@lru_cache(maxsize=1024)
def file_at(path: str) -> PathTraits:
    *folders, name = path.split("/")
    stem, *suffixes = name.lstrip(".").split(".")
    known = (*PROSE_SUFFIXES, *_DATA, *RULE_SUFFIXES, *SCRIPT_SUFFIXES)
    # The telling suffix may be followed by another, as in config.yaml.bak, or be all of the name, as in .env.
    endings = [f".{part.lower()}" for part in ([stem] if name.startswith(".env") else suffixes)]
    suffix = next((part for part in reversed(endings) if part in known), "")
    return PathTraits((*map(spaced, folders), spaced(stem)), suffix)


def is_lock_file(path: str) -> bool:
    """Whether a package manager writes it, to pin versions."""
    return path.lower().endswith((".lock", "package-lock.json"))


def topic_of(key: Key, context: Context) -> Category | None:
    """The profile's word on a key, if it has one."""
    return next((topic.category for topic in context.topics if covers(topic.key, key)), None)
