"""What comes back in a file, and what stays as it is live."""

import json
import os
import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from in_process import answer, ask, record
from knowngood.capture.compare.merge import Merge
from knowngood_filters.diff import differences
from knowngood_filters.model import Document
from support import brief, iso, write

KEY = "sk-proj-" + "a1B2c3D4e5F6g7H8" * 3
ROTATED = "sk-proj-" + "z9Y8x7W6v5U4t3S2" * 3
HOUR = 3600


def restore(*arguments, exit=0):
    return answer("restore", *arguments, "--yes", exit=exit)


def load(home, name):
    return json.loads((home.bot / name).read_text())


def kept(result):
    return [f"{each['path']}#{each['key']}".rstrip("#") for each in result["kept"]]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("config.json", '{ "apiKey":"@",\r\n\t"maxTokens": 8192, "model": "good" }', "utf-8-sig"),
        ("config.yaml", "# why\napi_key: @  # note\nmodel: good\n", "utf-8"),
        ("config.toml", "api_key = '@'\nmodel = \"good\"\n", "utf-8"),
        (".env", "export API_KEY=@\nMODEL=good\n", "utf-8"),
        ("AGENTS.md", "Be good, né?\r\nThe key is @\r\n<secret.0000.000000000000>", "utf-16"),
    ],
)
@pytest.mark.parametrize("live_key", [KEY, ROTATED], ids=["same", "rotated"])
def test_a_file_comes_back_as_its_bytes_with_the_live_key(home, name, text, encoding, live_key):
    home.configure()

    def version(key, word):
        return text.replace("@", key).replace("good", word).encode(encoding)

    record(home, {name: version(KEY, "good")})
    (home.bot / name).chmod(0o666)
    home.write({name: version(live_key, "worse")})
    result = restore("1")
    assert (home.bot / name).read_bytes() == version(live_key, "good")
    assert (home.bot / name).stat().st_mode & 0o002 == 0
    assert ["credential" in each["why"] for each in result["kept"]] == [True] * (live_key == ROTATED)
    assert (result["snapshot_before"], result["snapshot_after"]) == (2, 3)
    assert not home.leaks(KEY, ROTATED)


def test_a_rotated_key_stays_even_if_the_old_one_is_at_hand(home):
    servers = [{"url": "https://a.example", "token": KEY}, {"url": "https://b.example", "token": KEY}]
    record(home, {"config.json": {"servers": servers, "model": "a"}})
    home.write({"config.json": {"servers": [servers[0], servers[1] | {"token": ROTATED}], "model": "b"}})
    result = restore("1")
    assert [each["token"] for each in load(home, "config.json")["servers"]] == [KEY, ROTATED]
    assert kept(result) == ["bot/config.json#/servers/1/token"]
    assert brief(result["changes"]) == [("bot/config.json#/model", "b", "a")]


def test_every_credential_that_stays_is_named_and_other_keys_are_counted(home):
    def files(token, fact):
        keys = range(7)
        return {
            "config.json": {f"s{n}": {"token": token} for n in keys},
            "memory.json": {f"fact{n}": fact for n in keys},
        }

    record(home, files(KEY, "a"), files(ROTATED, "b"))
    printed = ask("restore", "1", "--dry-run")
    assert (printed.count("/token"), "bot/memory.json (7 keys)" in printed) == (7, True)
    assert {tuple(each) for each in restore("1")["kept"]} == {("path", "key", "why")}


def test_a_secret_is_not_given_to_another_flag(home):
    record(home, {"mcp.json": {"args": ["--api-key", KEY]}})
    home.write({"mcp.json": {"args": ["--admin-token", ROTATED]}})
    restore("1", exit=3)
    assert load(home, "mcp.json") == {"args": ["--admin-token", ROTATED]}


def test_a_lost_secret_is_left_out_and_the_rest_goes_on(home):
    record(home, {"config.json": {"apiKey": KEY, "maxTokens": 8192}, "AGENTS.md": "good\n"})
    home.write({"config.json": {"maxTokens": 1}, "AGENTS.md": "bad\n"})
    [problem] = restore("1", exit=3)["problems"]
    assert (problem["path"], "/apiKey" in problem["error"]) == ("bot/config.json", True)
    assert (load(home, "config.json"), (home.bot / "AGENTS.md").read_text()) == (
        {"maxTokens": 8192},
        "good\n",
    )
    assert kept(restore("1", "--blank-secrets")) == ["bot/config.json#/apiKey"]
    assert load(home, "config.json") == {"apiKey": "", "maxTokens": 8192}


