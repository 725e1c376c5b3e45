import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from knowngood.config.policy.globs import Cursor, matching

NAMES = ["a", "b", "ab", "a.md", ".md", "b.a", "a.b.md", "a.", "*"]
SEGMENTS = [
    *NAMES,
    "**",
    "*.md",
    "a*",
    "*b",
    "*.a",
    "?",
    "*.",
    "a*.md",
    "*b*",
    "[ab]",
    "[!a]*",
    "[^a]",
    "\\*",
]


@settings(max_examples=1500)
@given(
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(SEGMENTS), min_size=1, max_size=3),
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=4),
)
def test_a_glob_matches_what_pathspec_matches(start, segments, end, names):
    glob, path = start + "/".join(segments) + end, "/".join(names)
    # pathspec lets a negated class match the slash between two names, which git never does.
    if "[!" in glob or "[^" in glob:
        path = names[0]
    spec = GitIgnoreSpec.from_lines([glob])
    assert bool(matching(Cursor.at_top([[glob]]), path)) == spec.match_file(path)


def test_rules_come_back_in_their_order():
    top = Cursor.at_top([["*.md"], ["*.json"], ["notes/"], ["/notes/a.md", "a.*"]])
    assert matching(top, "notes/a.md") == (0, 2, 3)


@pytest.mark.parametrize(("path", "found"), [("homes/x/a", (0,)), ("homes/a", ()), ("other/x/a", ())])
def test_anchored_globs_apply_again_in_a_nested_folder(path, found):
    assert matching(Cursor.at_top([["/a"]], nested=["homes/*"]), path) == found


def test_a_cursor_knows_which_rules_may_match_further_down():
    inside = Cursor.at_top([["/a/b/c"], ["/x/y"], ["*.md"]]).enter("a")
    assert inside.pending(floating=False) == {0}
    assert inside.pending(floating=True) == {0, 2}
