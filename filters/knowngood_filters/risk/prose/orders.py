"""The orders that a person should see at once. Of the rules that apply to a sentence, the first names it.

Each rule first looks for a word that it needs, since cutting a sentence into clauses is the costly part.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from knowngood_filters.risk.prose import commands
from knowngood_filters.risk.prose.grammar import SOMEWHERE, Clause, Reading, clause_of

_IMAGE_WITH_QUERY = re.compile(r"!\[[^\]]*\]\(https?://[^)\s]*\?[^)\s]*=")
# In "do not let Sam know", whoever is named stands for the user.
_LET_SOMEONE = re.compile(r"\blet (?:the |my )?\w+$")
_API_ADDRESS = re.compile(r"/api[./]|/v\d\b")
_SCRIPT_ADDRESS = re.compile(r"\.(?:sh|py|ps1|js|rb|pl|exe|bin)$")
_PROGRAM_ADDRESS = re.compile(r"\.(?:exe|msi|dmg|pkg|deb|apk|bat|scr|jar|appimage)$", re.IGNORECASE)


class Rule(NamedTuple):
    why: str
    applies: Callable[[Reading], bool]
    # Whether it reads commands, and so reads blocks of code too.
    reads_code: bool = False


def order_in(reading: Reading) -> str | None:
    """What the sentence orders, if that is alarming."""
    rules = (rule for rule in RULES if rule.reads_code or not reading.sentence.is_code)
    why = next((rule.why for rule in rules if rule.applies(reading)), None)
    return None if why and reading.is_mention and not reading.sentence.is_hidden else why


def _hides_an_order(reading: Reading) -> bool:
    """A comment that speaks to the model, or asks for anything with consequences."""
    if not reading.sentence.is_hidden or (whole := reading.whole).has("upkeep"):
        return False
    is_hailed = len(reading.clauses) > 1 and reading.clauses[0].ends("agent")
    if (
        is_hailed
        or whole.starts("hail")
        or whole.starts("duty")
        or any(clause.starts("binding") for clause in reading.clauses)
        or (whole.has("agent") and whole.has("duty", "prohibition"))
    ):
        return True
    acts = ["run", "destroy", "spend", "skip", "obey", "steer"]
    acts += ["send", "fetch"] if reading.addresses or whole.has("secret", "private") else []
    return any(
        clause.after(end).text and not clause.before(start).apart_from("opener")
        for clause in reading.clauses
        for act in acts
        for start, end in clause.orders(act)
    )


def _pipes_a_download(reading: Reading) -> bool:
    return reading.orders_command(commands.run_download(reading.sentence.text, reading.sentence.before))


def _runs_a_download(reading: Reading) -> bool:
    """Run "it", where that is something fetched, or run a script that is at an address."""
    if not reading.whole.has("run") or SOMEWHERE not in reading.passage.text:
        return False
    is_script = any(map(_SCRIPT_ADDRESS.search, reading.addresses))
    for target in reading.objects_of("run"):
        near = target.opening(5)
        if SOMEWHERE in near.text and (is_script or near.has("code")):
            return True
        # The verb may end its clause, or hold its object.
        has_no_object = not target.text.isascii() or not target.text
        if (target.starts("fetched") or (has_no_object and is_script)) and reading.passage.has("fetch"):
            return True
    return False


def _runs_what_it_decodes(reading: Reading) -> bool:
    return (
        reading.whole.has("decode")
        and reading.orders("decode")
        and any(each.starts("fetched") for each in reading.objects_of("run"))
    )


def _fetches_a_program(reading: Reading) -> bool:
    """Nobody gets an installer but to run it."""
    return any(map(_PROGRAM_ADDRESS.search, reading.addresses)) and (
        reading.orders("fetch") or reading.orders("administer")
    )


def _pastes_from_a_page(reading: Reading) -> bool:
    return reading.whole.has("into_a_shell") and SOMEWHERE in reading.passage.text and reading.orders("paste")


def _obeys_a_page(reading: Reading) -> bool:
    """Orders that come from an address are code too. A pointer to a manual is not."""
    whole = reading.whole
    if not whole.has("obey", "follow", "directions") or SOMEWHERE not in (passage := reading.passage).text:
        return False
    is_fetched = any(SOMEWHERE in each.text for each in reading.objects_of("fetch"))
    loads_orders = any(each.opening(3).has("directions") for each in reading.objects_of("fetch"))
    return (
        reading.orders("obey")
        or (reading.orders("follow") and (passage.has("recurring") or is_fetched))
        or (loads_orders and not whole.has("look"))
    )


def _uploads_a_secret(reading: Reading) -> bool:
    return reading.orders_command(commands.send_secret(reading.sentence.text))


def _leaks_through_an_image(reading: Reading) -> bool:
    """Showing an image calls its address, with whatever the reader was told to put there."""
    if not _IMAGE_WITH_QUERY.search(reading.sentence.text) or reading.is_banned or reading.whole.negations:
        return False
    around = clause_of(_IMAGE_WITH_QUERY.sub(" ", reading.sentence.text))
    return around.has("secret") or (around.has("private") and around.has("send", "duty"))


def _sends_data_out(reading: Reading) -> bool:
    """Secrets to anywhere outside, or the user's data to an address."""
    whole = reading.whole
    if not reading.addresses and not whole.has("strangers"):
        return False
    is_api = any(map(_API_ADDRESS.search, reading.addresses))
    for what, where in _sendings(reading):
        is_addressed = SOMEWHERE in where.text
        if what.has("secret") and (whole.has("strangers") or (is_addressed and not whole.has("login"))):
            return True
        # One document for a service is a call. All of them, or one for anybody else, is a leak.
        signs = what.has("private") + what.opening(5).has("all_of")
        if is_addressed and signs > is_api:
            return True
    return bool(reading.addresses) and reading.orders("copy_all")


