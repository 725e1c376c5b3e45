import pytest

from knowngood.config.load import load_config
from knowngood.queries.noise_suggestions import suggest_rules
from knowngood.queries.reader import open_reader
from support import sql, write


@pytest.fixture
def suggest(home, record):
    """Records each version of a file, and gives what is proposed."""

    def run(versions=(), name="state.json", extra=""):
        write(home.config, f'[sources.bot]\npath = "{home.bot}"\n{extra}')
        for version in versions:
            record({name: version})
        with open_reader(load_config(home.config)) as reader:
            return suggest_rules(reader, 0)

    return run


def rules(found):
    return {each.rule.key: each.rule.condition.to_json() for each in found.suggestions}


def test_each_key_gets_the_condition_that_its_values_allow(suggest):
    columns = {
        "queue": [3, 140, 0, 7],
        "cursor": [10, 25, 31, 90],
        "swing": [-3.5, 0.02, -1, 0.013],
        "phase": ["idle", "busy", "idle", "busy (a.b)"],
        "batch": ["job-17", "job-9", "job-230", "job-4"],
        "nonce": ["kQzXwp", "LmnoPq", "aBcDeF", "zZyYxX"],
        "once": [1, 1, 2, 2],
    }
    found = suggest([{name: values[step] for name, values in columns.items()} for step in range(4)])
    assert rules(found) == {
        "/queue": {"min": 0, "max": 200},
        "/cursor": {"rising": True},
        "/swing": {"min": -5, "max": 0.02},
        "/phase": {"pattern": r"busy|busy \(a\.b\)|idle"},
        "/batch": {"pattern": "job-[0-9.]+"},
        "/nonce": {"pattern": "[0-9A-Za-z_-]{6,6}"},
    }
    assert {len(each.hidden) for each in found.suggestions} == {3}
    assert [each.spared for each in found.suggestions] == [[]] * 6
    assert found.spared == [2, 4]


def test_a_wildcard_stands_only_for_ids_that_vary(suggest):
    def version(n):
        return {
            "workers": {"w1": {"queue": n}, "w2": {"queue": n}},
            "lanes": [{"id": "a", "depth": n}, {"id": "b", "depth": n}],
            "pools": [{"id": "a", "depth": n}, {"id": "b", "depth": 1}],
            "wait": {"p50": n, "p99": n},
            "odd*[": n,
        }

    assert set(rules(suggest(map(version, [1, 5, 2, 4])))) == {
        "/workers/*/queue",
        "/lanes/id=*/depth",
        "/pools/id=a/depth",
        "/wait/p50",
        "/wait/p99",
        "/odd[*][[]",
    }


def test_nothing_is_proposed_for_what_steers_the_agent(suggest):
    def version(n):
        return {
            "approvals": {"mode": ["manual", "off"][n % 2]},
            "base_url": f"https://api{n}.example.com",
            "hooks": {"Stop": [{"command": f"notify {n}"}]},
            "mcpServers": {"files": {"command": f"serve-{n}"}},
            "system_prompt": f"Answer in {n} words.",
            "model": f"m-{n}",
        }

    assert suggest(map(version, range(5))).suggestions == []


def test_a_token_that_always_changes_gets_a_rule_for_tokens_only(suggest):
    found = suggest({"session_token": f"{n}fj38Dk" * 5} for n in range(4))
    assert rules(found) == {"/session_token": {"pattern": "<secret[.0-9a-f]+>"}}
    assert found.spared == [2, 3, 4]


def test_lines_of_a_text_get_a_pattern(suggest):
    found = suggest([f"Bot\nInbox holds {n} letters\n" for n in (4, 9, 2, 7)], "board.txt")
    assert rules(found) == {"": {"pattern": "Inbox holds [0-9.]+ letters"}}


def test_rows_get_a_wildcard_and_local_values_no_pattern(suggest, home, record):
    suggest([{"x": 1}])
    sql(home.bot / "s.db", "CREATE TABLE lanes (id TEXT PRIMARY KEY, depth, label);")
    for n in (1, 8, 3, 6):
        sql(home.bot / "s.db", f"REPLACE INTO lanes VALUES ('a', {n}, 'acme {n}'), ('b', {n}, 'acme {n}')")
        record()
    assert rules(suggest()) == {"/lanes/*/depth": {"min": 0, "max": 10}, "/lanes/*/label": {}}


@pytest.mark.parametrize("kind", ["noise", "signal"])
def test_a_key_that_has_a_rule_gets_no_other(suggest, kind):
    assert rules(suggest({"queue": n} for n in (1, 5, 2, 4))) == {"/queue": {"min": 0, "max": 5}}
    assert rules(suggest(extra=f'{kind} = [{{ match = "state.json", key = "/queue", why = "so" }}]')) == {}
