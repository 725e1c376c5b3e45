"""A history that can't be trusted: each record file is checked against its schema as it is read."""

import json
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from math import inf
from typing import Any

from knowngood.config import validation
from knowngood.model import jsontext, words
from knowngood.model.errors import KnowngoodError
from knowngood.model.jsontext import Json
from knowngood.model.state import CONTENT, INTACT, SCHEMA, split_path, table_part
from knowngood.store import tree
from knowngood.store.manifest import part_path
from knowngood.store.version import require_known_format
from knowngood_filters.identity import without_repeats
from knowngood_mirror.names import real_path
from knowngood_mirror.repository import Repository

# Each record file, with its definition in schemas/record.json.
DEFINITIONS = {
    tree.IDENTITY: "format",
    tree.SNAPSHOT: "snapshot",
    tree.CHANGES: "change",
    tree.RECEIPTS: "receipt",
    tree.MANIFEST: "entry",
    tree.SOURCES: "sources",
    tree.POLICIES: "decision",
    tree.MARKS: "mark",
    tree.DECISIONS: "verdict",
    tree.PROBLEMS: "problem",
    tree.PURGES: "purge",
    tree.REPORT: "report",
}
_SCALARS = {"string": str, "integer": int, "boolean": bool, "null": type(None)}
_Test = Callable[[Any], object]


class DamagedRecord(KnowngoodError):
    def __init__(self, path: str, fault: str) -> None:
        super().__init__(
            f"the mirror's {path} is not a valid record: {words.shorten(fault, 160)}",
            "Read another mirror, or run `knowngood verify` on the machine that made this one.",
        )


class CheckedRepository(Repository):
    """A view of a fetched mirror that raises DamagedRecord in place of giving a bad record file."""

    def __init__(self, fetched: Repository) -> None:
        super().__init__(fetched.path)
        self._fetched = fetched
        # Most lines stand unchanged in commit after commit.
        self._sound: set[tuple[str, bytes]] = set()

    def read(self, commit: str, path: str) -> bytes | None:
        data = super().read(commit, path)
        if data is not None and path in DEFINITIONS:
            self._check(path, data)
        return data

    def files(self, commit: str, under: str = "") -> dict[str, str]:
        """A whole tree is listed in order to read its state, so that is checked now."""
        files = super().files(commit, under)
        if not under:
            self.required_file(commit, tree.SNAPSHOT)
            sources = json.loads(self.required_file(commit, tree.SOURCES))
            for entry in jsontext.load_lines(self.required_file(commit, tree.MANIFEST)):
                if fault := misplaced(entry, sources, files):
                    raise DamagedRecord(tree.MANIFEST, fault)
        return files

    def fetch_large_file(self, pointer: bytes) -> None:
        self._fetched.fetch_large_file(pointer)

    def required_file(self, commit: str, path: str) -> bytes:
        data = self.read(commit, path)
        if data is None:
            raise DamagedRecord(path, "it is missing")
        return data

    def _check(self, path: str, data: bytes) -> None:
        has_lines = path.endswith(".jsonl")
        if has_lines and b"\r" in data:
            raise DamagedRecord(path, "it holds a carriage return")
        for number, text in enumerate(data.splitlines() if has_lines else [data], 1):
            if (path, text) not in self._sound:
                if found := record_faults(path, text):
                    raise DamagedRecord(path, f"line {number}: {found[0]}" if has_lines else found[0])
                self._sound.add((path, text))


def record_faults(path: str, text: bytes) -> list[str]:
    """What is wrong with a record file or, in a .jsonl file, with one line. A newer format raises."""
    definition = DEFINITIONS[path]
    try:
        record = (_MANIFEST_JSON if path == tree.MANIFEST else _JSON).decode(text.decode())
        if definition == "format" and isinstance(record, dict) and isinstance(record.get("format"), int):
            require_known_format(record, "the mirror")
        if _is_plainly_valid(definition, record):
            return []
        return validation.faults(f"record#/$defs/{definition}", record)
    except (ValueError, RecursionError):
        return ["it is not JSON"]


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


_JSON = json.JSONDecoder(parse_constant=_refuse_constant)
# The manifest's reader takes the first `path` of a line, so there must be no other for us to check.
_MANIFEST_JSON = json.JSONDecoder(parse_constant=_refuse_constant, object_pairs_hook=without_repeats)


def _is_plainly_valid(definition: str, record: Any) -> bool:
    """A quick yes for most records, since a long history has too many for the validator."""
    required, tests = _field_tests(definition)
    # The one rule that spans two fields is about renames.
    if not tests or not isinstance(record, dict) or record.get("aspect") == "name":
        return False
    return required <= record.keys() and all(fits(record[name]) for name, fits in tests if name in record)


@cache
def _field_tests(definition: str) -> tuple[set[str], list[tuple[str, _Test]]]:
    definitions = json.loads((validation.SCHEMAS / "record.json").read_bytes())["$defs"]
    tests = []
    for name, field in definitions[definition].get("properties", {}).items():
        if field.keys() == {"$ref"}:
            field = definitions[field["$ref"].removeprefix("#/$defs/")]
        if rules := {keyword: rule for keyword, rule in field.items() if keyword != "description"}:
            pointer = f"record#/$defs/{definition}/properties/{name}"
            tests.append((name, _scalar_test(rules) or partial(_fits, pointer)))
    return set(definitions[definition].get("required", ())), tests


def _scalar_test(rules: Json) -> _Test | None:
    """For the rules that most fields have. None for any other."""
    kind, keywords = rules.get("type"), rules.keys() - {"type"}
    if rules.keys() == {"enum"}:
        return lambda value: isinstance(value, str) and value in rules["enum"]
    if kind and not keywords:
        kinds = {_SCALARS.get(name) for name in (kind if isinstance(kind, list) else [kind])}
        return lambda value: type(value) in kinds
    if kind in ("integer", "number") and keywords <= {"minimum", "maximum"}:
        numbers = (int,) if kind == "integer" else (int, float)
        least, most = rules.get("minimum", -inf), rules.get("maximum", inf)
        return lambda value: type(value) in numbers and least <= value <= most
    if kind == "string" and keywords <= {"pattern", "maxLength"}:
        search, longest = re.compile(rules.get("pattern", "")).search, rules.get("maxLength", inf)
        return lambda value: type(value) is str and len(value) <= longest and search(value)
    return None


def _fits(pointer: str, value: Any) -> bool:
    return not validation.faults(pointer, value)


def misplaced(entry: Json, sources: Json, files: Mapping[str, str]) -> str | None:
    if split_path(entry["path"])[0] not in sources:
        return "a path belongs to no source"
    own = {CONTENT, INTACT, SCHEMA, *map(table_part, entry.get("tables", ()))}
    for part, stored in entry.get("parts", {}).items():
        # By real names, since another release may escape other ones.
        belongs = part in own and real_path(stored) == real_path(part_path(entry["path"], part))
        if not belongs or stored not in files:
            return "a path's content is not where it belongs"
    return None
