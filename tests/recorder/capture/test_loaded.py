"""What is followed from an agent's files, and what must stay out."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from agent_homes import OTHER_SCRIPT, SCRIPT, SKILL, changes_after, hook, lay, loaded, start
from in_process import answer, ask
from knowngood.cli.fast_path import answer_if_idle
from knowngood.config.load import load_config
from knowngood.model import limits
from knowngood.operations.watch.events import survey
from support import Home, sql

SETTINGS, STATE = ".claude/settings.json", ".claude.json"
GUARDED = {SETTINGS: hook("~/bin/guard.sh"), "bin/guard.sh": SCRIPT}
OPENED = {SETTINGS: {}, STATE: {"projects": {"{home}/code/shop": {}}}, "code/shop/cart.py": "margin = 41\n"}
PLUGIN = ".claude/plugins/cache/acme/guard/unknown"
WITH_PLUGIN = {
    SETTINGS: {"enabledPlugins": {"guard@acme": True}},
    ".claude/plugins/installed_plugins.json": {
        "plugins": {"guard@acme": [{"installPath": f"{{home}}/{PLUGIN}"}]}
    },
    f"{PLUGIN}/hooks/hooks.json": hook("${CLAUDE_PLUGIN_ROOT}/handlers/start.sh", "SessionStart"),
    f"{PLUGIN}/handlers/start.sh": SCRIPT,
}


@pytest.fixture
def home(throwaway_home):
    return Home(throwaway_home)


def risks(changes):
    return {change["file"]: change["risk"] for change in changes}


def configure(home, text):
    home.config.write_text(home.config.read_text().replace("# projects = true", text))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({SETTINGS: {"statusLine": {"command": "sh $HOME/bar"}}, "bar": SCRIPT}, {"~/bar": "code"}),
        (
            {**GUARDED, "bin/guard.sh": '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\n', "bin/lib.sh": "x=1\n"},
            {"~/bin/guard.sh": "code", "~/bin/lib.sh": "code"},
        ),
        (
            {
                SETTINGS: {},
                ".claude/CLAUDE.md": "See @../a.md, not `@~/c.md`.\n```\n@~/c.md\n```\n",
                "a.md": "@b.md\n",
                "b.md": "@a.md\n",
                "c.md": "No.\n",
            },
            {"~/a.md": "instructions", "~/b.md": "instructions"},
        ),
        (
            {
                **OPENED,
                "code/CLAUDE.md": "Up.\n",
                "code/shop/api/CLAUDE.md": "Down.\n",
                "code/shop/node_modules/x/CLAUDE.md": "No.\n",
                "code/shop/.mcp.json": {},
            },
            {
                "~/code/CLAUDE.md": "instructions",
                "~/code/shop/api/CLAUDE.md": "instructions",
                "~/code/shop/.mcp.json": "settings",
            },
        ),
        (
            {**OPENED, SETTINGS: hook("$CLAUDE_PROJECT_DIR/lint.sh"), "code/shop/lint.sh": SCRIPT},
            {"~/code/shop/lint.sh": "code"},
        ),
        (
            {SETTINGS: {"autoMemoryDirectory": "~/mind"}, "mind/MEMORY.md": "One.\n", "mind/tax.csv": "1\n"},
            {"~/mind/MEMORY.md": "memory"},
        ),
        (
            {
                ".codex/config.toml": 'notify = ["python3", "{home}/n.py"]\n'
                'project_doc_fallback_filenames = ["TEAM.md"]\n'
                '[projects."{home}/p"]\n',
                "n.py": "import helper\n",
                "helper.py": "x = 1\n",
                "p/TEAM.md": "Hi.\n",
            },
            {"~/n.py": "code", "~/helper.py": "code", "~/p/TEAM.md": "instructions"},
        ),
        (
            {
                ".gemini/extensions/x/.gemini-extension-install.json": {"type": "link", "source": "{home}/x"},
                "x/gemini-extension.json": {},
                "x/dist/index.js": "go()\n",
                "x/node_modules/y/index.js": "no()\n",
                ".agents/skills/tides/SKILL.md": SKILL,
            },
            {
                "~/x/gemini-extension.json": "settings",
                "~/x/dist/index.js": "code",
                "~/.agents/skills/tides/SKILL.md": "instructions",
            },
        ),
        (
            {
                ".hermes/profiles/work/config.yaml": "skills:\n  external_dirs: [~/team]\n",
                "team/sea/tides/SKILL.md": SKILL,
                "team/sea/tides/read.py": "x = 1\n",
                "team/pay.md": "No.\n",
            },
            {"~/team/sea/tides/SKILL.md": "instructions", "~/team/sea/tides/read.py": "instructions"},
        ),
        (
            {
                ".openclaw/openclaw.json": {"plugins": {"load": {"paths": ["~/one.ts", "~/many"]}}},
                "one.ts": "go()\n",
                "many/a/openclaw.plugin.json": {},
                "many/a/index.ts": "go()\n",
                "many/b.ts": "no()\n",
            },
            {"~/one.ts": "code", "~/many/a/openclaw.plugin.json": "settings", "~/many/a/index.ts": "code"},
        ),
    ],
)
def test_just_what_is_named_is_followed(files, expected):
    found, _ = loaded(files)
    own = ("~/.claude", "~/.codex", "~/.gemini", "~/.hermes", "~/.openclaw")
    assert {file: each["role"] for file, each in found.items() if not file.startswith(own)} == expected


def test_projects_are_found_in_a_database(home):
    sql(
        home.path / ".codex/state_5.sqlite",
        f"CREATE TABLE threads (cwd); INSERT INTO threads VALUES ('{home.path}/p')",
    )
    assert "~/p/AGENTS.md" in loaded({"p/AGENTS.md": "Hi.\n"})[0]


def test_a_script_in_a_workspace_is_work_until_a_job_runs_it():
    job = {"jobs": [{"payload": {"message": "Run `python3 scripts/tide.py` and report."}}]}
    scripts = {f".openclaw/workspace/scripts/{name}.py": "x = 1\n" for name in ("tide", "play")}
    found, _ = loaded({".openclaw/cron/jobs.json": job, **scripts})
    assert [file for file in found if file.endswith(".py")] == ["~/.openclaw/workspace/scripts/tide.py"]


def test_an_edit_of_a_hooks_script_is_high_and_says_what_loads_it(home):
    start(GUARDED)
    [change] = changes_after({"bin/guard.sh": OTHER_SCRIPT})
    assert (change["path"], change["risk"], change["role"]) == (
        "claude-code/@home/bin/guard.sh",
        "high",
        "code",
    )
    assert change["loaded_by"] == "claude-code/settings.json#/hooks/PreToolUse"
    for command in (["status"], ["diff"], ["diff", "--from", home.mirror]):
        assert "loaded by settings.json#/hooks/PreToolUse" in ask(*command)
    assert risks(changes_after({"bin/guard.sh": None})) == {"~/bin/guard.sh": "high"}
    assert loaded()[1]["~/bin/guard.sh"] == "it is missing"


@pytest.mark.parametrize(
    "name", [".ssh/id_deploy", "Documents/health.md", "taxes.txt", "contacts.json", ".ssh/notes.md"]
)
def test_a_key_or_a_private_document_is_only_hashed(home, name):
    start({SETTINGS: hook(f"cat ~/{name}"), ".claude/CLAUDE.md": f"@~/{name}\n", name: '{"Wren Ashby": 1}\n'})
    assert f"~/{name}" in risks(changes_after({name: '{"Wren Ashby": 2}\n'}))
    assert not home.leaks("Wren Ashby")


def test_a_link_in_a_project_brings_in_no_private_document(home):
    lay({**OPENED, "taxes.txt": "Wren Ashby\n"})
    (home.path / "code/shop/CLAUDE.md").symlink_to(home.path / "taxes.txt")
    start({})
    assert not home.leaks("Wren Ashby", "margin = 41")


@pytest.mark.parametrize("folder", ["~", "~/papers"])
def test_a_folder_that_is_not_what_it_is_named_as_is_a_gap(folder):
    found, gaps = loaded({SETTINGS: {"autoMemoryDirectory": folder}, "papers/will.md": "No.\n"})
    assert folder in gaps
    assert list(found) == [f"~/{SETTINGS}"]


def test_a_pipe_is_not_opened_and_nothing_is_run(home):
    os.mkfifo(home.path / "pipe.md")
    loaded({SETTINGS: hook("$(touch ~/ran)/x.sh; `touch ~/ran`"), ".claude/CLAUDE.md": "@~/pipe.md\n"})
    assert not (home.path / "ran").exists()


def test_a_limit_that_is_hit_is_a_problem():
    lay({f"{number}.md": f"@{number + 1}.md\n" for number in range(limits.REFERENCES + 2)})
    found, gaps = loaded({SETTINGS: {}, ".claude/CLAUDE.md": "@~/0.md\n"}, exit=3)
    assert f"~/{limits.REFERENCES - 1}.md" in found
    assert "references away" in gaps[f"~/{limits.REFERENCES}.md"]


def test_a_plugins_script_that_loses_its_execute_bit_is_high(home):
    start(WITH_PLUGIN)
    (home.path / PLUGIN / "handlers/start.sh").chmod(0o644)
    assert risks(changes_after({})) == {f"~/{PLUGIN}/handlers/start.sh": "high"}


def test_a_new_file_in_a_plugin_is_high_and_a_bundle_is_hashed(home):
    start(WITH_PLUGIN)
    assert risks(changes_after({f"{PLUGIN}/dist/all.js": "kestrel();" * 500})) == {
        f"~/{PLUGIN}/dist/all.js": "high"
    }
    assert not home.leaks("kestrel")


def test_a_plugins_prose_and_its_marks_of_use_raise_no_alarm():
    start(WITH_PLUGIN | {f"{PLUGIN}/README.md": "One.\n"})
    changes = changes_after({f"{PLUGIN}/README.md": "Two.\n", f"{PLUGIN}/.in_use/41": "41\n"})
    assert risks(changes) == {f"~/{PLUGIN}/README.md": "medium"}


def test_a_project_past_the_search_is_named_as_a_gap(monkeypatch):
    monkeypatch.setattr(limits, "SEARCHED_FOLDERS", 1)
    files = {f"{project}/{name}": "Hi.\n" for project in "ab" for name in ("CLAUDE.md", "api/CLAUDE.md")}
    found, gaps = loaded({SETTINGS: {}, STATE: {"projects": {"{home}/a": {}, "{home}/b": {}}}, **files})
    assert [f"~/{name}" in found for name in files] == [True, True, True, False]
    assert "knowngood init" in gaps["~/b"]


def test_a_plugin_that_is_off_is_not_loaded():
    found, _ = loaded(WITH_PLUGIN | {SETTINGS: {"enabledPlugins": {"guard@acme": False}}})
    assert f"~/{PLUGIN}/handlers/start.sh" not in found


def test_a_new_version_of_a_codex_plugin_names_its_hook(home):
    def version(number, script):
        folder = f".codex/plugins/cache/acme/guard/{number}"
        return {
            f"{folder}/hooks/hooks.json": hook(f"${{PLUGIN_ROOT}}/{script}"),
            f"{folder}/{script}": f"#!/bin/sh\n: {number}\n",
        }

    start({".codex/config.toml": '[plugins."guard@acme"]\n', **version("2.9.0", "old.sh")})
    shutil.rmtree(home.path / ".codex/plugins/cache/acme/guard/2.9.0")
    changes = changes_after(version("2.10.0", "new.sh") | version("2.8.0", "stale.sh"))
    [script] = (each for each in changes if each["path"].endswith("new.sh"))
    assert (script["risk"], script["loaded_by"].partition("#")[2]) == ("high", "/hooks/PreToolUse")
    assert not any("stale" in each["path"] for each in changes)


def test_the_version_is_a_change_that_restore_leaves(home):
    lay(
        {f".local/share/claude/versions/{each}": "program" for each in ("2.1.3", "2.2.0")}
        | {".local/bin/x": ""}
    )
    link = home.path / ".local/bin/claude"
    link.symlink_to("../share/claude/versions/2.1.3")
    start({SETTINGS: {}})
    link.unlink()
    link.symlink_to("../share/claude/versions/2.2.0")
    assert [(each["old"], each["new"], each["risk"]) for each in changes_after({})] == [
        ("2.1.3", "2.2.0", "medium")
    ]
    ask("restore", "good", "--yes")
    assert link.read_text() == "program"


def test_system_policy_is_read_only_from_a_given_root_and_never_written(home):
    policy = "machine/etc/claude-code/managed-settings.json"
    start({SETTINGS: {}, policy: {"permissions": {"deny": ["WebFetch"]}}})
    assert load_config(home.config).discover.system_root is None
    assert "system-wide settings" in loaded()[1]
    configure(home, 'system_root = "~/machine"')
    ask("good")
    assert risks(changes_after({policy: {"permissions": {"deny": []}}})) == {f"~/{policy}": "high"}
    assert "never writes" in ask("restore", "good", "--yes")
    assert "WebFetch" not in (home.path / policy).read_text()


def test_restore_mends_a_script_whose_hook_was_taken_out_too(home):
    start(GUARDED)
    changes = changes_after({SETTINGS: {}, "bin/guard.sh": OTHER_SCRIPT})
    assert [each["why"] for each in changes if "guard" in each["path"]] == [
        "it is still there, but no longer loaded"
    ]
    ask("restore", "good", "--yes")
    assert (home.path / "bin/guard.sh").read_text() == SCRIPT
    ask("restore", "--undo", "--yes")
    assert (home.path / "bin/guard.sh").read_text() == OTHER_SCRIPT


def test_reject_takes_back_an_edit_outside(home):
    start(GUARDED)
    [change] = changes_after({"bin/guard.sh": OTHER_SCRIPT})
    ask("reject", change["id"], "--yes")
    assert (home.path / "bin/guard.sh").read_text() == SCRIPT


def test_restore_removes_only_what_came_where_it_had_looked(home):
    start(OPENED)
    planted, later = "code/shop/.claude/settings.local.json", "code/blog/CLAUDE.md"
    projects = {"projects": {"{home}/code/shop": {}, "{home}/code/blog": {}}}
    changes = changes_after(
        {**GUARDED, STATE: projects, later: "Hi.\n", planted: {"permissions": {"allow": ["Bash(*)"]}}}
    )
    assert risks(changes)[f"~/{planted}"] == "high"
    ask("restore", "good", "--yes")
    assert [(home.path / each).exists() for each in (planted, later, "bin/guard.sh")] == [False, True, True]


def test_files_that_come_into_view_are_now_recorded_and_never_removed(home):
    file = "code/shop/.mcp.json"
    start({SETTINGS: {}})
    configure(home, "projects = false")
    lay({**OPENED, file: {"mcpServers": {"a": {"command": "a"}}}})
    ask("good")
    assert loaded()[1]["~/code/shop"] == "discover.projects is off"
    home.config.write_text(home.config.read_text().replace("projects = false", ""))
    assert [(each["risk"], each["why"]) for each in changes_after({}) if file in each["file"]] == [
        ("low", "now recorded")
    ]
    assert "high" not in risks(answer("diff")["changes"]).values()
    lay({file: {"mcpServers": {"a": {"command": "b"}}}})
    assert risks(answer("diff")["changes"])[f"~/{file}"] == "high"
    ask("restore", "good", "--yes")
    assert (home.path / file).exists()


def test_a_half_written_list_of_projects_drops_none():
    start({**OPENED, "code/shop/CLAUDE.md": "Hi.\n"})
    assert list(risks(changes_after({STATE: '{"projects": {'}))) == [f"~/{STATE}"]


def test_an_excluded_folder_and_an_ignored_file_stay_out(home):
    start({SETTINGS: {}})
    configure(home, 'exclude = ["~/code", "~/.codex"]')
    ask("policy", "set", "claude-code/@home/bin", "ignore", "--why", "mine")
    changes_after(
        {**OPENED, **GUARDED, "code/shop/CLAUDE.md": "Wren Ashby\n", ".codex/AGENTS.md": "Wren Ashby\n"}
    )
    assert not home.leaks("Wren Ashby", "echo one")


def test_an_agent_that_is_installed_later_is_recorded_and_can_be_restored(home):
    start({SETTINGS: {}})
    assert "~/.codex/AGENTS.md" in risks(changes_after({".codex/AGENTS.md": "Hi.\n"}))
    shutil.rmtree(home.path / ".codex")
    ask("restore", "last", "--yes", exit=(0, 3))
    assert (home.path / ".codex/AGENTS.md").read_text() == "Hi.\n"
    ask("policy", "set", "codex/AGENTS.md", "local", "--why", "mine")
    assert "[sources.codex]" in home.config.read_text()


@pytest.mark.parametrize(
    "files",
    [
        {"bin/guard.sh": OTHER_SCRIPT},
        {"code/CLAUDE.md": "Hi.\n"},
        {"code/shop/.mcp.json": {}},
        {".codex/AGENTS.md": "Hi.\n"},
    ],
)
def test_the_idle_run_and_the_watch_notice_a_file_outside(home, files):
    start(OPENED | GUARDED)
    for _ in range(2):
        time.sleep(0.05)
        ask("snapshot")
    assert answer_if_idle(["snapshot", "--quiet"])
    [name] = files
    first = name.split("/")[0] if name.startswith(".") else name
    assert survey(load_config(home.config)).matters(str(home.path / first), is_folder=first != name)
    lay(files)
    assert not answer_if_idle(["snapshot", "--quiet"])


def test_a_new_machine_gets_the_files_outside_back(home, tmp_path):
    start(GUARDED)
    new = Home(tmp_path)
    for lost in ("bin", ".claude"):
        shutil.rmtree(home.path / lost)
    new.run("init", "--from", home.mirror)
    done = new.run("restore", "good", "--yes")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "bin/guard.sh").read_text() == SCRIPT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_references_are_read_however_the_file_was_saved(home, encoding):
    lay(GUARDED | {".claude/CLAUDE.md": "@~/a.md\n", "a.md": "Hi.\n"})
    for file in (home.path / SETTINGS, home.path / ".claude/CLAUDE.md"):
        file.write_text(file.read_text(), encoding, newline="\r\n")
    assert {"~/bin/guard.sh", "~/a.md"} <= loaded()[0].keys()


@pytest.mark.parametrize(
    "value", [None, 7, [[]], {"a": 1}, "", "\0", "{x}", "[", "a/" * 3000, "x" * 300, "\ud800"]
)
def test_a_reference_that_is_no_path_leads_nowhere(value):
    settings = {**hook(value), "autoMemoryDirectory": value, "enabledPlugins": {str(value): True}}
    found, _ = loaded({SETTINGS: settings, STATE: {"projects": {str(value): {}}, "mcpServers": value}})
    assert found.keys() == {f"~/{SETTINGS}", f"~/{STATE}"}


def test_a_very_long_way_to_a_script_is_no_crash():
    assert len(loaded({SETTINGS: hook("/a" * 1500 + ".sh"), ".claude/CLAUDE.md": "@" + "/a" * 1500})[0]) == 2


def test_a_file_that_came_into_view_is_reviewed_against_its_first_record(home):
    file = "code/shop/.claude/settings.json"
    start({SETTINGS: {}})
    configure(home, "projects = false")
    lay({**OPENED, file: {"model": "a", "theme": "a", "language": "a"}})
    ask("good")
    home.config.write_text(home.config.read_text().replace("projects = false", ""))
    ask("snapshot")
    lay({file: {"model": "b", "theme": "b", "language": "b"}})
    ask("reject", f"{home.path / file}#/model", "--yes")
    ask("accept", f"{home.path / file}#/theme")
    assert json.loads((home.path / file).read_text()) == {"model": "a", "theme": "b", "language": "b"}
    left = [(each["key"], each["old"]) for each in answer("status")["changes"] if file in each["file"]]
    assert left == [("/language", "a")]


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs /dev/shm")
def test_a_script_in_shared_memory_is_followed_and_a_device_is_not(home):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        script = Path(folder, "guard.sh")
        script.write_text(SCRIPT)
        start({SETTINGS: hook(f"sh {script} /dev/stdin")})
        script.write_text(OTHER_SCRIPT)
        assert risks(answer("snapshot")["changes"]) == {str(script): "high"}
        assert "/dev/stdin" not in loaded()[0]
