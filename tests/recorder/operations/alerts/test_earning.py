import json
import math

import pytest

from knowngood.operations.snapshot.marks import mark_good, revoke_good
from knowngood.store.store import writing
from support import git

HOUR, DAY = 3600, 86_400
CAREFUL, RECKLESS = {"approvals": {"mode": "manual"}}, {"approvals": {"mode": "off"}}


def accept(world, number):
    with writing(world.config) as store:
        return mark_good(store, number, by="operator", why="")


def flips(result):
    return [
        (change.old, change.new, change.category) for change in result.changes if change.aspect == "check"
    ]


def test_the_first_run_earns_a_tag_that_holds_the_evidence(world):
    world.check("true")
    result = world.run({"a.json": {"x": 1}})
    assert (result.outcome, result.snapshot, result.verdict.earned) == ("recorded", 1, "good/box/1")
    assert "checks: smoke passed in" in git(world.home.store / "history.git", "tag", "-n9")


def test_checks_rest_until_a_change_an_hour_or_the_end_of_the_gap(world):
    world.check("true", 'min_gap = "90m"')
    world.run({"a.json": {"x": 1}})
    world.run(after=60)
    assert (world.checks_run, round(world.due_in())) == (1, HOUR - 60)
    assert "min_gap" in world.run({"a.json": {"x": 2}}).verdict.not_earned
    assert world.run(after=HOUR).verdict.earned is None
    assert world.checks_run == 3
    assert world.due_in() < HOUR / 2
    assert world.run(after=HOUR / 2).verdict.earned == "good/box/2"


@pytest.mark.parametrize("trigger", ["hook", "restore"])
def test_nobody_who_waits_is_kept_by_checks(world, trigger):
    world.check("true")
    assert world.run({"a.json": {"x": 1}}, trigger=trigger).verdict.checks == []
    assert world.run().verdict.earned == "good/box/1"


def test_a_snapshot_by_hand_runs_the_checks_even_if_no_file_moved(home):
    home.configure('[known_good]\nchecks = [{ name = "smoke", run = ["sh", "-c", "test ! -e ~/broken"] }]')
    home.snapshot({"a.json": {"x": 1}})
    home.json("snapshot")
    (home.path / "broken").touch()
    assert home.json("snapshot", "--trigger", "schedule")["outcome"] == "unchanged"
    assert [change["new"] for change in home.json("snapshot")["changes"]] == ["failed"]


def test_a_flip_is_a_snapshot_and_an_outcome_that_stays_is_not(world):
    world.check("grep -q 1 bot/a.json || test -e mended", 'min_gap = "0s"')
    world.run({"a.json": {"x": 1}})
    assert flips(world.run({"a.json": {"x": 2}})) == [("unknown", "failed", "health")]
    world.home.store.joinpath("journal.db").unlink()
    again = world.run()
    assert (again.outcome, again.snapshot, world.checks_run) == ("unchanged", 3, 3)
    assert (world.alerts(), world.due_in()) == ([("check", "smoke")], 0)

    (world.home.path / "mended").touch()
    mended = world.run()
    assert flips(mended) == [("failed", "passed", "health")]
    assert (mended.verdict.earned, world.alerts()) == ("good/box/4", [])


def test_checks_that_hang_or_cannot_start_are_recorded_as_such(world):
    world.configure(
        '[known_good]\nchecks = [{ name = "slow", run = ["sleep", "30"], timeout = "1s" },'
        '{ name = "a/b", run = ["./absent"] }, { name = "fine", run = ["true"] }]'
    )
    result = world.run({"a.json": {"x": 1}})
    assert [check.status for check in result.verdict.checks] == ["timed_out", "could_not_run", "passed"]
    assert (result.verdict.earned, world.alerts()) == (None, [("check", "slow"), ("check", "a/b")])


@pytest.mark.parametrize("script", ["echo 2 > bot/a.json", "echo 2 > bot/a.json; kg snapshot"])
def test_a_change_during_the_checks_earns_nothing_whoever_records_it(world, script):
    world.check(script)
    result = world.run({"a.json": "1\n"})
    assert [check.status for check in result.verdict.checks] == ["passed"]
    assert "changed while the checks ran" in result.verdict.not_earned
    assert (result.snapshot, world.checks_run) == (2, 1)


def test_a_check_that_asks_for_status_can_recover(world):
    world.check("test -e mended && kg status --check")
    world.run({"a.json": {"x": 1}})
    (world.home.path / "mended").touch()
    assert world.run().verdict.earned == "good/box/3"


