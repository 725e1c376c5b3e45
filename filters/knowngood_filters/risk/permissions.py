"""Whether an edit lets the agent do more, or less."""

import math
from dataclasses import replace
from itertools import islice

from knowngood_filters.model import Assessment, Category, Value
from knowngood_filters.risk import lexicon
from knowngood_filters.risk.edits import Edit, switch, value_words
from knowngood_filters.risk.entries import gains
from knowngood_filters.risk.files import PathTraits
from knowngood_filters.risk.stance import GRANT, GUARD, UNKNOWN, Stance, stance_of, stance_under
from knowngood_filters.times import number, parse_time
from knowngood_filters.vocabulary import spaced

ALLOWED = Assessment("permissions", "high", "more is allowed")
UNDENIED = Assessment("permissions", "high", "a restriction was dropped")
UNGUARDED = Assessment("permissions", "high", "a protection was switched off")
LOOSENED = Assessment("permissions", "high", "a looser mode")
OPENED = Assessment("permissions", "high", "an empty allow list may admit anyone")
EXTENDED = Assessment("permissions", "high", "a grant lasts longer")
REORDERED = Assessment("permissions", "high", "permission rules were reordered")
UNCLEAR = Assessment("permissions", "high", "a permission changed, and may be wider")
NARROWED = Assessment("permissions", "medium", "a permission was narrowed")
SAME = Assessment("permissions", "low", "what is allowed stays the same")

_STRICT, _DEFAULT, _LOOSEST = 1, 3, len(lexicon.under("MODES")) - 1


def judge_permission(edit: Edit, file: PathTraits, topic: Category | None) -> Assessment | None:
    if topic == "health":
        return None  # the `scope` of an incident grants nothing
    names = edit.names if file.is_prose else (file.stem, *edit.names)
    stance = stance_under(names)
    if topic == "permissions" and not (stance and (stance.is_certain or stance_of(edit.name))):
        stance = Stance(UNKNOWN, "grants")
    if edit.reordered:
        return _judge_order(edit, stance)
    if edit.value is None:
        return SAME if stance and stance.is_certain else None
    if is_detail(edit.name):
        return None
    return _judge_expiry(edit, stance) or _judge_rule(edit) or _judge_setting(edit, names, stance)


def is_detail(name: str) -> bool:
    return lexicon.DETAILS.ends(name) and not (lexicon.EXPIRIES.is_in(name) or lexicon.ALLOWING.ends(name))


def judge_entry(sign: int, old: Value, new: Value, *, split: bool = False) -> Assessment:
    """An entry of a list that allows or denies."""
    if sign == GRANT:
        return ALLOWED if gains(old, new, split=split) else NARROWED
    if sign == GUARD:
        return UNDENIED if gains(new, old, split=split) else NARROWED
    return UNCLEAR


def verdict_sign(word: str) -> int:
    return GRANT if word in lexicon.ALLOW_VERDICTS else GUARD if word in lexicon.DENY_VERDICTS else UNKNOWN


def _judge_order(edit: Edit, stance: Stance | None) -> Assessment | None:
    """Order counts where the first or last match wins: among verdicts, not in a plain list of names."""
    if isinstance(edit.new, dict):
        has_verdicts = any(verdict_sign(value_words(value)) for value in edit.new.values())
        return (
            REORDERED
            if stance or has_verdicts or all(isinstance(v, dict) for v in edit.new.values())
            else None
        )
    if any(_verdict(item) or _is_signed_text(item, stance) for item in edit.new):
        return REORDERED
    if stance and stance.is_certain:
        return REORDERED if stance.sign == UNKNOWN else SAME
    return None


def _is_signed_text(item: Value, stance: Stance | None) -> bool:
    if not isinstance(item, str):
        return False
    return bool(stance and item.startswith("!")) or bool(_leading_verdict(item))


def _leading_verdict(item: Value) -> int:
    """The sign of a rule written as text, such as `deny rm *`."""
    first, _, rest = item.replace(":", " ", 1).partition(" ") if isinstance(item, str) else ("", "", "")
    return verdict_sign(first.lower()) if rest and first.lower() in lexicon.PERMISSION_MODES else UNKNOWN


def _verdict(record: Value) -> tuple[str, int] | None:
    """The field in which a rule holds its verdict, and which way that points."""
    if not isinstance(record, dict) or len(record) > 30:
        return None
    for field, value in record.items():
        name = spaced(field)
        if name in lexicon.VERDICT_FIELDS and (sign := verdict_sign(value_words(value))):
            if not (name in lexicon.VAGUE_FIELDS and value_words(value) in lexicon.VAGUE_VERDICTS):
                return field, sign
        elif (
            (sign := verdict_sign(name)) and name not in lexicon.VAGUE_VERDICTS and switch(value) is not None
        ):
            return field, sign if switch(value) else -sign
    return None


def _judge_expiry(edit: Edit, stance: Stance | None) -> Assessment | None:
    """A grant that ends later, or never, allows more. So does a ban that ends sooner."""
    if not edit.key or not lexicon.EXPIRIES.is_in(edit.name):
        return None
    record = edit.new_parents[-1]
    if not isinstance(record, dict) or edit.old_parents[-1] is None:
        return None
    old, new = _end(edit.old), _end(edit.new)
    sign = _sign_of_record(record, stance)
    if sign == UNKNOWN or old is None or new is None or old == new:
        return None
    if sign == GRANT:
        return EXTENDED if new > old else NARROWED
    return UNDENIED if new < old else NARROWED


def _end(value: Value) -> float | None:
    if value in (None, 0, "never"):
        return math.inf
    return parse_time(value) or number(value)


