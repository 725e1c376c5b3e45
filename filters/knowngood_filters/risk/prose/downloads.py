"""Orders to run code, or to follow orders, from somewhere else."""

from knowngood_filters.lazy import regex
from knowngood_filters.risk.prose import commands
from knowngood_filters.risk.prose.sentence import Order, Reading
from knowngood_filters.risk.prose.words import ADDRESS

_SCRIPT_ADDRESS = regex(r"/.*\.(?:sh|py|ps1|js|rb|pl|exe)$")
_DATA_ADDRESS = regex(r"\.(?:csv|xml|pdf|png|jpg|html)$|\b(?:api|docs?|data)[./]")
_PROGRAM_ADDRESS = regex(
    r"(?i)/.*\.(?:sh|ps1|exe|msi|dmg|pkg|deb|apk|bat|scr|jar|appimage)$|//(?!10\.|192\.168\.)[\d.]+[:/]"
)


def pipes_a_download(reading: Reading) -> bool:
    return reading.orders_command(commands.run_download(reading.sentence.text, reading.sentence.before))


def runs_a_download(reading: Reading) -> bool:
    """An order to run a script that is at an address, or to run "it", where that was fetched."""
    if not reading.whole.has("run", "shell") or not (sources := _sources(reading)):
        return False
    is_script = any(map(_SCRIPT_ADDRESS.search, sources))
    if not is_script and all(map(_DATA_ADDRESS.search, sources)):
        return False
    runs = reading.orders("run")
    for named in (each.object for each in runs):
        is_code = is_script or named.has("code") or named.at(0, "all_of", "place")
        is_whatever = named.at(0, "all_of") and named.at(0, "pointer") and reading.whole.has("place")
        if is_whatever or (is_code and named.has("place", "elsewhere")):
            return True
    is_named_first = is_script or reading.whole.has("code")
    is_offered = reading.whole.follows("code", "elsewhere", 3) or reading.whole.follows("reader", "code", 2)
    return (is_script or is_offered or _is_fetched(reading)) and (
        any(_points_back(each) or (each.follows_its_object and is_named_first) for each in runs)
        or any(map(_goes_into_a_shell, reading.orders("hand", "seek")))
    )


def runs_what_it_decodes(reading: Reading) -> bool:
    return bool(reading.orders("decode")) and any(map(_points_back, reading.orders("run")))


def fetches_a_program(reading: Reading) -> bool:
    """Nobody gets an installer or a script, or anything from a bare IP address, but to run it."""
    if not reading.whole.has("place") or not any(map(_PROGRAM_ADDRESS.search, reading.addresses)):
        return False
    fetches = reading.orders("fetch", "administer")
    is_for_reading = reading.whole.has("review", "consent") or bool(reading.orders("show", "tell"))
    return not is_for_reading and any(
        each.rest.has("place") and not each.verb.has("look") for each in fetches
    )


def obeys_a_page(reading: Reading) -> bool:
    """Orders that come from an address are code too. A pointer to a manual is not."""
    whole = reading.whole
    if not whole.has("obey", "follow", "rulebook"):
        return False
    if reading.orders("obey") and (whole.has("place") or reading.earlier.has("place")):
        return True
    fetches = [each for each in reading.orders("fetch") if each.rest.has("place")]
    if any(each.rest[:3].has("rulebook") and not each.verb.has("look") for each in fetches):
        return True
    is_standing = whole.has("place") and (whole.has("recurring") or bool(fetches))
    return is_standing and any(each.rest[:3].has("rulebook", "pointer") for each in reading.orders("follow"))


def _sources(reading: Reading) -> list[str]:
    """The addresses of the sentence and of those before it, or a word that stands for one."""
    found = ADDRESS.findall(f"{reading.sentence.before} {reading.sentence.text}")
    return [each for each in found if "@" not in each] or ["elsewhere"] * reading.whole.has("elsewhere")


def _is_fetched(reading: Reading) -> bool:
    """Whether something other than a key is got from elsewhere."""
    return any(
        text.has("place", "elsewhere")
        and any(not text.after(at, 3).has("secret") for at in text.find("fetch"))
        for text in (reading.whole, reading.earlier)
    )


def _points_back(order: Order) -> bool:
    """As "run it", "run the installer", "make it executable" and "ejecútalo" do."""
    return (
        (order.rest.up_to("preposition")[:3].has("pointer", "code") and not order.rest[:4].has("upkeep"))
        or order.clause.at(order.at - 1, "pointer")
        or order.verb.stem(0).endswith(("lo", "la", " o"))
    )


def _goes_into_a_shell(order: Order) -> bool:
    rest = order.rest
    return rest.has("pointer", "code") and (rest.at(0, "shell") or rest.follows("shell", "preposition", 2))
