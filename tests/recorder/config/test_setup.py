import re

import pytest

from knowngood.config.load import load_config
from knowngood.config.locations import config_path, default_mirror
from knowngood.config.setup import initialise
from knowngood.model.errors import UsageError


def folders(root, *names):
    for name in names:
        (root / name).mkdir(parents=True)
    return [root / name.removesuffix("/.git") for name in names]


def test_agents_are_found_and_folders_named(throwaway_home, tmp_path):
    given = folders(throwaway_home, ".claude/.git", "a/bot", "b/Bot", "my shop/.git")
    setup = initialise(config_path(None), [*given, *folders(tmp_path, ".codex/.git")])
    assert {source.name: source.profile.name for source in setup.config.sources} == {
        "claude-code": "claude-code",
        "bot": "generic",
        "Bot-2": "generic",
        "my-shop": "project",
        "codex": "codex",
    }
    assert setup.config.mirrors[0].folder == default_mirror()
    assert setup.config.path.stat().st_mode & 0o777 == 0o600


def test_every_commented_key_can_be_switched_on(tmp_path, write):
    text = initialise(config_path(None), folders(tmp_path, "bot")).config.path.read_text()
    assert load_config(write(re.sub(r"(?m)^# (?=\[|\w+ = )", "", text))).known_good.checks[0].name == "smoke"


def test_what_a_variable_moved_is_found_without_it(tmp_path, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDE_CONFIG_DIR", str(folders(tmp_path, ".claude")[0]))
        shell.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
        first = initialise(config_path(None), []).config
    assert load_config(first.path) == first


@pytest.mark.parametrize(
    "text", ['# é\r\n[sources.a]\r\npath = "a"', 'sources = { a = { path = "a" } } # é\r\n']
)
def test_again_it_adds_only_what_is_new(tmp_path, write, text):
    path, given = write(text.encode("cp1252")), folders(tmp_path, "a", "日本")
    assert initialise(path, given).added == ["日本"]
    saved = path.read_bytes()
    assert b"# \xe9\r\n" in saved
    assert (initialise(path, given).added, path.read_bytes()) == ([], saved)


@pytest.mark.parametrize(
    ("names", "mirror"),
    [
        ([], None),
        (["absent"], None),
        (["bot"], "{root}/bot/mirror"),
        (["bot"], "https://me:pw@example.com/r"),
        (["bot"], "https://" + "a1" * 20 + "@example.com/r"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, throwaway_home, names, mirror):
    folders(tmp_path, "bot")
    with pytest.raises(UsageError):
        initialise(
            config_path(None),
            [tmp_path / name for name in names],
            mirror=mirror and mirror.format(root=tmp_path),
        )
    assert list(throwaway_home.iterdir()) == []


@pytest.mark.parametrize(
    "url", ["git@example.com:a/b", "ssh://git@example.com:22/b", "https://me@example.com/b"]
)
def test_a_user_name_is_no_secret(tmp_path, url):
    setup = initialise(config_path(None), folders(tmp_path, "bot"), mirror=url)
    assert [mirror.url for mirror in setup.config.mirrors] == [url]
