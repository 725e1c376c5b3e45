import pytest

from knowngood.model.records import ContentChange
from knowngood.queries.subject import SUBJECT_WIDTH, subject

SECRETS = ["<secret.0000.00000000000a>", "<secret.0000.00000000000b>"]


def change(key, kind, old, new, risk="low", **more):
    return ContentChange("bot/a.md", "~/a.md", key, kind, old, new, "other", risk, "why", **more)


@pytest.mark.parametrize(
    ("one", "expected"),
    [
        (change("/model", "changed", "a", "b"), "model a → b"),
        (change("/api_key", "changed", *SECRETS), "api_key secret changed"),
        (change("", "added", None, "x\ny", line=3), "2 lines added to a.md"),
        (change("/permissions/allow/1", "added", None, "Bash"), "Bash added to permissions.allow"),
        (change("/jobs/id=7/on", "changed", True, False, item="digest"), "digest on true → false"),
        (change("/note", "added", None, "two\nlines\x1b"), "note set to two\\nlines<U+001B>"),
        (change("", "changed", "private", "words", line=1, local=True), "a.md changed"),
    ],
)
def test_one_change(one, expected):
    assert subject([one]) == f"bot: {expected}"


def test_many_changes_fit_one_line_riskiest_first():
    text = subject(
        [*(change(f"/k{n}", "changed", 1, 2) for n in range(50)), change("/z", "changed", 1, 2, "high")]
    )
    assert text.startswith("bot: z 1 → 2; k0")
    assert text.endswith("45 more")
    assert len(text) <= SUBJECT_WIDTH
