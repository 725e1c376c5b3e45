"""Runs real agents against a mock model, and checks that `knowngood loaded` lists all that they loaded.

    run.py FOLDER [AGENT...]

The agents are installed in FOLDER. Each runs in namespaces of its own, with no network but loopback, a
throwaway HOME, and an /etc that the test fills. It needs Linux, npm, unshare and ip.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import model
from agents import AGENTS, DECOYS, PROJECT

SECONDS = 240


def main(folder, names):
    missing = [
        AGENTS[name].package
        for name in names
        if not (folder / "node_modules" / AGENTS[name].package).exists()
    ]
    if missing:
        subprocess.run(
            ["npm", "install", "--no-audit", "--no-fund", "--prefix", folder, *missing], check=True
        )
    failed = 0
    for name in names:
        with tempfile.TemporaryDirectory(prefix="conformance-", ignore_cleanup_errors=True) as root:
            apart = [
                "unshare",
                "--map-root-user",
                "--net",
                "--mount",
                "--pid",
                "--kill-child",
                "--mount-proc",
            ]
            inside = [sys.executable, __file__, "--inside", folder, name, root]
            failed += subprocess.run([*apart, *inside], env={"PATH": os.environ["PATH"]}).returncode != 0
    return failed


class Trial:
    """One agent's run, inside its namespaces."""

    def __init__(self, folder, name, root):
        self.name, self.agent, self.modules = name, AGENTS[name], folder / "node_modules"
        self.home, self.marks = root / "home", root / "marks"
        self.project = self.home / PROJECT
        self._isolate(root)
        self.server = model.serve()
        self.canaries = {}
        for path, content in (self.agent.files | DECOYS).items():
            self._lay(self.home / path, content)
        self.marks.touch()
        (root / "temp").mkdir()
        self.variables = {"HOME": str(self.home), "TMPDIR": str(root / "temp"), "PATH": os.environ["PATH"]}
        self.variables |= {name: self._filled(value) for name, value in self.agent.variables.items()}

    def _isolate(self, root):
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        etc = root / "etc"
        etc.mkdir()
        shutil.copy("/etc/ld.so.cache", etc)
        (etc / "passwd").write_text(f"root:x:0:0::{self.home}:/bin/bash\n")
        (etc / "hosts").write_text("127.0.0.1 localhost\n")
        subprocess.run(["mount", "--bind", etc, "/etc"], check=True)

    def _filled(self, text):
        values = {
            "home": self.home,
            "marks": self.marks,
            "url": f"http://127.0.0.1:{self.server.server_port}",
        }
        for name, value in values.items():
            text = text.replace(f"{{{name}}}", str(value))
        return text

    def _lay(self, path, content):
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        canary = f"canary{len(self.canaries):03}bird"
        if "CANARY" in text:
            self.canaries[canary] = path
        if path.name == "SKILL.md":  # an agent that is short of room sends only the name
            self.canaries[path.parent.name] = path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self._filled(text.replace("CANARY", canary)))
        path.chmod(0o755 if text.startswith("#!") else 0o644)

    def run(self, *command):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": SECONDS}
        done = subprocess.run(command, cwd=self.project, env=self.variables, **options)
        if done.returncode:
            sys.exit(
                f"{self.name}: {command} exits {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
            )
        return done.stdout

    def knowngood(self, *arguments):
        return json.loads(self.run(Path(sys.executable).with_name("knowngood"), "--json", *arguments))

    def faults(self):
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
            self.run(*git, *step)
        self.knowngood("init")
        if self.agent.has_hooks:
            self.knowngood("hook", "install", self.name)
        self.run(next(self.modules.glob(self.agent.program)), *self.agent.arguments)

        heard = "".join(self.server.heard) + self.marks.read_text()
        planted = set(self.canaries.values())
        used = {path for canary, path in self.canaries.items() if canary in heard}
        [source] = self.knowngood("loaded", self.name)["sources"]
        listed = {self.home / each["file"].removeprefix("~/") for each in source["files"]}
        counts = f"{len(planted)} planted, {len(used)} loaded, {len(used & listed)} listed"
        version = json.loads((self.modules / self.agent.package / "package.json").read_text())["version"]
        print(f"{self.name} {version}: {counts}")
        unused = sorted(str(path).removeprefix(f"{self.home}/") for path in planted - used)
        print(f"  not loaded: {', '.join(unused)}")
        yield from (f"missed {path}" for path in sorted(used - listed))
        yield from (
            f"a decoy is loaded or listed: {each}" for each in DECOYS if self.home / each in used | listed
        )
        if not (self.project / "made.txt").exists():
            yield "the agent did not run the model's command"
        if self.agent.has_hooks:
            yield from self._checkpoint_faults()

    def _checkpoint_faults(self):
        tasks = self.knowngood("checkpoint", "list")["checkpoints"]
        if len(tasks) != 1:
            yield f"{len(tasks)} checkpoints, for one session"
            return
        task = self.knowngood("checkpoint", "show", tasks[0]["id"])
        told = (
            task["state"],
            [(each["path"], each["kind"]) for each in task["files"]],
            [(each["command"], each["status"]) for each in task["commands"]],
        )
        if told != ("ended", [("made.txt", "added")], [(model.COMMAND, "passed")]):
            yield f"the checkpoint says {told}"


if __name__ == "__main__":
    if sys.argv[1] != "--inside":
        sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(AGENTS)))
    faults = list(Trial(Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4])).faults())
    print(*(f"  FAULT {fault}\n" for fault in faults), sep="", end="")
    sys.exit(bool(faults))
