"""Which live secret stands in for each placeholder: the one at the same place, else the same fingerprint."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from knowngood.model import words
from knowngood.model.errors import KnowngoodError
from knowngood.operations.restore.model import Repair
from knowngood_filters.identity import embedded, item_segments, leaves
from knowngood_filters.model import Document, Key, Value
from knowngood_filters.pairing import pair_items
from knowngood_filters.pointer import format_key
from knowngood_filters.secrets.placeholder import PLACEHOLDER

ROTATED = "a credential keeps its live value"
BLANKED = "the secret is no longer on this machine: it was left empty, so enter it again"

# Gives None for a text that is broken.
Parse = Callable[[str], Document | None]

LOST = "no live file holds its secret"
LOST_HINT = "Enter it again, or put it in a live file and run this again. --blank-secrets leaves it empty."
# In prose, a secret's place is the words that lead up to it on its line.
_LEAD_WORDS = 3
_MOST_NAMED = 20


@dataclass(frozen=True)
class Secrets:
    # Placeholder → secret.
    known: Mapping[str, str] = field(repr=False)
    may_blank: bool
    # The live ones that belong to another endpoint, and so stand in for no recorded one.
    leaving: Collection[str] = ()
    # The lost ones that the user has been told of.
    named_lost: set[str] = field(default_factory=set)

    def is_lost(self, text: str) -> bool:
        """Whether the text needs a secret that no live file holds."""
        return not self.may_blank and any(each not in self.known for each in PLACEHOLDER.findall(text))

    def is_leaving(self, text: str) -> bool:
        return any(each in self.leaving for each in PLACEHOLDER.findall(text))

    def required(self, placeholder: str) -> str:
        if placeholder not in self.known:
            raise KnowngoodError("it needs a secret that is no longer on this machine", LOST_HINT)
        return self.known[placeholder]

    def __call__(self, placeholder: str) -> str:
        may_blank = self.may_blank or placeholder in self.named_lost
        return self.known.get(placeholder, "") if may_blank else self.required(placeholder)


@dataclass
class Filling:
    """Keeps count of one path's secrets, over all of its texts or rows."""

    secrets: Secrets
    rotated: list[str] = field(default_factory=list)
    # The placeholder at each place whose secret is lost.
    missing: dict[str, set[str]] = field(default_factory=dict)

    def follow(self, text: str, live: Sequence[str], parse: Parse, prefix: Key = ()) -> str:
        """The text with the placeholders that `live` has at the same places. Its last version wins."""
        tagged = _Tagged(text, parse)
        if not tagged.originals:
            return text
        chosen = dict(tagged.originals)
        for version in live:
            for tag, found in tagged.match(version):
                if found in self.secrets.known and found not in self.secrets.leaving:
                    chosen[tag] = found
        for tag, site in tagged.sites(prefix):
            if chosen[tag] != tagged.originals[tag]:
                self.rotated.append(site)
            elif chosen[tag] not in self.secrets.known:
                self.missing.setdefault(site, set()).add(chosen[tag])
        return PLACEHOLDER.sub(lambda tag: chosen[tag[0]], tagged.text)

    def require_all(self) -> None:
        if self.missing and not self.secrets.may_blank:
            raise KnowngoodError(self._what_is_missing(), LOST_HINT)

    def _what_is_missing(self) -> str:
        sites = list(self.missing)
        more = f" and {len(sites) - _MOST_NAMED} more" if len(sites) > _MOST_NAMED else ""
        return f"no live file holds the secret for {words.visible(', '.join(sites[:_MOST_NAMED]))}{more}"

    def settle(self, repair: Repair) -> None:
        """Names each secret that stays rotated, and each that cannot come back."""
        blanked = list(self.missing) if self.secrets.may_blank else []
        if self.missing and not blanked:
            repair.refuse("", self._what_is_missing(), LOST_HINT)
            self.secrets.named_lost.update(*self.missing.values())
        for why, sites in ((ROTATED, self.rotated), (BLANKED, blanked)):
            for site in sites:
                key, said = (site, why) if site.startswith("/") else ("", f"{site}: {why}")
                repair.keep(key, said, is_secret=True)


def follows_another_flag(old: Value, new: Value, old_list: Value, new_list: Value) -> bool:
    """Among arguments, two secrets at one index are two secrets if their flags differ."""
    if not (
        isinstance(old_list, list) and isinstance(new_list, list) and old in old_list and new in new_list
    ):
        return False
    return _flag_before(old_list, old_list.index(old)) != _flag_before(new_list, new_list.index(new))


