"""Stand-ins for the system's schedulers, so that no test installs a real timer."""

import os
from pathlib import Path

from knowngood.operations.schedule import systemd

_LOG = 'here=$(dirname "$0"); echo "$(basename "$0") $*" >> "$here/calls"\n'
_FAIL = 'if [ -e "$here/$(basename "$0").broken" ]; then echo "out of order" >&2; exit 1; fi\n'
_PROGRAMS = {
    "crontab": """
        if [ "$1" = - ]; then cat > "$here/table"
        elif [ -e "$here/table" ]; then cat "$here/table"
        else echo "no crontab for you" >&2; exit 1; fi""",
    "systemctl": """
        for unit; do :; done
        case " $* " in
          *" enable "*) touch "$here/$unit.on";;
          *" disable "*) rm -f "$here/$unit.on";;
          *" is-"*) [ -e "$here/$unit.on" ];;
        esac""",
    "loginctl": 'if [ -e "$here/linger" ]; then echo Linger=yes; else echo Linger=no; fi',
    "launchctl": """
        case $1 in
          bootstrap) touch "$here/$(basename "$3" .plist).on";;
          bootout) rm "$here/$(basename "$2").on";;
          print) [ -e "$here/$(basename "$2").on" ];;
        esac""",
}


class Schedulers:
    def __init__(self, folder: Path, monkeypatch):
        self.folder = folder
        self.table = folder / "table"
        for name, script in _PROGRAMS.items():
            (folder / name).write_text(f"#!/bin/sh\n{_LOG}{_FAIL}{script}\n")
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr(systemd, "SYSTEM_UNITS", folder / "system")

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def put_out_of_order(self, program):
        (self.folder / f"{program}.broken").touch()

    def switch_off(self):
        for mark in self.folder.glob("*.on"):
            mark.unlink()
