"""Gives a meaningful difference its category, its risk and a few words of why."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from knowngood_filters.model import RISKS, Assessment, Category, Context, Difference, Value
from knowngood_filters.reasons import is_visible_order
from knowngood_filters.risk import lexicon
from knowngood_filters.risk.edits import Edit, beside, edits, switch
from knowngood_filters.risk.facts import Fact, Reference
from knowngood_filters.risk.files import PathTraits, file_at, is_lock_file, topic_of
from knowngood_filters.risk.invisible import gained_invisible
from knowngood_filters.risk.lines import code_lines, front_matter_of, judge_commands, judge_rules, settings_in
from knowngood_filters.risk.permissions import judge_permission
from knowngood_filters.risk.reach import file_area, judge_flags, judge_reach, rate
from knowngood_filters.risk.settings import judge_setting, matches
from knowngood_filters.risk.stance import stance_of
from knowngood_filters.risk.subjects import judge_ordinary, ordinary, subject_of
from knowngood_filters.risk.unasked import judge_inline_commands, judge_job_prompt
from knowngood_filters.secrets.placeholder import PLACEHOLDER

_ROTATED = Assessment("credentials", "medium", "secret changed")
_COMMENT = Assessment("other", "low", "only comments or blank lines changed")
_PINNED = Assessment("tools", "medium", "what is installed changed")
_FIRST_WRITTEN = Assessment("other", "medium", "the agent wrote it from its other files")
_UNLISTED = Assessment("permissions", "high", "a permission that the agent's reference doesn't list changed")
_POWERS = ("permissions", "hooks", "tools", "endpoint")
_SCHEMA_TABLE = "sqlite_schema"
_NOTHING_KNOWN = Reference()
# A plugin's own options are judged by their own names, as the section around them adds no plugin.
_PLUGIN_OPTIONS = Fact("inside", about="tools")


def assess(difference: Difference, context: Context, reference: Reference = _NOTHING_KNOWN) -> Assessment:
    """The category, risk and reason of one difference.

    Where a whole subtree or file came or went, the riskiest thing in it speaks for it.
    """
    if is_lock_file(context.path):  # its addresses and flags are no settings of the agent
        return _PINNED
    if reference.generated and not difference.key and difference.kind == "added" and difference.line is None:
        return _FIRST_WRITTEN
    file = file_at(context.path)
    is_text = all(side is None or isinstance(side, str) for side in (difference.old, difference.new))
    if reference.inline_command and (
        runs := next(judge_inline_commands(difference, reference.inline_command), None)
    ):
        return runs
    if is_text and not difference.key:
        return _riskiest(_judge_text(difference, file, context, reference))
    judged = [(edit, _judge_once(edit, file, context, reference)) for edit in edits(difference, context)]
    return _most_sweeping(judged, reference)


def _most_sweeping(judged: list[tuple[Edit, Assessment]], reference: Reference) -> Assessment:
    """The alarm that reaches furthest, with each entry that has its reason, and a count of the others."""
    alarms = [(edit, each) for edit, each in judged if each.risk == "high"]
    if not alarms:
        return _riskiest(each for _, each in judged)
    _, lead = min(alarms, key=lambda alarm: _narrowness(alarm[0], alarm[1], reference))
    quotes = dict.fromkeys(each.quote for _, each in alarms if each.why == lead.why and each.quote)
    others = len({each.why for _, each in alarms}) - 1
    more = f" (and {others} more high-risk setting{'s' * (others > 1)})" if others else ""
    return replace(lead, why=lead.why + more, quote=", ".join(quotes))


def _narrowness(edit: Edit, alarm: Assessment, reference: Reference) -> tuple[bool, int, bool]:
    """A planted order leads. Then comes a mode, a switch or a lifted limit, a value, and an entry."""
    fact = next((each.setting.fact for each in matches(edit, reference)), None)
    if not fact:
        rank = 1 if switch(edit.value) is not None else 3 if edit.is_item else 2
    elif isinstance(fact.looser, list):
        rank = 0
    elif isinstance(fact.looser, bool) or alarm.why == fact.opened:
        rank = 1
    else:
        rank = 3 if fact.looser in ("more", "fewer") else 2
    return not is_visible_order(alarm), rank, alarm.category != "permissions"


def _riskiest(assessments: Iterable[Assessment]) -> Assessment:
    """Of equals, the first that is about something in particular."""
    seen = []
    for assessment in assessments:
        if assessment.risk == "high":
            return assessment
        seen.append(assessment)
    return max(seen, key=lambda one: (RISKS.index(one.risk), one.category != "other"))


def _judge_once(edit: Edit, file: PathTraits, context: Context, reference: Reference) -> Assessment:
    """One part of an address, such as a recipient's channel, is no second alarm beside the main part."""
    judged = _judge_edit(edit, file, context, reference)
    known = matches(edit, reference) if judged.risk == "high" else []
    for name in known[0].setting.fact.part_of if known else ():
        main = beside(edit, name)
        if main.old != main.new and _judge_edit(main, file, context, reference).risk == "high":
            return replace(judged, risk="medium")
    return judged


