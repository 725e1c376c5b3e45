"""knowngood demo"""

import shlex
import tempfile
from pathlib import Path

from knowngood.cli.app import App, Exit, command
from knowngood.cli.demo import Moment, play_day, set_stage
from knowngood.cli.views.review import KEYS, group_screen
from knowngood.cli.views.shell import command_line
from knowngood.cli.views.status import status_view
from knowngood.cli.views.terminal import Lines, line
from knowngood.config.model import Config
from knowngood.queries.reader import open_reader
from knowngood.queries.status import Status, read_status
from knowngood.queries.subject import subject


@command("knowngood demo")
def demo(app: App) -> Exit:
    """Record a day of a made-up agent, in a temporary folder.

    It touches nothing in your home, and leaves the folder for you to look around in.
    """
    config = set_stage(Path(tempfile.mkdtemp(prefix="knowngood-demo-")))
    day = list(play_day(config))
    with open_reader(config) as reader:
        status = read_status(reader)
    data = status.to_json() | {"config": str(config.path), "mirror": config.mirrors[0].url, "runs": len(day)}
    app.show(data, lambda: demo_view(config, day, status))
    return Exit.DONE


def demo_view(config: Config, day: list[Moment], status: Status) -> Lines:
    yield line(("A day of a made-up agent, with a run of the recorder every 15 minutes", "bold"))
    yield line()
    for moment in day:
        if moment.deed:
            hours, minutes = divmod(round(moment.hour * 60), 60)
            yield line(f"{hours:02}:{minutes:02}  It {moment.deed}.")
            yield line((f"       snapshot {moment.result.snapshot}: {subject(moment.result.changes)}", "dim"))
    skipped = sum(moment.result.outcome == "skipped" for moment in day)
    yield line()
    yield line(f"The other {skipped} runs found only heartbeats and chat, and wrote receipts.")
    yield line()
    yield from status_view(status, ["--config", str(config.path)])
    yield line()
    yield line(("The first screen of a review", "bold"))
    yield from group_screen(status.groups[0], 1, len(status.groups))
    yield line((KEYS, "dim"))
    yield line()
    yield line("Settle these yourself:")
    yield line((f"  {command_line('review', '--config', str(config.path))}", "cyan"))
    mirror = shlex.quote(config.mirrors[0].url)
    yield line("The mirror is plain git. Start at its HANDOFF.md, or run:")
    yield line((f"  git -C {mirror} log --stat", "cyan"))
