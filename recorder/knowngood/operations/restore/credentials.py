"""What a restore does about each credential that changed together with its endpoint."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from knowngood.model.address import Address
from knowngood.model.records import Change
from knowngood.operations.restore.choice import KeepReason
from knowngood.operations.restore.endpoints import Leaf, Move
from knowngood.operations.restore.secrets import Secrets
from knowngood_filters.pointer import overlap, parse_key

_OLD_KEY_IS_GONE = KeepReason(
    "the credential changed with its endpoint, and no live file holds the old one, so both stay",
    hint="Put the old secret in a live file, or go on with it empty: --blank-secrets",
)
_OTHER_ENDPOINT = KeepReason(
    "the credential was used with another endpoint than the live one", hint="Restore its endpoint with it."
)


@dataclass
class Pairing:
    """Keeps each credential beside an endpoint that it was used with."""

    # The live credentials that go with their endpoints, as placeholders by path.
    leaving: dict[str, set[str]] = field(default_factory=dict)
    # Those among them that were not addressed.
    also: list[Address] = field(default_factory=list)
    _held: list[tuple[Leaf, KeepReason]] = field(default_factory=list)

    @classmethod
    def of(cls, moves: Iterable[Move], goes_back: Callable[[Leaf], bool], secrets: Secrets) -> "Pairing":
        pairing = cls()
        for move in moves:
            credential, (old, new) = move.credential, move.credential.secrets
            if not goes_back(move.endpoint):
                pairing._held += [(credential, _OTHER_ENDPOINT)] if old and not new else []
            elif new:
                pairing.leaving.setdefault(credential.path, set()).update(new - old)
                if not secrets.may_blank and not old <= secrets.known.keys():
                    pairing._held += [(move.endpoint, _OLD_KEY_IS_GONE), (credential, _OLD_KEY_IS_GONE)]
                elif not goes_back(credential):
                    pairing.also.append(Address(credential.path, credential.key))
        return pairing

    def why_held(self, change: Change) -> KeepReason | None:
        return next((why for leaf, why in self._held if _holds(change, leaf)), None)


def _holds(change: Change, leaf: Leaf) -> bool:
    if change.path != leaf.path:
        return False
    if change.line is None:
        return overlap(parse_key(change.key), leaf.key)
    sides = ((leaf.old, change.old), (leaf.new, change.new))
    return any(isinstance(hunk, str) and line in hunk.split("\n") for line, hunk in sides)
