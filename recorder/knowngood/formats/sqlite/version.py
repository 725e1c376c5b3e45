"""The oldest SQLite that databases can be read with."""

import sqlite3

from knowngood.model.errors import ReadError

OLDEST_VERSION = (3, 36)
# From here on, a build that was made with `deserialize` turned on lacks nothing.
_OLDEST_BUILD = (3, 33)


def require_sqlite() -> str:
    """The version that Python was built with, if it is new enough."""
    if sqlite3.sqlite_version_info < _OLDEST_BUILD or not hasattr(sqlite3.Connection, "deserialize"):
        raise ReadError(
            f"SQLite {sqlite3.sqlite_version} is too old, or was built without `deserialize`",
            "Install knowngood under a Python that has SQLite {}.{} or later.".format(*OLDEST_VERSION),
        )
    return sqlite3.sqlite_version
