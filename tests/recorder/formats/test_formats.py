import math

import pytest

from knowngood.formats.formats import SUFFIXES, Unparsable, detect_format, parse
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood_filters.model import Document

FORMATS = ["json", "jsonl", "yaml", "toml", "ini", "env", "markdown", "text"]


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a/Settings.JSON", "{", "json"),
        ("settings.json.bak", "", "json"),
        ("settings.json.bak-20260101", "", "json"),
        ("config.yml~", "", "yaml"),
        ("config.toml.1", "", "toml"),
        ("events.json", '{"a": 1}\n{"a": 2}\n', "jsonl"),
        (".env", "", "env"),
        (".env.local", "", "env"),
        ("prod.env", "", "env"),
        (".envrc", "", "env"),
        (".env.json", "{}", "json"),
        ("app.properties", "", "ini"),
        ("app.conf", "port = 1\n", "ini"),
        ("app.cfg", "[main]\nport: 1\n", "ini"),
        ("nginx.conf", "server {\n  set $a=1;\n}\n", "text"),
        ("credentials", "[default]\nregion = eu\n", "ini"),
        ("environment", "# vars\nexport PORT=1\n", "env"),
        ("gateway.pid", '{"pid": 7}', "json"),
        ("gateway.pid", "7\n", "text"),
        ("notes", "[x] done\n", "text"),
        ("run.sh", "A=1\n", "text"),
        ("SOUL.MD", "{}", "markdown"),
    ],
)
def test_format_by_name_then_content(name, text, format):
    assert detect_format(name, text) == format


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_file_is_an_empty_document(format):
    assert parse("", format) == Document()


VALUES = [
    (
        "json",
        "{a: 'x', b: [+1, .5, 0xff,], /* c */ 'c': 'a\\\nb'}",
        {"a": "x", "b": [1, 0.5, 255], "c": "ab"},
    ),
    ("json", "[123456789012345678901234567890, 1e999]", [123456789012345678901234567890, "1e999"]),
    ("json", '["\\ud83d\\ude00", "//"] // c', ["😀", "//"]),
    ("jsonl", '{"a": 1}\n\n[2]\n3', [{"a": 1}, [2], 3]),
    (
        "yaml",
        "a: off\nb: 12:30\nc: 2026-01-02\nd: 0644\n",
        {"a": "off", "b": "12:30", "c": "2026-01-02", "d": "0644"},
    ),
    (
        "yaml",
        "a: 1\nb: 1e3\nc: ~\nd: True\ne: !!str 1\n",
        {"a": 1, "b": 1000.0, "c": None, "d": True, "e": "1"},
    ),
    ("yaml", "1: a\ntrue: b\n[x, y]: c\n", {"1": "a", "true": "b", "[x, y]": "c"}),
    ("yaml", "a: &a {x: 1, y: 1}\nb:\n  y: 2\n  <<: *a\n", {"a": {"x": 1, "y": 1}, "b": {"y": 2, "x": 1}}),
    ("yaml", "---\na: 1\n---\nb: 2\n---\n", [{"a": 1}, {"b": 2}]),
    ("yaml", "a: !!python/object:os.system [x]\n", {"a": ["x"]}),
    ("yaml", "a:\n\t- b:\t1\n\t\tc: 2\n", {"a": [{"b": 1, "c": 2}]}),
    ("yaml", "a:\n  b:\n\tc: 1\n\td:\n\t  e: 2\n", {"a": {"b": {"c": 1, "d": {"e": 2}}}}),
    ("yaml", 'a: "\\ud83d\\ude00"\n', {"a": "😀"}),
    ("toml", "a = 2026-01-02 03:04:05Z\nb = 2026-01-02\n", {"a": "2026-01-02T03:04:05Z", "b": "2026-01-02"}),
    (
        "ini",
        "top=1\n[s]\na: x\n  y\n[t]\n[s]\nb = 'q' ; c\n",
        {"top": "1", "s": {"a": "x\ny", "b": "q"}, "t": {}},
    ),
    (
        "ini",
        "a.b=x\\\n   y\nurl:http\nc d\ndir=C:\\\nz=1\n",
        {"a.b": "xy", "url": "http", "c": "d", "dir": "C:\\", "z": "1"},
    ),
    ("ini", "url=https\\://host\\:1\n", {"url": "https://host:1"}),
    ("ini", "a = x  # c\nb = #fff\nc = x ;y\n", {"a": "x", "b": "#fff", "c": "x ;y"}),
    ("ini", "[core]\n\ta = 1\n\tb = 2\n", {"core": {"a": "1", "b": "2"}}),
    ("ini", "//host/:_authToken=x\n@scope:registry=y\n", {"//host/:_authToken": "x", "@scope:registry": "y"}),
    ("ini", "url:http://host/?a=b\n", {"url": "http://host/?a=b"}),
    (
        "env",
        "export A=1 # c\nB = 'x y'\nC=a#b\nD=\nE=${A}\n",
        {"A": "1", "B": "x y", "C": "a#b", "D": "", "E": "${A}"},
    ),
    (
        "env",
        'A="one\ntwo"\nB="a\\n\\"b\\""\nC=#x\nD= # c\n',
        {"A": "one\ntwo", "B": 'a\n"b"', "C": "#x", "D": ""},
    ),
    ("markdown", "---\ntools: [a]\n---\nBody\n", {"tools": ["a"]}),
    ("markdown", "+++\na = 1\n+++\nBody\n", {"a": 1}),
]


