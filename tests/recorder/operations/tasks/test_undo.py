"""What an undo gives back in the work tree."""

import os
import random
import shutil
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from in_process import answer
from knowngood.capture.tasks import listing, walk
from knowngood.capture.tasks.patch import patch_between, take_out
from sessions import CART, TOKEN, replace_in
from support import git

COMMIT = "git add -A; git commit -qm more"
PNG = r"printf '\211PNG\0\0\1' > logo.png"
LIBRARY = f"git init -q ../lib; cd ../lib; echo u > util.py; {COMMIT}; cd ../shop"
UPSTREAM = (
    "git clone -q . ../up; git remote add origin ../up; git fetch -q; git branch -qu origin/main; cd ../up;"
    f"sed -i 's/^line 2$/theirs/' cart.py; mkdir new; echo n > new/n.txt; rm notes.txt; {COMMIT}; cd ../shop"
)
EDIT = "sed -i 's/^line 10$/task/' cart.py"


@pytest.fixture(params=["copied", "left to git"])
def either_size(request, monkeypatch):
    """In a large tree, what git holds is not copied."""
    if request.param == "left to git":
        monkeypatch.setattr(listing, "_SMALL_FILES", 0)


CASES = {
    "an ignored draft is moved out": (
        "echo drafts/ > .gitignore; mkdir drafts; echo p > drafts/post.md",
        "mv drafts/post.md .",
    ),
    "an ignored file is added by force": (
        "echo s.local > .gitignore; echo s > s.local",
        "git add -f s.local",
    ),
    "an ignored log is moved out": ("echo '*.log' > .gitignore; echo l > a.log", "mv a.log a.txt"),
    "a file is moved and made executable": (":", "mv cart.py run; chmod +x run"),
    "an ignore rule is lifted": ("echo s.local > .gitignore; echo s > s.local", ": > .gitignore"),
    "an ignore rule hides the task's files": (
        "echo d > d.txt",
        "echo '*.txt' > .gitignore; echo x | tee d.txt e.txt",
    ),
    "ignored files are cleaned away": (f"echo .env > .gitignore; echo KEY={TOKEN} > .env", "git clean -fdxq"),
    "an ignored file is overwritten": ("echo .env > .gitignore; echo A=1 > .env", "echo B=2 > .env"),
    "a private file is removed": (f"echo p > p.txt; chmod 600 p.txt; {COMMIT}", "rm p.txt"),
    "modes change": ("mkdir -m 700 d; touch d/a", "chmod 600 notes.txt; chmod +x cart.py; chmod 755 d"),
    "line ends are converted": (
        rf"echo '*.txt text eol=crlf' > .gitattributes; printf 'a\r\nb\r\n' > a.txt; {COMMIT}",
        "echo c >> a.txt",
    ),
    "a filter, ident and an encoding apply": (
        "git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge cat;"
        r"printf 'f filter=up\ni ident\nw working-tree-encoding=UTF-16LE\n' > .gitattributes;"
        rf"echo low > f; echo '$Id$' > i; printf 'a\0\n\0' > w; {COMMIT}; rm i; git checkout i",
        "rm f i w",
    ),
    "skip-worktree is lifted": (
        "git update-index --skip-worktree notes.txt; echo mine >> notes.txt",
        "git update-index --no-skip-worktree notes.txt",
    ),
    "an edit under assume-unchanged is dropped": (
        "git update-index --assume-unchanged notes.txt; echo mine >> notes.txt",
        "echo task > notes.txt",
    ),
    "a file becomes a folder": (f"echo x > a; {COMMIT}", "rm a; mkdir a; echo y > a/b"),
    "a folder becomes a file": ("mkdir -p a/empty; echo y > a/b", "rm -r a; echo x > a"),
    "a folder becomes a link": ("mkdir a b; echo y > a/f; echo z > b/f", "rm -r a; ln -s b a"),
    "a new file holds a key": (":", f"echo 'token = \"{TOKEN}\"' > settings.py"),
    "untracked files are cleaned away": (f"echo d > draft.md; {PNG}", "git clean -fdq"),
    "an orphan branch is begun": (":", "git checkout -q --orphan notes; git rm -qrf ."),
    "an orphan branch is committed": (":", f"git checkout -q --orphan n; git rm -qrf .; touch x; {COMMIT}"),
    "a submodule is edited": (f"{LIBRARY}; git submodule -q add ../lib; {COMMIT}", "echo x >> lib/util.py"),
    "a nested clone is edited": (f"{LIBRARY}; git clone -q ../lib", f"cd lib; echo x >> util.py; {COMMIT}"),
    "the user's work is reset": (f"echo a > a; {COMMIT}; echo m >> cart.py", "git reset -q --hard HEAD^"),
    "the user's work is stashed": ("echo m >> cart.py; echo d > d", "git stash -qu"),
    "a commit is amended": (f"echo a > a; {COMMIT}", f"{EDIT}; git commit -qa --amend -m again"),
    "its own branch is merged": (
        ":",
        f"git switch -qc b; {EDIT}; {COMMIT}; git switch -q main; git merge -q b",
    ),
    "hard links are edited": ("ln notes.txt twin", "echo x >> twin; ln twin third"),
    "a file becomes a hard link": (":", "ln -f cart.py notes.txt"),
    "two files swap names": (":", "mv cart.py x; mv notes.txt cart.py; mv x notes.txt"),
    "a name is not UTF-8": (r"echo a > $(printf 'caf\351')", "rm caf*; echo b > 'new\nline'"),
}


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(("before", "task"), CASES.values(), ids=CASES)
def test_the_tree_comes_back(work, before, task):
    work.sh(before)
    found = work.tree()
    listed = work.task(task)
    assert bool(listed) == (work.tree() != found)
    assert (work.undo(), work.tree()) == ([], found)
    assert work.home.leaks(TOKEN) == []


