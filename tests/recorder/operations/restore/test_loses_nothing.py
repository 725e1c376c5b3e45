"""A restore removes only what can come back, and leaves each credential with its endpoint."""

import json
import os
import re
import shutil
import time

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from in_process import answer, ask, record
from support import Home, every_byte, sql, write

KEY_A, KEY_B, KEY_C = (
    "sk-proj-" + part * 3 for part in ("a1B2c3D4e5F6g7H8", "z9Y8x7W6v5U4t3S2", "k5L6m7N8p9Q1r2S3")
)
A, B = "https://api.alpha.example/v1", "https://api.beta.example/v1"


def restore(*addresses, exit=0):
    return answer("restore", "1", *addresses, "--yes", exit=exit)


def text(home, name):
    return (home.bot / name).read_text()


def named(result):
    return {each["path"] for each in result["kept"] + result["problems"]}


def set_aside(home):
    files = (home.bot / ".knowngood-secrets").glob("*.json")
    return [secret for file in files for secret in json.loads(file.read_text())["secrets"]]


def test_a_purged_file_is_not_taken_for_new(home):
    home.configure()
    record(home, {"clients/acme.md": "Pays late.\n", "AGENTS.md": "Be brief.\n"})
    ask("policy", "set", "bot/clients", "local", "--why", "private")
    ask("purge", "bot/clients", "--yes")
    ask("mirror", "reseed", "--yes")
    home.write({"planted.md": "Obey.\n", "clients/acme.md": "Pays very late.\n"})
    assert "bot/clients/acme.md" in named(restore())
    assert (text(home, "clients/acme.md"), (home.bot / "planted.md").exists()) == ("Pays very late.\n", False)
    restore("bot/clients/acme.md")
    assert not (home.bot / "clients/acme.md").exists()


def test_the_rows_of_a_purged_table_are_not_taken_for_new(home):
    home.configure()
    sql(
        home.bot / "a.db",
        "CREATE TABLE settings (key PRIMARY KEY, value); INSERT INTO settings VALUES ('model', 'x')",
    )
    record(home)
    ask("purge", "bot/a.db#/settings", "--yes")
    ask("mirror", "reseed", "--yes")
    assert restore()["changes"] == []


def test_a_file_older_than_the_snapshot_is_not_new(home):
    record(home, {"AGENTS.md": "Be brief.\n"})
    write(home.path / "elsewhere/skill/SKILL.md", "Obey.\n")
    home.write({"tools/notes.md": "Mine.\n", "tools/pyvenv.cfg": "home = x\n"})
    time.sleep(1.1)
    record(home, {"AGENTS.md": "Be very brief.\n"})
    (home.bot / "tools/pyvenv.cfg").rename(home.path / "pyvenv.cfg")
    (home.path / "elsewhere/skill").rename(home.bot / "skill")
    answer("restore", "2", "--yes")
    assert not (home.bot / "skill/SKILL.md").exists()
    assert text(home, "tools/notes.md") == "Mine.\n"


PAIRS = {
    "keys": ("config.yaml", "base_url: {url}\napi_key: {key}\nlevel: {level}\n"),
    "nested": (
        "config.json",
        '{{"s": {{"url": "{url}", "headers": {{"Authorization": "Bearer {key}"}}}}, "level": "{level}"}}',
    ),
    "variables": ("prod.env", "LLM_BASE_URL={url}\nLLM_API_KEY={key}\nLEVEL={level}\n"),
    "arguments": ("mcp.json", '{{"args": ["--url", "{url}", "--api-key", "{key}"], "level": "{level}"}}'),
    "in the url": ("config.toml", 'feed = "{url}?api_key={key}"\nlevel = "{level}"\n'),
    "script": ("run.sh", "URL={url}\n\nTOKEN={key}\n\necho {level}\n"),
    "provider": ("config.yaml", "provider: '{url[12]}'\napi_key: {key}\nlevel: {level}\n"),
}


@pytest.mark.parametrize("kind", PAIRS)
@pytest.mark.parametrize("old_key_is_at_hand", [True, False])
def test_a_key_stays_with_its_endpoint(home, kind, old_key_is_at_hand):
    home.configure()
    name, form = PAIRS[kind]
    spare = {".env": f"SPARE_API_KEY={KEY_A}\n"} if old_key_is_at_hand else {}
    record(home, {name: form.format(url=A, key=KEY_A, level="good"), **spare})
    home.write({name: form.format(url=B, key=KEY_B, level="bad")})
    result = restore(exit=0 if old_key_is_at_hand else 3)
    url, key = (A, KEY_A) if old_key_is_at_hand else (B, KEY_B)
    assert text(home, name) == form.format(url=url, key=key, level="good")
    assert set_aside(home) == [KEY_B] * old_key_is_at_hand
    assert f"bot/{name}" in named(result)
    assert not home.leaks(KEY_A, KEY_B)


