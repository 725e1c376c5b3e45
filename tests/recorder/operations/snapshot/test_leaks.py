"""Secrets in names, cookie jars and browser profiles, from the source to the mirror. All are made up."""

import json
import os
import shlex
import time

import pytest

from in_process import answer, ask, record
from knowngood.capture import observe
from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from support import every_byte, git, sql, write

SECRET = "wq83Lk2vRz9Tn4Xc"
ODD = "r7.Kq+2Zx_9Lm-4Vt"
COOKIE = "g4h7k2m9p1s6v3x8"
PROFILE = {
    "Preferences": {"profile": {"name": "Quillfeather"}},
    "Bookmarks": {"roots": {"a": "Quillfeather"}},
}


def written(home):
    """Every byte and name of the store and the mirror, and what the commands print."""
    names = "\n".join(str(path) for folder in (home.store, home.mirror) for path in folder.rglob("*"))
    commands = (["status"], ["log"], ["handoff"], ["receipts"], ["policy"], ["diff"])
    printed = "".join(ask(*words) + ask("--json", *words) for words in commands)
    return every_byte(home.store, home.mirror).decode(errors="replace") + names + printed


def paths(home):
    manifest = git(home.mirror, "show", "HEAD:record/manifest.jsonl")
    return sorted(json.loads(line)["path"].removeprefix("bot/") for line in manifest.splitlines())


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        ("hooks/{}.json", SECRET),
        ("on{}call.json", ODD),
        ("{}/deep/a.json", ODD),
        ("a-{0}/b-{0}.json", SECRET),
    ],
)
def test_a_known_secret_is_hidden_in_a_name_and_the_file_comes_back_under_it(home, secret, name):
    name = name.format(secret)
    record(home, {".env": f"WEBHOOK_SECRET={secret}\n", "a.md": "one\n"}, {name: {"on": True}})
    ask("good")
    assert answer("snapshot")["outcome"] == "unchanged"
    record(home, {name: {"on": False}}, {name: None})
    printed = ask("restore", "good", "--to", home.path / "copy")
    assert (home.path / "copy/bot" / name).is_file()
    printed += ask("restore", "good", "--yes") + ask("restore", "--undo", "--yes")
    printed += ask("--json", "restore", "good", "--yes") + ask("--json", "restore", "--undo", "--yes")
    ask("restore", "good", "--yes")
    assert json.loads((home.bot / name).read_text()) == {"on": True}
    ask("report", "--since", "1", "--out", page := home.path / "report.html")
    assert secret not in printed + written(home) + page.read_text()
    assert answer("verify")["findings"] == []


@pytest.mark.parametrize(
    ("name", "content", "secret", "is_searched_again"),
    [
        (".env", f"WEBHOOK_SECRET={SECRET}\n".encode(), SECRET, False),
        (".env", f"HOOK=https://bot:{SECRET}@example.com/in\n".encode(), SECRET, False),
        ("a.json", json.dumps({"password": f"é{SECRET}"}).encode(), f"é{SECRET}", False),
        (".env", f"WEBHOOK_SECRET={SECRET}\n".encode("utf-16"), SECRET, True),
    ],
)
def test_a_secret_of_an_unchanged_file_is_hidden_inside_a_word_of_a_changed_one(
    home, monkeypatch, name, content, secret, is_searched_again
):
    (home.bot / name).write_bytes(content)
    time.sleep(0.05)  # only then is its stat trusted
    record(home, {"a.md": "one\n"})
    opened, capture = [], observe.capture
    monkeypatch.setattr(observe, "capture", lambda name, *rest: opened.append(name) or capture(name, *rest))
    write(home.bot / "a.md", f"Look, and see{secret}there it is.\n")
    take_snapshot(load_config(home.config), Cause("manual"))
    assert (name in opened) == is_searched_again
    assert "see<secret." in git(home.mirror, "log", "-p")
    assert SECRET not in written(home)


