"""Costs that should follow the size of a change, and not of the home or its history.

Usage: bounds.py [PART...]
SIZES=0.1 runs each part at a tenth of its usual size alone. The default is SIZES=1,10.
"""

import json
import os
import shutil
import sys
from functools import partial

from histories import add_hosts, lengthen, mark_good, record_model_host
from home import Agent, Size
from measure import KNOWNGOOD, bench, median, table

REPEATS = 3
FACTORS = [float(each) for each in os.environ.get("SIZES", "1,10").split(",")]


def sizes(usual):
    return [round(usual * factor) for factor in FACTORS]


def shown(cost):
    return f"{cost.cpu:.2f} s, {cost.megabytes:.0f} MB"


def ratio(cost, other):
    return f"{cost.cpu / other.cpu:.2f}"


def vouched_home(place, files):
    """A home of small files, recorded and marked good."""
    agent = Agent(place.source)
    agent.build(Size(files, 1, 1))
    place.snapshot("recorded")
    place.run(KNOWNGOOD, "good")
    return agent


def edit(agent, paths):
    """Adds a line to each Markdown file, and rewrites one value of each JSON file."""
    for path in paths:
        if path.suffix == ".md":
            path.write_text(f"{path.read_text()}{agent.prose(84)}\n")
        else:
            path.write_text(json.dumps(json.loads(path.read_text()) | {"field3": agent.prose(84)}, indent=2))


def items(place):
    return sorted(place.source.glob("skills/*/*"))


def restore():
    rows = []
    for count in sizes(2000):
        with bench() as place:
            agent = vouched_home(place, count)
            before = [path.read_bytes() for path in items(place)]
            edit(agent, items(place))
            recorded = place.snapshot("recorded")
            restored = place.run(KNOWNGOOD, "restore", "good", "--yes")
            if [path.read_bytes() for path in items(place)] != before:
                raise SystemExit("the restore left some files as they were")
            rows.append([f"{count:,}", shown(recorded), shown(restored), ratio(restored, recorded)])
    table(["files", "the snapshot that recorded them", "the restore", "ratio (goal: 2)"], rows)


def leave_open(place, agent, count):
    """Over ten snapshots, which each edit a tenth of the files."""
    paths = items(place)[:count]
    for step in range(10):
        edit(agent, paths[step::10])
        place.snapshot("recorded")


def open_changes():
    rows = []
    for count in sizes(1000):
        with bench() as calm, bench() as place:
            calm_agent, agent = vouched_home(calm, count + 10), vouched_home(place, count + 10)
            leave_open(place, agent, count)
            runs = []
            for turn in range(1, REPEATS + 1):
                edit(calm_agent, [items(calm)[-turn]])
                edit(agent, [items(place)[-turn]])
                status = (KNOWNGOOD, "status")
                runs.append([calm.snapshot("recorded"), place.snapshot("recorded"), place.run(*status)])
            listed = json.loads(place.run(KNOWNGOOD, "--json", "status").output)["changes"]
            if len(listed) != count + REPEATS:
                raise SystemExit(f"status lists {len(listed)} changes")
            alone, *others = map(median, zip(*runs, strict=True))
            rows.append(
                [f"{count:,}", shown(alone), *(f"{shown(each)}: {ratio(each, alone)}" for each in others)]
            )
    table(["open changes", "one-change snapshot, none open", "with them open", "status (goal: 2)"], rows)


def first_run():
    rows = []
    for count in sizes(5000):
        with bench() as place:
            Agent(place.source).build(Size(count, 10, 50))
            rows.append([f"{count:,}", shown(place.snapshot("recorded"))])
    table(["files", "first run (goal: 150 MB for 50,000)"], rows)


def from_mirror():
    """With the known-good point 100 snapshots back, and with it at the start of the history."""
    rows, shortest = [], None
    for count in (100, *sizes(10_000)):
        for unreviewed in sorted({100, count}):
            costs = _status_from_mirror(count, unreviewed)
            shortest = shortest or costs
            figures = (
                f"{shown(each)}: {ratio(each, base)}" for each, base in zip(costs, shortest, strict=True)
            )
            rows.append([f"{count:,}", f"{unreviewed:,}", *figures])
    table(["snapshots", "since good", "status --from, the first time (goal: 2)", "after one more"], rows)


