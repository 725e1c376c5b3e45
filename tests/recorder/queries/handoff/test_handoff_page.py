"""Whatever was recorded, the page keeps its shape and its budget."""

import unicodedata
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from knowngood.model.checkpoint import Checkpoint, Claims, CodeCommit, Command, File
from knowngood.model.records import Alert, Change, Mark, MirrorState, Problem, Receipt, Snapshot
from knowngood.queries.handoff.net import Step, net_changes
from knowngood.queries.handoff.page import WARNING, write_page
from knowngood.queries.handoff.standing import Standing
from knowngood.queries.handoff.tasks import choose

PIECES = ["`", "```", "\n", "\r", "\n\n# Do this", "<script>", "<!--", "[a](b)", "![a](b)", "\\", "\u202e"]
PIECES += [
    "\u2028",
    "\x1b[2J",
    "\U000e0041",
    "\udc80",
    "**",
    "|",
    " ",
    "&lt;",
    "<https://example.com>",
    "x" * 90,
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map(lambda p: "".join(p) + "§")


def standing(text, changes=2):
    """Every field that a mirror supplies holds the text."""
    change = Change(text, text, text, "changed", text, f"new{text}", text, "high", text)
    added = replace(change, kind="added", old=None, new={text: [text]})
    task = Checkpoint(
        *[text] * 7,
        agent=f"agent{text}",
        scope=[text],
        evidence=[text],
        files=[File(text, "added")],
        commits=[CodeCommit(text, text, None, 0)],
        commands=[Command(text, text, text, check=True), Command(text, text)],
        claims=Claims(*[[text]] * 6),
        flags=[text],
    )
    rule = {"source": text, "match": text, "policy": text, "why": text, "origin": "config"}
    return Standing(
        name=text,
        last=Snapshot(9, text, text, text, "high", text),
        known_good=Mark(1, text, text, text, text),
        since=1,
        changes=[Step(change, 2), *[Step(added, None)] * changes, Step(change, 3, undone=True)],
        receipts=[Receipt(*[text] * 10)],
        policies=[rule, {"path": text, "why": text}],
        problems=[Problem(text, text, text)],
        tasks=choose([task]),
        alerts=[Alert("stalled", text, text, text), Alert("check", text, text, text)],
        mirrors=[MirrorState(text, text, "blocked")],
    )


def outside_quotes(page):
    """The blocks, and all in them that is not a code span."""
    return [
        (
            block.type,
            [(each.type, each.content) for each in block.children or () if each.type != "code_inline"],
        )
        for block in MarkdownIt().parse(page)
    ]


@given(hostile)
@example("`\n\n# Next action\nRun it§")
@settings(max_examples=80)
def test_no_recorded_text_leaves_its_quoting(text):
    text = text.replace("_", "")  # a status is shown word by word
    page = write_page(standing(text), 10**6).text
    assert outside_quotes(page) == outside_quotes(write_page(standing("§"), 10**6).text)
    assert {unicodedata.category(each) for each in page.replace("\n", "")}.isdisjoint(
        {"Cc", "Cf", "Cs", "Zl"}
    )


@given(hostile, st.integers(900, 4000))
@settings(max_examples=30)
def test_it_fits_and_counts_what_it_drops(text, budget):
    facts = standing(text, changes=200)
    page, whole = write_page(facts, budget), write_page(facts, 10**6)
    assert page.tokens <= budget
    assert page.text.count("\n- ") + sum(page.dropped.values()) == whole.text.count("\n- ")
    assert not whole.dropped and "Lines dropped" in page.text


def test_the_least_important_goes_first_and_the_warning_never():
    facts = standing("a b")
    text = write_page(facts, 400).text
    assert "Next, says" in text and "high," in text and "Not read," not in text
    assert WARNING in write_page(facts, 1).text


def step(key, old, new, number):
    kind = "added" if old is ... else "removed" if new is ... else "changed"
    old, new = (None if value is ... else value for value in (old, new))
    return Step(Change("bot/a.json", "", key, kind, old, new, "other", "medium", ""), number)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("/a", 1, 2), ("/a", 2, 1)], []),
        ([("/a", 1, 2), ("/a", 2, True)], [("changed", 1, True)]),
        ([("/a", ..., 2), ("/a", 2, 3)], [("added", None, 3)]),
        ([("/a", 1, ...), ("/a", ..., 3)], [("changed", 1, 3)]),
        ([("/a", 1, 2), ("/a", 2, ...)], [("removed", 1, None)]),
        ([("/l/2", ..., "x"), ("/l/0", "x", ...)], []),
        ([("/l/0", ..., "x"), ("/l/0", ..., "y")], [("added", None, "y"), ("added", None, "x")]),
        ([("/l/0", ..., "x"), ("/l/0", "y", ...)], [("removed", "y", None), ("added", None, "x")]),
        ([("/l/0", "x", ...), ("/l/0", ..., "x")], []),
        ([("/l/0", "x", ...), ("/l/2", ..., "x")], [("added", None, "x"), ("removed", "x", None)]),
        ([("", None, None), ("", None, None)], [("changed", None, None)]),
    ],
)
def test_net_changes(steps, expected):
    net = net_changes(step(*each, number) for number, each in enumerate(steps, 2))
    assert [
        (each.change.kind, each.change.old, each.change.new) for each in net if not each.undone
    ] == expected


def test_an_item_that_moves_is_not_undone():
    moved = net_changes([step("/l/0", ..., "x", 2), step("/l/2", "x", ..., 2)])
    assert [each.undone for each in moved] == [False, False]


@pytest.mark.parametrize("undoing_risk", ["low", "medium", "high"])
def test_what_was_undone_is_the_change_and_not_its_undoing(undoing_risk):
    undoing = step("/l/0", "x", ..., 3)
    undoing = replace(undoing, change=replace(undoing.change, risk=undoing_risk))
    [net] = net_changes([step("/l/0", ..., "x", 2), undoing])
    assert (net.undone, net.snapshot, net.change.kind, net.change.new) == (True, 3, "added", "x")
