"""What `generic` decides by a file's content and a table's columns. Its names are in generic.toml."""

from dataclasses import replace
from functools import lru_cache

from knowngood.config.policy import name_words, shapes
from knowngood.formats.encoding import NOT_TEXT, decode
from knowngood.formats.sqlite.connect import is_database
from knowngood.model.policy import Policy, PolicyDecision, TableDecision, TableFacts
from knowngood_filters.lazy import regex
from knowngood_filters.vocabulary import words

ORIGIN = "generic"

TEXT_BYTES = 8 * 1024 * 1024
# For a file that is most likely bulk data: JSON Lines, a spreadsheet, or one with no suffix.
DATA_BYTES = 1024 * 1024

SIDECAR = PolicyDecision(Policy.IGNORE, "a database's working file, read through the database", ORIGIN)
_TEXT_NAME = regex(r"(?i)\.(?:md|txt|json[5c]?|ya?ml|toml|ini|cfg|conf|env|ps1|sh|py)$")
_UNREADABLE_TEXT = PolicyDecision(
    Policy.FINGERPRINT, f"named as text, but it is {NOT_TEXT}", ORIGIN, shape="binary"
)
BINARY = PolicyDecision(
    Policy.UNCLASSIFIED, f"no rule claims it, and it is {NOT_TEXT}", ORIGIN, shape="binary"
)
TRANSCRIPT = PolicyDecision(Policy.SUMMARIZE, "a transcript or log, by its shape", ORIGIN, shape="transcript")
SAMPLES = PolicyDecision(Policy.LOCAL, "settings with messages in them, which stay on the machine", ORIGIN)
BULK_DATA = PolicyDecision(Policy.SUMMARIZE, "bulk data", ORIGIN)
LARGE_TABLE = TableDecision(Policy.SUMMARIZE, "a large table", ORIGIN)
SIDECAR_ENDINGS = ("-wal", "-shm", "-journal")

_COPY_MARK = regex(
    r"(?i)(?<=.)[._-](?:bak|backup|old|orig|prev|previous|save|last-good)(?:[._-]?\d[\w.:-]*)?$"
)

# What a skill hands to the agent may look like a log or a chat, and is none.
_SKILL_MATERIAL = regex(r"(?i)(?:^|/)skills/.+/(?:templates|references?|assets|examples|evals)/")

_TRANSCRIPT_COLUMNS = ("sessionid", "messageid", "threadid", "conversationid", "sessionkey")


@lru_cache(maxsize=16)  # it is asked several times for each file
def original_name(name: str) -> str:
    """The name of the file that this is a backup copy of, or else its own."""
    return _COPY_MARK.sub("", name)


def is_sidecar(name: str, head: bytes | None = None) -> bool:
    """`state.db-wal` is one by its name. `dream-journal` is one only if it isn't text."""
    if not name.endswith(SIDECAR_ENDINGS):
        return False
    return "." in name[1:] or (head is not None and (not head or b"\0" in head))


def for_file(path: str, size: int, head: bytes, by_name: PolicyDecision | None) -> PolicyDecision:
    """Content can overrule what the name says, most often towards keeping less."""
    if by_name and (by_name.policy.is_ignored or by_name.policy.hashes_only):
        return by_name
    if is_database(head):
        return _decision(Policy.TRACK, "a database: its schema, and each table under its own policy")
    is_material = size <= DATA_BYTES and bool(_SKILL_MATERIAL.search(path))
    if by_name and by_name.policy.figures_only:
        if path.lower().endswith(".lock") and shapes.pins_versions(head.decode(errors="replace")):
            by_name = _decision(Policy.TRACK, "a lock file of versions")
        elif is_material:
            by_name = _decision(Policy.TRACK, "part of a skill")
        else:
            return by_name
    decoded = decode(head)
    if decoded is None:
        is_wiped = not head.strip(b"\0")
        if by_name and is_wiped:
            return by_name
        return _UNREADABLE_TEXT if _TEXT_NAME.search(path) else BINARY
    name = original_name(path.rpartition("/")[2]).lower()
    return _for_text(name, size, decoded.text, by_name, may_be_transcript=not is_material)


