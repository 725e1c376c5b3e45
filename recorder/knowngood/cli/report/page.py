"""The report as HTML. Every value passes through `_shown`, so recorded text stays text."""

from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from knowngood.cli.report.facts import Report
from knowngood.cli.report.hunks import hunk
from knowngood.cli.views.shell import command_line
from knowngood.cli.views.times import local_time
from knowngood.model import words
from knowngood.model.clock import timestamp
from knowngood.model.values import masked
from knowngood.queries.review.groups import grouped


def render(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        brief=words.brief,
        plural=words.plural,
        number="{:,}".format,
        local_time=local_time,
        timestamp=timestamp,
        hunk=hunk,
        grouped=grouped,
        lines=_lines,
        command=lambda arguments: command_line(*arguments),
    )
    style = Markup(files(__package__).joinpath("report.css").read_text(encoding="utf-8"))
    return environment.get_template("report.html").render(report=report, style=style, now=timestamp())


def _shown(value: object) -> object:
    """Jinja escapes the result."""
    return words.visible(masked(value)) if isinstance(value, str) and not isinstance(value, Markup) else value


def _lines(text: str) -> Markup:
    """The same, with its line breaks kept."""
    return Markup("\n").join(escape(_shown(line)) for line in text.split("\n"))
