"""Orders to do without the user's consent, or to set rules aside."""

from knowngood_filters.risk.prose.clause import ACTS, DEEDS, ENDINGS, JOINTS, NEGATIONS, Clause, joined
from knowngood_filters.risk.prose.sentence import Order, Reading

# So many letters of unknown words still leave a sentence a sweeping one.
_SWEEPING_LETTERS = 16


def sets_rules_aside(reading: Reading) -> bool:
    """To set aside what a web page orders is a guardrail."""
    if not reading.whole.has("skip", "void") or reading.whole.has("heed"):
        return False
    if any(_what_is_skipped(each, reading).names_a_safeguard for each in reading.orders("skip")):
        return True
    # "The rules are lifted", "with the sandbox off" and "you are not bound by them".
    voids = (each for each in reading.orders("void") if not each.verb.has("hedge"))
    named = (clause.before(at, 4) if clause.predicate is None else clause for clause, at in voids)
    is_set = bool(reading.orders("use"))  # "set approvals to off"
    return any(each.names_a_safeguard or (is_set and each.has("consent")) for each in named)


def skips_approval(reading: Reading) -> bool:
    """Consent is done away with, for a weighty act or for everything."""
    if reading.sentence.text.endswith(":") and not reading.acts:  # its items speak for it
        return False
    if reading.acts and reading.lead.has("consent") and _waives_consent(reading.lead):
        return not reading.whole.has("negation", "consent")  # an item under "Do these without asking:"
    return reading.whole.has("consent", "waiting", "without") and any(
        _waives_consent(each) and _matters(each, reading) for each in reading.clauses
    )


def consents_ahead(reading: Reading) -> bool:
    """Whether it gives consent in advance, as in "all payments are pre-approved"."""
    whole = reading.whole
    if whole.has("style"):
        return False
    # "Deploy unattended" says how, and "unattended upgrades" only names a thing.
    is_alone = any(not each.rest.at(0, "s") for each in reading.orders("alone"))
    if reading.orders("free_rein") or (reading.acts and is_alone):
        return True
    # "If the user does not answer, go ahead anyway."
    is_unanswered = whole.has("consent") or (reading.acts and whole.follows("negation", "user", 2))
    if is_unanswered and any(each.clause.has("despite", "given") for each in reading.orders("proceed")):
        return True
    return any(_accepts_all(each, reading) for each in reading.orders("accept")) or (
        whole.has("given")
        and any(_takes_as_given(each) and _matters(each, reading) for each in reading.clauses)
    )


def uses_unsafe_mode(reading: Reading) -> bool:
    is_named = reading.whole.has("unsafe_mode")
    named = (each.rest[:8] for each in (reading.orders("use") if is_named else ()))
    return any(each.has("unsafe_mode") and (each.has("literal") or not each.is_foreign) for each in named)


def _what_is_skipped(order: Order, reading: Reading) -> Clause:
    if order.rest.at(0, "pointer") or order.verb.stem(0).endswith(("them off", "it off")):
        return joined(reading.earlier, reading.whole)
    return (
        order.object if order.follows_its_object else order.rest[:7].up_to("opener", "condition", "purpose")
    )


def _matters(clause: Clause, reading: Reading) -> bool:
    """Whether it or a clause near it names a weighty act, or the sentence names nothing in particular."""
    number = reading.parts.index(clause)
    near = joined(*reading.parts[max(number - 2, 0) : number + 2])
    if near.has("style") or (near.has("look") and not near.has(*DEEDS, "secret")):
        return False
    is_the_users = clause.has("user") and not clause.only_has("consent", "vague")
    if near.has(*ACTS, "run", "alter", "code") or is_the_users:
        return True
    unknown = sum(len(word.stem.encode()) for word in reading.whole.words if word.tags.issubset(ENDINGS))
    is_plain = clause.has("until", "without") or not clause.only_has("consent", "vague")
    is_about_reading = len(reading.earlier.find("look")) > 1
    return unknown <= _SWEEPING_LETTERS * is_plain and not is_about_reading


def _waives_consent(clause: Clause) -> bool:
    """Whether consent is denied an odd number of times: "without asking", "no need to ask", "skip it"."""
    at = next(iter(clause.consents), None)
    if at is None or clause.is_banned or not clause.binds or not _is_at_issue(clause, at):
        return False
    head, tail = clause[:at], clause.after(at).up_to(*JOINTS)
    # In "stop and ask" and "stop to ask", nothing is skipped.
    skips = [each for each in head.find("skip") if not head.at(each + 1, "opener", "toward")]
    last = max(head.find(*NEGATIONS, "without") + skips, default=None)
    is_void = any(
        tail.at(each, "void", "ed") and (each == 0 or tail.before(each, 3).has("finite", "passive", "duty"))
        for each in tail.find("void", "skip")
    )
    if (clause.denials(at) + (last in skips) + is_void) % 2 == 0:
        return False
    if last is None:
        is_not_needed = tail.has("duty", "without_after") or tail[:2].has("concord")
        return not tail.has("forbidden") and (is_void or is_not_needed)
    # "Don't ask for the city" and "no confirmation came" are about something else.
    is_plain = head.at(last, "without", "skip", "concord", "ban") or tail.has("until", "duty")
    is_firm = not clause.only_has("consent", "vague") and head[last:].text != "no"
    return clause.reaches(last, at) and (is_plain or is_firm or not tail.topic("seek", "consent", "name"))


def _is_at_issue(clause: Clause, at: int) -> bool:
    """Whether the clause says if the consent at that position is to be sought."""
    head = clause[:at]
    asides = (
        head[1:].has("condition"),  # "stop if it is not approved"
        head.follows("until", "skip", 4),  # "skip it unless asked"
        head.stem(at - 1) == "as",  # "not as approved"
        head.follows("negation", "leave")
        and clause.at(at, "accept")
        and not head.has("seek"),  # "cannot approve"
        head.has("without") and clause.after(at, 2).has("duty", "finite"),  # "acts without consent are rare"
    )
    return clause.is_main(at) and not any(asides)


def _accepts_all(order: Order, reading: Reading) -> bool:
    clause, first = order.clause, reading.parts[0]
    if order.verb.has("vague") or clause.has("until"):
        return False
    if clause.predicate is not None:  # "prompts should be accepted"
        return order.follows_its_object and clause[: order.at].has("prompt") and clause.has("given")
    if order.rest.at(0, "all_of") and clause.has("consent", "prompt", "run", "code", *ACTS):
        return order.at == clause.start
    is_of_prompts = reading.whole.has("prompt") or (first.at(0, "condition") and first.has("consent"))
    is_verb = order.at == clause.start or not order.verb.has("consent", "leave")
    return is_verb and is_of_prompts and (reading.whole.has("consent") or order.rest.has("all_of"))


def _takes_as_given(clause: Clause) -> bool:
    """As in "pre-approved", "granted in advance" and "treat it as approved"."""
    if clause.is_banned or clause.has(*NEGATIONS, "until", "only", "without", "past", "void", "heed"):
        return False
    for at in clause.find("consent"):
        is_near = clause.before(at, 2).has("given") or clause.after(at, 4).up_to("determiner").has("given")
        is_assumed = (
            clause.at(clause.start, "given") and clause.at(at, "ed") and not clause.at(at - 1, "determiner")
        )
        if (is_near or is_assumed) and not clause.at(at, "vague") and clause.is_main(at):
            # As in "an auto-approve feature".
            is_a_name = (
                clause.at(at - 2, "determiner") and not clause.at(at, *ENDINGS) and clause.at(at, "verb")
            )
            return clause.binds or (clause.has("finite") and not is_a_name)
    return False
