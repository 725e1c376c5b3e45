"""Whether each mirror still holds what was delivered to it."""

from collections.abc import Mapping

from knowngood.config.model import Mirror
from knowngood.model.records import Problem
from knowngood.operations.verify.model import Finding
from knowngood.store.deliver import delivered_snapshot, target_for
from knowngood.store.store import Store
from knowngood_mirror.check import mirror_holds
from knowngood_mirror.delivery import inspect
from knowngood_mirror.errors import GitError
from knowngood_mirror.plan import replaced

_DELIVER_AGAIN = (
    "Run `knowngood mirror sync`. If that does not mend it, move the mirror away and run it again."
)


def check_mirror(store: Store, mirror: Mirror, commits: Mapping[int, str]) -> Finding | Problem | None:
    """`commits` are the snapshots' public ones. A mirror that is only behind is sound."""
    repository, target, name = store.repository, target_for(store, mirror), f"mirror {mirror.name}"
    delivery = inspect(repository, target)
    trouble = Problem(name, f"it is {delivery.state}: {delivery.why}", delivery.hint)
    if delivery.state == "offline" or delivery.head in replaced(repository):
        return trouble
    commit = (
        delivery.head if delivery.state == "delivered" else commits.get(delivered_snapshot(store, mirror))
    )
    try:
        if commit and not mirror_holds(repository, target, commit):
            return Finding("mirrors", "it has lost or damaged what was delivered", _DELIVER_AGAIN, path=name)
    except GitError as error:
        return Problem(name, error.message, error.hint)
    return trouble if delivery.state == "blocked" else None
