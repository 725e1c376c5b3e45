"""One path in two states, and the changes and receipts that speak of it."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from knowngood.config.policy.resolve import Policies
from knowngood.config.policy.roles import FileRole, role_of
from knowngood.formats import encoding
from knowngood.formats.strict import script_syntax
from knowngood.model import limits, words
from knowngood.model.address import VERSION
from knowngood.model.clock import timestamp
from knowngood.model.policy import Policy, Syntax
from knowngood.model.records import Aspect, Change, Receipt, new_change
from knowngood.model.state import CONTENT, Entry, State, encoding_of, format_of, split_path, tables_of
from knowngood_filters.identity import has_more_values
from knowngood_filters.model import Assessment, Category, Context, Difference, Key, Skip, Topic
from knowngood_filters.noise.classify import classify
from knowngood_filters.pointer import covers, format_key, parse_key
from knowngood_filters.reasons import GUARDED, is_guarded
from knowngood_filters.secrets.placeholder import PLACEHOLDER

Finding = Change | Receipt

_ANY_SECRET = "<secret.0000.000000000000>"


def recorded_text(state: State, path: str, part: str = CONTENT) -> str:
    """The redacted text that a state holds of a path. Empty if it holds none, as for a binary file."""
    data = state.read(path, part)
    decoded = None if data is None else encoding.decode_recorded(data, encoding_of(state.entries[path]))
    return decoded.text if decoded else ""


class Findings(NamedTuple):
    changes: list[Change]
    receipts: list[Receipt]


@dataclass(slots=True)
class Pair:
    path: str
    before: State
    after: State
    policies: Policies | None
    # Keys that count as changes whatever the rules say of these two versions.
    never_skip: Collection[str] = ()
    # How many differences are told apart.
    most: float = math.inf
    # Changes that were found between these same versions before, and need not be assessed again.
    assessed: Sequence[Change] = ()
    old: Entry | None = field(init=False)
    new: Entry | None = field(init=False)
    _role: FileRole | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.old, self.new = self.before.entries.get(self.path), self.after.entries.get(self.path)

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (self.old, self.new) if entry]

    @property
    def context(self) -> Context:
        name = self.name
        return Context(
            name,
            old_mtime=self.entries[0].mtime,
            new_mtime=self.entries[-1].mtime,
            rules=self.policies.key_rules(split_path(self.path)[1], name) if self.policies else (),
            topics=self._topics(),
            database=self.entries[-1].kind == "database",
            code=self.is_code,
            settings=bool(self.policies and self.policies.is_settings(name)),
            role=self.role.role,
            role_is_guessed=self.role.is_guessed,
        )

    @property
    def name(self) -> str:
        """The path inside the source by which the profile knows the file's content."""
        read_as = (each.read_as for each in reversed(self.entries))
        return next(filter(None, read_as), split_path(self.path)[1])

    @property
    def loaded_by(self) -> str | None:
        return next(filter(None, (each.loaded_by for each in reversed(self.entries))), None)

    def _topics(self) -> tuple[Topic, ...]:
        """What loads a file knows better what it is than the names of the folders around it."""
        topics = self.policies.topics(self.name) if self.policies else ()
        role = self.role.role if self.loaded_by else None
        if role == "instructions":
            return (*(topic for topic in topics if topic.key), Topic("", role))
        return (Topic("", role),) if role == "memory" else topics

    @property
    def role(self) -> FileRole:
        """What the agent does with the file. A reference on either side counts."""
        if self._role is None:
            name = split_path(self.path)[1]
            entry = next((each for each in reversed(self.entries) if each.role), self.entries[-1])
            self._role = role_of(name, entry, self.policies.role(name) if self.policies else None)
        return self._role

    @property
    def is_output(self) -> bool:
        """Whether it is work product or runtime. What is only summarized has rules of its own."""
        if self.role.role == "runtime":
            return not any(entry.policy.figures_only or entry.policy.is_ignored for entry in self.entries)
        return self.role.role == "work"

    @property
    def syntax(self) -> Syntax | None:
        """How the agent reads the file, if a profile or the file's first line says."""
        if named := self.policies and self.policies.syntax(self.name):
            return named
        is_text = format_of(self.entries[0]) == "text"
        return script_syntax(self.text(self.before if self.old else self.after)) if is_text else None

    @property
    def is_code(self) -> bool:
        return self.runs_unasked or bool((syntax := self.syntax) and syntax.is_code)

    @property
    def runs_unasked(self) -> bool:
        return self.role == FileRole("code", is_guessed=False)

    @property
    def is_transient(self) -> bool:
        """Whether the file is there only while its agent runs."""
        return bool(self.policies and self.policies.is_transient(split_path(self.path)[1]))

    def continuing(self, earlier: "Pair") -> "Pair":
        """The pair as if this path had held before what another one did."""
        return replace(self, before=self.before.updated({self.path: earlier.old}, {}))

    def text(self, state: State, part: str = CONTENT) -> str:
        """One side's redacted text. Placeholders made with two different keys cannot be told apart."""
        text = recorded_text(state, self.path, part)
        rekeyed = self.before.key_id not in ("", self.after.key_id)
        return PLACEHOLDER.sub(_ANY_SECRET, text) if rekeyed else text

    def judge(self, differences: list[Difference]) -> Iterator[Finding]:
        context = self.context
        assessed = {
            (each.key, each.line, each.kind): each for each in self.assessed if each.aspect == "content"
        }
        for difference, skip in zip(differences, classify(differences, context), strict=True):
            if skip and not (difference.key and format_key(difference.key) in self.never_skip):
                yield self.receipt(difference, skip)
                continue
            known = assessed.get((format_key(difference.key), difference.line, difference.kind))
            is_same = known and (known.old, known.new) == (difference.old, difference.new)
            yield known if known and is_same else self.change(difference, self.assess(difference, context))

    def assess(self, difference: Difference, context: Context | None = None) -> Assessment:
        if self.is_output:
            return Assessment("other", "low", "the agent's own output, which it does not load")
        if has_more_values([difference.old, difference.new], limits.DIFFERENCES):
            return self.unjudged(difference.key)
        from knowngood.capture.compare.reference import reference_of
        from knowngood_filters.risk.assess import assess

        context = context or self.context
        reference = reference_of(self.policies, context.path)
        if context.path != split_path(self.path)[1]:  # a project's or the system's, over the user's own
            reference = reference._replace(layered=True)
        return assess(difference, context, reference)

    def category(self, key: Key = ()) -> Category:
        """What a place is about, whatever it holds."""
        return self.assess(Difference(key, "added", new="")).category

    def unjudged(self, key: Key) -> Assessment:
        """Anything could hide among so many values."""
        return Assessment(
            self.category(key), "high", f"over {limits.DIFFERENCES:,} values, too many to judge one by one"
        )

    def change(self, difference: Difference, assessment: Assessment, aspect: Aspect = "content") -> Change:
        if aspect in ("content", "link"):
            assessment = self._by_role(difference, assessment)
        if aspect not in ("first", "policy"):
            assessment = self.guarded(difference, assessment)
        quote = (
            f": {words.excerpt(assessment.quote)}"
            if assessment.quote and not self._is_local(difference)
            else ""
        )
        return new_change(
            self.path,
            self.file,
            format_key(difference.key),
            difference.kind,
            difference.old,
            difference.new,
            assessment.category,
            assessment.risk,
            assessment.why + quote,
            difference.item,
            difference.line,
            aspect=aspect,
            local=self._names_local_table(difference) if aspect == "policy" else self._is_local(difference),
            role=self.role.role,
            loaded_by=self.loaded_by,
        )

    def _by_role(self, difference: Difference, assessment: Assessment) -> Assessment:
        """Where the words of an edit have no say in how much it matters."""
        happened = (
            "changed"
            if difference.line
            else {"added": "was added", "removed": "is gone"}.get(difference.kind, "changed")
        )
        if self.name == VERSION:
            return Assessment("tools", "medium", "the agent's version changed")
        if assessment.risk == "high":
            return assessment
        if self.runs_unasked and self.entries[-1].policy.is_comparable:
            is_hook = assessment.category == "hooks" or "hook" in (self.loaded_by or "")
            return Assessment("hooks" if is_hook else "tools", "high", f"code that runs unasked {happened}")
        if self.entries[-1].shape == "opaque":
            is_settings = bool(self.entries[-1].read_as)
            why = f"a file that the agent loads {happened}, and only its hash is kept"
            return Assessment("other", "high" if is_settings else "medium", why)
        return assessment

    def guarded(self, difference: Difference, assessment: Assessment) -> Assessment:
        """High, if a rule guards the place. A change of the whole file touches each of its keys."""
        if is_guarded(assessment) or not self.policies:
            return assessment
        is_whole = not difference.key and difference.line is None
        for rule in self.policies.key_rules(split_path(self.path)[1]):
            if rule.guard and (is_whole or covers(rule.key, difference.key) or _holds(difference, rule.key)):
                why = f"{GUARDED} ({rule.why})"
                if assessment.risk == "high":
                    return replace(assessment, why=f"{why}; {assessment.why}")
                return Assessment(assessment.category, "high", why)
        return assessment

    def receipt(self, difference: Difference, skip: Skip) -> Receipt:
        now = timestamp()
        return Receipt(
            self.path,
            self.file,
            format_key(difference.key),
            skip.skip_class,
            skip.rule,
            skip.why,
            difference.old,
            difference.new,
            first=now,
            last=now,
            local=self._is_local(difference),
        )

    def withheld(self, key: Key = ()) -> Receipt:
        """The receipt for `local` content that one side lacks because it came from a mirror."""
        skip = Skip("activity", "not-mirrored", "the mirror held nothing to compare it with")
        return self.receipt(Difference(key, "changed"), skip)

    @property
    def file(self) -> str:
        return (self.after if self.new else self.before).file(self.path)

    def _names_local_table(self, difference: Difference) -> bool:
        """A policy is public, but not the name of a table whose whole database is local."""
        return bool(difference.key) and any(entry.policy.stays_local for entry in self.entries)

    def _is_local(self, difference: Difference) -> bool:
        return any(policy.stays_local for entry in self.entries for policy in _policies(entry, difference))


def _holds(difference: Difference, pattern: str) -> bool:
    """Whether it is a subtree on the way to the keys that `pattern` matches."""
    above = parse_key(pattern)[: len(difference.key)]
    is_subtree = any(isinstance(side, dict | list) for side in (difference.old, difference.new))
    return is_subtree and covers(format_key(above), difference.key)


def _policies(entry: Entry, difference: Difference) -> Iterable[Policy]:
    """The policies of all that a difference can quote from."""
    yield entry.policy
    for name, table in tables_of(entry).items():
        if not difference.key or difference.key[0] == name:
            yield table.policy