@pytest.mark.parametrize(("format", "text", "value"), VALUES)
def test_values(format, text, value):
    assert repr(parse(text, format).value) == repr(value)


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize(("format", "text"), [case[:2] for case in VALUES])
def test_line_ends_make_no_difference(format, text, line_end):
    assert parse(text.replace("\n", line_end), format) == parse(text, format)


def test_nan_and_half_a_surrogate_pair():
    number, text = parse('[NaN, "cut \\ud83d"]', "json").value
    assert math.isnan(number)
    assert text.encode().startswith(b"cut ")


def test_toml_1_1_inline_tables():
    pytest.importorskip("tomlkit", minversion="0.15")
    assert parse("a = {\n  b = 1,\n}\n", "toml").value == {"a": {"b": 1}}


@pytest.mark.parametrize(
    ("format", "template"),
    [
        ("json", '{"a": 1} // @'),
        ("json", '{/* @ */ "a": 1}'),
        ("json", '{"a": "@", "a": 1}'),
        ("json", '[{"b": {"a": ["@"], "a": 1}}]'),
        ("jsonl", '{"a": "@", "a": 1}\n'),
        ("yaml", "a: 1 # @\n"),
        ("yaml", "a: | # @\n  text\n"),
        ("yaml", "a: !@ 1\n"),
        ("yaml", "a: x@\na: 1\n"),
        ("yaml", "a:\n  <<: {b: x@}\n  b: 1\n"),
        ("toml", "a = [\n 1, # @\n]\n"),
        ("ini", "; @\na=1\n"),
        ("ini", "[s]\n@\n"),
        ("ini", "[s]\na=@\n[s]\na=1\n"),
        ("env", "A=@\nA=1\n"),
        ("env", "A=1\nsource @\n"),
        ("markdown", "---\na: 1 # @\n---\n"),
        ("markdown", "---\n# @\n---\n"),
    ],
)
def test_nothing_that_means_something_is_missing(format, template):
    assert parse(template.replace("@", "one"), format) != parse(template.replace("@", "two"), format)


def test_quotes_that_stop_expansion_matter():
    assert parse("A='$HOME'", "env") != parse('A="$HOME"', "env")
    assert parse("A='home'", "env") == parse('export A="home"', "env")


def test_lines_know_where_they_stand():
    assert parse("a: '#'\nb: 1 # c\n", "yaml") == Document({"a": "#", "b": 1}, ("# c",), (2,))
    assert parse("---\na: 1\n---\nx\n\ny\n", "markdown") == Document({"a": 1}, ("x", "", "y"), (4, 5, 6))
    assert parse("x\x0cy\nz", "text") == Document(None, ("x\x0cy", "z"))


def test_front_matter_that_is_not_yaml_is_prose():
    text = "---\ndescription: Use when: always\n---\nBody\n"
    assert parse(text, "markdown") == parse(text, "text")


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{\n"a": private}'),
        ("json", "{}\n{private: 1}"),
        ("jsonl", '{}\n{"a": "private'),
        ("yaml", "a: 1\nb: private: x\n"),
        ("yaml", "a: 1\nb: *private\n"),
        ("toml", "a = 1\nb = private\n"),
        ("toml", "[private]\n[private]\n"),
        ("ini", "a=1\n[private"),
        ("env", 'A=1\nB="private\n'),
    ],
)
def test_a_fault_gives_its_position_and_no_content(format, text):
    with pytest.raises(Unparsable) as caught:
        parse(text, format)
    assert caught.value.position.startswith("line 2, column ")
    assert "private" not in f"{caught.value} {caught.value.hint}"


def nested(format, depth):
    return ("a = " if format == "toml" else "") + "[" * depth + "]" * depth


@pytest.mark.parametrize("format", ["json", "jsonl", "yaml", "toml"])
def test_nesting_has_a_limit(format):
    assert parse(nested(format, limits.NESTING - 1), format).value
    for depth in (limits.NESTING + 1, 100_000):
        with pytest.raises(ReadError, match="nested"):
            parse(nested(format, depth), format)


@pytest.mark.parametrize(
    ("format", "text", "words"),
    [
        (
            "yaml",
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
            "aliases",
        ),
        ("yaml", "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(900)), "nested"),
        ("toml", "a." * 50_000 + "a = 1", "nested"),
        ("text", "x" * (limits.LINE_LENGTH + 1), "a line of more"),
    ],
    ids=["alias bomb", "alias chain", "dotted key", "long line"],
)
def test_past_a_limit_is_a_clear_refusal(format, text, words):
    with pytest.raises(ReadError, match=words):
        parse(text, format)


@pytest.mark.parametrize(("format", "text"), [("json", "[" + "1," * 20 + "]"), ("env", "A=1\n" * 20)])
def test_our_own_parsers_hold_a_limited_number_of_values(format, text, monkeypatch):
    monkeypatch.setattr(limits, "LOCATED_VALUES", 10)
    with pytest.raises(ReadError, match="more than 10 values"):
        parse(text, format)


def test_no_suffix_has_two_formats():
    suffixes = " ".join(SUFFIXES.values()).split()
    assert len(suffixes) == len(set(suffixes))
