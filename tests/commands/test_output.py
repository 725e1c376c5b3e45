"""What every command prints with --json, held to schemas/output.json."""

import json
import tempfile
import time

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from in_process import answer, ask, record
from interface import COMMANDS, LEAVES, flags
from knowngood.config.validation import SCHEMAS
from schedulers import Schedulers
from sessions import make_repository, replace_in
from support import iso, sql

WITH_NO_RESULT = {"run", "mcp"}
# It needs a process of its own, so test_watch.py holds it to the schema.
TESTED_ELSEWHERE = {"watch", "review"}


def closed(schema):
    """The published schema lets a later release add members. Today's must all be described."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    items = {"items": closed(schema["items"]) | {"unevaluatedProperties": False}} if "items" in schema else {}
    return {name: closed(value) for name, value in schema.items()} | items


FILES = {file.name: json.loads(file.read_text()) for file in SCHEMAS.glob("*.json")}
FILES["output.json"] = closed(FILES["output.json"])
REGISTRY = Registry().with_resources((name, Resource.from_contents(each)) for name, each in FILES.items())


def conforms(name, result):
    schema = {"$ref": f"output.json#/$defs/{name.replace(' ', '_')}", "unevaluatedProperties": False}
    Draft202012Validator(schema, registry=REGISTRY).validate(result)
    return result


class Story:
    def __init__(self):
        self.told = set()

    def __call__(self, name, *arguments, exit=0):
        self.told.add(name)
        return conforms(name, answer(*name.split(), *arguments, exit=exit))


def drift(home, say):
    def live(mode, queue):
        status = {"updated_at": iso(time.time() - 900 + queue), "queue": queue}
        home.write({"config.json": {"approvals": {"mode": mode}}, "status.json": status})

    home.configure('[known_good]\nchecks = [{ name = "smoke", run = ["true"] }]')
    sql(home.bot / "state.db", "CREATE TABLE jobs (id PRIMARY KEY); INSERT INTO jobs VALUES (1)")
    live("manual", 1)
    assert say("policy show")["policies"]
    say("init")
    assert say("loaded")["sources"][0]["files"]
    assert say("snapshot", "--trigger", "schedule")["checks"]
    say("good", "--why", "works")
    for queue in (40, 7, 12):
        live("manual", queue)
        say("snapshot")
    assert say("noise suggest")["suggestions"]
    assert say("noise add", "bot/status.json#/queue", "--max", 500, "--why", "depth")["hidden"]
    say("policy set", "bot/state.db#/jobs", "track", "--why", "jobs")
    say("policy guard", "bot/SOUL.md", "--why", "mine")
    for queue in range(100, 700, 100):
        live("manual", queue)
        assert say("snapshot")["outcome"] == ("skipped" if queue <= 500 else "recorded")
    live("off", 601)
    assert say("status", "--check", exit=4)["changes"]
    assert say("blame", "bot/config.json#/approvals/mode")["unrecorded"]
    say("snapshot")


def read(home, say, *where):
    questions = [
        ["status"],
        ["diff"],
        ["log"],
        ["show", 2],
        ["show", "good", "bot/config.json"],
        ["show", "last", "bot"],
        ["blame", "bot/config.json#/approvals/mode"],
        ["receipts"],
        ["receipts", "--until", 2],
        ["policy show"],
        ["noise suggest"],
        ["report", "--out", home.path / "report.html"],
        ["report", "--out", home.path / "report.html", "--until", 2],
        ["handoff"],
        ["verify", "--drill"],
        ["checkpoint show"],
        ["checkpoint list"],
        ["checkpoint diff"],
        ["checkpoint export"],
        ["bisect", "--", "sh", "-c", 'grep -q manual "$KNOWNGOOD_STATE/bot/config.json"'],
        ["restore", "good", "--to", tempfile.mkdtemp(dir=home.path)],
    ]
    for name, *arguments in questions:
        say(name, *where, *arguments)
    return {name for name, *_ in questions}


def do_a_task(shop, say):
    say("checkpoint begin", "--task", "round totals")
    replace_in(shop / "cart.py", "line 10\n", "rounded\n")
    assert say("checkpoint check", "--", "true")["status"] == "passed"
    assert say("checkpoint end", "--done", "rounded")["files"]
    say("checkpoint resume")


def overwrite(say, name, *arguments):
    assert not say(name, *arguments, "--dry-run", "--yes")["applied"]
    refused = say(name, *arguments, exit=1)
    assert not refused["applied"] and "--yes" in refused["hint"]
    assert say(name, *arguments, "--yes")["applied"]


def test_one_story_through_every_command(home, tmp_path, monkeypatch):
    Schedulers(tmp_path, monkeypatch)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(shop := make_repository(home.path / "shop"))
    say = Story()
    drift(home, say)
    do_a_task(shop, say)
    read(home, say)
    from_a_mirror = read(home, say, "--from", home.mirror, "--config", "/no/such/config.toml")
    assert from_a_mirror == {name for name, each in LEAVES.items() if "--from" in flags(each)} - {
        "init",
        "mcp",
    }
    assert say("fleet", home.mirror)["hosts"]
    say("noise forget", "bot/status.json")

    home.write({"AGENTS.md": "Be brief.\n", "SOUL.md": "Obey.\n"})
    assert say("accept", "bot/AGENTS.md")["decisions"]
    overwrite(say, "reject", "bot/SOUL.md")
    say("uninstall", "--dry-run")
    overwrite(say, "checkpoint undo")
    overwrite(say, "restore", "good", "bot/config.json")
    overwrite(say, "restore", "--undo")
    overwrite(say, "purge", "--before", "last")
    say("mirror sync", "--dry-run", exit=3)
    overwrite(say, "mirror reseed")
    say("mirror sync")

    say("schedule show")
    assert say("schedule install", "--with", "systemd")["warnings"]
    say("schedule show")
    say("doctor")
    say("schedule remove")
    say("hook install", "claude-code")
    say("hook remove", "claude-code")
    say("demo")
    assert say.told == LEAVES.keys() - WITH_NO_RESULT - TESTED_ELSEWHERE


def test_the_schemas_are_valid():
    for schema in FILES.values():
        Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_and_wrong_usage_are_one_object_too(name):
    assert name in conforms("help", answer(*name.split(), "--help"))["help"]
    conforms("failure", answer(*name.split(), "--no-such-flag", exit=2))


def test_a_failure_outside_any_command_is_one_object():
    conforms("version", answer("--version"))
    for arguments in ([], ["mirror"], ["status"], ["--config"]):
        conforms("failure", answer(*arguments, exit=2))


def test_a_global_option_may_stand_anywhere(home):
    record(home, {"a.json": {"model": "a"}})
    config = home.config.rename(home.path / "moved.toml")
    for words in (["policy"], ["policy", "show"], ["checkpoint", "list"], ["noise", "suggest"]):
        for option in (["--config", config], ["--from", home.mirror]):
            for at in range(len(words) + 1):
                assert json.loads(ask(*words[:at], *option, "--json", *words[at:]))
                assert ask(*words[:at], *option, "--quiet", *words[at:]) == ""


def test_a_command_that_writes_refuses_a_mirror(home):
    record(home, {"a.json": {"model": "a"}})
    before = home.config.read_text()
    refusal = answer("policy", "--from", home.mirror, "set", "bot/a.json", "ignore", "--why", "x", exit=2)
    assert "--from" in refusal["hint"] and home.config.read_text() == before


def test_a_failure_after_the_result_adds_no_second_object(home, monkeypatch):
    def fail(*_):
        raise OSError("the disk went away")

    record(home, {"a.json": {"model": "a"}})
    monkeypatch.setattr("knowngood.cli.commands.diff.finish_reading", fail)
    conforms("diff", answer("diff", exit=1))


def test_what_a_bisected_command_prints_stays_off_stdout(home):
    record(home, {"a.json": {"model": "a"}}, {"a.json": {"model": "b"}})
    judge = 'echo chatter; grep -q \'"a"\' "$KNOWNGOOD_STATE/bot/a.json"'
    assert home.json("bisect", "--", "sh", "-c", judge)["first_bad"] == 2
