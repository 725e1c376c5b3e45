"""Draws the manual's pictures from the demo. `make pictures` runs it."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console

from knowngood.cli.commands.demo import play_day, set_stage
from knowngood.cli.views.restore import KEYS, group_screen
from knowngood.queries.reader import open_reader
from knowngood.queries.status import read_status

PICTURES = Path(__file__).with_name("pictures")
COLUMNS = 80
# Rich's own template loads a font from the web.
SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{ font: {char_height}px monospace }} {styles}</style>
<defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""


def draw_review(config):
    with open_reader(config) as reader:
        groups = read_status(reader).groups
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    for row in ("$ knowngood review", *group_screen(groups[0], 1, len(groups)), KEYS):
        console.print(row, markup=False, highlight=False)
    (PICTURES / "review.svg").write_text(console.export_svg(title="", code_format=SVG, unique_id="review"))


def draw_report(config, folder):
    page = folder / "report.html"
    report = ["report", "--config", config.path, "--out", page]
    subprocess.run([sys.executable, "-m", "knowngood", *report], check=True)
    flags = ["--headless", "--hide-scrollbars", "--disable-background-networking", "--window-size=1000,900"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    screenshot = f"--screenshot={PICTURES / 'report.png'}"
    subprocess.run(["chromium", *flags, screenshot, page.as_uri()], check=True, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        # In the home folder, the demo's paths read as ~/…
        os.environ |= {"HOME": home, "COLUMNS": str(COLUMNS)}
        config = set_stage(Path(home))
        list(play_day(config))
        PICTURES.mkdir(exist_ok=True)
        draw_review(config)
        draw_report(config, Path(home))