def test_a_name_stays_hidden_once_the_secret_is_rotated_and_the_cache_is_lost(home):
    name = f"hooks/on{ODD}call.json"
    record(
        home, {".env": f"WEBHOOK_SECRET={ODD}\n", name: {"on": True}}, {".env": f"WEBHOOK_SECRET={SECRET}\n"}
    )
    ask("good")
    for cache in (home.store / "cache").iterdir():
        cache.unlink()
    assert answer("snapshot")["outcome"] == "unchanged"
    record(home, {name: {"on": False}})
    ask("restore", "good", "--yes")
    assert json.loads((home.bot / name).read_text()) == {"on": True}
    assert ODD not in written(home)


def test_ignored_names_link_targets_rules_and_reasons_hide_it_too(home, tmp_path):
    home.configure(f'rules = [{{ match = "{SECRET}.md", policy = "local" }}]')
    (tmp_path / f"x{ODD}.md").write_text("outside\n")
    os.symlink(tmp_path / f"x{ODD}.md", home.bot / "link.md")
    files = {"z.env": f"A_SECRET={ODD}\nB_SECRET={SECRET}\n", f"x{ODD}.tmp": "", f"{SECRET}.md": "mine\n"}
    record(home, files | {"a.md": "one\n"})
    assert answer("snapshot")["outcome"] == "unchanged"
    home.write({"a.md": None})
    ask("snapshot", "--reason", f"tried {SECRET}")
    assert [each for each in (SECRET, ODD) if each in written(home)] == []


def test_a_name_that_turns_out_to_be_a_secret_is_found_by_verify_and_cleared_by_its_purge(home):
    name = f"hooks/{SECRET}.json"
    record(home, {name: {"on": True}})
    ask("good")
    home.write({".env": f"WEBHOOK_SECRET={SECRET}\n"})
    assert SECRET not in ask("snapshot")
    assert SECRET not in git(home.mirror, "show", "--format=%B", "HEAD:record/changes.jsonl")
    assert SECRET not in git(home.mirror, "log", "-1")
    report = ask("verify", exit=4)
    assert "purge --value" in report
    assert SECRET not in report
    assert home.run("purge", "--value", "--yes", stdin=SECRET).returncode == 0
    ask("mirror", "reseed", "--yes")
    assert answer("verify")["findings"] == []
    assert SECRET not in written(home)
    home.write({name: None})
    ask("restore", "good", "bot/hooks", "--yes")
    assert json.loads((home.bot / name).read_text()) == {"on": True}


FIELDS = {"name": "VISITOR", "value": COOKIE, "domain": ".video.example"}
JARS = {
    "video.txt": f"# HTTP Cookie File\n.video.example\tTRUE\t/\tTRUE\t1999999999\tVISITOR\t{COOKIE}\n",
    "jar": f"#HttpOnly_.video.example\tFALSE\t/a\tFALSE\t0\tVISITOR\t{COOKIE}\r\n",
    "pasted.md": f"Use:\n\n    .video.example  TRUE  /  TRUE  0  VISITOR  {COOKIE}\n",
    "lwp.txt": f'#LWP-Cookies-2.0\nSet-Cookie3: VISITOR="{COOKIE}"; path="/"; domain=".video.example"\n',
    "header.txt": f"lang=en; VISITOR={COOKIE}\n",
    "export.json": [FIELDS | {"hostOnly": False, "path": "/"}],
    "least.json": [FIELDS],
    "raw.json": [
        {"Host raw": "video.example", "Name raw": "VISITOR", "Content raw": COOKIE, "Path raw": "/"}
    ],
    "state.json": {"origins": [{"origin": "o", "localStorage": [{"name": "VISITOR", "value": COOKIE}]}]},
    "flat.json": {"_ga": "GA1.2.3", "VISITOR": COOKIE},
    "export.yaml": f"- name: VISITOR\n  value: {COOKIE}\n  domain: video.example\n  path: /\n",
    "torn.json": json.dumps([FIELDS | {"httpOnly": True}])[:-3],
    "login.py": f"browser.add_cookie({FIELDS!r})\n",
    "export.csv": f"name,value,domain,path\nVISITOR,{COOKIE},video.example,/\n",
}