def _status_from_mirror(count, unreviewed):
    with bench() as place:
        remote = record_model_host(place)
        if unreviewed < count:
            lengthen(remote, "model", count - unreviewed - 2)
            mark_good(remote, "model")
        lengthen(remote, "model", min(unreviewed, count - 2))
        status = (KNOWNGOOD, "--json", "status", "--from", f"{remote.as_uri()}#model")
        firsts = [
            (shutil.rmtree(place.home / ".cache", ignore_errors=True), place.run(*status))[1]
            for _ in range(REPEATS)
        ]
        runs = [(lengthen(remote, "model", 1), place.run(*status))[1] for _ in range(REPEATS)]
        if json.loads(runs[-1].output)["snapshot"] != count + REPEATS:
            raise SystemExit("status is not of the newest snapshot")
        return median(firsts), median(runs)


def fleet():
    rows, hosts = [], 1
    with bench() as place:
        remote = record_model_host(place)

        def read():
            packs = set(place.home.glob(".cache/**/*.pack"))
            cost = place.run(KNOWNGOOD, "--json", "fleet", remote.as_uri())
            if sum(host["risk"] == "high" for host in json.loads(cost.output)["hosts"]) != hosts:
                raise SystemExit("fleet missed the drift of some host")
            fetched = sum(each.stat().st_size for each in set(place.home.glob(".cache/**/*.pack")) - packs)
            return f"{shown(cost)}, {cost.cpu / hosts * 1000:.0f} ms a host, {fetched / 1000:,.1f} KB fetched"

        for count in sizes(50):
            add_hosts(remote, range(hosts, count))
            hosts = count
            shutil.rmtree(place.home / ".cache", ignore_errors=True)
            first = read()
            lengthen(remote, "hosts/host-0001", 1)
            rows.append([f"{count:,}", first, read()])
    table(["hosts", "fleet, the first time", "after one host's snapshot"], rows)


def turn_end():
    """Each turn edits a file of the project and one of the agent's own, and adds 0.3 MB to the transcript."""
    rows = []
    for count in sizes(500):
        with bench() as place:
            agent, shop, transcript = vouched_home(place, 500), place.home / "shop", place.home / "talk.jsonl"
            shop.mkdir()
            for number in range(count):
                (shop / f"{number}.txt").write_text(agent.prose(2000))
            commit = (
                "git init -q && git add -A && git -c user.name=b -c user.email=b@example.com commit -qm b"
            )
            place.run("sh", "-c", f"cd shop && {commit}")
            hook = partial(
                _hook, place, {"session_id": "b", "transcript_path": str(transcript), "cwd": str(shop)}
            )
            hook("SessionStart")
            runs = []
            for turn in range(REPEATS + 2):
                hook("UserPromptSubmit", prompt="Go on.")
                _converse(transcript, 10)
                (shop / f"{turn}.txt").write_text("edited\n")
                edit(agent, [items(place)[4 * turn]])
                stop = hook("Stop")
                edit(agent, [items(place)[4 * turn + 2]])
                runs.append([stop, place.snapshot("recorded"), place.run("git", "-C", shop, "status")])
            # A hook hides its faults, and one that did nothing would be quick.
            task = json.loads(place.run(KNOWNGOOD, "--json", "checkpoint", "show").output)
            if not task["usage"]["output"] or len(task["files"]) != len(runs):
                raise SystemExit("the hooks missed the transcript or the edits")
            stop, snapshot, status = map(median, zip(*runs, strict=True))
            for measure in ("waited", "cpu"):
                ours, *others = (getattr(each, measure) for each in (stop, snapshot, status))
                times = (f"{each:.2f} s" for each in (ours, *others))
                rows.append([f"{count:,}", measure, *times, f"{ours / sum(others):.2f}"])
    table(
        ["project files", "", "the end of a turn", "one-change snapshot", "git status", "ratio (goal: 1)"],
        rows,
    )


def _hook(place, common, event, **fields):
    payload = json.dumps(common | {"hook_event_name": event} | fields)
    return place.run(KNOWNGOOD, "hook", "claude-code", stdin=payload)


def _converse(transcript, calls):
    with transcript.open("a") as file:
        for _ in range(calls):
            call = {"type": "tool_use", "id": f"t{file.tell()}", "name": "Bash", "input": {"command": "make"}}
            reply = {
                "id": f"m{file.tell()}",
                "content": [call],
                "usage": {"input_tokens": 9, "output_tokens": 5},
            }
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": "output\n" * 4000}
            file.writelines(json.dumps({"message": each}) + "\n" for each in (reply, {"content": [result]}))


PARTS = {part.__name__: part for part in (restore, open_changes, first_run, from_mirror, turn_end, fleet)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