def test_the_users_edits_before_and_after_are_kept(work):
    work.sh("sed -i 's/^line 2$/mine before/' cart.py; echo mine > draft.txt")
    listed = work.task(f"{EDIT}; mkdir new; echo n > 'new/é [1].txt'; rm notes.txt; {COMMIT}")
    assert listed == {"cart.py": "changed", "new/é [1].txt": "added", "notes.txt": "removed"}
    work.sh("sed -i 's/^line 9$/mine after/' cart.py; chmod 600 cart.py")
    work.undo()
    text = CART.replace("line 2\n", "mine before\n").replace("line 9\n", "mine after\n")
    assert work.tree()["cart.py"] == ("-rw-------", text.encode())
    assert sorted(work.tree()) == ["cart.py", "draft.txt", "notes.txt"]


def test_a_conflict_is_named_and_blocks_nothing(work):
    work.task(f"echo a > a.txt; {EDIT}")
    replace_in(work.top / "cart.py", "task\n", "mine\n")
    assert work.undo(exit=3) == ["cart.py"]
    assert "a.txt" not in work.tree() and "mine" in (work.top / "cart.py").read_text()
    assert "partly undone" in work.shown("list")
    work.sh("echo a > a.txt; sed -i s/mine/task/ cart.py")
    assert work.undo() == []
    assert (work.top / "cart.py").read_text() == CART and "a.txt" in work.tree()


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    ("mine", "task"),
    [
        (":", f"git pull -q; {EDIT}"),
        (":", f"git fetch -q; git checkout -q origin/main; {EDIT}; {COMMIT}"),
        (":", f"git fetch -q; git reset -q --hard origin/main; {EDIT}"),
        (":", f"{EDIT}; {COMMIT}; git pull -q --no-rebase --no-edit"),
        (f"echo mine >> cart.py; {COMMIT}", f"{EDIT}; {COMMIT}; git pull -q --rebase"),
        ("echo mine >> cart.py", f"git stash -q; git pull -q; git stash pop -q; {EDIT}"),
        ("git config core.logAllRefUpdates false; rm -r .git/logs", f"git pull -q; {EDIT}"),
    ],
)
def test_what_was_only_pulled_stays(work, mine, task):
    work.sh(f"{UPSTREAM}; {mine}")
    assert work.task(task) == {"cart.py": "changed"}
    work.undo()
    expected = CART.replace("line 2\n", "theirs\n") + "mine\n" * ("mine" in mine)
    assert (work.top / "cart.py").read_text() == expected
    assert sorted(work.tree()) == ["cart.py", "new", "new/n.txt"]


def test_a_switch_is_no_edit_whatever_the_line_ends(work):
    work.sh(f"echo '* text eol=crlf' > .gitattributes; {COMMIT}; git switch -qc b; {EDIT}; {COMMIT}")
    work.sh("git switch -q main")
    assert work.task("git switch -q b") == {}
    assert "only HEAD moved" in work.shown("show")


def test_a_deleted_repository_is_named_and_its_files_come_back(work):
    found = work.tree()
    assert set(work.task("git rm -qrf .; rm -rf .git")) == {".git/", "cart.py", "notes.txt"}
    assert (work.undo(exit=3), work.tree()) == ([".git/"], found)


def test_a_new_clone_is_named_and_stays(work):
    work.sh(LIBRARY)
    assert work.task("git clone -q ../lib") == {"lib/.git/": "added"}
    assert work.undo(exit=3) == ["lib/.git/"] and "lib/util.py" in work.tree()


@pytest.mark.parametrize("then", [":", "echo more >> thesis.md"])
def test_a_file_from_elsewhere_stays(work, then):
    work.sh("echo only > ../thesis.md; sleep 0.05")
    work.task(f"mv ../thesis.md .; {then}")
    assert work.undo(exit=3) == ["thesis.md"] and "thesis.md" in work.tree()


def test_a_moved_file_with_no_copy_stays(work, monkeypatch):
    monkeypatch.setattr(listing, "_COPIED_BYTES", 0)
    work.sh("echo only > big.bin")
    work.task("mv big.bin moved.bin; echo more >> moved.bin")
    assert work.undo(exit=3) == ["big.bin", "moved.bin"] and "moved.bin" in work.tree()