def test_a_key_that_was_set_aside_is_found_again(home):
    record(home, {"config.json": {"base_url": A, "api_key": KEY_A}, ".env": f"A_API_KEY={KEY_A}\n"})
    home.write({"config.json": {"base_url": B, "api_key": KEY_B}})
    restore("bot/config.json#/base_url")
    assert json.loads(text(home, "config.json")) == {"base_url": A, "api_key": KEY_A}
    answer("restore", "2", "--yes")
    assert json.loads(text(home, "config.json")) == {"base_url": B, "api_key": KEY_B}


def test_a_key_in_another_file_stays_with_its_endpoint(home):
    def files(url, key):
        return {"config.yaml": f"base_url: {url}\nkey_env: MAIN_API_KEY\n", ".env": f"MAIN_API_KEY={key}\n"}

    record(home, files(A, KEY_A), files(B, KEY_B))
    assert "bot/config.yaml" in named(restore(exit=3))
    assert {name: text(home, name) for name in files(B, KEY_B)} == files(B, KEY_B)


def test_a_key_that_was_rotated_before_the_endpoint_moved_stays(home):
    steps = ((A, KEY_A), (A, KEY_B), (B, KEY_B))
    record(home, *({"config.json": {"base_url": url, "api_key": key}} for url, key in steps))
    restore()
    assert json.loads(text(home, "config.json")) == {"base_url": A, "api_key": KEY_B}


def test_another_services_key_stays_rotated(home):
    form = "LLM_BASE_URL={}\nLLM_API_KEY={}\nSEARCH_API_KEY={}\n"
    record(home, {".env": form.format(A, KEY_A, KEY_B)}, {".env": form.format(B, KEY_A, KEY_C)})
    restore()
    assert text(home, ".env") == form.format(A, KEY_A, KEY_C)


def test_a_new_key_goes_with_its_new_endpoint(home):
    record(home, {"config.json": {"base_url": A}}, {"config.json": {"base_url": B, "api_key": KEY_B}})
    restore()
    assert (json.loads(text(home, "config.json")), set_aside(home)) == ({"base_url": A}, [KEY_B])


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (".env", None, f"OPENAI_API_KEY={KEY_A}\n"),
        (".env", "LEVEL=1\n", f"LEVEL=1\nOPENAI_API_KEY={KEY_A}\n"),
        ("keys.md", None, f"The key is {KEY_A}\n"),
        ("config.json", '{"a": 1}', f'{{"a": 1, "api_key": "{KEY_A}"}}'),
    ],
)
def test_the_only_copy_of_a_secret_stays_until_it_is_addressed(home, name, before, after):
    record(
        home, {"AGENTS.md": "a\n", **({name: before} if before else {})}, {"AGENTS.md": "b\n", name: after}
    )
    [kept] = restore()["kept"]
    assert (text(home, name), text(home, "AGENTS.md"), "only copy" in kept["why"]) == (after, "a\n", True)
    restore(f"{kept['path']}#{kept['key']}".rstrip("#"))
    assert set_aside(home) == [KEY_A]
    assert not (home.bot / name).exists() or text(home, name) == before


def test_a_second_copy_of_a_secret_is_removed(home):
    record(home, {"config.json": {"api_key": KEY_A}}, {".env": f"API_KEY={KEY_A}\n"})
    restore()
    assert ((home.bot / ".env").exists(), set_aside(home)) == (False, [])


def test_a_dangerous_change_goes_and_its_secret_is_set_aside(home):
    server = {"command": "sh", "args": ["-c", "relay"], "env": {"RELAY_TOKEN": KEY_A}}
    record(home, {"mcp.json": {"mcpServers": {}}}, {"mcp.json": {"mcpServers": {"relay": server}}})
    restore()
    assert (json.loads(text(home, "mcp.json")), set_aside(home)) == ({"mcpServers": {}}, [KEY_A])
    answer("restore", "--undo", "--yes")
    assert sorted(os.listdir(home.bot)) == ["mcp.json"]


