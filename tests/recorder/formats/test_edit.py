import pytest

from knowngood.formats.edit import delete_key, set_key
from knowngood.formats.formats import parse
from knowngood.model.errors import KnowngoodError

SETS = [
    ("json", '{\n  "a": 1, // c\n  "b": 2\n}\n', ("a",), "x", '{\n  "a": "x", // c\n  "b": 2\n}\n'),
    ("json", '{\n  "a": 1 // c\n}\n', ("b",), [2], '{\n  "a": 1, // c\n  "b": [\n    2\n  ]\n}\n'),
    ("json", '{\n\t"a": 1,\n}', ("b",), 2, '{\n\t"a": 1,\n\t"b": 2,\n}'),
    ("json", '{"a":1}', ("b", "c"), 2, '{"a":1,"b":{"c":2}}'),
    ("json", '{"a": {"b": 1 /* c */, "d": 2}}', ("a",), {"b": 3}, '{"a": {"b": 3 /* c */}}'),
    ("jsonl", '{"a": 1}\n', (1,), {"a": 2}, '{"a": 1}\n{"a": 2}\n'),
    ("yaml", "# top\na: x  # c\n", ("a",), "y", "# top\na: y  # c\n"),
    ("yaml", "a: 'x'\n", ("a",), "it's", "a: 'it''s'\n"),
    ("yaml", "mode: manual\n", ("mode",), "off", "mode: 'off'\n"),
    ("yaml", "mode: on\n", ("mode",), "off", "mode: off\n"),
    ("yaml", "a:\n    b: 1 # c\nd: 2\n", ("a", "e"), 3, "a:\n    b: 1 # c\n    e: 3\nd: 2\n"),
    ("yaml", "a:\nd: 2\n", ("a", "e"), 3, "a:\n  e: 3\nd: 2\n"),
    ("yaml", "a: |\n  x\nb: 1\n", ("a",), "y\nz\n", "a: |\n  y\n  z\nb: 1\n"),
    ("yaml", "a: &a\n  x: 1\nb: *a\n", ("a", "x"), 2, "a: &a\n  x: 2\nb: *a\n"),
    ("yaml", "a: &a\n  x: 1\nb: *a\n", ("b", "x"), 2, "a: &a\n  x: 1\nb:\n  x: 2\n"),
    (
        "yaml",
        "a: &a {x: 1}\nb:\n  <<: *a\n  y: 1\n",
        ("b", "x"),
        2,
        "a: &a {x: 1}\nb:\n  <<: *a\n  y: 1\n  x: 2\n",
    ),
    ("yaml", "a: 1\n---\na: 2\n", (1, "a"), 3, "a: 1\n---\na: 3\n"),
    ("toml", "[t] # c\na = 1 # d\n", ("t", "a"), 2, "[t] # c\na = 2 # d\n"),
    ("toml", "a = 2026-01-02\n", ("a",), "2025-01-02", "a = 2025-01-02\n"),
    ("env", "export A=1 # c\n", ("A",), "x y", "export A='x y' # c\n"),
    ("toml", "[[a]]\nb = 1\n", ("a", 1), 2, "a = [{b = 1}, 2]\n"),
    ("env", "export A=1", ("B",), "2", "export A=1\nexport B=2\n"),
    ("ini", "[s]\na = 1\n; c\n[t]\n", ("s", "b"), "2", "[s]\na = 1\nb = 2\n; c\n[t]\n"),
    ("ini", "[s]\na=1\n", ("t", "b"), "2", "[s]\na=1\n\n[t]\nb=2\n"),
    ("markdown", "---\na: 1\n---\nBody\n", ("b",), 2, "---\na: 1\nb: 2\n---\nBody\n"),
    ("markdown", "+++\na = 1\n+++\nBody\n", ("a",), 2, "+++\na = 2\n+++\nBody\n"),
    ("markdown", "Body\n", ("a",), 1, "---\na: 1\n---\nBody\n"),
]
DELETES = [
    ("json", '{\n  "a": 1, // c\n  "b": 2\n}', ("b",), '{\n  "a": 1 // c\n}'),
    ("json", '{"a": 1, "b": 2, "a": 3}', ("a",), '{"b": 2}'),
    ("json", "[1, 2, 3]", (1,), "[1, 3]"),
    ("json", '{"a": 1}', ("absent",), '{"a": 1}'),
    ("jsonl", "1\n2\n", (0,), "2\n"),
    ("yaml", "a:\n  - x\n  # c\n  - y: 1\n    z: 2\nb: 1\n", ("a", 1), "a:\n  - x\n  # c\nb: 1\n"),
    ("yaml", "- a: 1\n  b: 2\n", (0, "a"), "- b: 2\n"),
    ("yaml", "a:\n- x\nb: 1\n", ("a", 0), "a: []\nb: 1\n"),
    ("toml", "# c\na = 1\nb = 2\n", ("a",), "# c\nb = 2\n"),
    ("env", 'A="x\ny"\n# c\nA=2\nB=1\n', ("A",), "# c\nB=1\n"),
    ("ini", "[s]\na=1\n[t]\nb=2\n[s]\nc=3\n", ("s",), "[t]\nb=2\n"),
]


@pytest.mark.parametrize(("format", "text", "path", "value", "expected"), SETS)
def test_set_keeps_comments_and_layout(format, text, path, value, expected):
    assert set_key(text, format, path, value) == expected
    if "\n" in text:
        assert set_key(text.replace("\n", "\r\n"), format, path, value) == expected.replace("\n", "\r\n")


@pytest.mark.parametrize(("format", "text", "path", "expected"), DELETES)
def test_delete_keeps_comments_and_layout(format, text, path, expected):
    assert delete_key(text, format, path) == expected


def test_insert_makes_room_in_a_list():
    assert set_key("a:\n- x # c\n- z\n", "yaml", ("a", 1), "y", insert=True) == "a:\n- x # c\n- y\n- z\n"
    assert set_key("[\n  2\n]", "json", (0,), 1, insert=True) == "[\n  1,\n  2\n]"


def test_a_merged_key_can_be_deleted_from_one_user():
    text = delete_key("a: &a {x: 1}\nb:\n  <<: *a\n  x: 2\n  y: 1\n", "yaml", ("b", "x"))
    assert parse(text, "yaml").value == {"a": {"x": 1}, "b": {"y": 1}}


@pytest.mark.parametrize("format", ["json", "yaml", "toml", "ini", "env"])
def test_an_empty_file_takes_a_key(format):
    assert parse(set_key("", format, ("a",), "x"), format).value == {"a": "x"}


@pytest.mark.parametrize(
    ("format", "text", "path", "value"),
    [
        ("toml", "a = 1\n", ("a",), None),
        ("env", "A=1\n", ("A",), {"b": "1"}),
        ("json", '{"a": 1}', ("a", "b"), 1),
        ("json", "[1]", (5,), 1),
        ("json", "{", ("a",), 1),
        ("text", "a", ("a",), 1),
    ],
)
def test_what_cannot_be_done_is_refused(format, text, path, value):
    with pytest.raises(KnowngoodError):
        set_key(text, format, path, value)


def test_toml_tables_come_and_go_without_parting_from_their_comments():
    first, second = "# first\n[[jobs]]\nname = 'a'\n", "# second\n[[jobs]]\nname = 'b'\n"
    text = f"{first}\n{second}"
    added = set_key(text, "toml", ("jobs", 1), {"name": "c"}, insert=True)
    assert added == f'{first}\n[[jobs]]\nname = "c"\n\n{second}'
    assert delete_key(text, "toml", ("jobs", 0)) == f"# first\n\n{second}"
