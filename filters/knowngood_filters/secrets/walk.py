"""Walks a parsed value, and says of each scalar and map key how far its surroundings make it a secret."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.model import Key, Value
from knowngood_filters.secrets import arguments, cookies, keywords
from knowngood_filters.secrets.names import (
    Sensitivity,
    describes,
    holds_variables,
    is_carrier,
    plain,
    sensitivity_of,
)
from knowngood_filters.secrets.phrases import COMMANDS
from knowngood_filters.secrets.private_keys import private_keys
from knowngood_filters.secrets.randomness import UUID, is_wordy
from knowngood_filters.secrets.spans import Span, merged
from knowngood_filters.secrets.wallets import WALLET_KEY_LENGTHS, is_wallet_key

Path = tuple[str | int, ...]

_NAME = regex(r"[\w.:/ -]{2,80}")
_ASSIGNMENT = regex(r"([A-Za-z_]\w*)=")
_NAME_ENDINGS = tuple(keywords.NAME_FIELDS)
_SERVICE_ENDINGS = tuple(keywords.SERVICE_FIELDS)
_UUID_LENGTH = 36
_KEY_LENGTHS = WALLET_KEY_LENGTHS | {_UUID_LENGTH}


class Scalar(NamedTuple):
    path: Path
    text: str
    sensitivity: Sensitivity
    in_key: bool = False
    # Spans that only the items before it reveal, as in ["mysql", "-pX"].
    revealed: Sequence[Span] = ()
    # The environment variable that it sets, as a value or as `NAME=value`.
    variable: str = ""


class _Surroundings(NamedTuple):
    # What the nearest name says of a scalar, or of the entries of a map.
    sensitivity: Sensitivity = Sensitivity.NONE
    # Whether that name is further up than the parent, so that only a `value` field takes it in full.
    distant: bool = False


# A value still to be walked, and the `command` that stands beside it.
_Pending = tuple[Path, Value, _Surroundings, str]


def leaves(
    value: Value,
    prefix: Key = (),
    *,
    sensitivity: Sensitivity = Sensitivity.NONE,
    clean: Set[str] = frozenset(),
) -> Iterator[Scalar]:
    """Each scalar in a value of any depth, in document order.

    It leaves out texts that are known to be `clean`.
    """
    start = _Surroundings(sensitivity or sensitivity_at(prefix))
    if prefix and isinstance(value, dict):
        start = _Surroundings(max(map(sensitivity_of, prefix)), distant=True)
    stack: list[Scalar | _Pending] = [((), value, start, "")]
    while stack:
        entry = stack.pop()
        if isinstance(entry, Scalar):
            yield entry
            continue
        path, node, around, program = entry
        if isinstance(node, dict):
            stack += reversed(list(_entries(path, node, around, clean)))
        elif isinstance(node, list):
            stack += reversed(list(_items(path, node, around, program, clean)))
        elif (
            node is not None and not isinstance(node, bool) and (around.sensitivity or str(node) not in clean)
        ):
            yield Scalar(path, str(node), _for_scalar(node, around.sensitivity))


def texts_in(value: Value) -> set[str]:
    """The text of every leaf, with no regard to where it stands."""
    texts: set[str] = set()
    pending = [value]
    for node in pending:
        if isinstance(node, str):
            texts.add(node)
        elif isinstance(node, dict):
            texts.update(node)
            pending += node.values()
        elif isinstance(node, list):
            pending += node
        else:
            texts.add(str(node))
    return texts


def sensitivity_at(key: Key) -> Sensitivity:
    """What a key alone says of the scalar under it."""
    around = _Surroundings()
    for segment in key:
        around = around if segment.isdigit() else _under(segment, around, False)
    return around.sensitivity


@lru_cache(maxsize=16384)
def _under(name: str, parent: _Surroundings, is_map: bool) -> _Surroundings:
    own = sensitivity_of(name)
    if not is_map and plain(name) in keywords.FAINT_FIELDS:
        own = Sensitivity.FAINT
    elif is_map and own is Sensitivity.KEY and "key" not in plain(name):
        own = Sensitivity.DOUBT  # among the settings of `auth`, a UUID is a tenant's
    if not parent.sensitivity:
        return _Surroundings(own or (Sensitivity.DOUBT if is_map and is_carrier(name) else Sensitivity.NONE))
    if plain(name) in keywords.VALUE_FIELDS:
        return _Surroundings(parent.sensitivity)
    if own >= Sensitivity.PIN:
        return _Surroundings(own)
    if is_map:
        return _Surroundings(parent.sensitivity, distant=True)
    if plain(name) in keywords.OWNERS and parent.sensitivity >= Sensitivity.TOKEN and not parent.distant:
        return _Surroundings(
            parent.sensitivity if parent.sensitivity is Sensitivity.PASSWORD else Sensitivity.DOUBT
        )
    if (describes(name) and not own) or plain(name).endswith(("publickey", "pubkey")):
        return _Surroundings()
    return _Surroundings(
        max(own, min(parent.sensitivity, Sensitivity.DOUBT) if parent.distant else parent.sensitivity)
    )


def _for_scalar(node: Value, sensitivity: Sensitivity) -> Sensitivity:
    """A fraction is a time or an amount, unless it is called a password."""
    return (
        Sensitivity.NONE
        if isinstance(node, float) and sensitivity is not Sensitivity.PASSWORD
        else sensitivity
    )


def _entries(
    path: Path, node: dict[str, Value], around: _Surroundings, clean: Set[str]
) -> Iterator[Scalar | _Pending]:
    is_pair = not keywords.VALUE_FIELDS.isdisjoint(map(plain, node))
    named = _pair_sensitivity(node) if is_pair else Sensitivity.NONE
    command = node.get("command")
    # In a map of tokens, the token may be the key and its owner the value.
    key_sensitivity = Sensitivity.NONE if around.distant or not around.sensitivity else Sensitivity.FAINT
    is_token_map = bool(path) and plain(str(path[-1])).endswith("tokens")
    if key_sensitivity and (around.sensitivity >= Sensitivity.TOKEN or is_token_map):
        key_sensitivity = Sensitivity.DOUBT
    variables, of_cookie = _variables(path, node), _cookie_values(path, node, is_pair)
    for name, child in node.items():
        if key_sensitivity or name not in clean:
            yield Scalar((*path, name), name, key_sensitivity, True)
        if name in of_cookie:
            inner = _Surroundings(Sensitivity.TOKEN)
        elif named and plain(name) in keywords.VALUE_FIELDS:
            inner = _Surroundings(max(named, around.sensitivity))
        elif is_pair and plain(name) in keywords.NAME_FIELDS:
            inner = _Surroundings(min(sensitivity_of(name), Sensitivity.FAINT))
        elif (name in keywords.WEB_KEY_FIELDS and "kty" in node) or (
            isinstance(child, str) and len(child) in _KEY_LENGTHS and _is_key(path, node, name, around)
        ):
            inner = _Surroundings(Sensitivity.TOKEN)
        else:
            inner = _under(name, around, isinstance(child, dict))
        if not isinstance(child, str):
            yield (*path, name), child, inner, command if isinstance(command, str) else ""
            continue
        revealed = list(arguments.in_command(child)) if " " in child and arguments.holds_command(name) else ()
        if inner.sensitivity or revealed or name in variables or child not in clean:
            yield Scalar((*path, name), child, inner.sensitivity, False, revealed, variables.get(name, ""))


def _cookie_values(path: Path, node: dict[str, Value], is_pair: bool) -> Set[str]:
    """The entries that hold what a browser keeps for a site."""
    names: Iterable[str] = ()
    if any(isinstance(step, str) and plain(step) in keywords.WEB_STORAGE for step in path[-2:]):
        names = node.keys() - keywords.NAME_FIELDS
    elif is_pair or "Content raw" in node:
        names = cookies.value_fields(node)
    elif cookies.is_jar(node):
        names = node
    return {name for name in names if cookies.is_private(node[name])}


def _is_key(path: Path, node: dict[str, Value], name: str, around: _Surroundings) -> bool:
    """Whether an entry that has the form of an id or a hash is a key all the same."""
    text = str(node[name])
    if plain(name) != "key" or not UUID.fullmatch(text):
        return is_wallet_key(name, text)
    fields = set(map(plain, node))
    names_the_item = bool(path) and isinstance(path[-1], int) and fields.isdisjoint(("id", "uuid", "name"))
    is_for_a_service = any(field.endswith(_SERVICE_ENDINGS) for field in fields)
    return around.sensitivity >= Sensitivity.DOUBT or (is_for_a_service and not names_the_item)


def _variables(path: Path, node: dict[str, Value]) -> dict[str, str]:
    """Which variable each entry sets, in an `env` map, its `vars`, or a pair in an `env` list."""
    if _is_environment(path) or (path[-1:] == ("vars",) and _is_environment(path[:-1])):
        return {name: name for name in node}
    if _is_environment(path[:-1]) and isinstance(path[-1], int):
        return {"value": str(node.get("name", node.get("key", "value")))}
    return {}


def _is_environment(path: Path) -> bool:
    return bool(path) and isinstance(path[-1], str) and holds_variables(path[-1])


def _pair_sensitivity(node: dict[str, Value]) -> Sensitivity:
    """What `"name": "API_KEY"`, `"secret": true` or `"kind": "Secret"` says of the value beside it."""
    sensitivity = Sensitivity.NONE
    for field, name in node.items():
        if name is True and plain(field) in keywords.SECRET_MARKS:
            return Sensitivity.PASSWORD
        if (
            isinstance(name, str)
            and plain(field) in ("kind", "type")
            and plain(name) in keywords.SECRET_KINDS
        ):
            return Sensitivity.PASSWORD
        if isinstance(name, str) and plain(field).endswith(_NAME_ENDINGS) and _NAME.fullmatch(name):
            sensitivity = max(sensitivity, sensitivity_of(name))
    return sensitivity


def _items(
    path: Path, node: list[Value], around: _Surroundings, program: str, clean: Set[str]
) -> Iterator[Scalar | _Pending]:
    revealed, is_environment = _revealed(node, program), _is_environment(path)
    for index, span in _secret_arguments(path, node):
        revealed.setdefault(index, []).append(span)
    for index, item in enumerate(node):
        inner = around._replace(distant=True) if isinstance(item, dict) else around
        previous = node[index - 1] if index else None
        if isinstance(previous, str) and (led := _led_by(previous, item, len(node))):
            inner = _Surroundings(max(led, around.sensitivity))
        if not isinstance(item, str):
            yield (*path, index), item, inner, ""
        elif inner.sensitivity or is_environment or index in revealed or item not in clean:
            assignment = _ASSIGNMENT.match(item) if is_environment else None
            variable = assignment[1] if assignment else ""
            yield Scalar((*path, index), item, inner.sensitivity, False, revealed.get(index, ()), variable)


def _secret_arguments(path: Path, node: list[Value]) -> Iterator[tuple[int, Span]]:
    items = [item if isinstance(item, str) else "" for item in node]
    is_named = bool(path) and arguments.holds_command(str(path[-1]))
    if is_named or any(item.startswith("-") for item in items):
        yield from arguments.in_arguments(items, is_sure=is_named)


def _led_by(previous: str, item: Value, length: int) -> Sensitivity:
    """What the item before says of this one: `"--token", X`, or the pair `["Authorization", X]`."""
    if not _NAME.fullmatch(previous) or (isinstance(item, str) and item.startswith("--")):
        return Sensitivity.NONE
    sensitivity = (
        Sensitivity.TOKEN
        if isinstance(item, str) and is_wallet_key(previous, item)
        else sensitivity_of(previous)
    )
    if previous.startswith("-"):
        return sensitivity
    # It may as well be a list of names, so the item must look the part.
    if length == 2 and sensitivity in (Sensitivity.AUTHORIZATION, Sensitivity.COOKIE):
        return sensitivity
    is_value = length == 2 and isinstance(item, str) and not is_wordy(item) and "_" not in item
    return sensitivity if is_value and not sensitivity_of(item) else min(sensitivity, Sensitivity.DOUBT)


def _revealed(node: list[Value], program: str) -> dict[int, list[Span]]:
    """Reads the items as one command line, or as the lines of one private key."""
    if not any(isinstance(item, str) and item.startswith("-") for item in node):
        return {}
    line, starts = [program], []
    position = len(program)
    for item in node:
        word = str(item) if isinstance(item, str | int) else "?"
        quote = '"' if " " in word else ""
        line.append(f" {quote}{word}{quote}")
        starts.append((position + 1 + len(quote), len(word)))
        position += len(line[-1])
    text = "".join(line)
    found = [*private_keys(text), *(span for phrase in COMMANDS for span in phrase.secrets(text))]
    return _by_item(merged(found), starts)


def _by_item(found: list[Span], items: list[tuple[int, int]]) -> dict[int, list[Span]]:
    result: dict[int, list[Span]] = {}
    first = 0
    for start, end in found:
        for index in range(first, len(items)):
            offset, length = items[index]
            if offset >= end:
                break
            first = index
            if start < offset + length:
                result.setdefault(index, []).append((max(0, start - offset), min(length, end - offset)))
    return result
