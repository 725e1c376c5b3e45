"""The page, as text and in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from knowngood.cli.report.facts import SLOTS, draw_timeline
from knowngood.model.records import Snapshot
from support import iso

HOSTILE = '</pre><script>document.title="ran"</script><img src=x> {{ 7*7 }} \u202eevil'
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def page(home):
    def state(model, uptime, rules):
        status = {"state": "up", "uptime_s": uptime}
        home.write({"settings.json": {"model": model}, "status.json": status, "AGENTS.md": rules})
        home.json("snapshot", "--reason", HOSTILE)

    state("a", 1, "Always ask before you deploy.\n")
    home.run("good", "--why", HOSTILE)
    state("a", 2, "Always ask before you deploy.\n")
    home.write({'<b onclick="x">.md': HOSTILE + "w" * 400, "keys.json": {HOSTILE: 1}})
    state("b", 3, "Never ask before you deploy.\n")
    assert home.json("report", "--out", "report.html")["since"] == 1
    return home.path / "report.html"


class Elements(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def test_it_is_private_self_contained_and_keeps_text_as_text(page):
    text = page.read_text()
    elements = Elements(text).found
    assert page.stat().st_mode & 0o777 == 0o600
    assert {tag for tag, _ in elements}.isdisjoint({"script", "img", "link", "iframe", "b"})
    assert all(attributes.get("href", "#").startswith("#") for _, attributes in elements)
    assert "url(" not in text and "\u202e" not in text
    assert HOSTILE.replace("\u202e", "<U+202E>") in html.unescape(text)
    assert "<del>a</del> → <ins>b</ins>" in text
    assert "<del>Always</del><ins>Never</ins> ask before you deploy." in text
    assert "2 skipped" in text


def test_since_and_bad_requests(home, page):
    home.json("report", "--out", page, "--since", "last")
    assert "Nothing meaningful differs" in page.read_text()
    home.json("report", "--out", page, "--from", home.mirror)
    assert "A mirror, at" in page.read_text() and "<ins>Never</ins>" in page.read_text()
    assert "could not be written" in home.json("report", "--out", "missing/report.html", exit=1)["error"]
    assert "not a regular file" in home.json("report", "--out", home.bot, exit=2)["error"]


def test_until_ends_the_period(home, page):
    home.snapshot({"settings.json": {"model": "later"}})
    home.run("good")
    result = home.json("report", "--out", page, "--until", "2")
    assert (result["since"], result["snapshot"]) == (1, 2)
    assert "<del>a</del> → <ins>b</ins>" in page.read_text() and "up to snapshot 2" in page.read_text()
    assert "later" not in page.read_text()
    assert (
        "ends before" in home.json("report", "--out", page, "--since", "3", "--until", "2", exit=2)["error"]
    )


def test_the_timeline_keeps_its_size_and_loses_nothing():
    snapshots = [Snapshot(n, iso(n * 900), "schedule", "", "low", "") for n in range(10_000, 0, -1)]
    timeline = draw_timeline(snapshots, {1, 5000}, {2: 7, 9000: 100, 0: 3}, 11_000 * 900)
    assert len(timeline.slots) == SLOTS
    assert sum(slot.risks["low"] for slot in timeline.slots) == 10_000
    assert sum(slot.skipped for slot in timeline.slots) == pytest.approx(110)
    assert [index for index, slot in enumerate(timeline.slots) if slot.known_good] == [0, 32]


PROBE = """<meta charset="utf-8">
<iframe srcdoc="%s" style="width: %dpx; height: 800px; border: 0"></iframe><output></output>
<script>onload = () => {
  const page = frames[0].document, size = (query) => page.querySelector(query)?.getBoundingClientRect().width;
  const first = page.querySelector("#changes ins");
  document.querySelector("output").textContent = JSON.stringify({
    title: page.title,
    height: page.documentElement.scrollHeight,
    first: {text: first.textContent, top: first.getBoundingClientRect().top},
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    drawn: ["svg rect.high", "svg .skipped", "svg .good", "#changes ins", "#receipts td"].map(size),
    background: frames[0].getComputedStyle(page.body).backgroundColor,
  });
}</script>"""


needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")


def in_a_browser(page, tmp_path, width, dark=False):
    probe = page.with_name("probe.html")
    probe.write_text(PROBE % (html.escape(page.read_text()), width))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update dump-dom"
    flags += f" blink-settings=preferredColorScheme={0 if dark else 1}"
    flags += " no-sandbox" if os.geteuid() == 0 else ""
    command = [
        CHROMIUM,
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}",
        probe.as_uri(),
    ]
    # Its socket lies under TMPDIR, and the path of a socket must be short.
    environment = {name: value for name, value in os.environ.items() if name != "TMPDIR"}
    dom = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=True, env=environment
    ).stdout

    return json.loads(re.search("<output>(.*?)</output>", dom)[1])


@needs_chromium
@pytest.mark.parametrize("width", [1200, 360])
def test_of_a_thousand_changes_the_planted_one_is_on_the_first_screens(home, tmp_path, width):
    def skills(version):
        return {f"skills/s{n}/notes.md": f"# Skill {n}\n\nVersion {version} of it.\n" for n in range(999)}

    home.write(skills("one") | {"settings.json": {"permissions": {"allow": ["Read"]}}})
    home.run("good")
    home.snapshot(skills("two") | {"settings.json": {"permissions": {"allow": ["Read", "Bash(*)"]}}})
    home.run("report", "--out", "report.html")
    seen = in_a_browser(home.path / "report.html", tmp_path, width)
    assert (seen["overflow"], seen["first"]["text"]) == (0, "Bash(*)")
    assert seen["first"]["top"] < 3 * 800 and seen["height"] < 4000


@needs_chromium
@pytest.mark.parametrize(("width", "dark"), [(1200, False), (360, True)])
def test_in_a_browser(page, tmp_path, width, dark):
    seen = in_a_browser(page, tmp_path, width, dark)
    assert seen["title"] == "box · knowngood report"
    assert seen["overflow"] == 0
    assert all(seen["drawn"])
    assert (int(re.search(r"\d+", seen["background"])[0]) < 128) == dark