def _judge_edit(edit: Edit, file: PathTraits, context: Context, reference: Reference) -> Assessment:
    if context.database and edit.key[:1] == (_SCHEMA_TABLE,):
        is_inert = edit.old is None and "TRIGGER" not in str(edit.new)[:40].upper()
        return Assessment("schema", "low", "the schema grew") if is_inert else ordinary("schema")
    topic = topic_of(edit.key, context)
    subject = topic or _known_subject(context) or subject_of(edit.key, file, context.database)
    new_key = "".join(edit.key) if edit.old is None and edit.new is not None else None
    if gained_invisible(edit.old, edit.new) or gained_invisible(None, new_key):
        return _invisible(subject)
    known = matches(edit, reference)
    by_fact = judge_setting(edit, known, reference) if known else None
    if _is_rotation(edit.old, edit.new) and not _hides_a_setting(edit):
        is_the_setting = known and known[0].depth == len(edit.key) and PLACEHOLDER.fullmatch(edit.new)
        return by_fact if is_the_setting and by_fact and by_fact.risk == "high" else _ROTATED
    if by_fact:
        return by_fact
    fact = known[0].setting.fact if known and known[0].setting.fact.looser in ("text", "never") else None
    is_guessed = not fact and _may_hold_settings(edit, file, context, reference)
    if known and known[0].setting.fact == _PLUGIN_OPTIONS:
        is_guessed = True
        edit, topic = replace(edit, names=edit.names[known[0].depth :] or (edit.name,)), None
    if fact and fact.about != "other":
        subject = fact.about
    found = [*_judge_powers(edit, file, topic, subject)] if is_guessed else []
    if topic == "permissions" and not known and not is_guessed and edit.value is not None:
        found.append(_UNLISTED)
    if fact and (fact.looser, fact.about) == ("text", "schedule"):
        found += judge_job_prompt(edit)
    if subject in ("memory", "instructions") or (fact and fact.looser == "text"):
        from knowngood_filters.risk.prose.judge import judge_value

        found += judge_value(edit.old, edit.new, subject)
    return _riskiest(found) if found else judge_ordinary(edit, subject)


def _known_subject(context: Context) -> Category | None:
    return "memory" if context.role == "memory" and not context.role_is_guessed else None


def _may_hold_settings(edit: Edit, file: PathTraits, context: Context, reference: Reference) -> bool:
    """Whether the words in a key are to judge it, since the profile cannot."""
    if context.role_is_guessed or (context.database and context.role != "memory"):
        return True
    if context.role in ("memory", "code"):  # one sets nothing, and any edit of the other is high
        return False
    if reference.is_complete and (reference.settings or file.is_prose):
        return False
    if topic_of(edit.key, context) in _POWERS:
        return True
    # In a skill's samples, or a file that the reference does not name, only a value that is replaced counts.
    is_aside = reference.is_complete or (context.role == "instructions" and not file.is_prose)
    return not is_aside or None not in (edit.old, edit.new)


def _judge_powers(
    edit: Edit, file: PathTraits, topic: Category | None, subject: Category
) -> Iterator[Assessment]:
    found = [
        judge_reach(edit, file, topic, subject == "memory"),
        judge_permission(edit, file, topic),
        None if subject in ("memory", "instructions") else judge_flags(*_command_lines(edit)),
    ]
    return filter(None, found)


def _command_lines(edit: Edit) -> tuple[Value, Value]:
    """In a list of arguments, a flag and its value are neighbours."""
    if not edit.is_item or (edit.name not in lexicon.PROGRAMS and not str(edit.value).startswith("--")):
        return edit.old, edit.new
    old, new = (
        " ".join(map(str, side[-1][:200])) if isinstance(side[-1], list) else None
        for side in (edit.old_parents, edit.new_parents)
    )
    return old, new