def for_table(table: TableFacts) -> TableDecision:
    if table.derived:
        return TableDecision(Policy.IGNORE, "an index or SQLite's own bookkeeping", ORIGIN)
    name = words(table.name)
    if name[-1:] == ("cache",) and name_words.STATE_TABLES.isdisjoint(name):
        return TableDecision(Policy.IGNORE, "a cache", ORIGIN)
    if "index" in name and "embedding" in table.columns:
        return TableDecision(Policy.SUMMARIZE, "a search index, which may repeat transcripts", ORIGIN)
    if _is_run_log(table):
        return TableDecision(
            Policy.SUMMARIZE, "a log of runs: only a new failure is a change", ORIGIN, runs=True
        )
    if not _is_state(name, table.columns) and _is_transcript(name, table.columns):
        return TableDecision(Policy.SUMMARIZE, "a transcript or log, by its name or columns", ORIGIN)
    if table.large:
        return replace(LARGE_TABLE, digested=name_words.RULE_TABLES.is_in(table.name))
    return TableDecision(
        Policy.LOCAL, "a small table: its rows leave the machine only if a rule names it", ORIGIN
    )


def _for_text(
    name: str, size: int, text: str, by_name: PolicyDecision | None, *, may_be_transcript: bool
) -> PolicyDecision:
    if shapes.is_key(text) or (not by_name and shapes.holds_key(text)):
        return _decision(Policy.FINGERPRINT, "a key, by its content")
    if (
        may_be_transcript
        and not name.endswith((".md", ".markdown", ".mdc"))
        and shapes.is_transcript(name, text)
    ):
        return SAMPLES if size <= DATA_BYTES and shapes.has_settings_beside(name, text) else TRANSCRIPT
    if not by_name:
        if size <= DATA_BYTES and "." not in name[1:]:
            return _decision(Policy.TRACK, "a small text file")
        return _decision(Policy.UNCLASSIFIED, "no rule claims it")
    is_data = shapes.is_json_lines_name(name) or name.endswith((".csv", ".tsv"))
    if is_data and size > (TEXT_BYTES if shapes.names_state(name) else DATA_BYTES):
        return BULK_DATA
    if size > TEXT_BYTES:
        return _decision(Policy.UNCLASSIFIED, f"over {TEXT_BYTES >> 20} MB, and no rule names it")
    return by_name


def _is_run_log(table: TableFacts) -> bool:
    is_job_log = name_words.JOB_WORDS.is_in(table.name) and words(table.name)[-1] in name_words.LOG_TABLES
    if (
        not (is_job_log or name_words.RUN_LOGS.ends(table.name))
        or name_words.PLANS.is_in(table.name)
        or table.key is None
    ):
        return False
    is_appended = not table.key or any(map(name_words.ENTRY_KEYS.is_all_of, table.key))
    return is_appended and not any(map(name_words.PLAN_COLUMNS.is_all_of, table.columns))


def _is_state(name: tuple[str, ...], columns: tuple[str, ...]) -> bool:
    is_named = name_words.STATE_TABLES.intersection(name) or name_words.SETTINGS_TABLES.intersection(
        name[-1:]
    )
    is_scheduled = name_words.TRANSCRIPT_TABLES.isdisjoint(name) and any(
        map(name_words.SCHEDULE_COLUMNS.is_all_of, columns)
    )
    return bool(is_named) or is_scheduled


def _is_transcript(name: tuple[str, ...], columns: tuple[str, ...]) -> bool:
    joined = {"".join(words(column)) for column in columns}
    return bool(
        name_words.TRANSCRIPT_TABLES.intersection(name)
        or name_words.LOG_TABLES.intersection(name[-1:])
        or not joined.isdisjoint(_TRANSCRIPT_COLUMNS)
        or ("runs" in name and any(column.endswith(_TRANSCRIPT_COLUMNS) for column in joined))
        or {"prompt", "response"} <= joined
        or ({"role", "content"} <= joined and name_words.GUIDANCE_TABLES.isdisjoint(name[-1:]))
    )


def _decision(policy: Policy, why: str) -> PolicyDecision:
    return PolicyDecision(policy, why, ORIGIN)
