import json
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st

from knowngood.formats.encoding import Decoded
from knowngood.formats.strict import obstacles
from knowngood.model.policy import Syntax, SyntaxName

PIECES = [
    "---\n",
    "a: ",
    "- ",
    "&a ",
    "*a",
    "!!int ",
    "!x ",
    "2031-02-30",
    "=",
    "<<: ",
    "#!",
    "/*",
    "//",
    "0x",
]
TEXTS = st.lists(st.sampled_from([*PIECES, *"{}[]\"',\n\r\t\0 1é"]), max_size=12).map("".join)
VALUES = st.recursive(
    st.integers() | st.text() | st.sampled_from(["NaN", "//", "/*"]), st.lists, max_leaves=6
)


@given(TEXTS, st.sampled_from(["", "---\n{}\n---\n", "+++\n{}\n+++\n"]))
def test_any_text_gets_a_verdict_with_a_line(text, frame):
    text = frame.replace("{}", text) or text
    for name in get_args(SyntaxName):
        assert all(each.line >= 1 for each in obstacles(Decoded(text, "utf-8"), Syntax(name)))


@given(VALUES)
def test_standard_json_passes_in_each_dialect(value):
    text = Decoded(json.dumps({"a": value}, indent=1), "utf-8")
    assert [obstacles(text, Syntax(name)) for name in ("json", "jsonc", "json5")] == [[], [], []]
