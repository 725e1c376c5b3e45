import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from knowngood.config.load import load_config, remember_valid
from knowngood.config.locations import default_store
from knowngood.config.model import Source
from knowngood.config.validation import SCHEMAS
from knowngood.model.clock import parse_duration
from knowngood.model.errors import ConfigError, UsageError
from knowngood_filters.cron import parse_cron

ROOT = Path(__file__).parents[3]
BOT = '[sources.bot]\npath = "bot"\n'


def refusal(path):
    with pytest.raises(ConfigError) as caught:
        load_config(path)
    return caught.value.message


def test_a_source_is_enough(write, tmp_path):
    config = load_config(write(BOT))
    assert (config.sources[0].path, config.sources[0].profile.name) == (tmp_path / "bot", "generic")
    assert (config.store, config.mirrors, config.schedule.every) == (default_store(), (), 900)


@pytest.mark.parametrize("example", sorted((ROOT / "config").glob("*.toml")), ids=lambda path: path.name)
def test_the_examples_load_and_their_sources_survive_json(example, write):
    for source in load_config(write(example.read_text())).sources:
        assert Source.from_description(source.name, json.loads(json.dumps(source.describe()))) == source


def test_the_reference_names_every_key():
    schema = json.loads((SCHEMAS / "config.json").read_text())
    tables = [schema, *schema["properties"].values(), *schema["$defs"].values()]
    keys = {key for table in tables for key in table.get("properties", ())}
    assert keys - set(re.findall(r"`(\w+)`", (ROOT / "docs/config.md").read_text())) == set()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_however_it_was_saved(write, encoding):
    text = BOT.replace('"bot"', '"café"').replace("\n", "\r\n")
    assert load_config(write(text.encode(encoding))).sources[0].path.name == "café"


def test_a_value_that_is_not_utf_8_is_refused(write):
    assert load_config(write(f"# café\n{BOT}".encode("cp1252"))).sources
    with pytest.raises(ConfigError, match="not UTF-8"):
        load_config(write(BOT.replace('"bot"', '"café"').encode("cp1252")))


def test_one_error_names_every_fault_and_no_value(write):
    token = "gh" + "p_" + "a1B2" * 9
    message = refusal(
        write(f"""
        stor = "x"
        {token} = 1
        schedule = {{ every = "{token}", cron = "61 * * * *" }}
        mirrors.a = {{ url = "x", branch = "a..b", timeout = 60 }}
        secrets.patterns = ["({token}"]
        sources."../up".path = "x"
        [sources.bot]
        profile = "claud-code"
        rules = [{{ match = "!a", policy = "trak", tables = {{ t = "locl", u = {{ polcy = "track" }} }} }}]
        noise = [{{ match = "a", key = "", min = 2, max = 1 }}]
        """)
    )
    assert token not in message
    for expected in [
        'stor: unknown key. Did you mean "store"?',
        "schedule: give every or cron",
        "schedule.every: not a duration",
        "schedule.cron: the cron line's minute",
        "mirrors.a.branch: not a name",
        'mirrors.a.timeout: must be a string in quotes, such as "60s"',
        "secrets.patterns[0]: not an RE2",
        'sources."../up": a name is',
        'profile: unknown profile. Did you mean "claude-code"?',
        "rules[0].match: a glob",
        'rules[0].policy: unknown value. Did you mean "track"?',
        'tables.t: unknown value. Did you mean "local"?',
        'tables.u.polcy: unknown key. Did you mean "policy"?',
        "noise[0].why: is missing",
        "noise[0].min: is more than max",
    ]:
        assert expected in message


@pytest.mark.parametrize("text", ["", "sources = 1", "[[sources]]\npath = 'x'", "[sources.a]", "a = = 1"])
def test_a_wrong_shape_is_a_config_error(write, text):
    assert "config.toml" in refusal(write(text))


def test_a_config_that_others_can_write_is_refused(write):
    assert "other users can write" in refusal(write(BOT, 0o646))


def test_a_profile_file_is_checked_like_the_config(write, tmp_path):
    profile = tmp_path / "mine.toml"
    profile.write_text('[[rules]]\nmatch = "*.x"\npolicy = "ignore"\nwhy = "scratch"\n')
    profile.chmod(0o600)
    path = write(BOT + 'profile = "mine.toml"')
    before = load_config(path)
    profile.write_text(profile.read_text().replace("scratch", "drafts"))
    assert load_config(path).digest != before.digest
    profile.chmod(0o666)
    assert "other users can write" in refusal(path)


@pytest.mark.parametrize(
    "line", ['store = "bot/s"', 'store = "link/s"', 'store = "."', 'mirrors.m.url = "bot"']
)
def test_the_recorder_never_records_itself(write, tmp_path, line):
    (tmp_path / "bot").mkdir()
    (tmp_path / "link").symlink_to("bot")
    assert "the source bot" in refusal(write(f"{line}\n{BOT}"))


def test_a_source_may_hold_the_store_where_it_is_ignored(write, tmp_path):
    path = write(f'store = "bot/own/s"\n{BOT}rules = [{{ match = "own/", policy = "ignore" }}]')
    assert load_config(path).store == tmp_path / "bot/own/s"


def test_an_unchanged_config_is_not_checked_again_and_a_changed_one_is(write):
    path = write(BOT)
    default_store().mkdir(parents=True)
    remember_valid(load_config(path))
    script = (
        "import sys; from knowngood.config.load import load_config; load_config(sys.argv[1]);"
        "print({'jsonschema', 'tomlkit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "set()\n"
    assert "unknown key" in refusal(write(BOT + "oops = 1"))


def test_durations():
    assert list(map(parse_duration, ["90s", "1h30m", "1w", "2 days"])) == [90, 5400, 604_800, 172_800]
    for text in ["", "15", "1M", "-1h", "2026-01-01"]:
        with pytest.raises(UsageError):
            parse_duration(text)


def test_cron_lines():
    assert parse_cron("*/20 9 * * mon-fri").weekdays == {1, 2, 3, 4, 5}
    assert parse_cron("0 0 1 * 7").either_day
    for line in ["* * * *", "0 24 * * *", "*/0 * * * *", "0 0 30 2 *", "0 0 L * *", "5/15 * * * *"]:
        with pytest.raises(ValueError, match="cron line"):
            parse_cron(line)
