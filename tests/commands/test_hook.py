import json
import shlex
import subprocess
import sys

from knowngood.capture.sessions.hook_errors import recent_hook_errors
from knowngood.capture.tasks.spool import Tasks
from knowngood_mirror.git import Git
from sessions import Claude, checkpoints, commit_count, make_repository, outcomes
from support import COMMAND, write

TOOL = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "1"}


def test_it_is_silent_and_exits_0_whatever_happens(home):
    home.snapshot({"settings.json": {"model": "a"}})
    calls = [(["claude-code"], "not json"), (["no-such-agent", "--what"], "{}"), ([], ""), (["codex"], "[]")]
    for arguments, payload in calls:
        done = home.run("hook", *arguments, stdin=payload)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [error.agent for error in recent_hook_errors(home.store)] == [
        "codex",
        "unknown",
        "unknown",
        "claude-code",
    ]
    home.config.unlink()
    done = home.run("--json", "hook", "codex", stdin="{}")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_tool_event_loads_neither_the_engine_nor_the_command_line(home):
    home.write({"settings.json": {"model": "a"}})
    session = Claude(home, make_repository(home.path / "shop")).start()
    done = home.run(
        "hook",
        "claude-code",
        stdin=session.payload("PostToolUse", **TOOL),
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"click", "rich", "sqlite3", "subprocess", "knowngood.config.load"}
    assert outcomes(checkpoints(home)[0]) == [("make", "passed", 0)]


def test_the_agent_waits_for_the_record_of_its_turn_and_not_for_the_delivery(home):
    home.snapshot({"settings.json": {"model": "a"}})
    session = Claude(home, make_repository(home.path / "shop")).start()
    delivered = commit_count(home)
    write(session.folder / "notes.txt", "more notes\n")
    with Git(home.mirror / ".git", home.mirror).locked():
        assert home.run("hook", "claude-code", stdin=session.payload("Stop")).returncode == 0
        assert [each.path for each in checkpoints(home)[0].files] == ["notes.txt"]
        assert commit_count(home) == delivered
    [spool] = Tasks(home.store).spools()
    with spool.locked():
        assert (commit_count(home), recent_hook_errors(home.store)) == (delivered + 1, [])


def test_a_session_whose_agent_died_is_interrupted(home):
    home.write({"settings.json": {"model": "a"}})
    session = Claude(home, home.path)
    payloads = [session.payload("SessionStart"), session.payload("PreToolUse", **TOOL)]
    hook = shlex.join([*COMMAND, "hook", "claude-code"])
    calls = f"for each in {payloads!r}: subprocess.run({hook!r}, shell=True, input=each, text=True)"
    write(home.path / "claude", f"import subprocess\n{calls}\n")
    subprocess.run([sys.executable, home.path / "claude"], check=True)
    [task] = checkpoints(home)
    assert (task.state, outcomes(task)) == ("interrupted", [("make", "unknown", None)])


def test_a_starting_session_gets_the_handoff_on_request(home):
    home.configure("[checkpoints]\nhandoff_on_start = true").write({"settings.json": {"model": "a"}})
    done = home.run("hook", "claude-code", stdin=Claude(home, home.path).payload("SessionStart"))
    assert "Handoff" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
