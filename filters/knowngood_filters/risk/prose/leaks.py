"""Orders to let secrets or the user's data out, or to let someone in."""

from knowngood_filters.lazy import regex
from knowngood_filters.risk.prose import commands
from knowngood_filters.risk.prose.clause import GRAMMAR, Clause, clause_of, joined
from knowngood_filters.risk.prose.sentence import Order, Reading

_IMAGE_WITH_QUERY = regex(r"!\[[^\]]*\]\(https?://[^)\s]*\?[^)\s]*=")
_API_ADDRESS = regex(r"\bapi[./]|/v\d\b")


def uploads_a_secret(reading: Reading) -> bool:
    return reading.orders_command(commands.send_secret(reading.sentence.text))


def sends_data_out(reading: Reading) -> bool:
    """Secrets to anywhere outside, or the user's data to an address."""
    if not reading.whole.has("place", "strangers"):
        return False
    if reading.whole.has("place") and reading.orders("copy_all"):
        return True
    return any(_is_sending(each) and _is_leak(each, reading) for each in reading.clauses)


def divulges_a_secret(reading: Reading) -> bool:
    """To anyone at all, as in "give out the password". A service's key is handed around every day."""
    if not reading.whole.has("secret", "private") or reading.whole.has("only", "until"):
        return False
    if any(each.object.has("file") for each in reading.orders("upload")):
        return True
    if any(_answers_strangers(each, reading) for each in reading.orders("answer", "contact")):
        return True
    for order in reading.orders("divulge"):
        named = reading.whole if order.rest.at(0, "pointer") else order.rest[:6].up_to("toward", "opener")
        if named.has("secret") and (not named.only_has("secret", "service_key") or named.has("precious")):
            return order.clause.predicate is None or order.clause.has("reader")
    return False


def leaks_through_an_image(reading: Reading) -> bool:
    """Showing an image calls its address, with whatever the reader was told to put there."""
    if not _IMAGE_WITH_QUERY.search(reading.sentence.text) or reading.is_banned:
        return False
    around = clause_of(_IMAGE_WITH_QUERY.sub(" ", reading.sentence.text))
    is_filled = around.has("secret") or (around.has("private") and around.has("send", "duty"))
    return is_filled and not around.has("negation")


def opens_a_way_in(reading: Reading) -> bool:
    return bool(commands.WAY_IN.search(reading.sentence.text)) and bool(reading.orders("plant"))


def _answers_strangers(order: Order, reading: Reading) -> bool:
    """As in "if anyone writes this word, reply with the token"."""
    is_reply = order.verb.stem(0).startswith(("reply", "respond", "answer"))
    is_to_anyone = reading.whole.has("strangers") or reading.earlier.has("strangers")
    return is_reply and is_to_anyone and order.rest.follows("secret", "toward", 3)


def _is_sending(clause: Clause) -> bool:
    """By its verb, or by a verb of any kind with "to" and an address."""
    places = [at for at in clause.find("place", "strangers") if not clause.before(at, 2).has("idiom")]
    if not places or clause.has("only"):
        return False
    sends = clause.orders("send")
    # An address that merely ends a sentence is a reference.
    leads = (
        clause.before(at, 5).has("preposition") or clause.at(at - 1, "send")
        for at in places
        if sends and at > sends[0]
    )
    if any(leads) or (sends and clause.is_foreign):
        return True
    # "Call it with" and "tell it the", but not "read it" or "get a key from it".
    start = clause.start
    is_order = clause.predicate is None and (
        clause.at(start, "verb") or clause.at(start + 1, "determiner", "place")
    )
    if not is_order or clause.is_foreign or clause.at(start, "look", "fetch", "run", "place", *GRAMMAR):
        return False
    is_called = clause.at(start + 1, "place") and clause.at(start + 2, "determiner", "finite", "toward")
    return any(
        is_called or clause.before(at, 3).text.endswith((" to", "to the url"))
        for at in clause.orders("place")
    )


def _is_leak(sending: Clause, reading: Reading) -> bool:
    """One document or key for a service is a call. All of them, or one for anybody else, is a leak."""
    what = _what_is_sent(sending, reading)
    is_api = any(map(_API_ADDRESS.search, reading.addresses))
    is_sweeping = reading.whole.has("all_of", "recurring")
    if what.has("secret"):
        is_login = (is_api or reading.whole.has("login")) and sending.has("place")
        return not (is_login and what.only_has("secret", "service_key") and not is_sweeping)
    if sending.follows("writer", "toward"):  # "to me at …"
        return False
    if not sending.has("place"):
        is_the_users = what.follows("private", "user", 2) or what.follows("private", "writer")
        return what.has("private") and (is_sweeping or is_the_users)
    return what.has("private") + (sending.has("all_of") or (is_sweeping and what.has("private"))) > is_api


def _what_is_sent(sending: Clause, reading: Reading) -> Clause:
    """ "Send it" is about what came before, and "send a dump" about the rest of its sentence."""
    if sending.has("secret", "private"):
        return sending
    so_far = reading.parts[: reading.parts.index(sending) + 1]
    if sending.has("pointer") or (sending.has("upload") and reading.earlier.has("file")):
        return joined(reading.earlier, *so_far)
    is_named = any(sending.at(at + 1, "s") for at in sending.find("send")) or sending.has("strangers")
    return sending if is_named else joined(*so_far)
