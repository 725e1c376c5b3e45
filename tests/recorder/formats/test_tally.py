import json

import pytest

from knowngood.formats.tally import tally
from knowngood.model import limits
from knowngood.model.errors import ReadError
from knowngood.model.policy import UsageSpec

SPEC = UsageSpec(
    id="/id", model="/model", input="/use/in", output="/use/out",
    cache_read="/use/cached", cache_write=None, input_includes_cache=True,
)  # fmt: skip


def reply(name, out, text=""):
    return json.dumps({"id": name, "text": text, "use": {"in": 10, "out": out, "cached": 4}}).encode() + b"\n"


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_usage_is_the_same_wherever_the_reads_fall(tmp_path, step):
    content = reply("first", 1) + b'{"out": \xff\n' + reply("first", 5) + reply("second", 2) + b'{"id"'
    path, cursor = tmp_path / "chat.jsonl", None
    for start in range(0, len(content), step):
        with path.open("ab") as file:
            file.write(content[start : start + step])
        counted = tally(path, cursor, SPEC)
        cursor = json.loads(json.dumps(counted.cursor))
        assert not counted.rewritten
    usage = {"input": 12, "output": 7, "cache_read": 8, "cache_write": 0}
    assert counted.figures == {"bytes": len(content), "lines": 4, "usage": usage}
    assert "first" not in repr(cursor)


@pytest.mark.parametrize("content", [b"", b"one\n", b"uno\ntwo\n", b"new\nand\nlonger\n"])
def test_a_rewrite_is_noticed(tmp_path, content):
    path = tmp_path / "log"
    path.write_bytes(b"one\ntwo\n")
    cursor = tally(path, None).cursor
    path.write_bytes(content)
    counted = tally(path, cursor)
    assert (counted.rewritten, counted.figures["lines"]) == (True, content.count(b"\n"))


def test_a_line_past_the_limit_is_only_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "USAGE_LINE_BYTES", 400_000)
    path = tmp_path / "chat.jsonl"
    path.write_bytes(reply("a", 1, "x" * 300_000) + reply("b", 10, "x" * 600_000) + reply("c", 100))
    figures = tally(path, "a damaged cursor", SPEC).figures
    assert (figures["lines"], figures["usage"]["output"]) == (3, 101)


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(ReadError, match="regular file"):
        tally(tmp_path, None)
