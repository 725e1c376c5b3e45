"""Whatever was recorded, the page keeps its shape and its budget."""

import unicodedata
from dataclasses import replace

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from knowngood.model.checkpoint import Checkpoint, Claims, CodeCommit, Command, File
from knowngood.model.decision import Decision
from knowngood.model.records import Alert, ContentChange, Mark, MirrorState, Problem, Receipt, Snapshot
from knowngood.queries.handoff.facts import HandoffFacts, ListedChange, choose_tasks
from knowngood.queries.handoff.page import WARNING, write_page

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
    change = ContentChange(text, text, text, "changed", text, f"new{text}", text, "high", text)
    added = replace(change, kind="added", old=None, new={text: [text]}, risk="medium")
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
    return HandoffFacts(
        name=text,
        last=Snapshot(9, text, text, text, "high", text),
        known_good=Mark(1, text, text, text, text),
        since=1,
        changes=[
            ListedChange(change, 2),
            *[ListedChange(added, None)] * changes,
            ListedChange(change, 3, undone=True),
        ],
        summary={text: {"Model": [text]}},
        decisions=[Decision("rejected", text, 2, text, text, text, change=change)],
        receipts=[Receipt(*[text] * 10)],
        policies=[rule, {"path": text, "why": text}],
        problems=[Problem(text, text, text)],
        tasks=choose_tasks([task]),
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


def test_no_high_change_is_dropped_for_space():
    facts = standing("a b")
    page = write_page(replace(facts, changes=[facts.changes[0]] * 50), 100)
    assert page.text.count("- high,") == 50


def test_the_least_important_goes_first_and_the_warning_never():
    facts = standing("a b")
    text = write_page(facts, 400).text
    assert "Next, says" in text and "high," in text and "Not read," not in text
    assert WARNING in write_page(facts, 1).text