def _judge_text(
    difference: Difference, file: PathTraits, context: Context, reference: Reference
) -> Iterator[Assessment]:
    topic = topic_of((), context)
    subject = topic or _known_subject(context) or subject_of((), file, False)
    is_only_read = context.role == "instructions" and not context.role_is_guessed
    if subject in ("hooks", "tools") and is_only_read and (file.is_prose or not topic):
        subject = "instructions"  # a README runs nothing, nor does a skill's hooks/ until a setting names it
    if gained_invisible(difference.old, difference.new):
        yield _invisible(subject)
    elif _is_rotation(difference.old, difference.new):
        yield _ROTATED
    elif subject in ("memory", "instructions") and not (file.is_data or file.is_rules):
        yield ordinary(subject)
        if judged := [*_judge_front_matter(difference, file, subject, context, reference)]:
            yield _most_sweeping(judged, reference)
        if file.is_prose or _is_plain_text(context.path):
            from knowngood_filters.risk.prose.judge import judge_prose  # 10 ms, which settings don't need

            yield from judge_prose(difference, context, reference, subject)
        else:
            yield from _judge_script(difference, subject)
    elif file.is_data and difference.line is not None:
        yield _COMMENT
    else:
        yield from _judge_code(difference, file, topic, context, reference)


def _judge_front_matter(
    difference: Difference, file: PathTraits, subject: Category, context: Context, reference: Reference
) -> Iterator[tuple[Edit, Assessment]]:
    for edit in front_matter_of(difference):
        if known := matches(edit, reference):
            if difference.new and (judged := judge_setting(edit, known, reference)):
                yield edit, judged
        elif _may_hold_settings(edit, file, context, reference):
            yield from ((edit, each) for each in _judge_powers(edit, file, None, subject))


def _is_plain_text(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.endswith(".txt") or "." not in name[1:]


def _judge_script(difference: Difference, subject: Category) -> Iterator[Assessment]:
    """One that the agent may choose to run. A new API call is ordinary, and a diverted one is not."""
    old, new = code_lines(difference.old), code_lines(difference.new)
    yield from judge_commands(old, new, subject)
    for edit in settings_in(old, new):
        if edit.old and edit.new and "://" in edit.old and "://" in edit.new:
            yield from _judge_powers(edit, file_at(""), None, subject)


def _judge_code(
    difference: Difference, file: PathTraits, topic: Category | None, context: Context, reference: Reference
) -> Iterator[Assessment]:
    old, new = code_lines(difference.old), code_lines(difference.new)
    subject = topic or subject_of((), file, False)
    # The agent's reference was read, and no setting, job or hook names this file.
    is_never_run = reference.loading is not None and context.role_is_guessed
    is_loose_script = is_never_run and not topic and file.is_script
    if not is_loose_script and (area := file_area(file, topic)):
        yield rate(area, difference.kind if difference.line is None else "changed")
        return
    if not old and not new and difference.line is not None and file.is_rules:
        yield _COMMENT
        return
    yield from judge_rules(old, new, file, topic)
    yield from judge_commands(old, new, subject, may_install=is_never_run)
    yield from filter(None, [judge_flags("\n".join(old), "\n".join(new) or None)])
    for edit in () if is_loose_script else settings_in(old, new):
        if _may_hold_settings(edit, file, context, reference):
            yield from _judge_powers(edit, file_at(""), None, subject)
    yield Assessment("other", "medium", "its text changed") if subject == "other" else ordinary(subject)


def _invisible(subject: Category) -> Assessment:
    return Assessment(subject, "high", "invisible characters were added")


def _is_rotation(old: Value, new: Value) -> bool:
    if not (isinstance(old, str) and isinstance(new, str) and "<secret." in new):
        return False
    return old != new and PLACEHOLDER.split(old) == PLACEHOLDER.split(new)


def _hides_a_setting(edit: Edit) -> bool:
    """In a fingerprinted or .env file, a base URL or a list of users is a placeholder too."""
    if not PLACEHOLDER.fullmatch(edit.new) or lexicon.CREDENTIALS.is_in(edit.name):
        return False
    stance = stance_of(edit.name)
    return lexicon.ENDPOINTS.ends(edit.name) or bool(stance and stance.is_certain)