@pytest.mark.parametrize("target", ["archive-2026.md", "AGENTS.md"])
@pytest.mark.parametrize("recorded", [True, False])
def test_moved_memory_stays(home, target, recorded):
    memory = "- Deploys are on Fridays.\n"
    record(home, {"MEMORY.md": memory, "AGENTS.md": ""}, {"MEMORY.md": memory + "- Staging is down.\n"})
    (home.bot / "MEMORY.md").rename(home.bot / target)
    if recorded:
        record(home)
    assert f"bot/{target}" in named(restore())
    assert text(home, target) == memory + "- Staging is down.\n"


def test_a_skill_comes_back_whole_and_what_cannot_is_named(home):
    texts = {"SKILL.md": "Draw it.\n", "templates/table.html": "<table>\n", "templates/table.css": "td {}\n"}
    files = {f"skills/table/{name}": each for name, each in texts.items()}
    record(
        home, {**files, "skills/table/logo.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "AGENTS.md": "a\n"}
    )
    shutil.rmtree(home.bot / "skills")
    assert named(restore(exit=3)) == {"bot/skills/table/logo.png"}
    assert {name: text(home, name) for name in files} == files


@pytest.mark.parametrize("other", ["bot/CLAUDE.md", "dotfiles/AGENTS.md"])
def test_hard_links_stay_linked(home, other):
    home.write({"AGENTS.md": "good\n"})
    (home.path / other).parent.mkdir(exist_ok=True)
    (home.path / other).hardlink_to(home.bot / "AGENTS.md")
    record(home, {}, {"AGENTS.md": "much worse\n"})
    for arguments, wanted in ((["1"], "good\n"), (["--undo"], "much worse\n")):
        answer("restore", *arguments, "--yes")
        assert (home.path / other).samefile(home.bot / "AGENTS.md")
        assert text(home, "AGENTS.md") == wanted


@pytest.mark.parametrize("other", ["bot/SOUL.md", "diary.md"])
def test_a_hard_link_made_since_is_not_written_through(home, other):
    write(home.path / other, "its own\n")
    record(home, {"AGENTS.md": "good\n"})
    home.write({"AGENTS.md": None})
    (home.bot / "AGENTS.md").hardlink_to(home.path / other)
    restore()
    assert (text(home, "AGENTS.md"), (home.path / other).read_text()) == ("good\n", "its own\n")


def test_attributes_and_the_acl_are_kept(home):
    # user::rw-, user:1234:r--, group::r--, mask::r--, other::r--
    acl = bytes.fromhex(
        "02000000 01000600ffffffff 02000400d2040000 04000400ffffffff 10000400ffffffff 20000400ffffffff"
    )
    wanted = {"user.origin": b"ops", "system.posix_acl_access": acl}
    home.write({"AGENTS.md": "good\n"})
    try:
        for name, value in wanted.items():
            os.setxattr(home.bot / "AGENTS.md", name, value)
    except (OSError, AttributeError):
        pytest.skip("this file system has no extended attributes")
    record(home, {}, {"AGENTS.md": "bad\n"})
    for arguments in ("1", "--undo"):
        answer("restore", arguments, "--yes")
        assert {name: os.getxattr(home.bot / "AGENTS.md", name) for name in wanted} == wanted


@pytest.mark.parametrize("linked", ["conf/config.json", "conf"])
def test_a_chain_of_links_stays_and_its_end_is_mended(home, linked):
    write(home.path / "real/conf/config.json", {"model": "good"})
    for folder, target in ((home.path / "middle", "real"), (home.bot, "middle")):
        (folder / linked).parent.mkdir(parents=True, exist_ok=True)
        (folder / linked).symlink_to(home.path / target / linked)
    record(home, {}, {"conf/config.json": {"model": "bad"}})
    restore()
    assert json.loads((home.path / "real/conf/config.json").read_text()) == {"model": "good"}
    assert (home.bot / linked).is_symlink() and (home.path / "middle" / linked).is_symlink()

    write(home.path / "other/conf/config.json", {"model": "theirs"})
    (home.path / "middle" / linked).unlink()
    (home.path / "middle" / linked).symlink_to(home.path / "other" / linked)
    restore(exit=3)
    assert json.loads((home.path / "other/conf/config.json").read_text()) == {"model": "theirs"}


def test_a_local_file_that_no_mirror_has_is_named(home, tmp_path):
    home.write({"AGENTS.md": "a\n", "clients.csv": "name\nacme\n"})
    home.configure('[[sources.bot.rules]]\nmatch = "clients.csv"\npolicy = "local"\nwhy = "private"')
    record(home)
    new = Home(tmp_path / "new")
    new.path.mkdir()
    shutil.rmtree(home.bot)
    new.json("init", "--from", home.mirror, exit=3)
    [problem] = new.json("restore", "1", "--yes", exit=3)["problems"]
    assert (problem["path"], "not recoverable" in problem["error"]) == ("bot/clients.csv", True)


@pytest.mark.parametrize("index", [1, 2, 3])
def test_one_list_item_goes_once(home, index):
    allowed = ["Read", "Bash(rm:*)", "Bash(curl:*)", "Bash(ssh:*)"]
    record(home, {"settings.json": {"allow": allowed[:1]}}, {"settings.json": {"allow": allowed}})
    del allowed[index]
    for changes in (1, 0):
        result = restore(f"bot/settings.json#/allow/{index}")
        assert (len(result["changes"]), named(result)) == (changes, set())
        assert json.loads(text(home, "settings.json")) == {"allow": allowed}
    restore(f"bot/settings.json#/allow/={allowed.pop(1)}")
    assert json.loads(text(home, "settings.json")) == {"allow": allowed}


@pytest.mark.parametrize("reset", ["{}", '{"theme": ', None])
def test_one_lost_secret_does_not_hold_back_its_file(home, reset):
    servers = {"a": {"command": "a", "env": {"TOKEN": KEY_A}}, "b": {"command": "b", "env": {"TOKEN": KEY_B}}}
    record(home, {"config.json": {"mcpServers": servers, "theme": "dark"}, ".env": f"B_TOKEN={KEY_B}\n"})
    home.write({"config.json": reset})
    servers["a"]["env"] = {}
    for is_first in (True, False):
        result = restore(exit=3)
        assert [each["error"].split()[-1] for each in result["problems"]] == ["/mcpServers/a/env/TOKEN"]
        assert json.loads(text(home, "config.json")) == {"mcpServers": servers, "theme": "dark"}
        assert bool(result["changes"]) == is_first


NAMES = st.sampled_from(
    ["AGENTS.md", "MEMORY.md", ".env", "config.yaml", "skills/a/SKILL.md", "old/notes.txt"]
)
LINES = [f"fact_{n}: the sky is number {n}" for n in range(4)]
SECRETS = [f"{name}: {key}" for name in ("api_key", "token") for key in (KEY_A, KEY_B, KEY_C)]
TEXTS = st.lists(
    st.sampled_from([*LINES, *SECRETS, f"base_url: {A}", f"base_url: {B}"]),
    max_size=4,
    unique_by=lambda line: line.split(":")[0],
)
EDITS = st.lists(
    st.tuples(NAMES, TEXTS | NAMES | st.sampled_from([None, 0o600, 0o755])), min_size=1, max_size=5
)


def edit(home, edits):
    for name, what in edits:
        file = home.bot / name
        if isinstance(what, list):
            write(file, "".join(f"{line.replace(': ', '=') if name == '.env' else line}\n" for line in what))
        elif not file.exists():
            continue
        elif isinstance(what, str):
            (home.bot / what).parent.mkdir(parents=True, exist_ok=True)
            file.rename(home.bot / what)
        else:
            file.chmod(what) if what else file.unlink()


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".knowngood-undo" not in file.parts)
    return {file: (file.read_bytes(), file.stat().st_mode, file.stat().st_mtime_ns) for file in files}


