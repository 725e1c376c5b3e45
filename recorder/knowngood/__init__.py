"""A flight recorder for AI agents' runtime state. docs/api.md describes the names below."""

__all__ = [
    "Alert",
    "Change",
    "CheckResult",
    "Checkpoint",
    "Claims",
    "ConfigError",
    "Diff",
    "KnowngoodError",
    "Mark",
    "MirrorState",
    "OpenCheckpoint",
    "Problem",
    "Receipt",
    "Snapshot",
    "SnapshotResult",
    "Status",
    "UsageError",
    "checkpoint",
    "diff",
    "snapshot",
    "status",
]

_HOMES = ("model.errors", "model.records", "api")

# Every hook and every run imports this package, so it loads nothing until asked, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from knowngood.api import CheckResult, Diff, OpenCheckpoint, checkpoint, diff, snapshot, status
    from knowngood.model.checkpoint import Checkpoint, Claims
    from knowngood.model.errors import ConfigError, KnowngoodError, UsageError
    from knowngood.model.records import Alert, Mark, MirrorState, Problem, Receipt, Snapshot
    from knowngood.model.records import BaseChange as Change
    from knowngood.operations.snapshot.result import SnapshotResult
    from knowngood.queries.status import Status
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        name = "BaseChange" if name == "Change" else name  # the dataclass that every kind of change extends
        modules = (import_module(f"{__name__}.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__():
        return sorted({*globals(), *__all__})
