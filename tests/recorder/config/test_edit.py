import re

import pytest

from knowngood.config.edit import add_noise_rule, set_policy
from knowngood.config.load import load_config
from knowngood.model.errors import UsageError

INLINE = """\
[sources.bot] # one
path = "bot"
rules = [
  # two
  { match = "a", policy = "track" }, # three
  { match = "b", policy = "track" }, # four
]
[mirrors.m]
url = "m"
[sources.late] # five
path = "late"
"""
TABLES = """\
[sources.bot] # one
path = "bot"
# two
[[sources.bot.rules]]
match = "a"
policy = "track"
[[sources.bot.rules]]
match = "b"
policy = "track"
[sources.bot.rules.tables]
t = "local"
# three
[sources.late]
path = "late"
"""


def written(path, kind, source=0):
    return load_config(path).sources[source].describe()[kind]


@pytest.mark.parametrize("text", [INLINE, TABLES])
def test_a_policy_goes_first_and_replaces_its_forerunner(write, text):
    path = write(text)
    for match in "bcc":
        set_policy(path, "bot", match, "ignore", 'a "why"')
    rules = [(rule["match"], rule["policy"]) for rule in written(path, "rules")]
    assert rules == [("c", "ignore"), ("b", "ignore"), ("a", "track")]
    assert all(comment in path.read_text() for comment in re.findall(r"# \w+", text))


def test_a_table_policy_leaves_the_other_tables(write):
    path = write(TABLES)
    set_policy(path, "bot", "b", "summarize", "bulk", table="u")
    assert written(path, "rules")[0]["tables"] == {"t": "local", "u": {"policy": "summarize", "why": "bulk"}}


@pytest.mark.parametrize(
    "text",
    [
        INLINE,
        TABLES,
        'sources = { a = { path = "a" }, late = { path = "b" } }',
        'sources.a.path = "a"\nsources.late.path = "b"',
    ],
)
def test_a_noise_rule_is_added_through_a_link(write, tmp_path, text):
    link, rule = tmp_path / "link.toml", {"match": "s.json", "key": "/q", "why": "depth", "max": 5}
    link.symlink_to(write(text))
    add_noise_rule(link, "late", rule | {"max": 9})
    add_noise_rule(link, "late", rule)
    assert link.is_symlink()
    assert written(link, "noise", 1) == [rule]


@pytest.mark.parametrize(("source", "policy"), [("bot", "trak"), ("bott", "track")])
def test_a_wrong_rule_is_not_written(write, source, policy):
    path = write(INLINE)
    with pytest.raises(UsageError):
        set_policy(path, source, "x", policy, "why")
    assert path.read_text() == INLINE
