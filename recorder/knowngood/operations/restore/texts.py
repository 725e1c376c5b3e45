"""The redacted text that a file is to have: the recorded one, but for the differences that stay."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from knowngood.capture.compare.merge_text import text_with_value, with_live_lines
from knowngood.capture.compare.pair import recorded_text
from knowngood.capture.recorded import is_held, parsed
from knowngood.formats import formats
from knowngood.formats.edit import delete_key
from knowngood.model.errors import KnowngoodError
from knowngood.model.policy import Format
from knowngood.model.state import CONTENT, INTACT, State, format_of
from knowngood.operations.restore.case import Case
from knowngood.operations.restore.choice import Choice
from knowngood.operations.restore.secrets import Filling
from knowngood.operations.restore.spelling import spelled_as_in
from knowngood_filters.identity import descend, locate
from knowngood_filters.pointer import parse_key
from knowngood_filters.secrets.placeholder import PLACEHOLDER, is_placeholder

# Each edit parses the file again.
_MOST_REPLAYED = 10


def followed(filling: Filling, text: str, format: Format, live: State, path: str) -> str:
    """The text with the live file's secrets. A broken file may still have them in its last sound version."""
    entry = live.entries.get(path)
    parts = [part for part in (INTACT, CONTENT) if entry and is_held(entry) and part in entry.parts]
    return filling.follow(
        text, [recorded_text(live, path, part) for part in parts], partial(parsed, format=format)
    )


def whole_text(case: Case) -> str:
    """The whole text to write for a file that is gone or broken, and so has no live values to keep."""
    format = format_of(case.recorded.entries[case.path])
    text = recorded_text(case.recorded, case.path)
    if (document := parsed(text, format)) and document.value is not None:
        text = text_with_value(text, format, case.last_seen(None).carried_forward(document.value))
    return _settled(case, text, format)


def merged_text(case: Case) -> str | None:
    """The live text with the changes taken back, or None if there are none. Both versions must parse."""
    format = format_of(case.recorded.entries[case.path])
    old_text, live_text = recorded_text(case.recorded, case.path), recorded_text(case.live, case.path)
    old, live = (formats.parse(text, format).value for text in (old_text, live_text))
    choice = case.choose(case.reason_to_keep(lambda _: (old, live)))
    if not choice.reverted:
        return None
    value = case.last_seen(choice).carried_forward(choice.merge().value(old, live))
    if not case.is_whole:
        base = _text_to_edit(old_text, live_text, format, choice)
        keys = [parse_key(change.key) for change in choice.reverted]
        return _settled(
            case, spelled_as_in(old_text, text_with_value(base, format, value), format, keys), format
        )
    text = with_live_lines(old_text, live_text, [each for each in choice.staying if each.line is not None])
    # Rotated secrets go in first, as text, so that their quoting stays as it was recorded.
    first = Filling(case.secrets)
    text = followed(first, text, format, case.live, case.path)
    return _settled(case, text_with_value(text, format, value), format, first.rotated)


def _text_to_edit(old_text: str, live_text: str, format: Format, choice: Choice) -> str:
    """The recorded one knows where a removed key stood, and its comment. It serves if its layout is live."""
    if any(each.kind == "removed" for each in choice.reverted) and len(choice.staying) <= _MOST_REPLAYED:
        with suppress(KnowngoodError):
            if text_with_value(old_text, format, formats.parse(live_text, format).value) == live_text:
                return old_text
    return live_text


def _settled(case: Case, text: str, format: Format, rotated: Sequence[str] = ()) -> str:
    filling = Filling(case.secrets, list(rotated))
    text = followed(filling, text, format, case.live, case.path)
    if filling.missing and not case.secrets.may_blank:
        text = _without_lost_secrets(text, format, filling)
    filling.settle(case.repair)
    return text


def _without_lost_secrets(text: str, format: Format, filling: Filling) -> str:
    """A key whose whole value is lost is left out, since an empty password may let everyone in."""
    for site in filling.missing:
        document, key = parsed(text, format), parse_key(site)
        path = document and site.startswith("/") and locate(document.value, key)
        if document and path and len(path) == len(key) and isinstance(path[-1], str):
            with suppress(KnowngoodError):
                text = (
                    delete_key(text, format, path) if is_placeholder(descend(document.value, key)) else text
                )
    left = parsed(text, format)
    if left and not left.value and not PLACEHOLDER.sub("", "".join(left.lines)).strip():
        filling.require_all()
    return text
