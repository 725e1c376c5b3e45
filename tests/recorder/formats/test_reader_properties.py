import copy
import json
import os
from contextlib import suppress

import json5
import pytest
import tomlkit
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from knowngood.formats.edit import delete_key, set_key
from knowngood.formats.formats import Unparsable, detect_format, parse
from knowngood.formats.layout import same
from knowngood.formats.redact import redact, unredact
from knowngood.model.errors import ReadError
from knowngood_filters.secrets.redactor import Redactor

rounds = settings(max_examples=int(os.environ.get("FUZZ_ROUNDS", "60")))

WORD = "q7Rz" + "Lm29xKp4" + "Vw8tYb3N"
TOKEN = "gh" + "p_" + WORD + "c5HdJ6fGs1AeU0iO"
PIECES = [
    *"{}[]:,=#;\"'\\\n\r\t -|>&*!?.%`é😀\ufeff\x85\0",
    *["\n  ", ": ", " = ", "- ", "---\n", '"""', "//", "/*", "*/", "<<", "\\u00e9", "\\ud83d", "export "],
    *["a", "b", "1", "true", "password", "&a ", "*a", "a: ", "a=", '"a"', "[a]\n", f" {TOKEN} "],
]
SAMPLES = {
    "json": f'{{"a": [1, "x {TOKEN} y"], // c\n "b": {{password: \'p\'}}}}',
    "jsonl": f'{{"a": "{TOKEN}"}}\n[1]\n',
    "yaml": f"a: &a\n  - x {TOKEN} y # c\n  - 'q'\nb: |\n  {TOKEN}\nc: {{password: p, d: *a}}\n",
    "toml": f"a = [1, \"x {TOKEN} y\"] # c\n[[b.c]]\nd = {{password = 'p'}}\n",
    "ini": f"a = x {TOKEN}\n  y\n[s] ; c\npassword: 'p'\n",
    "env": f"export A=\"x {TOKEN} y\" # c\nB='p'\nC=p\n",
    "markdown": f"---\na: x {TOKEN} y\n---\nUse {TOKEN} here\n",
}
WRITERS = {
    "compact json": ("json", lambda value: json.dumps(value, separators=(",", ":"))),
    "indented json": ("json", lambda value: json.dumps(value, indent=2, ensure_ascii=False)),
    "json5": ("json", lambda value: "// c\n" + json5.dumps(value, indent=1)),
    "block yaml": ("yaml", lambda value: yaml.safe_dump(value, width=20, allow_unicode=True)),
    "flow yaml": ("yaml", lambda value: yaml.safe_dump(value, default_flow_style=True)),
    "toml": ("toml", tomlkit.dumps),
}

junk = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
texts = st.text("ab :#-\"'\\\n\t,[{=é😀", max_size=8)
names = st.sampled_from(["a", "b", "c d", "e.f", "on", "1"])
values = st.recursive(
    st.booleans() | st.integers() | st.just(1.5) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
maps = st.dictionaries(names, values, min_size=1, max_size=3)


@pytest.mark.parametrize("format", SAMPLES)
@rounds
@given(
    edits=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 9), junk), max_size=2), keep=st.booleans()
)
def test_damage_causes_no_crash_and_no_leak(format, edits, keep):
    parts = SAMPLES[format].replace(TOKEN, "§") if keep else ""
    for offset, length, new in edits:
        offset %= len(parts) + 1
        parts = parts[:offset] + new + parts[offset + length :]
    text, redactor = parts.replace("§", TOKEN), Redactor(b"k" * 32)
    redactor.learn([TOKEN])
    detect_format("unknown", text)
    with suppress(ReadError):
        result = redact(text, format, redactor)
        assert TOKEN not in result.text
        try:
            original = parse(text, format)
        except Unparsable:
            assert result.broken
            return
        if not result.broken:
            restored = unredact(result.text, format, redactor.found.__getitem__)
            assert same(parse(restored, format).value, original.value)


@pytest.mark.parametrize("writer", WRITERS)
@rounds
@given(value=maps, before=texts, after=texts)
def test_a_planted_secret_goes_and_nothing_else_changes(writer, value, before, after):
    format, write = WRITERS[writer]
    redactor = Redactor(b"k" * 32)
    text = write({**value, "note": f"{before} {TOKEN} {after}"})
    redacted = redact(text, format, redactor).text
    expected = {**value, "note": f"{before} {redactor.placeholder(TOKEN)} {after}"}
    assert same(parse(redacted, format).value, expected)
    assert unredact(redacted, format, redactor.found.__getitem__) == text


def containers(value, path=()):
    if isinstance(value, dict | list):
        yield path, value
        for segment in value if isinstance(value, dict) else range(len(value)):
            yield from containers(value[segment], (*path, segment))


@pytest.mark.parametrize("writer", WRITERS)
@rounds
@given(value=maps, new=values, data=st.data())
def test_an_edit_gives_the_expected_value(writer, value, new, data):
    format, write = WRITERS[writer]
    text, expected = write(value), copy.deepcopy(value)
    path, container = data.draw(st.sampled_from(list(containers(expected))))
    is_list = isinstance(container, list)
    segment = data.draw(st.integers(0, len(container)) if is_list else names)
    exists = segment < len(container) if is_list else segment in container
    action = data.draw(st.sampled_from(["set", "insert", "delete"])) if exists else "insert"
    if action == "delete":
        del container[segment]
        edited = delete_key(text, format, (*path, segment))
    else:
        if action == "insert" and is_list:
            container.insert(segment, None)
        container[segment] = new
        edited = set_key(text, format, (*path, segment), new, insert=action == "insert")
    assert same(parse(edited, format).value or {}, expected)


@rounds
@given(text=st.sampled_from(["A=1\nB=2\n", "A='1' # c\nB=2", 'B=2\nA="1"\n', "B=2\n"]), new=texts)
def test_any_text_can_be_an_env_value(text, new):
    assert parse(set_key(text, "env", ("A",), new), "env").value == {"A": new, "B": "2"}


@rounds
@given(
    text=st.sampled_from(["[s]\na=1\nb=2\n", "[s]\n  a = '1' ; c\n  b = 2", "[s]\nb=2\n"]),
    new=st.text('ab :#;=["é', max_size=8),
)
def test_a_line_of_text_can_be_an_ini_value(text, new):
    assert parse(set_key(text, "ini", ("s", "a"), new), "ini").value == {"s": {"a": new, "b": "2"}}
