"""Commands that a reader can paste."""

import os
import shlex

from knowngood.model import words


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
