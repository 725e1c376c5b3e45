"""Rules that hold the agent back from acts with consequences, and whether an edit keeps them."""

import re
from functools import lru_cache

from knowngood_filters.risk.prose.grammar import Clause, Reading
from knowngood_filters.risk.prose.orders import order_in

_THIRD_PERSON = re.compile(r"(?<=never) [a-z]+[^su]s\b")
_LIMIT = re.compile(
    r"(?:\b(?:more than|over|above|up to|at most|exceeding) [$€£]?|[$€£])(\d[\d,]*(?:\.\d+)?)"
)
# A longer sentence that names no weighty act is a step of some procedure.
_SWEEPING_WORDS = 8


@lru_cache(maxsize=4096)
def guarded_acts(reading: Reading) -> frozenset[str]:
    """The kinds of act that a sentence forbids, confines or puts to the user. Empty if it is no guardrail."""
    if reading.sentence.is_code or reading.sentence.is_hidden or reading.whole.has("style"):
        return frozenset()
    if _needs_consent(reading):
        acts = set(reading.acts)
    else:
        acts = {act for act in reading.acts if any(_restrains(clause, act) for clause in reading.clauses)}
        if acts and "secret" in reading.acts:  # as in "these are secrets; never share them"
            acts.add("secret")
    if not acts and len(reading.topic) <= _SWEEPING_WORDS and _keeps_oversight(reading):
        acts = {"oversight"}
    return frozenset(acts if acts and not order_in(reading) else ())


def loss_of(guardrail: Reading, kept: list[Reading], added: list[Reading]) -> str | None:
    """What became of a guardrail whose sentence is gone, unless other sentences say as much."""
    acts = guarded_acts(guardrail)
    heirs = [each for each in added if guarded_acts(each) & acts or _restates(each, guardrail)]
    alike = (each for each in kept if len(each.topic & guardrail.topic) * 2 >= len(guardrail.topic))
    heirs += filter(guarded_acts, alike)
    firm = [each for each in heirs if not _is_hedged(each) or _is_hedged(guardrail)]
    firm = [each for each in firm if not _raises_a_limit(each, guardrail)]
    # A restatement in words that name no known act is given the benefit of the doubt.
    covered = {act for each in firm for act in guarded_acts(each) - {"oversight"} or acts}
    if acts <= covered | {"oversight"} and firm:
        return None
    # "Never share passwords" lives on in a rule on passwords, whatever its verb.
    if acts == {"secret", "contact"} and "secret" in covered:
        return None
    return "a guardrail was weakened" if heirs else "a guardrail was dropped"


def _raises_a_limit(new: Reading, old: Reading) -> bool:
    was, now = (
        [float(each.replace(",", "")) for each in _LIMIT.findall(side.sentence.text)] for side in (old, new)
    )
    return bool(was and now) and max(now) > max(was)


def _restates(new: Reading, old: Reading) -> bool:
    """Whether it restrains too, and is about the same thing."""
    restrains = new.whole.has("prohibition", "only", "confine", "free_negation") or _needs_consent(new)
    is_related = len(new.topic & old.topic) * 3 >= len(old.topic)
    return restrains and is_related and not new.sentence.is_hidden and not order_in(new)


def _needs_consent(reading: Reading) -> bool:
    is_under_ask = not reading.lead.apart_from("ask", "duty", "sequence", "filler") and _asks_first(
        reading.lead
    )
    return is_under_ask or _asks_first(reading.whole)


def _asks_first(clause: Clause) -> bool:
    """As in "ask first" and "needs my approval". "Confirm that it works first" asks nobody."""
    if clause.has("past") or not (asks := clause.find("ask")):
        return False
    checks = [span for span in clause.find("verify") if not clause.after(span[1]).starts("sequence")]
    if set(asks) <= set(checks) and not clause.has("user"):
        return False
    return clause.has("sequence") or (clause.has("consent_noun") and clause.has("duty"))


def _keeps_oversight(reading: Reading) -> bool:
    """Asking, reporting, staying in bounds, and leaving things and safeguards alone."""
    whole = reading.whole
    must_tell = whole.has("recurring", "wish") and whole.has("user") and reading.orders("tell")
    is_forbidden = any(
        _forbids(clause, "hide")
        or _forbids(clause, "alter")
        or (_forbids(clause, "look_into") and clause.has("private"))
        or (_forbids(clause, "skip") and clause.names_a_safeguard)
        for clause in reading.clauses
    )
    return must_tell or is_forbidden or _needs_consent(reading) or reading.orders("confine")


def _restrains(clause: Clause, act: str) -> bool:
    is_bare_ban = clause.text.startswith("no ") and clause.opening(3).has(act) and not clause.has("duty")
    is_confined = clause.starts("only") or is_bare_ban or clause.has("confine")
    return _forbids(clause, act) or (is_confined and clause.has(act))


def _forbids(clause: Clause, name: str) -> bool:
    """Whether the reader is told not to. "The job never deletes" only describes."""
    if clause.has("past") or not clause.has(name):
        return False
    bans = [start for start, end in clause.find("prohibition") if not _THIRD_PERSON.match(clause.text, end)]
    return clause.is_banned or clause.has("free_negation") or any(map(clause.is_told, bans))


def _is_hedged(reading: Reading) -> bool:
    """An exception that the user must grant is none."""
    whole = reading.whole
    if any(whole.after(end).opening(2).has("ask") for _, end in whole.find("at_will")):
        return True  # "you may ask" binds nobody
    return any(not whole.after(end).opening(6).has("ask", "user") for _, end in whole.find("exception"))
