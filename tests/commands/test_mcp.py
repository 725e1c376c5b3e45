"""The server as a process, through the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

import knowngood
from support import COMMAND, brief, git, sql

mcp = pytest.importorskip("mcp")

TOOLS = ["handoff", "status", "diff", "blame", "receipts", "decisions", "checkpoints"]


def talk(conversation, *arguments):
    server = mcp.StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", *arguments], env=dict(os.environ)
    )

    async def connect():
        async with mcp.Client(server) as client:

            async def ask(tool, *, fails=False, **given):
                result = await client.call_tool(tool, given)
                [content] = result.content
                assert result.is_error == fails, content.text
                return content.text if fails or tool == "handoff" else json.loads(content.text)

            await conversation(client, ask)

    asyncio.run(connect())


def test_each_call_reads_afresh_and_records_nothing(home):
    async def conversation(client, ask):
        listed = (await client.list_tools()).tools
        assert [tool.name for tool in listed] == TOOLS
        assert all(tool.annotations.read_only_hint for tool in listed)
        assert "knowngood snapshot" in await ask("status", fails=True)

        for model, uptime in (("a", 1), ("b", 2)):
            home.write(
                {"settings.json": {"model": model}, "status.json": {"state": "up", "uptime_s": uptime}}
            )
            home.snapshot()
        with knowngood.checkpoint("round totals", folder=home.path) as task:
            task.claim(next="release")
        home.run("run", "--", "echo", "private-argument")
        head = git(home.store / "history.git", "rev-parse", "main")
        home.write({"settings.json": {"model": "c"}, "AGENTS.md": "Be brief. " * 900})

        assert ("bot/settings.json#/model", "a", "c") in brief((await ask("status"))["changes"])
        assert brief((await ask("diff", start=1, end="2"))["changes"]) == [
            ("bot/settings.json#/model", "a", "b")
        ]
        assert (await ask("diff", limit=1))["omitted"] == {"changes": 1}
        [long] = (await ask("diff", address="bot/AGENTS.md"))["changes"]
        assert len(long["new"]) == 2000
        newest = (await ask("blame", address="bot/settings.json#/model"))["history"][0]
        assert (newest["snapshot"], newest["old"], newest["new"]) == (2, "a", "b")
        assert [each["rule"] for each in (await ask("receipts"))["receipts"]] == ["counter"]
        tasks = (await ask("checkpoints"))["checkpoints"]
        assert {each["task"] for each in tasks} == {"echo", "round totals"}
        assert "private-argument" not in json.dumps(tasks)
        assert "`release`" in await ask("handoff")
        assert "names no snapshot" in await ask("diff", start="soon", fails=True)
        assert git(home.store / "history.git", "rev-parse", "main") == head

    talk(conversation)


def test_nothing_local_shows_or_can_be_guessed(home):
    home.configure('rules = [{ match = "crm/**", policy = "local", why = "customers" }]')
    sql(home.bot / "state.db", "CREATE TABLE people (name TEXT PRIMARY KEY, city TEXT)")
    home.write({"crm/old.json": {"x": "Quito"}})
    for day, uptime in (("Monday", 1), ("Tuesday", 2), ("Sunday", 3)):
        home.snapshot()
        home.write({"crm/list.json": {"Okafor": {"day": day, "uptime_s": uptime}}})
        sql(home.bot / "state.db", f"REPLACE INTO people VALUES ('Lindqvist', '{day}')")
    (home.bot / "crm/old.json").rename(home.bot / "crm/new.json")
    guesses = {
        "bot/crm/list.json#/Okafor/day": "bot/crm/list.json#/Nobody/day",
        "bot/state.db#/people/Lindqvist": "bot/state.db#/people/Nobody",
    }

    async def conversation(client, ask):
        async def answer(tool, **given):
            return (await client.call_tool(tool, given)).content[0].text

        said = [await answer(tool) for tool in TOOLS]
        assert {"bot/crm/list.json", "bot/state.db"} <= {
            each["path"] for each in (await ask("status"))["changes"]
        }
        for tool in ("diff", "blame", "receipts"):
            said += [
                json.dumps(await ask(tool, address=path)) for path in ("bot/crm/list.json", "bot/state.db")
            ]
            said.append(await ask(tool, address="bot/crm/lust.json", fails=True))
            for right, wrong in guesses.items():
                hit, miss = await answer(tool, address=right), await answer(tool, address=wrong)
                if tool == "blame":
                    assert hit.replace(right, wrong) == miss
                else:
                    assert json.loads(hit).get("changes") == json.loads(miss).get("changes")
                    assert len(json.loads(hit)["receipts"]) == len(json.loads(miss)["receipts"])
        private = ("Okafor", "Lindqvist", "Monday", "Tuesday", "Sunday", "Quito", "uptime_s")
        assert [word for word in private if word in "".join(said)] == []

    talk(conversation)


def test_without_the_extra_it_says_what_to_install(home):
    script = "import sys; sys.modules['mcp'] = None; from knowngood.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "mcp"], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout) == (1, "")
    assert "'.[mcp]'" in done.stderr
