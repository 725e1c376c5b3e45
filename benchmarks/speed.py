"""knowngood beside git and restic, and how it grows. Usage: speed.py [PART...]"""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import bounds
from hermes import hermes
from home import Agent, Size, fill_table
from measure import KNOWNGOOD, bench, median, table

REPEATS = 5
# A run so short is easily thrown off.
IDLE_REPEATS = 15
OUTCOMES = {"first": "recorded", "idle": "unchanged", "churn": "skipped", "change": "recorded"}
STAT_WALK = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.lstat(os.path.join(folder, name))
"""
GIT_ON_A_TIMER = """
export GIT_DIR=$HOME/plain.git GIT_WORK_TREE=$HOME/bot
git add -A && (git diff --cached --quiet ||
    git -c user.name=b -c user.email=b@example.com -c gc.auto=0 commit -qm b)
"""


def steps(homes, tools):
    """Each tool's median cost at each step. They take turns, since the machine's speed may drift.

    A home is an agent and a way to forget its record. A tool is a function of the step's name.
    """
    costs = {}
    for step in OUTCOMES:
        for _ in range(IDLE_REPEATS if step == "idle" else REPEATS):
            for agent, forget in homes if step != "idle" else ():
                {"first": forget, "churn": agent.churn, "change": agent.change}[step]()
            for name, tool in tools.items():
                costs.setdefault((name, step), []).append(tool(step))
    return {key: median(each) for key, each in costs.items()}


def rivals():
    with bench() as place:
        agent = Agent(place.source)
        agent.build(Size())

        def forget():
            place.forget("plain.git")
            place.new_restic()
            place.run("git", "init", "--bare", "-q", "plain.git")

        tools = {
            "knowngood": lambda step: place.snapshot(OUTCOMES[step]),
            "restic": lambda _: place.run("restic", "backup", "-q", "-r", "restic", place.source),
            "git": lambda _: place.run("sh", "-c", GIT_ON_A_TIMER),
            "stat walk": lambda _: place.run(sys.executable, "-c", STAT_WALK, place.source),
        }
        costs = steps([(agent, forget)], tools)
        print(place.about_restic(), "·", place.run("git", "version").output.strip())
    rows = [
        [
            step,
            *(f"{costs[name, step].cpu:.3f}" for name in tools),
            f"{costs['knowngood', step].cpu / costs['restic', step].cpu:.2f}",
            f"{costs['knowngood', step].megabytes:.0f}",
        ]
        for step in OUTCOMES
    ]
    table(["CPU seconds", *tools, "knowngood ÷ restic", "knowngood's peak MB"], rows)


def scale():
    sizes = {
        "500 files, 10 MB, 50 MB": Size(500, 10, 50),
        "5,000 files, 10 MB, 50 MB": Size(5000, 10, 50),
        "50,000 files, 10 MB, 50 MB": Size(50_000, 10, 50),
        "500 files, 100 MB, 500 MB": Size(500, 100, 500),
        "500 files, 1 GB, 4 GB": Size(500, 1000, 4000),
    }
    with ExitStack() as stack:
        homes, tools = [], {}
        for name, size in sizes.items():
            place = stack.enter_context(bench())
            agent = Agent(place.source)
            agent.build(size)
            homes.append((agent, place.forget))
            tools[name] = lambda step, place=place: place.snapshot(OUTCOMES[step])
        found = steps(homes, tools)
    rows = []
    for name in sizes:
        costs = [found[name, step] for step in OUTCOMES]
        rows.append([name, *(f"{cost.cpu:.2f}" for cost in costs), f"{max(c.megabytes for c in costs):.0f}"])
    table(["files, database, transcript", *OUTCOMES, "peak MB"], rows)


def large():
    rows = []
    for count in (10_000, 100_000):
        with bench() as place:
            place.configure(
                'rules = [{ match = "facts.db", policy = "track", tables = { facts = "track" } }]'
            )
            fill_table(place.source / "facts.db", count)

            def edit_cell(number, path=place.source / "facts.db"):
                with closing(sqlite3.connect(path)) as database, database:
                    database.execute("UPDATE facts SET fact = 'edited' WHERE id = ?", (number,))

            rows.append([f"one cell of {count:,} rows", *_one_edit(place, edit_cell)])
    for megabytes in (0.5, 5):
        with bench() as place:
            items = [
                {"id": f"item{n}", "text": "plain words " * 4, "level": 1}
                for n in range(int(megabytes * 11_000))
            ]

            def edit_value(number, path=place.source / "settings.json", items=items):
                items[number]["level"] = 2
                path.write_text(json.dumps({"items": items}))

            edit_value(-1)
            rows.append([f"one value in {megabytes} MB of JSON", *_one_edit(place, edit_value)])
    table(["change", "CPU seconds", "peak MB"], rows)


def _one_edit(place, edit):
    place.snapshot("recorded")
    cost = median((edit(number), place.snapshot("recorded"))[1] for number in range(3))
    return f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}"


def growth():
    """Of the store's git objects, on the full tree."""
    with bench() as place:
        agent = Agent(place.source)
        agent.build(Size(5000, 10, 50))
        place.snapshot("recorded")
        sizes = [_packed_bytes(place.store)]
        for act, outcome in ((agent.churn, "skipped"), (agent.change, "recorded")):
            for _ in range(30):
                act()
                place.snapshot(outcome)
            sizes.append(_packed_bytes(place.store))
    table(
        ["step", "bytes a run, packed"],
        [["churn", (sizes[1] - sizes[0]) // 30], ["change", (sizes[2] - sizes[1]) // 30]],
    )


def _packed_bytes(store):
    subprocess.run(["git", "-C", store / "history.git", "repack", "-adq"], check=True)
    return sum(path.stat().st_size for path in (store / "history.git/objects").rglob("*.pack"))


def history():
    """The snapshots are taken in this process, with no mirror, to make 10,000 of them bearable."""
    questions = {"status": ["status"], "log": ["log"], "blame": ["blame", "bot/item7.json#/level"]}
    rows, taken = [], 0
    with bench() as place:
        place.config.write_text('[sources.bot]\npath = "~/bot"\n')
        for total in (100, 10_000):
            _take_snapshots(place, range(taken, total))
            taken = total
            costs = [
                median(place.run(KNOWNGOOD, *words) for _ in range(REPEATS)) for words in questions.values()
            ]
            kilobytes = int(place.run("du", "-sk", place.store).output.split()[0])
            rows.append([f"{total:,}", *(f"{cost.cpu:.2f}" for cost in costs), f"{kilobytes / 1000:.1f}"])
    table(["snapshots", *questions, "store MB"], rows)


def _take_snapshots(place, numbers):
    from knowngood.config.load import load_config
    from knowngood.operations.snapshot.commit import Cause
    from knowngood.operations.take_snapshot import take_snapshot

    os.environ["HOME"] = str(place.home)
    config = load_config(place.config)
    for number in numbers:
        (place.source / f"item{number % 50}.json").write_text(json.dumps({"level": f"step {number}"}))
        take_snapshot(config, Cause("schedule"))


def hook():
    """By the clock, since the agent waits, and a tool event leaves part of its work to a child process."""
    with bench() as place:
        shop, transcript = place.home / "shop", place.home / "transcript.jsonl"
        _write_transcript(transcript, 65_000_000)
        place.run("git", "init", "-q", shop)
        (place.source / "AGENTS.md").write_text("Be brief.\n")
        place.snapshot("recorded")
        common = {"session_id": "bench", "transcript_path": str(transcript), "cwd": str(shop)}

        def wait_for(event, **fields):
            payload = json.dumps(common | {"hook_event_name": event} | fields).encode()
            time.sleep(0.1)  # an agent does not call again at once
            started = time.perf_counter()
            command = [KNOWNGOOD, "hook", "claude-code"]
            subprocess.run(command, input=payload, env=place.environment, capture_output=True, check=True)
            return round((time.perf_counter() - started) * 1000)

        rows = [["session start", wait_for("SessionStart")]]
        call = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
        waits = sorted(
            wait_for(event, tool_use_id=str(number), **call)
            for number in range(40)
            for event in ("PreToolUse", "PostToolUse")
        )
        rows += [
            [f"a tool event, median of {len(waits)}", waits[len(waits) // 2]],
            ["a tool event, slowest", waits[-1]],
            ["the end of a turn, reading the whole transcript", wait_for("Stop")],
            ["the end of the session, reading on", wait_for("SessionEnd")],
        ]
        # A hook hides its faults, and one that did nothing would be quick.
        if not json.loads(place.run(KNOWNGOOD, "--json", "checkpoint", "show").output)["usage"]["output"]:
            raise SystemExit("the hooks did not read the transcript")
    table(["with a 65 MB transcript, the agent waits for", "ms"], rows)


def _write_transcript(path, size):
    with path.open("w") as file:
        while (position := file.tell()) < size:
            call = {"type": "tool_use", "id": f"t{position}", "name": "Bash", "input": {"command": "make"}}
            usage = {"input_tokens": 9, "output_tokens": 5}
            reply = {"id": f"m{position}", "content": [call], "usage": usage}
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": "output\n" * 4000}
            file.writelines(json.dumps({"message": each}) + "\n" for each in (reply, {"content": [result]}))


PARTS = {part.__name__: part for part in (hermes, rivals, scale, large, growth, history, hook)} | bounds.PARTS

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"No such part: {', '.join(unknown)}. There are: {', '.join(PARTS)}")
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
