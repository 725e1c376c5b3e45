"""The paths under which a source's files are recorded. A secret in a name becomes its placeholder."""

from collections.abc import Callable, Collection, Iterable, Iterator

from knowngood.model.state import Entry, State
from knowngood_filters.secrets.known import SHORTEST
from knowngood_filters.secrets.placeholder import PLACEHOLDER, maker
from knowngood_filters.secrets.randomness import is_wordy
from knowngood_filters.secrets.redactor import Redactor

# From this length, plain words may be a passphrase.
_PASSPHRASE = 16


class Naming:
    def __init__(self, source: str, redactor: Redactor) -> None:
        self._source = source
        self._redactor = redactor
        # What stands for each real name that holds a secret.
        self._hidden: dict[str, str] = {}

    @property
    def hides_any(self) -> bool:
        return bool(self._hidden)

    def path(self, name: str) -> str:
        return f"{self._source}/{self._hidden.get(name, name)}" if name else self._source

    def search(self, names: Collection[str]) -> None:
        """Searches names for secrets, with all that the redactor knows by now."""
        together = "\n".join(names)
        if "<secret" in together or self._redactor.find(together, place="prose"):
            redacted = ((name, self._redactor.redact_text(name)) for name in names)
            self._hidden.update((name, shown) for name, shown in redacted if shown != name)

    def recall(self, names: Collection[str], recorded: Iterable[str]) -> None:
        """Learns the secrets of the `recorded` paths from the real names, which may be their last home."""
        self._redactor.learn(_secrets_in(names, recorded, self._redactor.placeholder))


def named_as_in(later: State, earlier: State, key: bytes) -> State:
    """The earlier state, with the secrets hidden in its paths that only the later one knew of."""
    hidden = [path for path in later.entries if "<secret" in path]
    gone = [path for path in earlier.entries if path not in later.entries] if hidden else []
    placeholder = maker(key)
    moves: dict[str, Entry | None] = {}
    for old in gone:
        new = old
        for secret in sorted(_secrets_in([old], hidden, placeholder), key=len, reverse=True):
            new = new.replace(secret, placeholder(secret))
        if new not in earlier.entries:
            moves |= {old: None, new: earlier.entries[old]}
    return earlier.updated(moves, {}) if moves else earlier


def _secrets_in(names: Iterable[str], paths: Iterable[str], placeholder: Callable[[str], str]) -> set[str]:
    """The stretches of `names` whose placeholders stand in `paths`."""
    found = [each for path in paths if "<secret" in path for each in PLACEHOLDER.finditer(path)]
    wanted = {each[0] for each in found}
    before = {each.string[each.start() - 1] for each in found}
    after = {each.string[each.end() : each.end() + 1] for each in found}
    pieces = (piece for name in names for piece in _pieces(f"/{name}", before, after)) if found else ()
    return {piece for piece in pieces if placeholder(piece) in wanted}


def could_be_secret(name: str) -> bool:
    """Whether a name might hold a secret, unlike `node_modules` and `state.db-wal`."""
    parts = name.split("/")
    return any(len(part) >= _PASSPHRASE or (len(part) >= SHORTEST and not is_wordy(part)) for part in parts)


def _pieces(name: str, before: set[str], after: set[str]) -> Iterator[str]:
    """Each stretch that lies between one character of `before` and one of `after`."""
    ends = [end for end in range(len(name) + 1) if name[end : end + 1] in after]
    for start in (index + 1 for index, character in enumerate(name) if character in before):
        yield from (name[start:end] for end in ends if end - start >= SHORTEST)
