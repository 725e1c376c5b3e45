import json
import shutil

import pytest

from knowngood.capture.sessions.agent import Agent
from knowngood.capture.tasks.call import Call
from knowngood.config.validation import schema_errors
from sessions import (
    TOKEN,
    Claude,
    Codex,
    Gemini,
    checkpoints,
    commit_all,
    commit_count,
    make_repository,
    outcomes,
)
from support import every_byte, write


@pytest.fixture
def shop(home):
    home.write({"settings.json": {"model": "a"}})
    return make_repository(home.path / "shop")


def paths(checkpoint):
    return [each.path for each in checkpoint.files]


@pytest.mark.parametrize("agent", [Claude, Codex, Gemini])
def test_outcomes_and_usage_agree_with_the_transcript(home, shop, agent):
    session = agent(home, shop).start()
    session.shell("make test", 3, "1 failed")
    session.shell("make test")
    session.shell("nosuch", 127, "sh: nosuch: command not found")
    session.shell(f"API={TOKEN} deploy --to private-host", 1, f"bad {TOKEN}")
    session.shell("rm notes.txt", refused=True)
    session.end()
    session.end()

    [task] = checkpoints(home)
    assert outcomes(task)[:3] == [
        ("make test", "failed", 3),
        ("make test", "passed", 0),
        ("nosuch", "could_not_run", 127),
    ]
    assert outcomes(task)[4:] == [("rm notes.txt", "denied", None)]
    assert task.commands[0].tail == "1 failed"
    assert [(each.command, each.outcome) for each in task.permissions] == [("rm notes.txt", "denied")]
    assert (task.usage.input, task.usage.output, task.usage.cache_read) == (50, 25, 500)
    assert (task.agent, task.session, task.state) == (agent.agent, "one", "ended")
    assert schema_errors("checkpoint", task.to_json()) == []
    assert home.leaks(TOKEN) == []
    mirrored = every_byte(home.mirror)
    assert b'"deploy"' in mirrored
    assert not any(detail in mirrored for detail in (b"private-host", b"1 failed", b"rm notes"))


def test_without_its_transcript_a_codex_command_is_not_called_passed(home, shop):
    session = Codex(home, shop).start()
    session.shell("make test", 3)
    session.transcript.unlink()
    session.end()
    assert outcomes(checkpoints(home)[0]) == [("make test", "unknown", None)]


@pytest.mark.parametrize(
    ("agent", "event", "fields", "status"),
    [
        (
            "claude-code",
            "PostToolUseFailure",
            {"error": "Exit code 143\nCommand timed out after 2m"},
            "timed_out",
        ),
        ("claude-code", "PostToolUseFailure", {"error": "Exit code 130", "is_interrupt": True}, "unknown"),
        ("claude-code", "PostToolUse", {"tool_response": {"backgroundTaskId": "b1"}}, "unknown"),
        ("gemini-cli", "AfterTool", {"tool_response": {"llmContent": "Output: x\nSignal: 9"}}, "failed"),
        (
            "gemini-cli",
            "AfterTool",
            {"tool_response": {"llmContent": "Output: x\nExit Code: 1\ny"}},
            "passed",
        ),
        (
            "gemini-cli",
            "AfterTool",
            {"tool_response": {"llmContent": "Command moved to background"}},
            "unknown",
        ),
        (
            "gemini-cli",
            "AfterTool",
            {"tool_response": {"llmContent": "Command was automatically cancelled"}},
            "timed_out",
        ),
    ],
)
def test_odd_endings(agent, event, fields, status):
    tool = "Bash" if agent == "claude-code" else "run_shell_command"
    payload = {"hook_event_name": event, "tool_name": tool, "tool_input": {"command": "x"}} | fields
    assert Agent(agent).from_hook("after", payload).status == status


def test_of_a_url_only_the_domain_is_taken():
    call = Agent("claude-code").call("1", "WebFetch", {"url": "https://me:pw@docs.example.com/a?b=c"}, "/")
    assert call == Call(id="1", tool="WebFetch", domain="docs.example.com")


def test_who_approved(home, shop):
    session = Claude(home, shop).start()
    session.shell("ls")
    session.shell("make", source="user_temporary")
    session.end()
    [asked] = checkpoints(home)[0].permissions
    assert (asked.tool, asked.command, asked.outcome, asked.by, asked.mode) == (
        "Bash",
        "make",
        "allowed",
        "user",
        "default",
    )


def test_a_sources_secret_is_known_by_its_fingerprint(home, shop):
    secret = "plum-" + "Tiger-4471"
    home.write({"db.json": {"password": secret}})
    session = Claude(home, shop).start()
    session.shell(f"connect {secret}")
    assert home.leaks(secret) == []


def test_a_code_commit_cuts_the_session(home, shop):
    session = Claude(home, shop).start()
    session.write("a.txt", "a\n")
    session.shell("./release.sh", does=lambda: commit_all(shop, "Add a"))
    session.write("b.txt", "b\n")
    session.shell("git commit -m b", does=lambda: commit_all(shop, "Add b"))
    session.reply()
    session.end()
    first, second = checkpoints(home)
    assert (paths(first), paths(second)) == (["a.txt"], ["b.txt"])
    assert [[each.subject for each in task.commits] for task in (first, second)] == [["Add a"], ["Add b"]]
    assert (first.usage.output, second.usage.output) == (10, 15)