class _Tagged:
    """A text in which each placeholder is made unique, so that it can be traced through a parser."""

    def __init__(self, text: str, parse: Parse) -> None:
        self.originals: dict[str, str] = {}
        self.text = PLACEHOLDER.sub(self._tag, text)
        self._parse = parse
        self._document = parse(self.text) if self.originals else None

    def _tag(self, found: re.Match[str]) -> str:
        tag = f"<secret.0000.{len(self.originals):012x}>"
        self.originals[tag] = found[0]
        return tag

    def sites(self, prefix: Key) -> Iterator[tuple[str, str]]:
        """Each tag with its key, or its line where it has none."""
        keyed = {
            tag: format_key(key)
            for key, leaf in leaves(self._document and self._document.value, prefix)
            if isinstance(leaf, str)
            for tag in PLACEHOLDER.findall(leaf)
        }
        for number, line in enumerate(self.text.split("\n"), 1):
            for tag in PLACEHOLDER.findall(line):
                yield tag, keyed.get(tag) or format_key(prefix) or f"line {number}"

    def match(self, live: str) -> Iterator[tuple[str, str]]:
        """Each tag for which `live` has a placeholder at the same place, with that."""
        mine, theirs = self._document, self._parse(live)
        if mine and theirs:
            yield from self._in_values(mine.value, theirs.value)
            yield from self._in_prose("\n".join(mine.lines), "\n".join(theirs.lines))
        else:
            yield from self._in_prose(self.text, live)

    def _in_values(self, mine: Value, theirs: Value) -> Iterator[tuple[str, str]]:
        mine, theirs = embedded(mine), embedded(theirs)
        if isinstance(mine, dict) and isinstance(theirs, dict):
            for name, child in mine.items():
                yield from self._in_values(child, theirs.get(self._untagged(name)))
        elif isinstance(mine, list) and isinstance(theirs, list):
            yield from self._in_lists(mine, theirs)
        elif isinstance(mine, str) and isinstance(theirs, str):
            tags, live = PLACEHOLDER.findall(mine), PLACEHOLDER.findall(theirs)
            # A token, perhaps after a scheme or inside a URL.
            if len(tags) == len(live) == 1 and max(len(mine.split()), len(theirs.split())) <= 2:
                yield tags[0], live[0]
            else:
                yield from self._in_prose(mine, theirs)

    def _in_lists(self, mine: list[Value], theirs: list[Value]) -> Iterator[tuple[str, str]]:
        real = self._untagged(mine)
        for i, j in pair_items(real, theirs, item_segments(real), item_segments(theirs)):
            # Among arguments, a secret belongs to the flag before it.
            same_flag = _flag_before(real, i) == _flag_before(theirs, j)
            if not isinstance(mine[i], str) or (
                same_flag and (theirs[j] == real[i] or theirs[j] not in real)
            ):
                yield from self._in_values(mine[i], theirs[j])

    def _in_prose(self, mine: str, theirs: str) -> Iterator[tuple[str, str]]:
        live_places = _by_lead(theirs)
        for lead, tags in _by_lead(mine).items():
            live, real = live_places.get(lead, []), {self.originals[tag] for tag in tags}
            gone = [tag for tag in tags if self.originals[tag] not in live]
            came = [placeholder for placeholder in live if placeholder not in real]
            if len(gone) == len(came):
                yield from zip(gone, came, strict=True)

    def _untagged(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {self._untagged(name): self._untagged(child) for name, child in value.items()}
        if isinstance(value, list):
            return [self._untagged(item) for item in value]
        return PLACEHOLDER.sub(lambda tag: self.originals[tag[0]], value) if isinstance(value, str) else value


def _flag_before(items: list[Value], index: int) -> str | None:
    before = items[index - 1] if index else None
    return before if isinstance(before, str) and before.startswith("-") and "=" not in before else None


def _by_lead(text: str) -> dict[tuple[str, ...], list[str]]:
    places: dict[tuple[str, ...], list[str]] = {}
    for before, placeholder in zip(PLACEHOLDER.split(text), PLACEHOLDER.findall(text), strict=False):
        lead = re.findall(r"[\w.-]+", before.rpartition("\n")[2][-200:])[-_LEAD_WORDS:]
        places.setdefault(tuple(lead), []).append(placeholder)
    return places
