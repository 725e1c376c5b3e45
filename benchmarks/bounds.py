"""Costs that should follow the size of a change, and not of the home or its history.

Usage: bounds.py [PART...]
SIZES=0.1 runs each part at a tenth of its usual size alone. The default is SIZES=1,10.
"""

import json
import os
import sys
import time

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
            an_hour_ago = time.time() - 3600  # a file of the last minute is held whole
            for path in items(place):
                os.utime(path, (an_hour_ago, an_hour_ago))
            rows.append([f"{count:,}", shown(place.snapshot("recorded"))])
    table(["files", "first run (goal: 150 MB for 50,000)"], rows)


PARTS = {part.__name__: part for part in (restore, open_changes, first_run)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