def test_claims_after_a_commit_speak_of_it_until_there_is_a_new_edit(home, shop):
    session = Claude(home, shop).start()
    session.write("a.txt", "a\n")
    home.json("checkpoint", "check", "--", "true", cwd=shop)
    session.shell("git commit -m a", does=lambda: commit_all(shop, "Add a"))
    session.shell("git push")
    claimed = home.json("checkpoint", "end", "--done", "a", cwd=shop)
    assert (claimed["claims"]["done"], len(claimed["commits"]), claimed["flags"]) == (["a"], 1, [])
    session.write("b.txt", "b\n")
    home.json("checkpoint", "end", "--done", "b", cwd=shop)
    session.end()
    assert [(each.claims.done, bool(each.flags)) for each in checkpoints(home)] == [
        (["a"], False),
        (["b"], True),
    ]


def test_parallel_sessions_do_not_mix(home, shop):
    one, two = Claude(home, shop, "one").start(), Claude(home, shop, "two").start()
    one.write("a.txt", "a\n")
    two.write("b.txt", "b\n")
    two.shell("make")
    one.end()
    two.end()
    first, second = checkpoints(home)
    assert (paths(first), outcomes(first)) == (["a.txt"], [])
    assert (paths(second), outcomes(second)) == (["b.txt"], [("make", "passed", 0)])


def test_edits_between_turns_are_the_users(home, shop):
    session = Claude(home, shop).start()
    session.write("a.txt", "a\n")
    session.send("Stop")
    write(shop / "mine.txt", "mine\n")
    session.send("UserPromptSubmit", prompt="go on")
    session.shell("touch b.txt", does=(shop / "b.txt").touch)
    session.send("Stop")
    write(shop / "notes.txt", "mine too\n")
    session.end()
    assert paths(checkpoints(home)[0]) == ["a.txt", "b.txt"]


def test_resumed_and_forked_sessions_count_nothing_twice(home, shop):
    session = Claude(home, shop).start()
    session.shell("first")
    session.end()
    session.start("resume").shell("second")
    session.end()
    fork = Claude(home, shop, "fork")
    shutil.copy(session.transcript, fork.transcript)
    fork.start().shell("third")
    fork.end()
    assert [(outcomes(task), task.usage.output) for task in checkpoints(home)] == [
        ([(command, "passed", 0)], 5) for command in ("first", "second", "third")
    ]


def test_a_resumed_session_leaves_out_what_ran_before_the_hooks_were_set(home, shop):
    session = Claude(home, shop)
    session.reply({"type": "tool_use", "id": "old", "name": "Bash", "input": {"command": "long ago"}})
    session.start("resume").shell("now")
    session.end()
    [task] = checkpoints(home)
    assert (outcomes(task), task.usage.output) == ([("now", "passed", 0)], 5)


def test_a_subagents_usage_counts(home, shop):
    session, helper = Claude(home, shop).start(), Claude(home, shop, "helper")
    helper.transcript = session.transcript.with_suffix("") / "subagents/agent-1.jsonl"
    helper.transcript.parent.mkdir(parents=True)
    helper.reply()
    session.shell("make")
    session.end()
    assert checkpoints(home)[0].usage.output == 10


def test_a_transcript_line_that_is_half_written_is_read_when_it_is_whole(home, shop):
    session = Claude(home, shop).start()
    session.reply()
    whole = session.transcript.read_bytes()
    session.transcript.write_bytes(whole[:40])
    session.send("Stop")
    session.transcript.write_bytes(whole)
    session.end()
    assert checkpoints(home)[0].usage.output == 5


def test_sessions_in_which_nothing_happened_make_no_commit(home, shop):
    Claude(home, shop).start().end()
    before = commit_count(home)
    chat = Claude(home, shop, "chat").start()
    chat.reply()
    chat.send("Stop")
    chat.end()
    Codex(home, home.path / ".codex/memories_v2", "memory").send("SessionStart", transcript_path=None)
    assert commit_count(home) == before
    assert [(task.session, task.activity) for task in checkpoints(home)] == [("chat", True)]
    assert list((home.store / "tasks/open").iterdir()) == []


@pytest.mark.parametrize("kept", [False, True])
def test_a_prompt_is_kept_only_on_request_and_only_locally(home, shop, kept):
    home.configure(f"[checkpoints]\ntask_from_prompt = {json.dumps(kept)}")
    session = Claude(home, shop).start()
    session.send("UserPromptSubmit", prompt="Mend the cart\nsecond line")
    session.write("a.txt", "a\n")
    home.write({"settings.json": {"model": "b"}})
    session.end()
    [task] = checkpoints(home)
    assert (task.task == "Mend the cart") == kept
    assert home.leaks("Mend the cart", "second line", "a reply") == ["Mend the cart"] * kept
    assert b"Mend" not in every_byte(home.mirror)
    assert [each.path for each in task.runtime] == ["bot/settings.json"]
    assert (task.snapshot_before, task.snapshot_after) == (1, 2)


def test_a_monitors_command_and_one_that_the_mode_denied_are_listed(home, shop):
    session = Claude(home, shop).start()
    for tool, event, command in (
        ("Monitor", "PostToolUse", "tail -f x"),
        ("Bash", "PermissionDenied", "rm x"),
    ):
        call = {"tool_use_id": tool, "tool_name": tool, "tool_input": {"command": command}}
        session.send("PreToolUse", **call)
        session.send(event, tool_response={"taskId": "1"}, **call)
    session.end()
    assert outcomes(checkpoints(home)[0]) == [("tail -f x", "unknown", None), ("rm x", "denied", None)]


@pytest.mark.parametrize(("agent", "event"), [(Claude, "StopFailure"), (Codex, "Interrupt")])
def test_a_turn_that_is_cut_short_leaves_its_checkpoint(home, shop, agent, event):
    session = agent(home, shop).start()
    session.send("UserPromptSubmit", prompt="Go")
    session.shell("make")
    write(shop / "new.txt", "new\n")
    before = commit_count(home)
    session.send(event)
    assert commit_count(home) > before
    assert paths(checkpoints(home)[0]) == ["new.txt"]
