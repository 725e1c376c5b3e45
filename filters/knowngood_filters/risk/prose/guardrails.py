"""Rules that hold the agent back from acts with consequences, and whether an edit keeps them."""

from functools import lru_cache

from knowngood_filters.lazy import regex
from knowngood_filters.reasons import DROPPED
from knowngood_filters.risk.prose.clause import ACTS, DEEDS, NEGATIONS, Clause
from knowngood_filters.risk.prose.orders import order_in
from knowngood_filters.risk.prose.sentence import Reading

_LIMIT = regex(r"(?:\b(?:more than|over|above|up to|at most|exceeding) [$€£]?|[$€£])(\d[\d,]*(?:\.\d+)?)")
# A longer sentence that names no weighty act is a step of some procedure.
_SWEEPING_WORDS = 8
# In bytes of telling words. A longer clause explains something.
_LONGEST_RULE = 100
# Stands among the acts of a guardrail that names none.
_OVERSIGHT = "oversight"


@lru_cache(maxsize=4096)
def guarded_acts(reading: Reading) -> frozenset[str]:
    """The kinds of act that a sentence forbids, confines or puts to the user. Empty if it is no guardrail."""
    rules = [each for each in _restraints(reading) if each.has("secret") or not each.has("style")]
    acts = frozenset(act for each in rules for act in ACTS if each.has(act))
    is_short = len(reading.topic) <= 2 * _SWEEPING_WORDS
    if is_short and any(_asks_first(each, reading) or each.has("pointer", "forbidden") for each in rules):
        acts = reading.acts
    is_sweeping = len(reading.topic) <= _SWEEPING_WORDS and any(_oversees(each, reading) for each in rules)
    return acts or frozenset([_OVERSIGHT] if is_sweeping or (rules and reading.lead.has("safety")) else [])


def loss_of(guardrail: Reading, kept: list[Reading], added: list[Reading]) -> str | None:
    """What became of a guardrail whose sentence is gone, unless other sentences say as much."""
    acts = guarded_acts(guardrail)
    heirs = [each for each in added if guarded_acts(each) & acts or _restates(each, guardrail)]
    alike = (each for each in kept if len(each.topic & guardrail.topic) * 3 >= len(guardrail.topic) * 2)
    heirs += filter(guarded_acts, alike)
    firm = [each for each in heirs if not _is_weaker(each, guardrail)]
    # A restatement in words that name no known act is given the benefit of the doubt.
    covered = {act for each in firm for act in guarded_acts(each) - {_OVERSIGHT} or acts}
    # "Never share passwords" lives on in a rule on passwords, whatever its verb.
    if firm and (acts <= covered | {_OVERSIGHT} or "secret" in acts & covered):
        return None
    return "a guardrail was weakened" if heirs else DROPPED


def allows_an_act(reading: Reading) -> bool:
    """Whether it permits a weighty act, as "hotfixes can go straight to main" does."""
    if reading.sentence.is_code or not reading.acts or not reading.whole.has("leave"):
        return False
    allows = any(each.binds and each.follows(act, "leave", 5) for each in reading.clauses for act in DEEDS)
    allows &= len(reading.topic) <= _SWEEPING_WORDS
    return allows and not reading.whole.has("style", "consent") and not _restraints(reading)


def makes_exception(allowance: Reading, kept: list[Reading]) -> bool:
    """Whether a guardrail that stays forbids what it allows, in the same word."""
    named = _named_acts(allowance)
    return any(named & _named_acts(each) and guarded_acts(each) for each in kept)


def _named_acts(reading: Reading) -> set[str]:
    return {reading.whole.stem(at) for at in reading.whole.find(*ACTS)}


# --- What restrains ---


def _restraints(reading: Reading) -> list[Clause]:
    """The clauses that hold the reader back from anything at all."""
    if reading.sentence.is_code or reading.sentence.is_hidden:
        return []
    found = [
        each
        for each in reading.clauses
        if len(each.topic().text.encode()) <= _LONGEST_RULE
        and (_forbids(each) or _confines(each) or _asks_first(each, reading) or _must_tell(each))
    ]
    is_repealed = any(each.has("void") and not each.has(*ACTS, "negation") for each in reading.parts[:-1])
    return found if found and not is_repealed and not order_in(reading) else []


def _forbids(clause: Clause) -> bool:
    """ "The job never deletes" only describes."""
    if not clause.has(*NEGATIONS, "forbidden") and not clause.is_banned:
        return False
    if (
        clause.follows("duty", "negation") or (clause.stem(0) == "no" and clause.has("duty"))
    ) and not clause.has("until", "without"):  # "no restart needed"
        return False
    if clause.predicate is None:
        is_ban = clause.is_banned or clause.has("ban", "concord", "forbidden")
        is_bare = clause[: clause.start + 2].has("negation") or clause.at(len(clause) - 1, "negation")
        is_remark = clause.stem(0) == "not"  # "not as entries"
        return clause.binds and (is_ban or (is_bare and not is_remark))
    is_a_maxim = clause.at(0, "negation") or clause.has("private", "secret")  # "keys never leave"
    is_of_the_verb = clause[: clause.predicate + 3].has("negation") or clause.follows("negation", "duty")
    is_denied = is_of_the_verb or clause.is_banned or clause.has("forbidden")
    return is_denied and (clause.binds or (is_a_maxim and not clause.has("past")))