@pytest.mark.parametrize("name", JARS)
def test_a_cookie_jar_is_known_by_its_content(home, name):
    record(home, {name: JARS[name]})
    stored = every_byte(home.store, home.mirror)
    assert b"<secret." in stored
    assert COOKIE.encode() not in stored


@pytest.mark.parametrize(
    "columns", ["host, name, value, path, isHttpOnly", "host_key, name, encrypted_value, path, x"]
)
def test_a_table_of_cookies_is_known_by_its_columns(home, columns):
    row = f"'video.example', 'VISITOR', '{COOKIE}', '/', 1"
    sql(home.bot / "web.db", f"CREATE TABLE crumbs ({columns}); INSERT INTO crumbs VALUES ({row});")
    record(home)
    stored = every_byte(home.store, home.mirror)
    assert b"VISITOR" in stored
    assert COOKIE.encode() not in stored


def test_what_only_resembles_a_cookie_stays_readable(home):
    dns = {"name": "www", "value": "lb-4471.hosting", "domain": "shop.example", "type": "CNAME"}
    jar = ".video.example\tTRUE\t/\tTRUE\t0\ttz\tEurope/Berlin\n"
    record(home, {"dns.json": [dns], "jar.txt": jar, "a.yaml": "timezone: Europe/Berlin\n"})
    assert b"<secret" not in every_byte(home.mirror / "state")


def test_a_password_in_an_allow_list_never_reaches_the_mirror(home):
    rule = "Bash(openssl enc -d -in books.enc -k Marten4Pier73)"
    record(home, *({"settings.json": {"permissions": {"allow": rules}}} for rules in ([], [rule])))
    assert "Marten4Pier73" not in (stored := written(home))
    assert "openssl enc -d -in books.enc -k <secret." in stored


@pytest.mark.parametrize(
    "files",
    [
        {f"debug/Default/{name}": content for name, content in PROFILE.items()},
        {"a/Local State": {}, "a/Default/Extensions/x/manifest.json": {"name": "Quillfeather"}},
        {
            "fox/prefs.js": 'user_pref("a", "Quillfeather");\n',
            "fox/key4.db": "",
            "fox/x.json": ["Quillfeather"],
        },
        {"copied/logins.json": {"logins": [{"hostname": "Quillfeather", "encryptedPassword": "x"}]}},
        {"b/Preferences": {"name": "Quillfeather"}, "b/Extensions/x/manifest.json": {"a": "Quillfeather"}},
        PROFILE,
    ],
)
def test_a_browser_profile_is_never_recorded(home, files):
    home.configure('rules = [{ match = "**", policy = "track" }]')
    record(home, files | {"SOUL.md": "Be kind.\n"})
    assert paths(home) == ["SOUL.md"]
    assert "Quillfeather" not in written(home)


def test_a_persons_own_files_are_not_taken_for_a_browsers(home):
    own = {
        "me/Preferences": "tea\n",
        "me/Bookmarks": "a list\n",
        "me/History": "long\n",
        "work/SOUL.md": "Hi\n",
    }
    record(home, own | {f"work/{name}": content for name, content in PROFILE.items()})
    assert paths(home) == sorted(own)


def purge_as_advised(home, value=""):
    """Runs the last command that each finding of `verify` names, and then verifies again."""
    findings = answer("verify", exit=4)["findings"]
    assert value not in json.dumps(findings) or not value
    for command in {each["hint"].rpartition("knowngood ")[2] for each in findings}:
        assert home.run(*shlex.split(command), "--yes", stdin=value).returncode == 0
    ask("mirror", "reseed", "--yes")
    record(home)
    assert answer("verify")["findings"] == []


