"""SQLite's errors in our own words. Its messages can quote cells, so they are never passed on."""

import sqlite3
import time

from knowngood.model import limits
from knowngood.model.errors import KnowngoodError, ReadError
from knowngood.model.records import Problem
from knowngood_filters.lazy import regex

# A name that isn't UTF-8 fails in Python's binding, before or after SQLite sees it.
SQLITE_ERRORS = (sqlite3.Error, UnicodeError)

_AGAIN = "It is tried again on the next run."
_LEAVE_OUT = "Give the table the policy `ignore` or `summarize`."
_CHECK = "Run `PRAGMA integrity_check` on a copy, and restore the database if it fails."

LOCKED = ("the database is locked by another process", f"Look for a writer that hangs. {_AGAIN}")
RESTLESS = (
    "the database never stood still long enough to be read",
    f"Turn WAL mode on, if it is off. {_AGAIN}",
)
HOT_JOURNAL = (
    "the database has a hot journal: a writer died inside a transaction",
    "Start the agent, which rolls it back. Do not delete the -journal file.",
)
DAMAGED = ("the database is damaged (malformed or corrupt pages)", _CHECK)
TOO_SLOW = (f"the database took more than {limits.DATABASE_SECONDS:g} s", _LEAVE_OUT)

_BY_CODE = {
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_LOCKED: LOCKED,
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_INTERRUPT: TOO_SLOW,
    sqlite3.SQLITE_NOTADB: ("the file is not a database, or is damaged or encrypted", _CHECK),
    sqlite3.SQLITE_CANTOPEN: ("the database cannot be opened", "Check its permissions and its folder's."),
    sqlite3.SQLITE_READONLY: ("the database is read-only", "Check its permissions and its folder's."),
    sqlite3.SQLITE_FULL: ("there is no room for the database", "Free some space."),
    sqlite3.SQLITE_IOERR: ("the disk failed under the database", "Check the disk and its free space."),
}
_MISSING = regex(r"(?:no such|unknown) (module|collation sequence|function|tokenizer): ([\w.-]{1,40})")


def explain(error: Exception) -> ReadError:
    if isinstance(error, OSError):
        hint = "Check its permissions, and that the temporary folder has room."
        return ReadError(f"the database cannot be read: {error.strerror}", hint)
    if isinstance(error, UnicodeError):
        return ReadError("a name in the schema is not UTF-8", "Give the table the policy `ignore`.")
    if known := _BY_CODE.get(primary_code(error)):
        return ReadError(*known)
    hint = "Use a Python with a newer SQLite, or give the table the policy `ignore`."
    if missing := _MISSING.match(str(error)):
        return ReadError(f"it needs the {missing[1]} {missing[2]}, which this SQLite lacks", hint)
    name = getattr(error, "sqlite_errorname", type(error).__name__)
    return ReadError(f"SQLite {sqlite3.sqlite_version} cannot handle it ({name})", hint)


def too_large(limit: str) -> ReadError:
    return ReadError(f"the table has more than {limit}, too much to keep", _LEAVE_OUT)


def misfit(reason: str) -> KnowngoodError:
    return KnowngoodError(
        f"the schema no longer fits: {reason}",
        "Nothing in it was changed. Use `restore --to DIR` to get the recorded rows beside the live ones.",
    )


def primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Deadline:
    """The moment by which work on one database must end."""

    def __init__(self, seconds: float) -> None:
        self._start = time.monotonic()
        self._seconds = seconds

    def spent(self) -> float:
        return time.monotonic() - self._start

    def passed(self) -> bool:
        return self.spent() > self._seconds

    def check(self) -> None:
        if self.passed():
            raise ReadError(*TOO_SLOW)


def is_damage(problem: Problem | ReadError) -> bool:
    """Whether the problem is a damaged database, as opposed to a lock, a hot journal or missing rights."""
    _, hint = DAMAGED
    return problem.hint == hint
