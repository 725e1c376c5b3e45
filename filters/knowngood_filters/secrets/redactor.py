"""Finds the secrets of one source, and puts placeholders in their place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from knowngood_filters.model import Key, Value
from knowngood_filters.pointer import covers
from knowngood_filters.secrets.embedded import parse_embedded, spans_in_json
from knowngood_filters.secrets.environment import is_setting
from knowngood_filters.secrets.known import is_distinctive
from knowngood_filters.secrets.names import Sensitivity, holds_variables
from knowngood_filters.secrets.patterns import Pattern
from knowngood_filters.secrets.placeholder import PLACEHOLDER_SHAPED, escape_lookalikes, maker
from knowngood_filters.secrets.scanner import Scanner
from knowngood_filters.secrets.spans import Span, merged, without
from knowngood_filters.secrets.urls import url_secrets
from knowngood_filters.secrets.values import URL, is_reference, scheme_length, secret_parts
from knowngood_filters.secrets.walk import Path, Scalar, leaves, sensitivity_at, texts_in
from knowngood_filters.strays import has_strays, searchable

# value: a decoded scalar. env: a `.env` value, where doubt hides. secret: a profile's secret place.
# prose: free text, comments, scripts, SQL and broken files.
Place = Literal["value", "env", "secret", "prose"]

_HIDING = ("env", "secret")
_SHORT_TEXT = 80
_CACHE_SIZE = 10_000


class _Site(NamedTuple):
    """Where a text stands. The secret places go along, since they may lie inside JSON that it holds."""

    key: Key
    place: Place
    places: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.key[-1] if self.key else ""


class Detection(NamedTuple):
    """The secrets in one scalar, or with `in_key` in the map key at the end of `path`."""

    path: Path
    text: str
    spans: list[Span]
    in_key: bool = False


class Redactor:
    """`patterns` are the user's own secrets; a match that one of `allow` covers whole stays readable."""

    def __init__(self, key: bytes, *, patterns: Sequence[str] = (), allow: Sequence[str] = ()) -> None:
        self.placeholder = maker(key)
        # Placeholder → secret, for all that has been hidden. In memory only.
        self.found: dict[str, str] = {}
        # The placeholders given out since its user last emptied it.
        self.recent: set[str] = set()
        self._scanner = Scanner(patterns, self.placeholder)
        self._allow = [Pattern(source) for source in allow]
        # Values that were hidden for where they stand, and those with a reason of their own.
        self._doubted: set[str] = set()
        self._certain: set[str] = set()
        self._learned: set[str] = set()
        # Short texts that hold nothing. Map keys and many cells come again and again.
        self._clean: set[str] = set()

    def find(self, text: str, key: Key = (), *, place: Place = "value") -> list[Span]:
        """The secrets in a text, as sorted, disjoint spans that touch no placeholder."""
        sensitivity = Sensitivity.NONE if place == "prose" else sensitivity_at(key)
        return self._find(Scalar((), text, sensitivity), _Site(key, place))

    def find_all(
        self, value: Value, *, env: bool = False, places: Sequence[str] = (), key: Key = ()
    ) -> list[Detection]:
        return list(self._findings(value, _Site(key, "env" if env else "value", places), prefix=key))

    def replace(self, text: str, spans: Iterable[Span]) -> str:
        pieces, position = [], 0
        for start, end in spans:
            pieces += [escape_lookalikes(text[position:start]), self._note_found(text[start:end])]
            position = end
        return "".join(pieces) + escape_lookalikes(text[position:])

    def redact_text(self, text: str) -> str:
        return self.replace(text, self.find(text, place="prose"))

    def fingerprint_value(self, value: Value) -> Value:
        """Every leaf as a placeholder. The secrets among them are noted in `found`, to be learned."""
        keys = {}
        for finding in self.find_all(value):
            hidden = self.replace(finding.text, finding.spans)
            if finding.in_key:
                keys[finding.path] = hidden
        return self._fingerprints(value, (), keys)

    def digest(self, text: str) -> str:
        """A short keyed hash that cannot be taken for a placeholder."""
        return self.placeholder(text).removesuffix(">").rpartition(".")[2]

    def learn(self, secrets: Iterable[str]) -> None:
        """Remembers secrets, to find them wherever they stand.

        It drops those that are too short or ordinary.
        """
        for secret in set(map(searchable, secrets)) - self._learned:
            if is_distinctive(secret, certain=secret in self._certain or secret not in self._doubted):
                self._learned.add(secret)
                self._scanner.learned.add(secret)
                self._clean.clear()

    def recall(self, secrets: Sequence[str]) -> None:
        """Takes what an earlier search found and learned as found and learned now."""
        self._certain.update(map(searchable, secrets))
        for secret in secrets:
            self._note_found(secret)
        self.learn(secrets)

    @property
    def learned(self) -> frozenset[str]:
        return frozenset(self._learned)

    def remember(self, placeholders: Iterable[str]) -> None:
        """Former secrets: a word whose placeholder is one of these is found."""
        self._scanner.former.add(placeholders)
        self._clean.clear()

    def might_hold_secret(self, text: str) -> bool:
        """A quick test, which is false only if no value in the text holds a secret.

        It ignores known places.
        """
        return self._scanner.might_find(searchable(text))

    def holds_known(self, text: str) -> bool:
        return self._scanner.holds_known(searchable(text))

    def _note_found(self, secret: str) -> str:
        """Gives its placeholder. A spelling with stray bytes is kept, since the other follows from it."""
        placeholder = self.placeholder(secret)
        self.recent.add(placeholder)
        if placeholder not in self.found or has_strays(secret):
            self.found[placeholder] = secret
        return placeholder

    def _findings(
        self, value: Value, site: _Site, prefix: Key = (), sensitivity: Sensitivity = Sensitivity.NONE
    ) -> Iterator[Detection]:
        env, places = site.place == "env", site.places
        clean = set() if env or places else self._clean_texts(value)
        for leaf in leaves(value, prefix, sensitivity=sensitivity, clean=clean):
            if leaf.text in clean and _stays_clean(leaf):
                continue
            key = (*site.key, *map(str, leaf.path))
            place: Place = "env" if (env or leaf.variable) and not leaf.in_key else "value"
            if places and not leaf.in_key and _is_in(places, key):
                place = "secret"
            if spans := self._find(leaf, _Site(key, place, places)):
                yield Detection(leaf.path, leaf.text, spans, leaf.in_key)

    def _clean_texts(self, value: Value) -> set[str]:
        """The quick way past most keys and values: those that hold nothing, unless for where they stand."""
        texts = texts_in(value)
        if unseen := [text for text in texts if text not in self._clean]:
            suspects = self._scanner.suspects(unseen)
            # JSON in a string is searched by its structure, and a placeholder is masked first.
            suspects.update([text for text in unseen if "{" in text or "[" in text or "<" in text])
            suspects.update(filter(has_strays, unseen))
            self._note_clean(text for text in unseen[:_CACHE_SIZE] if text not in suspects)
            texts -= suspects
        return texts

    def _note_clean(self, texts: Iterable[str]) -> None:
        if len(self._clean) > _CACHE_SIZE:
            self._clean.clear()
        self._clean.update([text for text in texts if len(text) <= _SHORT_TEXT])

    def _find(self, leaf: Scalar, site: _Site) -> list[Span]:
        if has_strays(leaf.text):
            leaf = leaf._replace(text=searchable(leaf.text))
        text = leaf.text
        # What is found in JSON depends on the key that it stands under.
        ordinary = not (
            leaf.sensitivity or leaf.revealed or "{" in text or "[" in text or site.place in _HIDING
        )
        if ordinary and text in self._clean:
            return []
        holes = [match.span() for match in PLACEHOLDER_SHAPED.finditer(text)] if "<secret" in text else []
        spans = self._spans(leaf._replace(text=_masked(text)) if holes else leaf, site)
        if spans:
            spans = [span for span in without(spans, holes) if not self._is_allowed(text[span[0] : span[1]])]
        elif ordinary:
            self._note_clean([text])
        return spans

    def _spans(self, leaf: Scalar, site: _Site) -> list[Span]:
        text = leaf.text
        embedded = parse_embedded(text)
        if embedded is not None:
            found = list(self._in_json(text, embedded, leaf.sensitivity, site))
        else:
            found = [*self._scanner.spans(text), *secret_parts(text, leaf.sensitivity), *leaf.revealed]
            if (leaf.sensitivity >= Sensitivity.DOUBT or site.place == "env") and URL.match(text):
                found += url_secrets(text, capability=True)
        found = merged(found)
        if found:
            self._certain.update(text[start:end] for start, end in found)
        if site.place in _HIDING and (whole := _hidden_by_place(leaf, found, site)):
            self._doubted.add(text[whole[0] : whole[1]])
            # What was found inside is hidden as part of the whole, and must still be learned.
            for start, end in found:
                self._note_found(text[start:end])
            return merged([whole, *found])
        return found

    def _in_json(self, text: str, value: Value, sensitivity: Sensitivity, site: _Site) -> Iterator[Span]:
        found: dict[tuple[str, bool], list[Span]] = {}
        env = isinstance(value, dict) and holds_variables(site.name)
        for each in self._findings(
            value, site._replace(place="env" if env else "value"), sensitivity=sensitivity
        ):
            found[each.text, each.in_key] = merged([*found.get((each.text, each.in_key), ()), *each.spans])
        if found:
            yield from spans_in_json(text, found)

    def _is_allowed(self, secret: str) -> bool:
        return any(pattern.matches_all_of(secret) for pattern in self._allow)

    def _fingerprints(self, value: Value, path: Path, keys: Mapping[Path, str]) -> Value:
        """`keys` are the redacted forms of the map keys that hold a secret."""
        if isinstance(value, list):
            return [self._fingerprints(item, (*path, index), keys) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return self.placeholder(str(value))
        result = {}
        for name, child in value.items():
            inner = (*path, name)
            result[keys.get(inner) or escape_lookalikes(name)] = self._fingerprints(child, inner, keys)
        return result


def _stays_clean(leaf: Scalar) -> bool:
    """For a text in which the scanner finds nothing: whether its name and neighbours add nothing either."""
    return not (
        leaf.variable or leaf.revealed or URL.match(leaf.text) or secret_parts(leaf.text, leaf.sensitivity)
    )


def _is_in(places: Sequence[str], key: Key) -> bool:
    return any(covers(pattern, key) for pattern in places)


def _masked(text: str) -> str:
    """Each placeholder as a reference of the same length, which no finder takes for a secret."""
    return PLACEHOLDER_SHAPED.sub(lambda match: "${" + "_" * (len(match[0]) - 3) + "}", text)


def _hidden_by_place(leaf: Scalar, found: list[Span], site: _Site) -> Span | None:
    text = leaf.text
    first = len(leaf.variable) + 1 if leaf.variable and text.startswith(f"{leaf.variable}=") else 0
    value = text[first:].strip()
    start = scheme_length(value, Sensitivity.TOKEN)
    if not value or is_reference(value[start:]):
        return None
    if site.place == "env":
        rest = "".join(text[left:right] for left, right in without([(first, len(text))], found)).strip()
        if not rest or is_setting(leaf.variable or site.name, rest, cleaned=bool(found)):
            return None
    offset = text.index(value[0], first)
    return offset + start, offset + len(value)