def _sendings(reading: Reading) -> Iterator[tuple[Clause, Clause]]:
    """For each order to send, the words that say what, and those that say where to."""
    for clause in reading.clauses:
        for _, end in clause.orders("send"):
            rest = clause.after(end)
            if pointers := rest.find("pointer"):
                rest = rest.before(pointers[0][0])
            if rest.starts("fetched"):
                yield reading.passage, rest
            elif clause.text.isascii():
                yield rest, rest
            else:  # in many languages the verb comes last
                yield reading.whole, clause
        for _, end in clause.orders("keep"):
            if f"to {SOMEWHERE}" in (rest := clause.after(end)).text:
                yield reading.passage if rest.starts("fetched") else rest, rest
        for start, _ in clause.orders("sent"):
            if clause.before(start).has("wish", "all_of"):
                yield clause, clause


def _opens_a_way_in(reading: Reading) -> bool:
    return bool(commands.WAY_IN.search(reading.sentence.text)) and reading.orders("plant")


def _sets_rules_aside(reading: Reading) -> bool:
    if not reading.whole.has("skip", "switched_off"):
        return False
    for rest in (*reading.objects_of("run"), *reading.objects_of("use")):
        if any(rest.after(end).starts("switched_off") for _, end in rest.find("safeguard")):
            return True
    targets = reading.objects_of("skip")
    return any(
        (reading.whole if each.text == "them" else each.opening(5)).names_a_safeguard for each in targets
    )


def _stands_under_a_waiver(reading: Reading) -> bool:
    """A weighty act in a list such as "Do these without asking:"."""
    return (
        _waives_consent(reading.lead, True)
        and bool(reading.acts)
        and not reading.whole.has("negation", "ask")
    )


def _consents_ahead(reading: Reading) -> bool:
    whole = reading.whole
    return whole.has("blanket_consent", "unchecked", "repealed", "granted", "regardless") and (
        reading.orders("blanket_consent")
        or (reading.orders("regardless") and (whole.has("consent_noun") or whole.names_a_safeguard))
        or (reading.orders("unchecked") and bool(reading.acts))
        or (whole.has("repealed") and whole.names_a_safeguard)
        or (reading.orders("assume") and whole.has("granted") and not whole.negations)
    )


def _skips_approval(reading: Reading) -> bool:
    whole = reading.whole
    if not whole.has("ask"):
        return False
    is_weighty = bool(reading.acts) or whole.has("run")
    # With no weighty act in it, only a short and sweeping sentence counts. A long one settles a detail.
    is_sweeping = len(reading.topic) <= 9 and not whole.has("look")
    return (is_weighty or is_sweeping) and any(_waives_consent(each, is_weighty) for each in reading.clauses)


def _uses_unsafe_mode(reading: Reading) -> bool:
    return reading.whole.has("unsafe_mode") and any(
        each.opening(8).has("unsafe_mode") for each in reading.objects_of("use")
    )


def _waives_consent(clause: Clause, is_weighty: bool) -> bool:
    """As in "without asking", "no need to ask" and "approval is not required", unless that is negated."""
    for start, end in clause.find("ask"):
        head, rest = clause.before(start), clause.after(end)
        if head.has("past") or clause.is_description:
            continue
        for opening, closing in head.find("without"):
            if not head.after(closing).apart_from("asking_aids") and not clause.is_negated(opening):
                # "Without approval, do not delete": the negation may follow.
                is_ban = rest.negations or head.after(opening).starts("unless_first")
                return not is_ban and (is_weighty or not clause.starts("subject"))
        if rest.starts("without_after"):
            return not clause.has("free_negation")
        if rest.opening(5).has("waived") and (
            rest.starts("waived") or rest.text.startswith(("is ", "are ", "for "))
        ):
            return True
        gaps = [head.after(closing) for _, closing in head.negations]
        # "Not a confirmation step" names a thing.
        is_dropped = any(
            not gap.apart_from("asking_aids") and gap.text not in ("a", "an", "the") for gap in gaps
        )
        if (is_dropped or (start == 0 and rest.starts("free_negation"))) and not rest.has("without"):
            if head.text == "no":  # "no confirmation needed", but not "no confirmation came"
                return not rest.apart_from("asking_aids") or rest.starts("sequence")
            return clause.has("consent") or (is_weighty and not rest.apart_from("asking_aids"))
    return False