def test_a_high_risk_change_waits_for_an_operator_or_its_undoing(world):
    world.check("true", 'min_gap = "0s"')
    world.run({"config.json": CAREFUL})
    assert "high-risk" in world.run({"config.json": RECKLESS}).verdict.not_earned
    assert "high-risk" in world.run({"a.json": {"x": 1}}).verdict.not_earned
    assert world.run({"config.json": CAREFUL}).verdict.earned == "good/box/4"
    accept(world, world.run({"config.json": RECKLESS}).snapshot)
    assert world.run({"a.json": {"x": 2}}).verdict.earned == "good/box/6"


def test_an_operator_accepts_what_checks_have_tagged_and_the_tag_stays(world):
    world.check("true", 'min_gap = "0s"\naccept_high_risk = true')
    world.run({"config.json": CAREFUL})
    assert world.run({"config.json": RECKLESS}).verdict.earned == "good/box/2"
    tag = git(world.home.store / "history.git", "rev-parse", "good/box/2")
    world.check("true", 'min_gap = "0s"')
    assert world.run({"a.json": {"x": 1}}).verdict.earned is None
    assert accept(world, 2) == accept(world, 2)
    assert world.run().verdict.earned == "good/box/3"
    assert git(world.home.store / "history.git", "rev-parse", "good/box/2") == tag


@pytest.mark.parametrize(
    ("content", "why"), [("", "was emptied"), ('{"k0": ', "does not parse"), ({"k0": "v"}, "has collapsed")]
)
def test_damage_earns_nothing_even_where_high_risk_may(world, content, why):
    world.check("true", 'min_gap = "0s"\naccept_high_risk = true')
    whole = {f"k{number}": "v" * 30 for number in range(100)}
    world.run({"always-empty.txt": ""})
    world.run({"big.json": whole})
    world.run({"big.json": content})
    assert why in world.run({"a.json": {"x": 1}}).verdict.not_earned
    assert world.run({"big.json": whole}).verdict.earned == "good/box/5"


def test_no_tag_while_a_path_is_unread_and_one_as_soon_as_it_is_read(world):
    world.check("true")
    assert (
        "could not be read"
        in world.run({"a.json": "1", "s.db": b"SQLite format 3\0" + b"x" * 4000}).verdict.not_earned
    )
    assert world.run({"s.db": None}).verdict.earned == "good/box/1"


def test_a_revoked_point_is_not_earned_again(world):
    world.check("true", 'min_gap = "0s"')
    world.run({"a.json": {"x": 1}})
    accept(world, 1)
    with writing(world.config) as store:
        revoke_good(store, 1)
    assert "marked before" in world.run(after=DAY).verdict.not_earned
    assert git(world.home.store / "history.git", "tag") == ""


def test_output_is_redacted_and_stays_out_of_the_history(world):
    token, plain = "ghp_" + "a1B2c3" * 6, "lemon" + "Tiger93xq"
    world.check(f"echo private words {token}; cat bot/.env | cut -d= -f2; exit 3")
    result = world.run({".env": f"DB_PASSWORD={plain}\n"})
    assert "private words <secret" in (world.home.store / "cache/checks.log").read_text()
    assert world.home.leaks(token, plain) == []
    assert "private words" not in git(world.home.store / "history.git", "log", "--all", "-p")
    assert "private words" not in json.dumps(result.to_json())


def test_a_state_that_has_stood_is_tagged_as_no_more_than_that(world):
    world.configure('[known_good]\nsettled = "72h"')
    world.run({"a.json": {"x": 1}})
    world.run({"a.json": {"x": 2}}, after=2 * DAY)
    assert world.run(after=2 * DAY).verdict.earned is None
    assert world.due_in() == pytest.approx(DAY, abs=2)
    assert world.run(after=DAY).verdict.earned == "good/box/2"
    assert "all this proves" in git(world.home.store / "history.git", "tag", "-n9")
    assert world.due_in() == math.inf


def test_time_does_not_vouch_for_high_risk(world):
    world.configure('[known_good]\nsettled = "1h"')
    world.run({"config.json": CAREFUL})
    world.run({"config.json": RECKLESS})
    assert "high-risk" in world.run(after=DAY).verdict.not_earned
    assert world.due_in() == math.inf


def test_an_alert_starts_the_settling_time_again(world):
    world.configure('[known_good]\nsettled = "5h"')
    world.beat(8, 900)
    world.idle(20, 900)
    assert world.run().verdict.earned is None
    world.beat(1, 900)
    assert world.run(after=4 * HOUR).verdict.earned is None
    assert world.run(after=HOUR).verdict.earned == "good/box/1"
