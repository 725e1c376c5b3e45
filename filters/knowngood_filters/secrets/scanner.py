"""Runs every finder that needs no structure over a text, as written and with its escapes undone."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from knowngood_filters.secrets import (
    arguments,
    cookies,
    keywords,
    labels,
    nearby,
    private_keys,
    shapes,
    tables,
    urls,
    variables,
    wallets,
)
from knowngood_filters.secrets.escapes import has_escapes, unescape
from knowngood_filters.secrets.known import FormerValues, LearnedValues
from knowngood_filters.secrets.names import MENTION
from knowngood_filters.secrets.patterns import BETWEEN, Pattern, PatternSet
from knowngood_filters.secrets.phrases import BARE_PASSWORD, PHRASES, bare_passwords
from knowngood_filters.secrets.spans import Span

# Each finder runs only on a text in which its pattern occurs.
_FINDERS: tuple[tuple[Pattern, Callable[[str], Iterable[Span]]], ...] = (
    (MENTION, labels.labelled_secrets),
    (nearby.SECRETS_HEADING, nearby.random_under_heading),
    (shapes.OUTLINE, shapes.tokens),
    (private_keys.OPENING, private_keys.private_keys),
    (wallets.OUTLINE, wallets.KEY.spans),
    (variables.ASSIGNMENT, variables.assigned_secrets),
    (variables.MAP, variables.mapped_secrets),
    (urls.SCHEME_END, urls.url_secrets),
    (BARE_PASSWORD, bare_passwords),
    (tables.HEADING, tables.column_secrets),
    (arguments.PERMISSION, arguments.in_permission),
    (arguments.COMMAND_SIGN, arguments.in_free_text),
    (cookies.JAR_LINE, cookies.in_jar_lines),
    (cookies.BARE_HEADER, cookies.in_bare_headers),
    (cookies.OBJECT_FIELD, cookies.in_objects),
    *((phrase.pattern, phrase.secrets) for phrase in PHRASES),
)
_TRIGGERS = PatternSet(pattern for pattern, _ in _FINDERS)
# What only parsing shows: escaped text, a telling field, a short option in a list of arguments.
_FIELDS = "|".join(sorted(keywords.CARRIERS | keywords.SECRET_KINDS | keywords.SECRET_MARKS))
_WHOLE_FIELDS = "|".join(sorted(keywords.FAINT_FIELDS | {"kty"}))
_STRUCTURE = PatternSet(
    [
        Pattern(
            rf"""%[2-7]|(?i:{_FIELDS}|\b(?:{_WHOLE_FIELDS})\b)|(?:^|[\s"'\[,])-[A-Za-z-]|\w:\S+@|:\d+:"""
        ),
        wallets.COLUMN,
        cookies.TELLING_TEXT,
        arguments.TELLING_TEXT,
    ]
)
_ESCAPE_LAYERS = 3


class Scanner:
    def __init__(self, patterns: Sequence[str], placeholder: Callable[[str], str]) -> None:
        self.learned = LearnedValues()
        self.former = FormerValues(placeholder)
        self._patterns = [Pattern(source) for source in patterns]

    def spans(self, text: str) -> list[Span]:
        return _through_escapes(self._as_written, text)

    def known_spans(self, text: str) -> list[Span]:
        return _through_escapes(self._known, text) if self.learned or self.former else []

    def holds_known(self, text: str) -> bool:
        # YAML may fold a value with spaces over several lines.
        return bool(
            self.known_spans(text)
            or (self.learned.any_has_spaces and self.known_spans(" ".join(text.split())))
        )

    def suspects(self, values: Sequence[str]) -> set[str]:
        """All but those in which `spans` would find nothing. They are searched as one text."""
        if self._patterns:  # a user's pattern may be anchored to a value
            return set(values)
        places = list(self._telling_places(BETWEEN.join(values)))
        ends = list(accumulate(len(value) + len(BETWEEN) for value in values)) if places else []
        suspects = set(filter(has_escapes, values))
        for start, end in places:
            suspects.update(values[bisect_right(ends, start) : bisect_right(ends, end - 1) + 1])
        return suspects

    def might_find(self, text: str) -> bool:
        """Whether a secret may stand in this raw text, or in any value that it spells."""
        return bool(
            self._patterns
            or "\\" in text
            or _TRIGGERS.occurring(text)
            or _STRUCTURE.occurring(text)
            or self.holds_known(text)
        )

    def _telling_places(self, text: str) -> Iterator[Span]:
        yield from self._known(text)
        for index in _TRIGGERS.occurring(text):
            pattern = _FINDERS[index][0]
            yield from (
                labels.telling_mentions(text) if pattern is MENTION else pattern.spans(text, whole=True)
            )

    def _as_written(self, text: str) -> list[Span]:
        found = self._known(text)
        for index in _TRIGGERS.occurring(text):
            found += _FINDERS[index][1](text)
        # In `Bash(tool --password X:*)`, the wildcard is the allow list's.
        found = [(start, end - 2 if text.startswith(":*)", end - 2) else end) for start, end in found]
        for pattern in self._patterns:
            found += pattern.spans(text)
        return found

    def _known(self, text: str) -> list[Span]:
        found = list(self.learned.spans(text)) if self.learned else []
        return [*found, *self.former.spans(text)] if self.former else found


def _through_escapes(
    find: Callable[[str], list[Span]], text: str, layers: int = _ESCAPE_LAYERS
) -> list[Span]:
    found = find(text)
    if layers and has_escapes(text):
        plain = unescape(text)
        found += plain.as_written(_through_escapes(find, plain.text, layers - 1))
    return found