@pytest.mark.parametrize(("holder", "text"), [(".env", f"API_KEY={KEY}\n"), ("api.key", f"{KEY}\n")])
def test_a_secret_is_found_in_another_file(home, holder, text):
    record(home, {"config.json": {"apiKey": KEY}, holder: text})
    home.write({"config.json": None})
    restore("1")
    assert load(home, "config.json") == {"apiKey": KEY}


@pytest.mark.parametrize(
    "damage", [f'{{\n  "apiKey": "{ROTATED}",\n  "mo', f'{{\n  "apiKey": "{ROTATED}"}}}}']
)
def test_a_broken_file_comes_back_whole_with_its_live_key(home, damage):
    record(home, {"config.json": {"apiKey": KEY, "model": "a"}})
    home.write({"config.json": damage}, mtime=time.time() - 5)
    assert "broken" in restore("1", "bot/config.json#/model", exit=3)["problems"][0]["error"]
    restore("1")
    assert load(home, "config.json") == {"apiKey": ROTATED, "model": "a"}


@pytest.mark.parametrize("damage", [b"", b"\0" * 64, bytes(range(256))])
def test_a_file_that_is_empty_or_no_longer_text_comes_back(home, damage):
    record(home, {"config.json": {"model": "a"}}, {"config.json": damage})
    restore("1")
    assert load(home, "config.json") == {"model": "a"}


def test_noise_stays_unless_exact(home):
    then, now = time.time() - HOUR, time.time()

    def files(moment, model):
        return {
            "status.json": {"updated_at": iso(moment)},
            "config.json": {"updated_at": iso(moment), "model": model},
            "AGENTS.md": f"Last updated: {iso(moment)}\n\nUse {model}.\n",
        }

    record(home, files(then, "a"), mtime=then)
    home.write(files(now, "b"))
    untouched = (home.bot / "status.json").stat()
    restore("1")
    assert (home.bot / "status.json").stat().st_ino == untouched.st_ino
    assert load(home, "config.json") == files(now, "a")["config.json"]
    assert (home.bot / "AGENTS.md").read_text() == files(now, "a")["AGENTS.md"]
    restore("1", "--exact")
    assert [load(home, "status.json"), load(home, "config.json"), (home.bot / "AGENTS.md").read_text()] == [
        *files(then, "a").values()
    ]


def job(last, **more):
    clocks = {"last_run_at": iso(last), "next_run_at": iso(last + HOUR)}
    return {"id": "digest", "schedule": "every 1h", **clocks, **more}


def test_a_removed_job_comes_back_at_its_last_tick(home):
    then, later, other = time.time() - 2 * HOUR, time.time() - 60, {"id": "other"}
    record(home, {"jobs.json": {"jobs": [job(then), other]}}, mtime=then)
    record(home, {"jobs.json": {"jobs": [job(later), other]}}, mtime=later)
    record(home, {"jobs.json": {"jobs": [other]}})
    restore("1")
    assert load(home, "jobs.json") == {"jobs": [job(later), other]}


def test_a_job_that_ran_unseen_and_was_removed_is_not_due_again(home):
    then, other = time.time() - 2.5 * HOUR, {"id": "other"}
    record(home, {"jobs.json": {"jobs": [job(then), other]}}, mtime=then)
    home.write({"jobs.json": {"jobs": [other]}})
    assert kept(restore("1")) == ["bot/jobs.json#/jobs/id=digest/next_run_at"]
    assert load(home, "jobs.json")["jobs"][0] == job(then, next_run_at=iso(then + 3 * HOUR))


@pytest.mark.parametrize(("ahead", "stays"), [(300, True), (999 * HOUR, False)])
def test_a_next_run_that_was_served_is_not_rewound_with_its_schedule(home, ahead, stays):
    then, now = time.time() - 2 * HOUR, time.time()
    record(home, {"jobs.json": {"jobs": [job(then)]}}, mtime=then)
    home.write({"jobs.json": {"jobs": [job(now, schedule="every 5m", next_run_at=iso(now + ahead))]}})
    restore("1")
    [restored] = load(home, "jobs.json")["jobs"]
    assert (restored["schedule"], restored["next_run_at"] == iso(now + ahead)) == ("every 1h", stays)


