"""All that each agent loads, with the role, policy and reason of each file, and what is not recorded."""

import os
from dataclasses import dataclass

from knowngood.capture.observe import Observation
from knowngood.config.policy.roles import role_of
from knowngood.model.policy import Policy
from knowngood.model.records import Record
from knowngood.model.state import State, split_path
from knowngood.model.system.files import with_tilde
from knowngood_filters.model import Role


@dataclass(frozen=True)
class LoadedFile(Record):
    path: str
    file: str
    role: Role
    policy: Policy
    loaded_by: str | None


@dataclass(frozen=True)
class LoadedGap(Record):
    # A path, a program or nothing, where `why` says all.
    what: str
    why: str
    loaded_by: str | None


@dataclass(frozen=True)
class LoadedSource:
    name: str
    files: list[LoadedFile]
    gaps: list[LoadedGap]

    def to_json(self) -> dict[str, object]:
        files, gaps = ([each.to_json() for each in records] for records in (self.files, self.gaps))
        return {"source": self.name, "files": files, "gaps": gaps}


def loaded_by_source(name: str, state: State, look: Observation) -> LoadedSource:
    """The files that one source's agent loads, in whichever source they lie, and those not recorded."""
    survey, hidden = look.loaded, look.redactors[name].redact_text
    graph = survey.graphs.get(name)
    reasons = dict.fromkeys(path for path in state.entries if split_path(path)[0] == name)
    followed = {
        hidden(survey.paths[path]): survey.address(each.node.reason)
        for path, each in (graph.files.items() if graph else ())
    }
    files, gaps = [], []
    for path, reason in sorted((reasons | followed).items()):
        entry, by = state.entries.get(path), reason and hidden(reason)
        if entry is None or entry.policy.is_ignored:
            gaps += (
                [LoadedGap(state.file(path), "it is ignored, or cannot be read", by)]
                if path in followed
                else []
            )
            continue
        owner, inside = split_path(path)
        role = role_of(inside, entry, look.policies[owner].role(inside)).role
        if role not in ("work", "runtime") and (entry.policy.is_read or role in ("code", "instructions")):
            files.append(LoadedFile(path, state.file(path), role, entry.policy, by))
    for gap in graph.gaps if graph else ():
        what, by = with_tilde(gap.what) if os.path.isabs(gap.what) else gap.what, survey.address(gap.reason)
        gaps.append(LoadedGap(hidden(what), gap.why, by and hidden(by)))
    return LoadedSource(name, files, gaps)
