import re
import tomllib
from pathlib import Path

import pytest

import knowngood
import knowngood_filters
from knowngood_filters.noise import terms
from knowngood_filters.risk import lexicon
from knowngood_filters.secrets import keywords
from knowngood_filters.vocabulary import Terms, words

FILTERS, RECORDER = Path(knowngood_filters.__file__).parent, Path(knowngood.__file__).parent
SOURCE = "\n".join(path.read_text() for top in (FILTERS, RECORDER) for path in top.rglob("*.py"))


def groups(folder):
    return tomllib.loads((folder / "words.toml").read_text()).keys() - {"exact"}


@pytest.mark.parametrize("name", ["lastRunAt", "LAST_RUN_AT", "last-run.at", "LastRunAt", "lást run àt"])
def test_words_of_any_style(name):
    assert words(name) == ("last", "run", "at")


@pytest.mark.parametrize(
    ("entry", "matches", "misses"),
    [
        ("run", ["lastRun", "RUNS"], ["runner", "rerun"]),
        ("up_time", ["upTime", "uptime"], ["up", "setup_time"]),
        ("expir*", ["expires_at"], ["unexpired"]),
        ("*zahler*", ["Laufzähler", "zählerstand"], ["zahl"]),
        ("a", ["a"], ["as"]),
    ],
)
def test_each_kind_of_entry(entry, matches, misses):
    group = Terms("A sample.", entry)
    assert [name for name in matches + misses if group.is_in(name)] == matches


def test_an_exact_group_takes_no_plural_and_no_joined_phrase():
    group = Terms("A sample.", "tool dry_run", exact=True)
    assert [name for name in ["tool", "tools", "dryRun", "dryrun"] if group.is_in(name)] == ["tool", "dryRun"]


def test_where_entries_stand():
    group = Terms("A sample.", "not do_not mode *不要*")
    assert group.find("doNotAskMode") == [(0, 2), (3, 4)]
    assert group.trim("askModeMode") == "ask"
    assert (group.starts("not_now"), group.ends("not_now"), group.is_all_of("do_not")) == (True, False, True)


@pytest.mark.parametrize(
    ("package", "alias"),
    [
        (FILTERS / "noise", "terms"),
        (FILTERS / "risk", "lexicon"),
        (FILTERS / "secrets", "keywords"),
        (RECORDER / "config/policy", "name_words"),
        (RECORDER / "operations/restore", "endpoint_words"),
    ],
)
def test_the_code_names_every_group_and_no_other(package, alias):
    named = re.findall(rf'\b{alias}\.(?:under\(")?([A-Z_]+)\b', SOURCE)
    assert set(named) == groups(package)


def test_every_entry_can_match():
    every = [getattr(terms, name) for name in groups(FILTERS / "noise")]
    every += [*lexicon.under("MODES").values(), *keywords.under("COMPOUNDS").values()]
    assert [entry for group in every for entry in group if not group.is_in(entry)] == []