def test_a_one_shot_job_that_has_fired_is_left_unless_addressed(home):
    then = time.time() - 2 * HOUR
    due, ahead = (
        {"id": name, "schedule": {"kind": "at", "at": iso(then + hours * HOUR)}}
        for name, hours in (("due", 1), ("ahead", 9))
    )
    record(home, {"jobs.json": {"jobs": [due, ahead]}}, mtime=then)
    home.write({"jobs.json": {"jobs": []}})
    assert kept(restore("1")) == ["bot/jobs.json#/jobs/id=due"]
    assert load(home, "jobs.json") == {"jobs": [ahead]}
    restore("1", "bot/jobs.json#/jobs/id=due")
    assert load(home, "jobs.json") == {"jobs": [due, ahead]}


@pytest.mark.parametrize(
    ("asked", "is_restored"),
    [
        ([], False),
        (["bot"], False),
        (["--memory"], True),
        (["bot/memory"], True),
        (["bot/memory/MEMORY.md"], True),
    ],
)
def test_memory_is_left_alone_unless_asked_for(home, asked, is_restored):
    record(home, {"memory/MEMORY.md": "old\n"}, {"memory/MEMORY.md": "old\nlearnt\n"})
    result = restore("1", *asked)
    assert (home.bot / "memory/MEMORY.md").read_text() == ("old\n" if is_restored else "old\nlearnt\n")
    assert kept(result) == ([] if is_restored else ["bot/memory/MEMORY.md"])


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("/approvals/mode", "# new\napprovals:\n  mode: manual  # why\nmodel: b\nextra: {a: 1, b: 2}\n"),
        ("/extra/a", "# new\napprovals:\n  mode: auto  # why\nmodel: b\nextra: {b: 2}\n"),
        ("/extra", "# new\napprovals:\n  mode: auto  # why\nmodel: b\n"),
    ],
)
def test_one_key_is_put_back_into_the_live_layout(home, key, expected):
    record(home, {"config.yaml": "approvals:\n  mode: manual\nmodel: a\n"})
    home.write({"config.yaml": "# new\napprovals:\n  mode: auto  # why\nmodel: b\nextra: {a: 1, b: 2}\n"})
    assert [change["key"] for change in restore("1", f"{home.bot}/config.yaml#{key}")["changes"]] == [key]
    assert (home.bot / "config.yaml").read_text() == expected


@pytest.mark.parametrize("live", [{"git *": "allow", "*": "ask"}, {"git *": "allow"}])
def test_a_permission_map_gets_its_order_back(home, live):
    record(home, {"settings.json": {"permission": {"*": "ask", "git *": "allow"}}})
    home.write({"settings.json": {"permission": live}})
    restore("1", "bot/settings.json#/permission")
    assert list(load(home, "settings.json")["permission"]) == ["*", "git *"]


def test_a_key_leads_into_items_and_json_strings(home):
    record(home, {"jobs.json": [{"id": "a", "spec": '{"to": "me", "n": 1}'}]})
    home.write({"jobs.json": [{"id": "b"}, {"id": "a", "spec": '{"to": "you", "n": 2}'}]})
    restore("1", "bot/jobs.json#/1/spec/to")
    assert load(home, "jobs.json") == [{"id": "b"}, {"id": "a", "spec": '{"to": "me", "n": 2}'}]
    assert "no such key" in restore("1", "bot/jobs.json#/id=c", exit=2)["error"]


def test_only_what_the_record_holds_is_removed_or_put_back(home):
    record(home, {"AGENTS.md": "a\n", "id_rsa": "one\n", "tools": "#!/bin/sh\n"})
    others = {
        "id_rsa": "two\n",
        "new.key": "k\n",
        "run.log": "x\n",
        "node_modules/a.json": "{}",
        "a.xyz": "\0",
    }
    home.write({"tools": None, "tools/new.json": {"a": 1}, "AGENTS.md": None, "RULES.md": "a\n", **others})
    result = restore("1")
    assert {name: (home.bot / name).read_text() for name in others} == others
    assert [(home.bot / name).is_file() for name in ("tools", "AGENTS.md", "RULES.md")] == [True, True, False]
    assert {"bot/id_rsa", "bot/new.key"} <= set(kept(result))