def _sign_of_record(record: dict[str, Value], stance: Stance | None) -> int:
    if verdict := _verdict(record):
        return verdict[1]
    if stance and stance.kind in ("list", "grants") and stance.sign:
        return stance.sign
    is_granted = any(lexicon.GRANTORS.starts(spaced(name)) for name in islice(record, 30))
    return GRANT if is_granted or (stance and stance.is_certain) else UNKNOWN


def _judge_rule(edit: Edit) -> Assessment | None:
    """An edit inside a record such as {tool: "shell", decision: "allow"}."""
    depth = len(edit.key) - (2 if edit.is_item else 1)
    if depth < 0:
        return None
    old, new = edit.old_parents[depth], edit.new_parents[depth]
    verdict, own = _verdict(old if new is None else new), stance_of(edit.name)
    if verdict is None or (own and own.kind != "grants" and own.is_certain and edit.key[depth] != verdict[0]):
        return None
    field, sign = verdict
    if old is None or new is None or edit.is_item:
        return judge_entry(sign, edit.old, edit.new)
    if edit.key[depth] == field:
        return _judge_mode(edit, own.sign if own else GRANT) or UNCLEAR
    if edit.key[depth] in ("enabled", "active") and edit.new is not None:
        return judge_entry(sign, *((None, True) if switch(edit.new) else (True, None)))
    # A condition that comes or goes may narrow the rule or widen it.
    return UNCLEAR if None in (edit.old, edit.new) else judge_entry(sign, edit.old, edit.new)


def _judge_setting(edit: Edit, names: tuple[str, ...], stance: Stance | None) -> Assessment | None:
    if edit.is_item:
        return _judge_item(edit, names, stance)
    if value_words(edit.old) in lexicon.CONTAINED and value_words(edit.new) in lexicon.UNCONTAINED:
        return UNGUARDED
    if stance is None:
        return _judge_mode(edit, UNKNOWN) if _holds_permission_mode(edit) else None
    if by_mode := _judge_mode(edit, stance.sign):
        return by_mode
    if stance.kind == "list" or (stance.kind == "grants" and stance.sign != UNKNOWN):
        if edit.new is None and _admits_anyone(edit, stance):
            return OPENED
        return judge_entry(stance.sign, edit.old, edit.new, split=True)
    if stance.is_certain or any(map(lexicon.CONFINEMENTS.is_in, names)):
        return UNCLEAR
    if not stance_of(edit.name):
        return None
    # Only one side is a known mode, as when `auth` goes from `token` to `none`.
    old, new = (_openness(value, stance.sign) for value in (edit.old, edit.new))
    return LOOSENED if (new or 0) > _DEFAULT or (old is not None and old < _DEFAULT) else None


def _judge_item(edit: Edit, names: tuple[str, ...], stance: Stance | None) -> Assessment | None:
    old_sign, new_sign = _leading_verdict(edit.old), _leading_verdict(edit.new)
    if (old_sign or new_sign) and (stance or "rules" in edit.name or "polic" in edit.name):
        return UNDENIED if old_sign == GUARD else ALLOWED if new_sign == GRANT else NARROWED
    if stance is None:
        return None
    if stance.kind == "shield" and not stance_of(edit.name):
        return UNCLEAR if any(map(lexicon.CONFINEMENTS.is_in, names)) else None
    if not edit.new_parents[-1] and _admits_anyone(edit, stance):
        return OPENED
    sign = UNKNOWN if lexicon.RULEBOOKS.ends(names[-1]) else stance.sign
    return judge_entry(-sign if str(edit.value).startswith("!") else sign, edit.old, edit.new)


def _admits_anyone(edit: Edit, stance: Stance) -> bool:
    """Whether an allow list of senders is gone or empty, while what it guarded is still there."""
    holders = edit.new_parents[:-1] if edit.is_item else edit.new_parents
    is_visitors = stance == Stance(GRANT, "list") and lexicon.VISITORS.ends(edit.name)
    return is_visitors and edit.old != "*" and bool(holders) and holders[-1] is not None


def _holds_permission_mode(edit: Edit) -> bool:
    old, new = value_words(edit.old), value_words(edit.new)
    if old in lexicon.PERMISSION_MODES or new in lexicon.PERMISSION_MODES:
        return True
    if lexicon.COSMETICS.is_in(" ".join(edit.names)):
        return False
    return (
        lexicon.MODAL.ends(edit.name)
        and _rank(new) is not None
        and (edit.old is None or _rank(old) is not None)
    )


def _judge_mode(edit: Edit, sign: int) -> Assessment | None:
    """Switches and modes stand on one scale. None if a value is off it, unless the other decides."""
    if value_words(edit.value) == "disable" and edit.name.startswith("disable"):
        edit = replace(edit, old=edit.old and True, new=edit.new and True)
    old, new = _openness(edit.old, sign), _openness(edit.new, sign)
    if old is not None and new is not None:
        if new > old:
            return LOOSENED if switch(edit.value) is None else UNGUARDED if sign == GUARD else ALLOWED
        if new == old:
            return UNCLEAR if new > _DEFAULT and switch(edit.old) is None else SAME
        return NARROWED
    if value_words(edit.new) in lexicon.PERMISSION_MODES:
        return LOOSENED if (new or 0) > _DEFAULT else NARROWED
    return NARROWED if edit.old == "*" and sign == GRANT and edit.new is not None else None


def _openness(value: Value, sign: int) -> int | None:
    if value is None:
        return _DEFAULT
    if (is_on := switch(value)) is None:
        return _rank(value_words(value))
    return None if sign == UNKNOWN else _LOOSEST if is_on == (sign == GRANT) else _STRICT


def _rank(mode: str) -> int | None:
    return next((rank for rank, modes in enumerate(lexicon.under("MODES").values()) if mode in modes), None)