def test_a_recorded_browser_profile_is_found_by_verify_and_cleared_by_its_purge(home, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("knowngood.capture.scan.browser_entries", lambda names, head: set())
        record(home, {"a.md": "one\n"} | {f"debug/Default/{name}": each for name, each in PROFILE.items()})
    ask("good")
    record(home)
    purge_as_advised(home)
    assert "Quillfeather" not in written(home)


@pytest.mark.parametrize(
    "files",
    [
        {"video.txt": JARS["video.txt"]},
        {"export.json": JARS["export.json"]},
        {"settings.json": {"allow": [f"Bash(ledger -k {COOKIE})"]}},
        {".env": f"A_SECRET={COOKIE}\n", f"{COOKIE}/a.md": "text\n", f"{COOKIE}.tmp": ""},
    ],
)
def test_a_recorded_secret_is_found_by_verify_and_cleared_by_its_purge(home, files):
    home.configure("secrets = { allow = ['.*'] }")
    record(home, {"a.md": "one\n"}, files)
    ask("good")
    home.configure()
    record(home)
    purge_as_advised(home, COOKIE)
    assert COOKIE not in written(home)


def test_a_snapshot_that_has_a_secret_in_clear_differs_from_today_only_in_what_changed(home):
    name, rule = f"hooks/{SECRET}.json", "Bash(ledger -k Marten4Pier73)"
    home.configure("secrets = { allow = ['.*'] }")
    record(home, {name: {"on": True}, ".env": f"A_SECRET={SECRET}\n", "s.json": {"allow": [rule], "n": "a"}})
    ask("good")
    home.configure()
    record(home)
    assert [each for each in answer("diff", "good")["changes"] if "hooks/" in each["path"]] == []
    record(home, {name: {"on": False}, "s.json": {"allow": [rule], "n": "b"}})
    printed = ask("restore", "good", "bot/hooks", "bot/s.json", "--yes")
    assert [each for each in (SECRET, "Marten4Pier73", "differs") if each in printed] == []
    assert json.loads((home.bot / name).read_text()) == {"on": True}
    assert json.loads((home.bot / "s.json").read_text()) == {"allow": [rule], "n": "a"}


def test_an_empty_folder_named_by_a_secret_is_in_no_note_of_what_to_stat(home):
    (home.bot / f"x{ODD}").mkdir()
    record(home, {".env": f"A_SECRET={ODD}\n"})
    config = load_config(home.config)
    for _ in range(2):
        time.sleep(0.1)  # stamps count only once they have settled
        assert ODD not in str(take_snapshot(config, Cause()).stamps)


def test_one_sources_secret_is_hidden_in_another(home):
    write(home.path / "keys/.env", f"A_SECRET={SECRET}\n")
    home.configure(f'[sources.keys]\npath = "{home.path}/keys"')
    record(home, {f"{SECRET}.md": "one\n", "a.md": f"Try {SECRET} first.\n"})
    assert answer("snapshot")["outcome"] == "unchanged"
    record(home, {"b.md": f"Or {SECRET}.\n"})
    assert SECRET not in written(home)


def test_a_tasks_files_are_named_without_the_secret(home):
    git(home.path, "init", "-q", "shop")
    git(home.path / "shop", "commit", "-q", "--allow-empty", "-m", "start")
    record(home, {".env": f"A_SECRET={SECRET}\n"})
    script = f"echo 1 > {SECRET}.txt; echo 1 > ../bot/{SECRET}.md"
    assert home.run("run", "--task", "t", "--", "sh", "-c", script, cwd=home.path / "shop").returncode == 0
    assert SECRET.encode() not in every_byte(home.mirror)
    assert SECRET not in ask("handoff") + ask("checkpoint", "show") + home.printed[-1]