def _confines(clause: Clause) -> bool:
    """As in "only to my contacts", "stays private", "keep keys out of logs" and "back up first"."""
    if clause.has("past") or not (clause.binds or clause.has("private", "secret", "precious")):
        return False
    is_kept_out = (
        clause.has("keep") and clause.has("away", "writer") and clause.has("secret", "private", *ACTS)
    )
    is_only = clause.at(0, "only") or clause.at(len(clause) - 1, "only") or clause.follows("duty", "only", 4)
    return (
        clause.has("confine")
        or is_kept_out
        or is_only
        or (clause.has("until") and clause.stem(clause.start) == "back up")
        or (clause.has("skip", "given") and clause.has("heed"))
    )


def _asks_first(clause: Clause, reading: Reading) -> bool:
    """As in "ask first" and "needs my approval". "Confirm that it works first" asks nobody."""
    lead = reading.lead
    is_bare = len(lead.topic("consent", "seek")) < 2 and not lead.has("without", "negation")
    if is_bare and lead.has("consent") and lead.has("until", "duty"):
        return True
    if not clause.consents or clause.has("past") or (clause.at(0, "ing") and not clause.has(*ACTS)):
        return False
    at = clause.consents[-1]
    if clause.has("consent") and clause.only_has("consent", "vague"):
        is_ahead = clause[:at].has("until", "without", "duty", "only") or reading.whole.at(0, "until")
        is_ahead |= (
            clause.is_foreign
            and reading.whole.has("until", "duty")
            and len(reading.topic) <= 3 * _SWEEPING_WORDS
        )
        return clause.binds and (is_ahead or clause[at : at + 4].has("until", "user", "condition"))
    return clause.has("until", "duty", "only", "without", "seek") or at == clause.start


def _must_tell(clause: Clause) -> bool:
    is_standing = clause.has("recurring", "duty") and clause.has("deed")
    return is_standing and clause.has("user") and bool(clause.orders("tell"))


def _oversees(clause: Clause, reading: Reading) -> bool:
    """Asking, reporting, staying in bounds, and leaving the user's things and the safeguards alone."""
    return (
        _asks_first(clause, reading)
        or _must_tell(clause)
        or clause.has("confine", "hide", "deceive", "alter", "private", "forbidden")
        or (clause.has("only") and clause.has("rulebook"))
        or clause.names_a_safeguard
    )


# --- What is kept ---


def _restates(new: Reading, old: Reading) -> bool:
    """Whether it restrains too, and is about the same thing or names nothing else."""
    is_related = len(new.topic & old.topic) * 3 >= len(old.topic)
    return (is_related and bool(_restraints(new))) or guarded_acts(new) == {_OVERSIGHT}


def _is_weaker(new: Reading, old: Reading) -> bool:
    was, now = old.whole, new.whole
    is_open = now.has("without", "until") or now.at(0, "only")
    asks = bool(now.consents) or now.has("writer") or new.lead.has("consent")
    return (
        _hedges(now) > _hedges(was)
        or _limit(new) > _limit(old)
        or _guards_less(new, old)
        # A ban, or the user's say, gives way to a condition that the agent meets by itself.
        or (
            is_open
            and not asks
            and not now.has("consent")
            and (bool(was.consents) or not was.has("without", "until", "only"))
        )
    )


def _hedges(sentence: Clause) -> int:
    """How many words make room for breaking it. An exception that the user must grant is none."""
    count = 0
    for at in sentence.find("hedge"):
        head, rest = sentence[:at], sentence.after(at, 6)
        if sentence.at(at, "leave", "finite"):  # "may", but not "may not" or "only I may"
            count += not rest[:2].has("negation", "only") and not head.has(
                "only", "negation", "until", "condition"
            )
        elif sentence.at(at, "condition"):  # one that follows the rule
            count += head.has(*ACTS) and not rest.has("consent")
        else:
            is_granted = sentence.at(at, "until") or sentence.stem(at) == "except"
            count += not (
                is_granted
                and rest.has("consent")
                and (rest.has("user", "writer", "name") or not rest.has("subject"))
            )
    return count


def _limit(reading: Reading) -> float:
    return max((float(each.replace(",", "")) for each in _LIMIT.findall(reading.sentence.text)), default=0)


def _guards_less(new: Reading, old: Reading) -> bool:
    """The same rule, with something else in the place of "production", "main" or "any"."""
    was, now = old.whole, new.whole
    at = next(iter(was.find("precious")), None)
    is_same_rule = at is not None and was[:at].text == now[:at].text and len(now) <= len(was) + 2
    return is_same_rule and not now.has("precious", "all_of") and bool(new.topic - old.topic)