def test_a_file_that_the_snapshot_ignored_is_not_taken_for_new(home):
    home.configure('rules = [{ match = "notes/**", policy = "ignore", why = "private" }]')
    record(home, {"AGENTS.md": "a\n", "notes/a.md": "mine\n"})
    home.configure()
    assert "bot/notes/a.md" in kept(restore("1"))
    assert (home.bot / "notes/a.md").exists()


def test_a_source_that_is_gone_is_made_again(home):
    files = {"AGENTS.md": "a\n", "memory/MEMORY.md": "m\n", ".env": f"API_KEY={KEY}\n", "id_rsa": "k\n"}
    record(home, files)
    shutil.rmtree(home.bot)
    problems = restore("1", exit=3)["problems"]
    assert [problem["path"] for problem in problems] == ["bot/.env", "bot/id_rsa"]
    assert "/API_KEY" in problems[0]["error"]
    assert (home.bot / "memory/MEMORY.md").read_text() == "m\n"
    answer("restore", "--undo", "--yes", exit=3)
    assert not home.bot.exists()


def test_a_source_that_is_one_file_and_a_place_outside(home):
    home.configure('[sources.one]\npath = "~/etc/one.json"\n[sources.claude]\nprofile = "claude-code"')
    files = [home.path / name for name in ("etc/one.json", ".claude.json", ".claude/settings.json")]
    for file in files:
        write(file, {"mcpServers": {"a": {"command": "good"}}})
    ask("snapshot")
    files[0].unlink()
    write(files[1], {"mcpServers": {"a": {"command": "bad"}}})
    restore("1")
    assert [json.loads(file.read_text())["mcpServers"]["a"]["command"] for file in files] == ["good"] * 3
    answer("restore", "--undo", "--yes", exit=3)
    assert ("bad" in files[1].read_text(), os.listdir(files[0].parent)) == (True, [])


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_the_owner_comes_back(home):
    home.write({"skills/a.md": "a\n"})
    os.chown(home.bot / "skills/a.md", 1234, 2345)
    record(home)
    shutil.rmtree(home.bot / "skills")
    restore("1")
    assert [(home.bot / name).stat().st_uid for name in ("skills", "skills/a.md")] == [1234, 1234]


def test_a_large_file_comes_back_from_lfs(home):
    home.configure('rules = [{ match = "*.bin", policy = "lfs", why = "weights" }]')
    record(home, {"model.bin": b"\0\1\2"}, {"model.bin": b"\0\3"})
    restore("1")
    assert (home.bot / "model.bin").read_bytes() == b"\0\1\2"


VALUES = st.recursive(
    st.sampled_from([0, 1, "a", None]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["id", "x", "y"]), inner),
    max_leaves=12,
)


@given(VALUES, VALUES)
def test_taking_back_every_difference_one_by_one_gives_the_recorded_value(old, new):
    old, new = {"in": old}, {"in": new}
    found = differences(Document(old), Document(new))
    # Something that stays in each container keeps the merge from taking any of them whole.
    staying = [(*each.key[:depth], "\0") for each in found for depth in range(len(each.key))]
    assert Merge([(each.key, each.kind) for each in found], staying).value(old, new) == old


@pytest.mark.parametrize(
    ("name", "recorded", "live", "key", "wanted"),
    [
        ("a.yaml", "auto: no\nx: 1\n", "auto: true\nx: 2 # mine\n", "/auto", "auto: no\nx: 2 # mine\n"),
        ("b.yaml", "m:\n  auto: off\nx: 1\n", "x: 2 # mine\n", "/m", "x: 2 # mine\nm:\n  auto: off\n"),
        ("c.yaml", "a: 1 # why\nx: 1\n", "x: 2\n", "/a", "a: 1 # why\nx: 2\n"),
        ("d.toml", "mask = 0o22\nx = 1\n", "mask = 0\nx=2\n", "/mask", "mask = 0o22\nx=2\n"),
        ("e.json", '{"a": 1.50, "x": 1}', '{"x": 2}', "/a", '{"a": 1.50, "x": 2}'),
        ("f.json", '{"x": 1}', '{"x": 2, "p": {"allow": ["all"]}}', "/p/allow/0", '{"x": 2}'),
    ],
)
def test_one_key_comes_back_as_it_was_written(home, name, recorded, live, key, wanted):
    record(home, {name: recorded}, {name: live})
    assert restore("1", f"bot/{name}#{key}")["kept"] == []
    assert (home.bot / name).read_text() == wanted
