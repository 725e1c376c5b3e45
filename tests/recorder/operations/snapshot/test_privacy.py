"""What must not reach the store, and what must not leave it."""

import os
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowngood.config.load import load_config
from knowngood.model import limits
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from support import Home, every_byte, git, sql, write

PASSWORD = "quietharbourlamp"


def test_a_secret_stays_hidden_in_prose_after_it_is_rotated(home, record):
    record({".env": f"ADMIN_PASSWORD={PASSWORD}\n", "MEMORY.md": f"Type {PASSWORD} at the prompt.\n"})
    rotated = record({".env": "ADMIN_PASSWORD=anotherlongphrase\n"})
    assert [change["path"] for change in rotated["changes"]] == ["bot/.env"]
    (home.store / "cache/files").unlink()
    record({"MEMORY.md": f"Type {PASSWORD} at the prompt.\nThen wait.\n"})
    assert home.leaks(PASSWORD, "anotherlongphrase") == []


def test_a_secret_of_an_unchanged_file_is_known_in_a_new_one(home, record):
    record({".env": "ADMIN_PASSWORD='quiet harbour lamp 7'\n"})
    record()
    record({"MEMORY.md": "Type quiet harbour lamp 7 at the prompt.\n"})
    assert home.leaks("quiet harbour lamp 7") == []


def test_a_value_that_becomes_a_secret_leaves_files_that_did_not_move(home, record):
    record({"MEMORY.md": f"Type {PASSWORD} at the prompt.\n"})
    record()
    record({".env": f"ADMIN_PASSWORD={PASSWORD}\n"})
    assert PASSWORD not in (home.mirror / "state/bot/MEMORY.md").read_text()


def test_a_secret_in_a_file_name_or_a_reason_is_hidden(home):
    token = "ghp_" + "a1B2c3" * 6
    home.write({f"notes/{token}.md": "One.\n"})
    home.json("snapshot", "--reason", f"rotating {token}")
    assert home.snapshot()["outcome"] == "unchanged"
    assert home.leaks(token) == []


def test_local_content_is_kept_and_never_mirrored(home, record):
    home.configure('rules = [{ match = "private/**", policy = "local", why = "customer names" }]')
    sql(home.bot / "crm.db", "CREATE TABLE leads (name TEXT PRIMARY KEY, stage TEXT, updated_at INT)")
    record({"private/a.json": {"Initech": "late"}})
    sql(home.bot / "crm.db", "INSERT INTO leads VALUES ('Globex', 'cold', 1)")
    changes = record({"private/a.json": {"Initech": "paid"}})["changes"]
    assert {change["key"] for change in changes} == {"/Initech", "/leads/Globex"}
    (home.bot / "crm.db").unlink()
    record({"private/a.json": None})

    mirrored, stored = every_byte(home.mirror), every_byte(home.store)
    assert [(word in stored, word in mirrored) for word in (b"Initech", b"Globex")] == [(True, False)] * 2


def test_a_lost_key_is_one_notice_and_no_rotation(home, record):
    record({".env": f"A_TOKEN={PASSWORD}\nB_TOKEN=x{PASSWORD}y\n", "id_rsa": "key bytes\n"})
    (home.store / "fingerprint.key").unlink()
    assert [change["aspect"] for change in record()["changes"]] == ["key"]
    assert record()["outcome"] == "unchanged"


def test_a_link_stands_in_for_a_tracked_file(home, record):
    write(home.path / "dotfiles/settings.json", {"model": "small"})
    (home.bot / "settings.json").symlink_to(home.path / "dotfiles/settings.json")
    record()
    write(home.path / "dotfiles/settings.json", {"model": "large"})
    assert [change["new"] for change in record()["changes"]] == ["large"]
    assert not (home.mirror / "state/bot/settings.json").is_symlink()


@pytest.mark.parametrize("target", [".ssh/deploy", ".ssh", ".local/state/knowngood", "."])
def test_a_planted_link_pulls_in_no_key(home, record, target):
    write(home.path / ".ssh/deploy", "the words of a private key\n")
    record({"a.md": "One.\n"})
    (home.bot / "notes.md").symlink_to(home.path / target)
    assert record()["outcome"] == "recorded"
    mirrored = every_byte(home.mirror)
    assert b"the words of" not in mirrored
    assert b"journal.db" not in mirrored


def test_pipes_loops_and_odd_names_neither_hang_nor_crash(home, record):
    os.mkfifo(home.bot / "pipe.md")
    (home.bot / "loop.md").symlink_to("loop.md")
    (home.bot / "here").symlink_to(".")
    names = [os.fsdecode(b"caf\xe9.md"), "new\nline.md", "CLAUDE.md", ".gitattributes"]
    result = record(dict.fromkeys(names, "One.\n"))
    assert result["problems"] == []
    changed = record(dict.fromkeys(names[:3], "Two.\n"))["changes"]
    assert {change["path"] for change in changed} == {f"bot/{name}" for name in names[:3]}
    assert not {"CLAUDE.md", ".gitattributes"} & set(os.listdir(home.mirror / "state/bot"))


