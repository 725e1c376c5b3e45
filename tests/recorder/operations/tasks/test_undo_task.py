"""A task is undone as a whole: its runtime changes too, and its record says so."""

import json

from in_process import answer, ask, record
from knowngood.capture.tasks.versions import VersionContent, keyed_hash
from knowngood.config.validation import schema_errors
from sessions import CART, TOKEN, Claude, checkpoints, replace_in
from support import write


def test_memory_and_settings_go_back_and_the_work_of_others_stays(work, home):
    record(home, {"MEMORY.md": "- old\n"})
    home.write({"settings.json": {"model": "a", "theme": "dark"}})
    work.task("""echo '- own' >> ../bot/MEMORY.md; sed -i 's/"a"/"b"/' ../bot/settings.json; touch a""")
    [task] = checkpoints(home)
    assert "restore" not in work.shown("show")
    work.task("echo '- later' >> ../bot/MEMORY.md; sed -i s/dark/light/ ../bot/settings.json")
    assert len(answer("checkpoint", "undo", task.short_id, "--dry-run")["changes"]) == 2
    assert work.undo(task.short_id) == []
    assert (home.bot / "MEMORY.md").read_text() == "- old\n- later\n"
    assert json.loads((home.bot / "settings.json").read_text()) == {"model": "a", "theme": "light"}
    assert "a" not in work.tree()


def test_a_task_that_ran_meanwhile_is_not_undone(work, home, monkeypatch):
    ask("checkpoint", "begin", "--task", "long")
    home.write({"own.md": "own\n"})
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(home.path)
        ask("run", "--", "sh", "-c", "echo job > bot/job.md")
    work.undo(answer("checkpoint", "end")["id"])
    assert [path.name for path in home.bot.glob("*.md")] == ["job.md"]


def test_an_undone_task_says_so_and_a_second_run_does_nothing(work, home):
    work.task("echo a > a.txt; echo '- own' > ../bot/MEMORY.md")
    assert "is undone" in work.shown("undo", "--yes")
    pages = [work.shown("show"), work.shown("list"), ask("handoff"), (home.mirror / "HANDOFF.md").read_text()]
    assert all("undone" in page for page in [*pages, work.shown("list", "--from", home.mirror)])
    assert (
        "checkpoint undo" not in pages[0] and schema_errors("checkpoint", answer("checkpoint", "show")) == []
    )
    work.sh("echo a > a.txt; echo '- own' > ../bot/MEMORY.md")
    assert "no edits left" in work.shown("undo", "--yes")
    assert "a.txt" in work.tree() and (home.bot / "MEMORY.md").exists()


def test_a_session_is_undone_without_what_the_user_did_between_its_turns(work, home):
    record(home, {"MEMORY.md": "- old\n"})
    session = Claude(home, work.top, "0198c2de-7e11-4a02").start()
    for turn in ("one", "two"):
        session.send("UserPromptSubmit", prompt="go")
        session.shell("edit", does=lambda t=turn: work.sh(f"echo {t} | tee -a notes.txt ../bot/MEMORY.md"))
        session.send("Stop")
        work.sh(f"echo after {turn} | tee -a notes.txt ../bot/MEMORY.md; echo x > ../bot/{turn}.md")
    assert work.undo("e11-4a02") == []
    session.end()
    assert (work.top / "notes.txt").read_text() == "notes\nafter one\nafter two\n"
    assert (home.bot / "MEMORY.md").read_text() == "- old\nafter one\nafter two\n"
    [task] = checkpoints(home)
    assert (task.standing, {each.path for each in task.runtime}) == ("undone", {"bot/MEMORY.md"})


def test_a_diff_shows_the_tasks_lines_and_no_secret(work):
    work.sh("echo mine >> cart.py; echo plain words > deploy.key")
    work.task(
        f"echo 'token = \"{TOKEN}\"' >> cart.py; rm deploy.key; chmod 600 notes.txt;echo x > ../bot/AGENTS.md"
    )
    shown = work.shown("diff")
    assert all(each in shown for each in ("\n mine\n+token", "key file", "0644 → 0600", "bot/AGENTS.md"))
    assert TOKEN not in shown + ask("--json", "checkpoint", "diff") and "plain words" not in shown


def test_edits_that_cannot_be_known_are_not_called_none(work, home, monkeypatch):
    monkeypatch.chdir(home.path)
    ask("run", "--", "touch", "a.txt")
    assert all("edits not known" in work.shown(each) for each in ("show", "list"))
    monkeypatch.chdir(work.top)
    work.task(f"rm -r notes.txt {home.store}.knowngood-undo")
    assert "edits not known" in work.shown("show")
    assert work.undo(exit=3) == ["~/shop"]


def test_an_edit_that_was_recorded_as_a_patch_is_undone(work, home):
    work.task("sed -i 's/^line 10$/task/' cart.py")
    key, left = (home.store / "fingerprint.key").read_bytes(), (work.top / "cart.py").read_bytes()
    [file] = (home.store / "tasks/details").iterdir()
    edit = {
        "path": "cart.py",
        "before": VersionContent(CART.encode(), "file").digest(key),
        "after": VersionContent(left, "file").digest(key),
        "mode": "file",
        "mode_after": "file",
        "encoding": "utf-8",
        "hashes": [keyed_hash(key, line, 6) for line in left.splitlines(keepends=True)],
        "hunks": [[9, 10, ["line 10\n"]]],
    }
    write(
        file, json.loads(file.read_text()) | {"edits": [edit], "left": {"time": 1, "head": None, "dirty": {}}}
    )
    assert answer("checkpoint", "resume")["moved"] == []
    replace_in(work.top / "cart.py", "line 2\n", "mine\n")
    work.undo()
    assert (work.top / "cart.py").read_text() == CART.replace("line 2\n", "mine\n")


def test_a_secret_in_a_files_name_is_hidden_and_the_file_is_undone(work, home):
    secret = "Heron5Dock91Plum"
    record(home, {".env": f"WEBHOOK_SECRET={secret}\n"})
    found = work.tree()
    work.task('name=$(cut -d= -f2 ../bot/.env); mkdir $name; echo x > "$name/$name.json"')
    assert secret not in work.shown("diff") + work.shown("undo", "--yes")
    assert (work.tree(), home.leaks(secret)) == (found, [])


def test_instructions_in_the_work_tree_that_were_only_pulled_stay(work, home):
    home.configure(f'[sources.shop]\npath = "{work.top}"\nprofile = "project"')
    work.sh("seq 9 > AGENTS.md; git add .; git commit -qm a; git switch -qc b; sed -i s/1/pulled/ AGENTS.md")
    work.sh("git commit -qam b; git switch -q main")
    work.task("git merge -q b; echo task >> AGENTS.md")
    assert checkpoints(home)[0].runtime and work.undo() == []
    assert (work.top / "AGENTS.md").read_text().split() == ["pulled", *"23456789"]


def test_a_session_that_deletes_its_repository_is_recorded_and_undone(work, home):
    work.sh("git init -q lib; echo u > lib/util.py")
    found, session = work.tree(), Claude(home, work.top).start()
    session.shell("clean", does=lambda: work.sh("echo x >> lib/util.py; git rm -qrf .; rm -rf .git"))
    session.send("Stop")
    session.end()
    assert (work.undo(exit=3), work.tree()) == ([".git/"], found)
