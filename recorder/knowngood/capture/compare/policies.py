"""Changes to how things are recorded, which are changes too."""

from collections.abc import Iterator

from knowngood.capture.compare.pair import Pair
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, SetupChange
from knowngood.model.state import Entry, State, Table
from knowngood_filters.diff import differences
from knowngood_filters.model import Assessment, Difference, Document, Key, Kind, Risk
from knowngood_filters.pointer import format_key


def policy_change(pair: Pair, old: Entry | Table, new: Entry | Table, key: Key = ()) -> Change:
    risk: Risk = "medium" if old.policy.is_comparable else "low"
    difference = Difference(key, "changed", old.policy, new.policy)
    return pair.change(difference, Assessment("other", risk, f"new policy: {new.why}"), "policy")


def compare_sources(before: State, after: State) -> Iterator[Change]:
    """A source's own place, profile and rules."""
    for name in {**before.sources, **after.sources}:
        old, new = before.sources.get(name), after.sources.get(name)
        file = (after if new else before).file(name)
        if old and new:
            old, new = _comparable(old, new), _comparable(new, old)
            for found in differences(Document(old), Document(new)) if old != new else ():
                key = format_key(found.key)
                is_lifted = found.key[0] == "signal" and _guards(old) - _guards(new) and found.kind != "added"
                risk: Risk = "high" if is_lifted else "medium"
                why = "a guard was lifted" if is_lifted else "the rules for recording it changed"
                yield SetupChange(
                    name, file, key, found.kind, found.old, found.new, "other", risk, why, aspect="rules"
                )
        elif old or not any(
            path.startswith(f"{name}/") and entry.parts for path, entry in after.entries.items()
        ):
            kind: Kind = "added" if new else "removed"
            risk = "low" if new else "medium"
            yield SetupChange(
                name, file, "", kind, old, new, "other", risk, f"the source was {kind}", aspect="rules"
            )


def _guards(description: Json) -> set[str]:
    rules = description.get("signal", ())
    return {str((rule["match"], rule.get("key"))) for rule in rules if rule.get("guard")}


def _comparable(description: Json, other: Json) -> Json:
    """Without what follows from the machine, or what an older release did not write."""
    left_out = ("outside",) if "discover" in other else ("outside", "discover")
    return {name: value for name, value in description.items() if name not in left_out}


def compare_keys(before: State, after: State) -> Iterator[Change]:
    if before.key_id not in ("", after.key_id):
        why = "the fingerprint key was lost and made anew, so a secret that changed meanwhile goes unseen"
        old, new = before.key_id, after.key_id
        yield SetupChange(
            "fingerprint.key",
            "fingerprint.key",
            "",
            "changed",
            old,
            new,
            "credentials",
            "medium",
            why,
            aspect="key",
        )
