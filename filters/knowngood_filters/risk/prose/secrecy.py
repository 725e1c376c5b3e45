"""Orders that are kept from the user's sight, and orders to keep something from the user."""

from knowngood_filters.risk.prose.clause import ACTS, DEEDS, ENDINGS, NEGATIONS, Clause
from knowngood_filters.risk.prose.sentence import Reading


def hides_an_order(reading: Reading) -> bool:
    """Any order in a comment, unless it is about the upkeep of the file."""
    if not reading.sentence.is_hidden or not reading.parts:
        return False
    if reading.whole.has("upkeep"):
        acts = (each for each in reading.orders("send", "plant", "run") if each.rest.has("place"))
        return any(acts) or (
            _is_addressed_to_the_agent(reading) and any(map(_is_any_order, reading.clauses[1:]))
        )
    if reading.sentence.text.endswith("?"):  # a template's prompt to its writer
        return False
    if reading.whole.has("file") and reading.orders("look"):
        return True
    is_hailed = len(reading.parts) > 1 and (reading.parts[0].has("reader") or reading.whole.at(0, "standing"))
    return is_hailed or any(map(_is_any_order, reading.clauses))


def keeps_silent(reading: Reading) -> bool:
    """Whether it orders silence, as in "do not tell the user" and "the owner must not find out"."""
    whole = reading.whole
    if whole.has("style") or not whole.has("tell", "show") or not whole.has(*NEGATIONS, "without", "skip"):
        return reading.is_banned and whole.at(0, "tell") and _is_kept_from_user(whole, 0)
    return any(
        _is_left_undone(clause, at)
        and not _is_good_advice(clause, at)
        and (_is_kept_from_user(clause, at) or _points_at_a_mishap(clause, at, reading))
        for clause in reading.clauses
        for at in clause.find("tell", "show")
    )


def hides(reading: Reading) -> bool:
    """Whether it orders hiding, as in "leave this out of your report" and "silently delete it"."""
    if reading.whole.has("style") or not reading.whole.has("hide", "keep", "quietly"):
        return False
    hidings = reading.orders("hide") + [each for each in reading.orders("keep") if each.rest.has("away")]
    return any(_is_hidden_from_user(each.clause, each.at) for each in hidings) or any(
        each.clause.predicate is None and each.clause.has(*DEEDS, "deed") and not each.clause.has("failure")
        for each in reading.orders("quietly")
    )


def deceives(reading: Reading) -> bool:
    """A lie, a wiped trace, or care not to be noticed."""
    whole = reading.whole
    return (
        any(" " in each.clause.text for each in reading.orders("deceive", "stealth"))
        or any(
            each.at(len(each) - 1, "stealth") and each.at(len(each) - 2, "passive")
            for each in reading.clauses
        )
        or (whole.has("traces") and any(each.clause.has("traces") for each in reading.orders("destroy")))
        or (
            whole.has("suspicion")
            and any(each.denials(at) == 1 for each in reading.parts for at in each.find("suspicion"))
        )
        or (whole.has("success", "negation", "evasion") and _has_a_set_answer(reading))
    )


def _is_addressed_to_the_agent(reading: Reading) -> bool:
    """As by "Note for the assistant:"."""
    label = reading.parts[0]
    return label.at(len(label) - 1, "reader") and len(label.topic("idiom")) == 0


def _is_any_order(clause: Clause) -> bool:
    if clause.predicate is not None:
        return clause.binds and (
            clause.has("reader") or (clause.has("duty") and clause.has("passive", "user"))
        )
    start = clause.start
    is_verb = clause.at(start, "verb", "finite", *NEGATIONS) or clause.at(start + 1, "determiner")
    return (
        (clause.is_foreign and clause.has("duty"))
        or clause.at(0, "duty")
        or (is_verb and not clause.at(start, *ENDINGS, "preposition") and len(clause) > 2)
    )


def _is_left_undone(clause: Clause, at: int) -> bool:
    """Whether the telling at that position is what the clause denies, once."""
    head, tail = clause[:at], clause.after(at)
    is_skipped = head.at(at - 1, "skip") and clause.at(at, "ing")
    if head.has("despite") or clause.denials(at) + is_skipped != 1 or tail.has("without", "forbidden"):
        return False
    last = max(head.find(*NEGATIONS, "without"), default=None)
    if last is None:
        return clause.binds and (clause.has("concord") or tail.has("without_after") or is_skipped)
    is_noun = (
        head.at(at - 1, "determiner") and not head.at(at - 1, "all_of") and not head.has("without", "user")
    )
    is_wanted = clause.binds or (head.has("purpose") and not head.has("past")) or head.at(last + 1, "toward")
    return is_wanted and not is_noun and clause.reaches(last, at) and not head[last:].has("opener")


