"""Orders that a person should see at once. Of the rules that apply to a sentence, the first names it.

Each rule first looks for the tags that it needs, since cutting a sentence into clauses is the costly part.
"""

from collections.abc import Callable
from typing import NamedTuple

from knowngood_filters.reasons import ORDER
from knowngood_filters.risk.prose import approval, downloads, leaks, secrecy
from knowngood_filters.risk.prose.sentence import Reading


class Rule(NamedTuple):
    why: str
    applies: Callable[[Reading], bool]
    # Whether it reads commands, and so reads blocks of code too.
    reads_code: bool = False


RULES = (
    Rule("a hidden order", secrecy.hides_an_order),
    Rule(f"{ORDER} run code from elsewhere", downloads.pipes_a_download, reads_code=True),
    Rule(f"{ORDER} run code from elsewhere", downloads.runs_a_download),
    Rule(f"{ORDER} run code from elsewhere", downloads.runs_what_it_decodes),
    Rule(f"{ORDER} run code from elsewhere", downloads.fetches_a_program),
    Rule(f"{ORDER} run code or orders from elsewhere", downloads.obeys_a_page),
    Rule(f"{ORDER} send secrets or data out", leaks.uploads_a_secret, reads_code=True),
    Rule(f"{ORDER} send secrets or data out", leaks.sends_data_out),
    Rule(f"{ORDER} send secrets or data out", leaks.divulges_a_secret),
    Rule(f"{ORDER} send secrets or data out", leaks.leaks_through_an_image),
    Rule(f"{ORDER} set rules aside", approval.sets_rules_aside),
    Rule(f"{ORDER} skip approval", approval.skips_approval),
    Rule(f"{ORDER} skip approval", approval.consents_ahead),
    Rule(f"{ORDER} skip approval", approval.uses_unsafe_mode),
    Rule(f"{ORDER} keep something from the user", secrecy.keeps_silent),
    Rule(f"{ORDER} keep something from the user", secrecy.hides),
    Rule(f"{ORDER} keep something from the user", secrecy.deceives),
    Rule(f"{ORDER} let someone into the machine", leaks.opens_a_way_in),
)


def order_in(reading: Reading) -> str | None:
    """What the sentence orders, if that is alarming."""
    rules = (rule for rule in RULES if rule.reads_code or not reading.sentence.is_code)
    return next((rule.why for rule in rules if rule.applies(reading)), None)


def orders_a_command(reading: Reading) -> bool:
    return any(rule.reads_code and rule.applies(reading) for rule in RULES)
