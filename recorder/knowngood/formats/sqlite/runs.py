"""Where the runs in a log table begin to fail. No cell is quoted, beyond a stock word such as `failed`."""

import sqlite3

from knowngood.formats.sqlite.tables import TableInfo, quote
from knowngood_filters.model import Value
from knowngood_filters.risk import lexicon
from knowngood_filters.risk.edits import switch, value_words
from knowngood_filters.times import number
from knowngood_filters.vocabulary import Terms, spaced

_NEWEST_ROWS = 2000
_NEWEST_FAILURES = 20
_LONGEST_CELL = 39

# The columns that say whose run it was, that hold an exit code or an error, and that hold yes or no.
_SUBJECTS = Terms(
    "Says whose run it was.",
    "job job_id job_name task task_id task_name name worker worker_id service",
    exact=True,
)
_FAILURES = Terms(
    "Holds what went wrong.",
    "exit_code exit_status return_code returncode error error_message error_text failed",
    exact=True,
)
_FLAGS = Terms("True if the run went well.", "ok success succeeded healthy", exact=True)


def failures(connection: sqlite3.Connection, table: TableInfo) -> dict[str, Value]:
    """The newest failed runs, by rowid, without those that only followed another failure of the same job."""
    outcomes = [column for column in table.columns if _holds_outcome(spaced(column))]
    if not outcomes:
        return {}
    subject = next((quote(column) for column in table.columns if spaced(column) in _SUBJECTS), "NULL")
    cells = ", ".join(f"substr(CAST({quote(column)} AS TEXT), 1, {_LONGEST_CELL})" for column in outcomes)
    query = f"SELECT {table.rowid}, {subject}, {cells} FROM {table.scan} ORDER BY 1 DESC LIMIT {_NEWEST_ROWS}"
    rows = connection.execute(query).fetchall()[::-1]
    # Where older rows are out of sight, a job may have been failing all along.
    unsure = len(rows) // 2 if rows and rows[0][0] > 1 else 0
    failing: dict[object, bool] = {}
    found = []
    for place, (rowid, job, *row) in enumerate(rows):
        failure = next(filter(None, map(_failure, outcomes, row)), None)
        if failure and not failing.get(job, place < unsure):
            found.append((str(rowid), failure))
        failing[job] = bool(failure)
    return dict(found[-_NEWEST_FAILURES:])


def _holds_outcome(name: str) -> bool:
    return lexicon.OUTCOMES.ends(name) or _FAILURES.ends(name) or name in _FLAGS


def _failure(column: str, cell: str | None) -> dict[str, Value] | None:
    name, word = spaced(column), value_words(cell)
    if word in lexicon.FAILING:
        return {column: word}
    if _FAILURES.ends(name):
        is_failure = bool(cell) and switch(cell) is not False and number(cell) != 0
    else:
        is_failure = name in _FLAGS and switch(cell) is False
    return {column: "failed"} if is_failure else None
