"""A source that is lost whole, and files in which nearly everything changes at once."""

import json
import re
import shutil

import pytest

from in_process import answer, record
from knowngood.model import limits
from support import sql

FILES = {"config.json": {"model": "a"}, "AGENTS.md": "Be brief.\n", "skills/tidy.md": "Tidy up.\n"}


def test_an_empty_folder_in_a_sources_place_is_no_mass_deletion(home):
    record(home, FILES)
    shutil.rmtree(home.bot)
    home.bot.mkdir()
    result = answer("snapshot", exit=3)
    assert (result["changes"], result["problems"][0]["error"]) == ([], "~/bot is empty")
    answer("restore", "1", "--yes")
    assert (home.bot / "skills/tidy.md").read_text() == FILES["skills/tidy.md"]


def test_a_source_can_be_emptied_on_purpose(home):
    record(home, {}, FILES)
    assert len(answer("restore", "1", "--yes")["changes"]) == len(FILES)


def test_a_file_in_a_folders_place_is_no_mass_deletion(home):
    record(home, FILES)
    shutil.rmtree(home.bot)
    home.bot.write_text("oops\n")
    result = answer("snapshot", exit=3)
    assert (result["changes"], "is now a file" in result["problems"][0]["error"]) == ([], True)


@pytest.mark.parametrize(("address", "key"), [("bot/wide.json", "/k3"), ("bot/state.db", "/jobs/3/spec")])
def test_very_many_differences_are_one_change_and_can_still_be_told_apart(home, monkeypatch, address, key):
    monkeypatch.setattr(limits, "DIFFERENCES", 5)
    rows = ", ".join(f"({number}, {number})" for number in range(9))
    sql(home.bot / "state.db", f"CREATE TABLE jobs (id PRIMARY KEY, spec); INSERT INTO jobs VALUES {rows}")
    record(home, {"wide.json": {f"k{number}": number for number in range(9)}})
    sql(home.bot / "state.db", "UPDATE jobs SET spec = -spec")
    home.write({"wide.json": json.dumps({f"k{number}": -number for number in range(9)})})

    assert [each["risk"] for each in answer("snapshot")["changes"] if each["path"] == address] == ["high"]
    assert [each["new"] for each in answer("blame", f"{address}#{key}")["history"]] == [-3, 3]
    assert len(answer("restore", "1", f"{address}#{key}", "--yes")["changes"]) == 1
    answer("restore", "1", "--yes")
    assert answer("diff", "1", "live")["changes"] == []


def test_json_with_too_many_values_is_refused_and_commas_in_text_are_not_counted(home, monkeypatch):
    monkeypatch.setattr(limits, "JSON_VALUES", 5)
    home.write({"dense.json": {"items": [{}] * 9}, "prose.json": {"note": "a, " * 9}})
    result = answer("snapshot", exit=3)
    assert [each["path"] for each in result["problems"]] == ["bot/dense.json"]
    assert [each["path"] for each in result["changes"]] == ["bot/prose.json"]


def test_each_policy_that_a_refusal_suggests_ends_it(home):
    home.write({"deep.json": "[" * 500 + "]" * 500})
    [problem] = answer("snapshot", exit=3)["problems"]
    suggested = re.findall(r"`(\w+)`", problem["hint"])
    assert suggested
    for policy in suggested:
        home.configure(f'rules = [{{ match = "deep.json", policy = "{policy}" }}]')
        assert answer("snapshot")["problems"] == []