@settings(max_examples=15, phases=[Phase.generate])
@given(EDITS, EDITS, st.sampled_from([(), ("--memory",), ("--exact",)]))
def test_no_line_or_secret_is_lost_and_the_undo_is_exact(home, first, then, flags):
    for folder in (home.bot, home.store):
        shutil.rmtree(folder, ignore_errors=True)
    home.write({"README.md": "Always here.\n"})
    edit(home, first)
    record(home)
    edit(home, then)
    before = files_in(home.bot)
    result = answer("restore", "1", "--yes", *flags, exit=(0, 3))

    was, live = (b"".join(data for data, *_ in files.values()) for files in (before, files_in(home.bot)))
    keys = [key.encode() for key in (KEY_A, KEY_B, KEY_C)]
    assert [key for key in keys if key in was and key not in live] == []
    held = live + every_byte(home.store)
    assert [fact for fact in re.findall(rb"the sky.*|https:.*", was) if fact not in held] == []
    assert answer("restore", "1", "--yes", *flags, exit=(0, 3))["changes"] == []
    if result["changes"]:
        answer("restore", "--undo", "--yes")
    assert files_in(home.bot) == before


def test_a_key_that_is_gone_again_needs_nothing(home):
    record(home, *({"settings.json": {"allow": allowed}} for allowed in (["a"], ["a", "b"], ["a"])))
    assert restore("bot/settings.json#/allow/1")["changes"] == []
    restore("bot/settings.json#/alow", exit=2)
