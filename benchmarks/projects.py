"""A run with 200 opened projects, beside restic over the same files. Usage: projects.py"""

import json
import os

from measure import KNOWNGOOD, bench, median, table

PROJECTS = 200
REPEATS = 9
HOOK = {"hooks": [{"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/tools/guard.sh'}]}
FILES = {
    "CLAUDE.md": "Use tabs. See @docs/style.md\n",
    "docs/style.md": "Short names.\n",
    ".mcp.json": '{"mcpServers": {}}\n',
    ".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [HOOK]}}),
    "tools/guard.sh": "#!/bin/sh\nexit 0\n",
    ".git/HEAD": "ref: refs/heads/main\n",
    **{f"src/part{number}/main.py": "x = 1\n" for number in range(20)},
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


with bench() as place:
    projects = [place.home / f"code/project{number}" for number in range(PROJECTS)]
    for project in projects:
        for name, text in FILES.items():
            write(project / name, text)
    state = {"numStartups": 0, "projects": {str(project): {} for project in projects}}
    write(place.home / ".claude.json", json.dumps(state))
    write(place.home / ".claude/settings.json", "{}\n")
    place.configure('[sources.claude]\nprofile = "claude-code"')
    place.snapshot("recorded")
    place.snapshot("unchanged")

    [source] = json.loads(place.run(KNOWNGOOD, "--json", "loaded", "claude").output)["sources"]
    files = [os.path.join(place.home, each["file"].removeprefix("~/")) for each in source["files"]]
    write(place.home / "files", "\n".join(files))
    place.new_restic()
    backup = ("restic", "backup", "-q", "-r", "restic", "--files-from", "files")
    place.run(*backup)

    def churn():
        state["numStartups"] += 1
        write(place.home / ".claude.json", json.dumps(state))
        return place.snapshot("skipped")

    rows = []
    for step, run in {"idle": lambda: place.snapshot("unchanged"), "churn": churn}.items():
        ours, theirs = map(median, zip(*((run(), place.run(*backup)) for _ in range(REPEATS)), strict=True))
        rows.append([step, f"{ours.cpu:.3f}", f"{theirs.cpu:.3f}", f"{ours.cpu / theirs.cpu:.2f}"])
    print(f"{len(files):,} files ·", place.about_restic())
    table(["CPU seconds", "knowngood", "restic", "knowngood ÷ restic"], rows)