HIDING_PLACES = [
    ("a.json", '{{"db": {{"password": "{}"}}}}'),
    ("b.json", '{{"apiKey": "{}", "cut'),
    ("c.yaml", "# token: {}\nmodel: small\n"),
    ("d.toml", 'url = "https://bot:{}@example.com/"\n'),
    (".env", "export ANYTHING={}\n"),
    ("e.json", '{{"args": ["--token", "{}"]}}'),
    ("f.md", "Send `Authorization: Bearer {}` with it.\n"),
    ("g.ini", "[auth]\nclient_secret = {}\n"),
]
SECRETS = st.randoms(use_true_random=True).map(
    lambda chance: "q7" + "".join(chance.choices(string.ascii_letters + string.digits, k=24))
)


@settings(max_examples=12)
@given(st.sampled_from(HIDING_PLACES), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), SECRETS, SECRETS)
def test_a_planted_secret_reaches_no_byte(tmp_path_factory, place, encoding, first, second):
    home = Home(tmp_path_factory.mktemp("home")).configure()
    name, template = place
    for secret in (first, second):
        home.write({name: template.format(secret).encode(encoding), "MEMORY.md": f"It was {first} once.\n"})
        home.printed.append(repr(take_snapshot(load_config(home.config), Cause()).to_json()))
    assert home.leaks(first, second, *("\0".join(secret) for secret in (first, second))) == []


def test_a_projects_own_files_are_not_even_named_in_the_mirror(home, record):
    home.configure('profile = "project"')
    record({"CLAUDE.md": "Be brief.\n", "src/merger_plan.py": "pass\n"})
    assert (home.mirror / "state/bot/CLAUDE.md.recorded").exists()
    assert b"merger_plan" not in every_byte(home.mirror)


@pytest.mark.parametrize("now", ["acme_0123abcd", "acme_4567ffff"])
def test_a_secret_that_was_missed_is_not_repeated_once_a_pattern_finds_it(home, now):
    missed = "acme_0123abcd"
    home.snapshot({"a.json": {"plan": missed, "seats": {missed: 1}}, "notes.md": f"We are on {missed}.\n"})
    home.configure("[secrets]\npatterns = ['acme_[0-9a-f]{8}']")
    home.write({"a.json": {"plan": now, "seats": {now: 1}}, "notes.md": f"We are on {now}.\n"})
    said = [home.json("status"), result := home.snapshot(), home.json("diff"), git(home.mirror, "log", "-1")]
    said += [path.read_text() for path in (home.mirror / "HANDOFF.md", home.mirror / "record/changes.jsonl")]
    assert not [each for each in said if missed in str(each)]
    [plan] = [change for change in result["changes"] if change["key"] == "/plan"]
    assert ("purge" in plan["why"]) == (now == missed)


@pytest.mark.parametrize(("link", "target"), [("today.md", "private/a.md"), ("shortcut", "private")])
def test_a_link_through_a_local_folder_stays_local_wherever_it_ends(home, record, link, target):
    home.configure('rules = [{ match = "private/", policy = "local" }]')
    write(home.path / "dotfiles/notes/a.md", "Initech is late.\n")
    (home.path / "dotfiles/notes/gone.md").symlink_to("Globex.md")
    (home.bot / "private").symlink_to("../dotfiles/notes")
    (home.bot / link).symlink_to(target)
    record()
    mirrored, stored = every_byte(home.mirror), every_byte(home.store)
    assert [(word in stored, word in mirrored) for word in (b"Initech", b"Globex")] == [(True, False)] * 2


@pytest.mark.parametrize("policy", ["local", "fingerprint", "summarize", "ignore"])
def test_a_skipped_value_is_not_published_by_the_snapshot_that_withdraws_its_file(home, record, policy):
    noise = 'noise = [{ match = "a.json", key = "/client", why = "the last caller" }]\n'
    home.configure(noise)
    for client in ("Acme", "Globex", "Initech"):
        record({"a.json": {"client": client}})
    home.configure(f'{noise}rules = [{{ match = "a.json", policy = "{policy}" }}]')
    assert record()["outcome"] == "recorded"
    assert b"Initech" not in every_byte(home.mirror)


def test_no_table_of_a_local_database_is_named_in_the_mirror(home, record, monkeypatch):
    home.configure('rules = [{ match = "crm.db", policy = "local" }]')
    sql(home.bot / "crm.db", "CREATE TABLE initech (a); CREATE TABLE globex (a)")
    record()
    home.configure('rules = [{ match = "crm.db", policy = "local", tables = { "ini*" = "ignore" } }]')
    sql(home.bot / "crm.db", "INSERT INTO globex VALUES (1), (2)")
    monkeypatch.setattr(limits, "TABLE_ROWS", 1)
    result = record()
    assert ("/initech" in [each["key"] for each in result["changes"]], len(result["problems"])) == (True, 1)
    assert [word for word in (b"initech", b"globex") if word in every_byte(home.mirror)] == []
