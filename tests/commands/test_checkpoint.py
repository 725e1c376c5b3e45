import json
from functools import partial

from knowngood.config.validation import schema_errors
from sessions import CART, make_repository, replace_in
from support import git, write


def test_a_task_from_begin_to_undo(home):
    home.write({"settings.json": {"model": "a"}})
    shop = make_repository(home.path / "shop")
    assert "begin" in home.json("checkpoint", "end", cwd=shop, exit=2)["hint"]

    home.json("checkpoint", "begin", "--task", "round \x1b[31m[bold]totals", "--scope", "cart.py", cwd=shop)
    replace_in(shop / "cart.py", "line 10\n", "rounded\n")
    checked = home.run("checkpoint", "check", "--", "sh", "-c", "echo 1 failed; exit 3", cwd=shop)
    assert (checked.returncode, checked.stdout) == (3, "1 failed\n")
    shown = home.run("checkpoint", "end", "--done", "rounded", "--next", "release", cwd=shop).stdout
    assert all(
        each in shown for each in ("[bold]totals", "changed cart.py", "exit 3", "Flagged", "checkpoint undo")
    )
    assert "\x1b" not in shown and len(shown.splitlines()) < 24

    [exported] = map(json.loads, home.run("checkpoint", "export").stdout.splitlines())
    assert schema_errors("checkpoint", exported) == []
    assert (exported["commands"][0]["command"], exported["commands"][0]["tail"]) == (
        "sh -c 'echo 1 failed; exit 3'",
        None,
    )
    assert (
        json.loads(git(home.mirror, "show", f"HEAD:{git(home.mirror, 'ls-files', 'checkpoints')}"))
        == exported
    )

    assert home.json("checkpoint", "resume")["moved"] == []
    write(shop / "notes.txt", "mine\n")
    resumed = home.json("checkpoint", "resume", exit=4)
    assert (resumed["moved"], len(resumed["stale"])) == ([{"path": "notes.txt", "kind": "changed"}], 1)

    assert not home.json("checkpoint", "undo", exit=1)["applied"]
    assert (shop / "cart.py").read_text() != CART
    home.json("checkpoint", "undo", exported["id"][-6:], "--yes")
    assert git(shop, "status", "--porcelain") == "M notes.txt"


def test_with_json_a_check_leaves_stdout_to_its_result(home):
    assert "no git work tree" in home.run("checkpoint", "begin", "--task", "round totals").stderr
    done = home.run("--json", "checkpoint", "check", "--", "sh", "-c", "echo 1 failed; exit 3")
    assert (done.returncode, json.loads(done.stdout)["status"], done.stderr) == (3, "failed", "1 failed\n")


def test_a_tiny_task_is_one_line(home):
    home.write({"settings.json": {"model": "a"}})
    home.run("run", "--", "touch", "a.txt", cwd=make_repository(home.path / "shop"))
    [shown] = home.run("checkpoint", "show").stdout.splitlines()
    assert "added a.txt" in shown


def test_a_large_task_fits_one_screen_and_keeps_its_verdicts(home):
    shop = make_repository(home.path / "shop")
    long = "word " * 40
    agreed = [word for flag in ("--scope", "--evidence") * 4 for word in (flag, long)]
    ask_in = partial(home.run, "checkpoint", cwd=shop)
    ask_in("begin", "--task", long, *agreed)
    for number in range(7):
        write(shop / f"{number}.txt", "x")
        home.write({f"{number}.json": {"model": "a"}})
    for number in range(4):
        ask_in("check", "--", "false", long, number)
    claims = [
        word
        for flag in ("done", "proposed", "decision", "open", "needs", "next")
        for word in (f"--{flag}", long)
    ]
    shown = ask_in("end", *claims).stdout.splitlines()
    assert len(shown) < 24 and max(map(len, shown)) <= 80
    assert all(
        each in "\n".join(shown) for each in (", ended ", "(check, exit 1)", "Flagged", "checkpoint undo")
    )
