"""Times as people read them, and commands that they can paste."""

import os
import shlex
import time

from knowngood.model import words
from knowngood.model.clock import age, epoch


def ago(moment: str) -> str:
    return f"{words.duration(age(moment))} ago"


def local_time(moment: str) -> str:
    """A recorded time in the local zone, and in a form that a REV accepts."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(epoch(moment)))


def command_line(*arguments: str) -> str:
    return " ".join(["knowngood", *map(_quoted, arguments)])


def _quoted(argument: str) -> str:
    """An argument quoted for a shell. What cannot be printed becomes `$'…'` escapes, for bash and zsh."""
    if words.visible(argument) == argument:
        return shlex.quote(argument)
    return "$'" + "".join(map(_escaped, argument)) + "'"


def _escaped(character: str) -> str:
    if character not in "\\'!" and words.visible(character) == character:
        return character
    is_stray_byte = "\udc80" <= character <= "\udcff"
    data = os.fsencode(character) if is_stray_byte else character.encode(errors="surrogatepass")
    return "".join(f"\\x{byte:02x}" for byte in data)
