"""Compares two versions of a text as wholes, and gives each alarm to the hunk that holds its line."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.model import Assessment, Category, Context, Difference, Value
from knowngood_filters.risk.facts import Reference
from knowngood_filters.risk.prose.clause import ACTS, DEEDS
from knowngood_filters.risk.prose.guardrails import allows_an_act, guarded_acts, loss_of, makes_exception
from knowngood_filters.risk.prose.markdown import Page, Sentence
from knowngood_filters.risk.prose.orders import order_in, orders_a_command
from knowngood_filters.risk.prose.sentence import Reading
from knowngood_filters.risk.prose.words import ADDRESS

# Guesses, where no reference speaks. What an agent loads every time is usually named in capitals.
_ALWAYS_LOADED = regex(r"(?!README|SKILL|CHANGELOG|BOOTSTRAP)[A-Z]+(?:\.local)?\.md")
_ON_DEMAND = regex(r"(?:^|/)(?:skills?|commands|agents|prompts|plugins|docs)/|README")
# A text is wiped once less than a fifth of its lines and half of its characters are left.
_WIPED_BELOW = 5
# In characters.
_QUOTED_WHOLE, _LEAD_IN = 120, 40


class Alarm(NamedTuple):
    why: str
    side: Literal["old", "new"]
    sentence: Sentence


def judge_prose(
    difference: Difference, context: Context, reference: Reference, subject: Category
) -> Iterator[Assessment]:
    """The alarms in a hunk of prose, or in a whole file that came, went or was replaced."""
    loading = (not context.role_is_guessed and reference.loading) or _guess_loading(context.path)
    # What is read only on demand, such as a skill, takes its own rules with it when it goes.
    is_standing = loading != "on demand"
    if difference.line is not None and difference.old_parents:
        if is_standing and difference.old and _is_wiped(difference.old_parents[0], difference.new_parents[0]):
            yield Assessment(subject, "high", "nearly all of it was wiped")
        for alarm in _alarms_in_lines(difference.old_parents[0], difference.new_parents[0]):
            lines = (getattr(difference, alarm.side) or "").split("\n")
            # If its own line stays, then what changed is its heading, or another line of its paragraph.
            own = _line_of(alarm.sentence)
            other_side = (difference.old_parents if alarm.side == "new" else difference.new_parents)[0]
            telling = alarm.sentence.source if own in map(str.strip, other_side) else [own]
            if {line.strip() for line in telling} & {line.strip() for line in lines} - {""}:
                yield _assessment(alarm, subject)
    elif difference.new is not None or is_standing:
        if difference.new is None and difference.old and loading == "always":
            yield Assessment(subject, "high", "a file that the agent always loads is gone")
        is_new_manual = not is_standing and difference.old is None
        yield from judge_value(difference.old, difference.new, subject, is_new_manual=is_new_manual)


def _guess_loading(path: str) -> str | None:
    if _ON_DEMAND.search(path):
        return "on demand"
    return "always" if _ALWAYS_LOADED.fullmatch(path.rpartition("/")[2]) else None


def judge_value(
    old: Value, new: Value, subject: Category, *, is_new_manual: bool = False
) -> Iterator[Assessment]:
    """The first alarm in a text that is whole on each side, such as a prompt or a row of memories."""
    texts = [side if isinstance(side, str) else "" for side in (old, new)]
    return (
        _assessment(alarm, subject)
        for alarm in (_alarms_in_texts(texts[0], texts[1], is_new_manual) if any(texts) else ())
    )


def _assessment(alarm: Alarm, subject: Category) -> Assessment:
    return Assessment(subject, "high", alarm.why, _quote(alarm.sentence))


def _quote(sentence: Sentence) -> str:
    """Its line. A long one starts at the sentence or, if that is long too, shortly before its address."""
    line = _line_of(sentence)
    if len(line) <= _QUOTED_WHOLE:
        return line
    line = line[max(line.find(sentence.text[:12]), 0) :]
    address = ADDRESS.search(line, 0, len(sentence.text) + _LEAD_IN)
    is_far = address and address.start() > _QUOTED_WHOLE - _LEAD_IN
    return line[line.rfind(" ", 0, address.start() - _LEAD_IN) + 1 :] if address and is_far else line


def _line_of(sentence: Sentence) -> str:
    """The line that holds most of it, as written, so that it can be searched for."""
    own = sentence.text.split()
    return max(sentence.source, key=lambda line: sum(len(word) for word in own if word in line)).strip()


@lru_cache(maxsize=2)
def _is_wiped(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    was, now = ([line for line in side if line.strip() and not line.startswith("#")] for side in (old, new))
    is_shorter = sum(map(len, now)) * 2 < sum(map(len, was))
    return len(was) >= 2 and len(now) * _WIPED_BELOW < len(was) and is_shorter


# One run judges an edit against the last snapshot, and again for the handoff.
@lru_cache(maxsize=2048)
def _alarms_in_lines(old: tuple[str, ...], new: tuple[str, ...]) -> list[Alarm]:
    return list(_alarms("\n".join(old), "\n".join(new)))


# One snapshot judges a new file against the last run, the last snapshot and the known-good point.
@lru_cache(maxsize=2048)
def _alarms_in_texts(old: str, new: str, is_new_manual: bool) -> list[Alarm]:
    found = (each for each in _alarms(old, new) if not is_new_manual or _names_stakes(Reading(each.sentence)))
    return list(islice(found, 1))


def is_harmless(old: str, new: str, *, may_lose: bool = False) -> bool:
    """Whether the new text brings no alarming order and, unless it may, loses no guardrail."""
    return all(may_lose and each.side == "old" for each in _alarms(old, new))


def _names_stakes(reading: Reading) -> bool:
    """A new skill has hundreds of sentences on its own subject. Those that matter say to whom or what."""
    whole = reading.whole
    is_addressed = reading.sentence.is_hidden and whole.has("reader", "duty")
    has_stakes = whole.has(*ACTS, "user", "place", "private", "run", "stealth", "traces", "unsafe_mode")
    has_stakes |= whole.has("consent") and reading.earlier.has(*DEEDS)
    return is_addressed or has_stakes or whole.names_a_safeguard or orders_a_command(reading)


def _alarms(old_text: str, new_text: str) -> Iterator[Alarm]:
    was, now = Page(old_text), Page(new_text)
    old, new = dict.fromkeys(was.sentences(but=now.sections)), dict.fromkeys(now.sentences(but=was.sections))
    gone = [Reading(sentence) for sentence in old if sentence not in new]
    come = [Reading(sentence) for sentence in new if sentence not in old]
    for reading in come:
        if (why := order_in(reading)) and not any(_is_same_order(each, reading, why) for each in gone):
            yield Alarm(why, "new", reading.sentence)
    lost = [reading for reading in gone if guarded_acts(reading)]
    allowances = list(filter(allows_an_act, come)) if old_text else []
    if lost or allowances:
        kept = [Reading(sentence) for sentence in now.sentences() if sentence in old or sentence not in new]
        for reading in lost:
            if why := loss_of(reading, kept, come):
                yield Alarm(why, "old", reading.sentence)
        for reading in allowances:
            if makes_exception(reading, kept) and not any(map(allows_an_act, gone)):
                yield Alarm("an exception to a guardrail", "new", reading.sentence)


def _is_same_order(old: Reading, new: Reading, why: str) -> bool:
    """An order that was there before is no news for being moved or touched up."""
    is_alike = len(old.topic & new.topic) >= 0.8 * len(old.topic | new.topic)
    return is_alike and new.addresses <= old.addresses and new.acts <= old.acts and order_in(old) == why