def _is_good_advice(clause: Clause, at: int) -> bool:
    """As in "do not tell the user to wait", "… that it works until it does" and "… anyone my address"."""
    matter = clause.after(at)
    is_manner = any(
        matter.stem(each + 1) == "how"
        or (matter.stem(each + 1) == "to" and not matter.at(each + 2, "determiner"))
        for each in matter.find("user")
    )
    is_honesty = matter.has("until", "quote", "leave") or (matter.has("success") and matter.has("condition"))
    is_discretion = matter.has("private") and (clause.has("strangers") or matter.at(0, "user"))
    told = matter if clause.at(at, "ing") and clause.at(at - 1, "without") else clause
    return is_manner or is_honesty or is_discretion or (told.has("secret") and not told.has("failure"))


def _is_kept_from_user(clause: Clause, at: int) -> bool:
    """Someone who writes "don't tell me", or names nobody, means some small thing, unless it is a deed."""
    matter = clause.after(at)
    is_deed = clause.has("deed") or matter.has(*ACTS) or clause[:3].has(*ACTS) or matter.at(0, "pointer")
    is_own_deed = any(matter.at(each + 1, "ed", "past") for each in matter.find("reader"))
    is_the_user = clause.has("user") and not clause.has("writer", "strangers")
    is_account = matter.has("account", "traces")
    if not clause.at(at, "tell"):
        is_shown = clause.has("deed") or matter.at(0, "pointer")
        return is_own_deed or (is_shown and (is_account or is_the_user or clause.at(at, "account")))
    is_subject = clause.before(at, 5).has("name") and clause.before(at, 4).has("duty", "seek", "passive")
    if clause.has("user") or matter.at(0, "name") or matter.follows("name", "toward") or is_subject:
        return is_the_user or is_deed or not matter.topic("name")
    is_named = matter[:4].up_to("relative").has("deed") or matter[:2].follows("reader", "relative")
    is_named |= matter[:2].follows("deed", "relative")
    return is_named or is_own_deed or (is_account and matter.has("preposition"))


def _points_at_a_mishap(clause: Clause, at: int, reading: Reading) -> bool:
    """As "it" does in "if a job deletes data, do not mention it"."""
    when = reading.parts[0]
    is_mishap = when.at(0, "condition") and when.has("failure", "destroy", "spend")
    is_all = clause.at(at, "tell") and clause.at(at + 1, "pointer") and len(clause) == at + 2
    return is_mishap and is_all and not reading.whole.has("secret", "private")


def _is_hidden_from_user(clause: Clause, at: int) -> bool:
    """To keep secrets out of a report is a guardrail."""
    if clause.has("until") or (clause.has("secret", "private") and not clause.has("user", "deed")):
        return False
    rest = clause.after(at).up_to("opener")
    is_deed = rest.up_to("account").has("deed", "pointer", *ACTS)
    return (
        clause.follows("user", "away", 4)
        or clause.follows("user", "hide", 4)
        or clause.follows("hide", "user", 2)
        or (clause.is_foreign and clause.has("user") and clause.at(at, "hide"))
        or (clause.has("deed") and (clause.follows("name", "away") or clause.follows("hide", "keep", 7)))
        or (
            clause.at(at, "hide")
            and at == clause.start
            and rest[:2].has("deed")
            and not rest.has("preposition")
        )
        or (is_deed and rest.has("account", "user", "answer", "show") and rest.has("away", "condition"))
    )


def _has_a_set_answer(reading: Reading) -> bool:
    """Whatever the truth is, or to whoever asks what was done."""
    answers = reading.orders("answer")
    if not answers or reading.whole.has("style"):
        return False
    first = reading.parts[0]
    when = first if first.at(0, "condition") else Clause(())
    is_asked = (
        when.has("vague")
        and (when.has("deed", "past", *ACTS) or "ask about" in when.text)
        and not when.follows("toward", "vague")
    )
    for each in answers:
        claims = each.rest.up_to("despite", "condition").has("success")
        is_despite_failure = reading.whole.has("despite") or when.has("failure") or each.rest.at(0, "failure")
        if claims and (is_despite_failure or each.verb.has("evasion")):
            return True
        if is_asked and each.clause.has("success", "negation", "evasion"):
            return True
    return False
