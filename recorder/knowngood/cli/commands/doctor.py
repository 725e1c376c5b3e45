"""knowngood doctor"""

from collections.abc import Iterator

from rich.text import Text

from knowngood.cli.app import App, Exit, command, print_notice
from knowngood.cli.views.terminal import line
from knowngood.config.locations import config_path
from knowngood.model import words
from knowngood.operations.doctor.checkup import Checkup

_STYLES = {"ok": "green", "skipped": "dim", "warning": "yellow", "error": "bold red"}
_LEVEL, _NAME = 9, 14


@command("knowngood doctor")
def doctor(app: App) -> Exit:
    """Check the installation, and say how to fix each error.

    It changes nothing, and works with a broken config. An error makes it exit 1; a warning does not.
    """
    from knowngood.operations.doctor.checkup import examine

    checkup = examine(config_path(app.config_file))
    app.show(checkup.to_json(), lambda: checkup_view(checkup))
    errors = checkup.at("error")
    for error in errors if app.quiet else ():
        print_notice(f"error: {' '.join(error.message.split())}. {error.hint}")
    return Exit.FAILED if errors else Exit.DONE


def checkup_view(checkup: Checkup) -> Iterator[Text]:
    indent = " " * (_LEVEL + _NAME)
    for name, findings in checkup.findings.items():
        for finding in findings:
            first, *more = finding.message.split("\n")
            yield line((finding.level.ljust(_LEVEL), _STYLES[finding.level]), name.ljust(_NAME), first)
            yield from (line(indent, each) for each in more)
            if finding.hint:
                yield line(indent, ("hint: ", "bold"), finding.hint)
    errors, warnings = len(checkup.at("error")), len(checkup.at("warning"))
    yield line()
    yield line(f"{words.plural(errors, 'error')}, {words.plural(warnings, 'warning')}.")