def test_a_folder_too_large_to_look_into_loses_nothing(work, monkeypatch):
    monkeypatch.setattr(walk, "_MOST_IGNORED", 1)
    work.sh("printf 'data/\\nold/\\n' > .gitignore; mkdir data old; touch data/a data/b old/a old/b")
    listed = work.task("echo x >> data/a; git add -f data/a data/b; rm -r old")
    assert listed == {"data/a": "changed", "old/": "removed"}
    assert work.undo(exit=3) == ["data/a", "old/"] and {"data/a", "data/b"} <= set(work.tree())


def test_what_builds_and_tests_write_is_no_edit(work):
    work.sh("printf '__pycache__/\\n*.log\\ndist/\\n' > .gitignore; echo 1 > run.log")
    assert work.task("mkdir __pycache__ dist; touch __pycache__/a.pyc dist/a.js; echo 2 >> run.log") == {}


def test_a_removed_key_is_kept_in_private(work):
    work.task(f"echo KEY={TOKEN} > .env")
    folder = work.home.path / answer("checkpoint", "undo", "--yes")["displaced"].removeprefix("~/")
    assert [each.read_text() for each in folder.glob("*.copy")] == [f"KEY={TOKEN}\n"]
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700 and work.home.leaks(TOKEN) == []


def test_it_follows_no_link_out_of_the_work_tree(work, tmp_path):
    work.task("mkdir sub; echo a > sub/a.txt")
    shutil.move(work.top / "sub", tmp_path / "elsewhere")
    os.symlink(tmp_path / "elsewhere", work.top / "sub")
    assert work.undo(exit=3) == ["sub/a.txt"]
    assert (tmp_path / "elsewhere/a.txt").exists()


def test_it_writes_nothing_into_the_repository(work):
    work.sh("echo d > draft.md")
    before = {path: path.stat().st_mtime_ns for path in (work.top / ".git").rglob("*")}
    work.task("rm draft.md cart.py")
    work.undo()
    assert {path: path.stat().st_mtime_ns for path in (work.top / ".git").rglob("*")} == before
    assert git(work.top, "status", "--porcelain") == "?? draft.md"


PATHS = ["a", "b.txt", "d", "d/a", "d/b.txt", "e/f/g", "cart.py"]
MOVES = [
    "mkdir -p $(dirname {p}); echo {n} >> {p}",
    r"mkdir -p $(dirname {p}); printf 'x\r\n{n}\0' > {p}",
    r"rm -rf {p}; printf 'one\r\n{n}\r\n' > {p}",
    "rm -rf {p}",
    "rm -rf {p}; mkdir -p {p}",
    "mv {p} {q}",
    "rm -rf {p}; ln -s {n} {p}",
    "ln -f {p} {q}",
    "chmod 700 {p}",
    "chmod 755 {p}",
    "echo {p} >> .gitignore",
    "rm .gitignore",
    "echo '* text eol=crlf' > .gitattributes",
    "git update-index --skip-worktree {p}",
    "git update-index --assume-unchanged {p}",
    "git update-index --no-skip-worktree {p}",
    "git add -f {p}",
    COMMIT,
    COMMIT,
    "git switch -qc b{n}",
    "git checkout -q --orphan o{n}",
    "git stash -qu",
    "git clean -fdxq",
    "git reset -q --hard",
]


def random_script(chance):
    moves = chance.choices(MOVES, k=chance.randint(4, 12))
    lines = (
        each.format(p=chance.choice(PATHS), q=chance.choice(PATHS), n=chance.getrandbits(20))
        for each in moves
    )
    return "; ".join(f"({line}) 2>/dev/null || :" for line in lines)


@pytest.mark.parametrize("seed", range(12))
def test_any_task_is_taken_back(work, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(listing, "_SMALL_FILES", 2000 * (seed % 2))
    work.sh(random_script(chance))
    found = work.tree()
    work.task(random_script(chance))
    left, ignored = work.tree(), git(work.top, "ls-files", "--others", "--ignored", "--exclude-standard")
    assert work.undo() == []
    now = work.tree()
    # A new file that is ignored passes for a build's output, and is left alone.
    by_products = {path for path in ignored.split() if not found.get(path, ("", False))[1]}
    wrong = {path for path in {*found, *now} if found.get(path) != now.get(path)}
    assert {
        path for path in wrong if not any(f"{each}/".startswith(f"{path}/") for each in by_products)
    } == set()
    assert all(now.get(path) == left.get(path) for path in wrong)
    assert (work.undo(), work.tree()) == ([], now)


texts = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "é", "\x0c"]), max_size=12).map("".join)


@given(texts, texts)
def test_any_edit_of_text_can_be_taken_out(old, new):
    assert take_out(patch_between(old.encode(), new.encode()), new.encode()) == old.encode()
