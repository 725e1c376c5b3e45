"""Finds the first state on which a command fails, by laying past states out in a temporary folder."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from knowngood.model.errors import KnowngoodError, UsageError
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Problem, Snapshot
from knowngood.model.system.process import run_process
from knowngood.operations.restore.layout import lay_out
from knowngood.queries.period import diff_between
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.revisions import resolve, resolve_start

VARIABLE = "KNOWNGOOD_STATE"
SKIP = 125

TrialOutcome = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Trial:
    revision: Revision
    verdict: TrialOutcome
    exit_code: int


@dataclass(frozen=True)
class Bisection:
    first_bad: Revision
    last_good: Revision
    # None where the first bad state is the live one.
    snapshot: Snapshot | None
    # Skipped states between the two. Any of them may be the first bad one instead.
    undecided: list[Revision]
    changes: list[Change]
    trials: list[Trial]
    problems: list[Problem]

    def to_json(self) -> Json:
        return {
            "first_bad": _name(self.first_bad),
            "last_good": _name(self.last_good),
            "undecided": [_name(each) for each in self.undecided],
            "changes": [change.to_json() for change in self.changes],
            "trials": [
                {"snapshot": _name(each.revision), "verdict": each.verdict, "exit_code": each.exit_code}
                for each in self.trials
            ],
            "problems": [problem.to_json() for problem in self.problems],
        }


@dataclass
class Judge:
    """Runs the command on a state, and remembers the outcome."""

    reader: Reader
    command: Sequence[str]
    timeout: float | None
    on_trial: Callable[[Trial], None]
    trials: dict[Revision, Trial] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)

    def verdict(self, revision: Revision) -> TrialOutcome:
        if revision not in self.trials:
            self.trials[revision] = self._try(revision)
            self.on_trial(self.trials[revision])
        return self.trials[revision].verdict

    def _try(self, revision: Revision) -> Trial:
        state = self.reader.state(revision)
        # Secrets are left empty, since none may reach a temporary file.
        with tempfile.TemporaryDirectory(prefix="knowngood-bisect-") as folder:
            layout = lay_out(state, self.reader.history.repository, Path(folder))
            ending = run_process(
                self.command, timeout=self.timeout, streams="capture", variables={VARIABLE: folder}
            )
        self.problems.update((problem.path, problem) for problem in layout.problems)
        if ending.status == "could_not_run":
            raise KnowngoodError(
                f"the command could not be run: {ending.tail}", "Check its name and its mode."
            )
        code = ending.exit_code
        return Trial(revision, "skipped" if code == SKIP else "failed" if code else "passed", code)


def bisect(judge: Judge, good: str | None, bad: str | None) -> Bisection:
    """Finds the first failing state.

    By default it starts from the last known-good point or, if the command fails there, from the first
    snapshot.
    """
    reader = judge.reader
    start = resolve_start(reader, good) if good else Revision(reader.first.snapshot)
    end = resolve(reader, bad or "live")
    states = [
        Revision(each.snapshot) for each in reader.history.index.snapshots(start.number - 1, end.number)
    ]
    states.sort()
    if end.live and reader.unrecorded.changes:
        states.append(end)
    if len(states) < 2:
        raise UsageError("there are not two states to search between", "See the snapshots: knowngood log")

    high = _bad_end(judge, states)
    low = _good_end(judge, states[:high], None if good else resolve_start(reader, "good"))
    high = next(index for index in range(low + 1, high + 1) if _has_failed(judge, states[index]))
    while untried := [index for index in range(low + 1, high) if states[index] not in judge.trials]:
        middle = untried[len(untried) // 2]
        match judge.verdict(states[middle]):
            case "passed":
                low = middle
            case "failed":
                high = middle

    first_bad, last_good = states[high], states[low]
    return Bisection(
        first_bad,
        last_good,
        None if first_bad.live else reader.history.index.numbered(first_bad.number),
        states[low + 1 : high],
        diff_between(reader, last_good, first_bad).changes,
        list(judge.trials.values()),
        list(judge.problems.values()),
    )


def _bad_end(judge: Judge, states: list[Revision]) -> int:
    for index in reversed(range(len(states))):
        verdict = judge.verdict(states[index])
        if verdict == "failed":
            return index
        if verdict == "passed":
            raise KnowngoodError(
                f"the command passes on {_label(states[index])}, so there is no failure to look for",
                f"It must read the state from ${VARIABLE}/SOURCE/…, and fail where that is bad.",
            )
    raise KnowngoodError("the command skipped every state", f"Exit code {SKIP} skips one.")


def _good_end(judge: Judge, states: list[Revision], approved: Revision | None) -> int:
    if approved in states and judge.verdict(approved) == "passed":
        return states.index(approved)
    for index, state in enumerate(states):
        verdict = judge.verdict(state)
        if verdict == "passed":
            return index
        if verdict == "failed":
            break
    raise KnowngoodError(
        "the command fails on the oldest state too, so there is no good one to start from",
        "Secrets are empty in the states that it sees. Try it on one: knowngood restore REV --to DIR",
    )


def _has_failed(judge: Judge, state: Revision) -> bool:
    return state in judge.trials and judge.trials[state].verdict == "failed"


def _label(revision: Revision) -> str:
    return "the live state" if revision.live else str(revision)


def _name(revision: Revision) -> int | str:
    return "live" if revision.live else revision.number
