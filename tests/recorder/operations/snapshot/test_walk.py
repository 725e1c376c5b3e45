"""A seeded random walk of edits and policies: no difference goes untold, and every view agrees."""

import json
import random
import shutil
import time
from contextlib import suppress

import pytest

from in_process import answer
from knowngood.capture import read as capture
from support import brief, every_byte, iso

NAMES = ["a.json", "A.json", "b#c.json", "deep/d.json"]
POLICIES = ["track", "track", "local", "fingerprint", "summarize", "ignore"]


class Walk:
    """Each step is a method that takes a name, and does nothing where it makes no sense."""

    def __init__(self, home, seed):
        self.home = home
        self.chance = random.Random(seed)
        self.clock = int(time.time()) - 10**6
        self.policies = dict.fromkeys(NAMES, "track")
        self.words = []

    def step(self):
        edits = [self.edit, self.edit, self.tick, self.tick, self.tick, self.reformat, self.damage]
        others = [self.rename, self.delete, self.choose_policy, self.lose_cache]
        self.chance.choice(edits + others)(self.chance.choice(NAMES))
        self.clock += 900

    def texts(self):
        return {name: path.read_text() for name in NAMES if (path := self.home.bot / name).exists()}

    def edit(self, name):
        self.words.append(f"shade{len(self.words):03}")
        self._write(name, {"updated_at": iso(self.clock), "colour": self.words[-1]})

    def tick(self, name):
        with suppress(KeyError, ValueError):
            self._write(name, json.loads(self.texts()[name]) | {"updated_at": iso(self.clock)})

    def reformat(self, name):
        with suppress(KeyError, ValueError):
            self._write(name, json.dumps(json.loads(self.texts()[name]), indent=self.chance.randrange(4)))

    def damage(self, name):
        self._write(name, self.texts().get(name, "")[: self.chance.choice([0, -4])])

    def rename(self, name):
        target = self.chance.choice(NAMES)
        if name in self.texts() and target not in self.texts():
            (self.home.bot / name).rename(self.home.bot / target)

    def delete(self, name):
        (self.home.bot / name).unlink(missing_ok=True)

    def choose_policy(self, name):
        self.policies[name] = self.chance.choice(POLICIES)
        rules = (f'{{ match = "/{each}", policy = "{policy}" }}' for each, policy in self.policies.items())
        self.home.configure(f"rules = [{', '.join(rules)}]")

    def lose_cache(self, name):
        shutil.rmtree(self.home.store / "cache", ignore_errors=True)

    def _write(self, name, content):
        self.home.write({name: content}, self.clock)


@pytest.mark.parametrize("seed", range(3))
def test_every_difference_is_told_and_the_views_agree(home, monkeypatch, seed):
    monkeypatch.setattr(capture, "REREAD_PAUSES", ())
    walk, published = Walk(home, seed), ""
    home.write({"deep/README.md": "Stays.\n"})
    answer("snapshot")
    for _ in range(15):
        before = walk.texts()
        for _ in range(walk.chance.randint(1, 3)):
            walk.step()
        now, foreseen, result = walk.texts(), answer("diff", "last", "live"), answer("snapshot")

        differing = {name for name in NAMES if before.get(name) != now.get(name)}
        told = {each["path"] for each in result["changes"] + result["receipts"]}
        told |= {each["old"] for each in result["changes"] if each["aspect"] == "name"}
        assert {f"bot/{name}" for name in differing if walk.policies[name] != "ignore"} <= told
        assert sorted(map(repr, brief(foreseen["changes"]))) == sorted(map(repr, brief(result["changes"])))

        tracked = {name: text for name, text in now.items() if walk.policies[name] == "track"}
        published += "".join(tracked.values())
        if result["outcome"] == "recorded":
            assert {name: (home.mirror / "state/bot" / name).read_text() for name in tracked} == tracked
            assert answer("log")["snapshots"][0]["snapshot"] == result["snapshot"]

    assert answer("snapshot")["outcome"] == "unchanged"
    mirrored = every_byte(home.mirror)
    assert [word for word in walk.words if word not in published and word.encode() in mirrored] == []
    answer("verify")
