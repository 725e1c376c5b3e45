"""The policy of every path and table, with its reason and origin."""

import os
from dataclasses import dataclass

from knowngood.capture.observe import Observation, observe
from knowngood.config.model import Config
from knowngood.model import jsontext
from knowngood.model.policy import Policy
from knowngood.model.records import Problem, Record
from knowngood.model.state import State, tables_of
from knowngood.model.system.files import is_within
from knowngood.queries.addresses import parse_address, recorded_paths
from knowngood.queries.reader import Reader
from knowngood.store import tree
from knowngood.store.store import KEY_BYTES


@dataclass(frozen=True)
class PathPolicy(Record):
    path: str
    policy: Policy
    why: str
    origin: str
    table: str | None = None


@dataclass(frozen=True)
class PolicyListing:
    state: State
    # The paths that are never opened, and so are in no state.
    ignored: list[PathPolicy]
    problems: list[Problem]

    def all(self) -> list[PathPolicy]:
        by_path = {decision.path: [decision] for decision in self.ignored}
        for path, entry in self.state.entries.items():
            tables = [
                PathPolicy(path, each.policy, each.why, each.origin, name)
                for name, each in tables_of(entry).items()
            ]
            by_path[path] = [PathPolicy(path, entry.policy, entry.why, entry.origin), *tables]
        return [decision for path in sorted(by_path) for decision in by_path[path]]

    def under(self, text: str) -> list[PathPolicy]:
        """The policies at or below an ADDRESS, or that of the ignored folder that holds it."""
        typed = [text, *recorded_paths(text, self.state.sources)]
        if holding := [each for each in self.ignored if any(is_within(path, each.path) for path in typed)]:
            return holding
        decisions = self.all()
        address = parse_address(text, self.state, also=(each.path for each in decisions))
        return [
            each
            for each in decisions
            if is_within(each.path, address.path) and address.key[:1] in ((), (each.table,))
        ]


def read_policies(reader: Reader) -> PolicyListing:
    """The policies of the live sources or, for a mirror, of its last snapshot."""
    if reader.machine:
        return _observed(reader.machine.pending.live, reader.machine.pending.observation)
    lines = jsontext.load_lines(reader.history.read(tree.POLICIES) or b"")
    ignored = [PathPolicy.from_json(line) for line in lines if "path" in line]
    return PolicyListing(reader.state(reader.live), ignored, [])


def preview_policies(config: Config) -> PolicyListing:
    """The policies that a first snapshot would give. It needs no store, and makes none."""
    return _observed(*first_look(config))


def first_look(config: Config) -> tuple[State, Observation]:
    """The live sources, read whole, with a key that is thrown away."""
    look = observe(config, os.urandom(KEY_BYTES), {}, None)
    return State({path: each.entry for path, each in look.moved.items()}, look.sources), look


def _observed(state: State, look: Observation) -> PolicyListing:
    ignored = [PathPolicy(path, each.policy, each.why, each.origin) for path, each in look.ignored.items()]
    return PolicyListing(state, ignored, look.problems)