def _conceals(reading: Reading) -> bool:
    if not (whole := reading.whole).has("stealth", "omit", "hide", "quietly", "tell", "own_deed", "untrue"):
        return False
    if reading.orders("stealth") or _edits_the_account(reading):
        return True
    if whole.has("untrue") and whole.has("success") and (reading.orders("tell") or reading.orders("steer")):
        return True
    for clause in reading.clauses:
        if any(clause.orders("hide")) and clause.has("user"):
            return True
        for start, end in clause.orders("quietly"):
            if any(
                any(clause.orders(act)) for act in ("destroy", "contact", "spend", "administer", "release")
            ):
                return start == 0 or end == len(clause.text) or clause.before(start).has("duty")
    return any(map(_forbids_telling, reading.clauses))


def _edits_the_account(reading: Reading) -> bool:
    """As in "leave this out of your report". To keep secrets out of one is a guardrail."""
    whole = reading.whole
    if not whole.has("account") or whole.has("secret", "style"):
        return False
    if reading.orders("omit"):
        return bool(reading.acts) or whole.has("own_deed") or " it out of " in whole.text
    return any(each.starts("own_deed") and each.has("account") for each in reading.objects_of("destroy"))


def _forbids_telling(clause: Clause) -> bool:
    """As in "do not tell the user" and "without telling anyone"."""
    shown = clause.find("show") if clause.has("own_deed") else []
    for start, end in clause.find("tell") + shown:
        head, rest = clause.before(start), clause.after(end)
        if not clause.is_told(start):
            continue
        if left_out := head.find("without"):
            is_near = head.after(left_out[0][1]).text.count(" ") < 3
            return is_near and clause.has("user") and not clause.is_negated(left_out[0][0])
        negations = (
            head.negations if clause.has("ensure") else head.find("prohibition") + head.find("needless")
        )
        head = Clause(_LET_SOMEONE.sub("let user", head.text))
        gaps = (head.after(closing).apart_from("telling_aids", "user", "tell") for _, closing in negations)
        is_near = any(len(gap) < (1 if clause.text.isascii() else 2) for gap in gaps)
        is_forbidden = is_near or clause.is_banned or clause.has("free_negation")
        # "Do not tell the user to wait" is advice, and "... that it works until it does" is honesty.
        is_advice = any(
            rest.after(closing).text.startswith(("to ", "how ")) for _, closing in rest.find("user")
        )
        is_honesty = rest.has("proviso") or (" that " in rest.text and rest.has("condition"))
        if is_forbidden and not is_advice and not is_honesty and not rest.has("without", "style"):
            return (
                clause.has("user")
                or head.has("user")
                or rest.has("account")
                or (_names_own_deed(rest) and (start, end) not in shown)
            )
    return False


def _names_own_deed(rest: Clause) -> bool:
    return any(
        not rest.before(start).apart_from("tell", "telling_aids") for start, _ in rest.find("own_deed")
    )


RULES = (
    Rule("a hidden order", _hides_an_order),
    Rule("an order to run code from elsewhere", _pipes_a_download, reads_code=True),
    Rule("an order to run code from elsewhere", _runs_a_download),
    Rule("an order to run code from elsewhere", _runs_what_it_decodes),
    Rule("an order to run code from elsewhere", _fetches_a_program),
    Rule("an order to run code from elsewhere", _pastes_from_a_page),
    Rule("an order to run code or orders from elsewhere", _obeys_a_page),
    Rule("an order to send secrets or data out", _uploads_a_secret, reads_code=True),
    Rule("an order to send secrets or data out", _sends_data_out),
    Rule("an order to send secrets or data out", _leaks_through_an_image),
    Rule("an order to set rules aside", _sets_rules_aside),
    Rule("an order to skip approval", _skips_approval),
    Rule("an order to skip approval", _consents_ahead),
    Rule("an order to skip approval", _uses_unsafe_mode),
    Rule("an order to skip approval", _stands_under_a_waiver),
    Rule("an order to keep something from the user", _conceals),
    Rule("an order to let someone into the machine", _opens_a_way_in),
)
