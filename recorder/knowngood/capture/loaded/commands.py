"""The words of a command line that may name files."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import Literal, NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.suffixes import DATA_SUFFIXES, PROSE_SUFFIXES, SCRIPT_SUFFIXES

# Each runs the command that follows it.
_WRAPPERS = frozenset({
    "env", "exec", "nohup", "nice", "time", "timeout", "sudo", "command", "stdbuf", "caffeinate", "xargs",
    "if", "then", "else", "elif", "do", "while", "until", "!", "{",
})  # fmt: skip
_SHELLS = regex(r"(?:ba|z|da|k|fi)?sh|source|\.")
_INTERPRETERS = regex(r"(?:python|pypy|ruby|perl|php|lua)[\d.]*|node|tsx|ts-node|bun|deno|pwsh|osascript")
_FETCHERS = frozenset({"npx", "bunx", "pnpx", "uvx", "pipx", "docker", "podman"})
_LAUNCHERS = frozenset({"uv", "poetry", "npm", "pnpm", "yarn", "java", "go", "cargo", "dotnet"})
# Of other programs, the files that they are given are their work, as for a formatter or `tee`.
_READERS = frozenset({"cat", "head", "tail", "awk"})
_SYSTEM_PROGRAMS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")
_ASSIGNMENT = regex(r"\w+=.*", re.DOTALL)
_OWN_FOLDER = regex(r"""\$\(dirname\s+(?:--\s+)?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)|\$\{0%/\*\}""")
_PUNCTUATION = "();<>|&\n`"
_MOST_NESTED = 4


class ShellWord(NamedTuple):
    text: str
    # A `program` has a bare name. A `package` is fetched when it is run. A `folder` may hold the others.
    use: Literal["script", "program", "package", "input", "folder"]


def words_of(line: str, arguments: Sequence[str] = (), nested: int = 0) -> Iterator[ShellWord]:
    """The words of a command line that may name files.

    With `arguments`, no shell reads the line, and it is one word if it is a path.
    """
    commands = _commands(line)
    if arguments:
        commands = [[*([line] if "/" in line.split(" ")[0] else line.split()), *arguments]]
    for command in commands:
        yield from words_of_list(command, nested)


def words_of_list(command: Sequence[str], nested: int = 0) -> Iterator[ShellWord]:
    command = list(dropwhile(_comes_before_program, command))
    if not command:
        return
    program, *arguments = command
    name = os.path.basename(program)
    is_shell = bool(_SHELLS.fullmatch(name))
    interprets = is_shell or bool(_INTERPRETERS.fullmatch(name))
    if name == "knowngood" or arguments[:2] == ["-m", "knowngood"]:
        return
    if name in ("for", "done", "fi", "esac"):
        yield from _arguments(arguments[2:])
    elif name == "cd":
        yield from (ShellWord(each, "folder") for each in arguments)
    elif name in _FETCHERS or name in _LAUNCHERS:
        yield from [ShellWord(name, "package")] if name in _FETCHERS else []
        yield from _arguments(arguments)
    elif interprets:
        yield from _interpreted(arguments, nested, is_shell=is_shell)
    elif name in _READERS:
        yield from _arguments(arguments)
    elif not program.startswith(_SYSTEM_PROGRAMS):
        yield ShellWord(program, "script" if "/" in program or program.startswith("$") else "program")
        yield from _arguments(arguments) if "/" in program else ()


def _interpreted(arguments: list[str], nested: int, *, is_shell: bool) -> Iterator[ShellWord]:
    for index, word in enumerate(arguments):
        following = arguments[index + 1 :]
        if is_shell and re.fullmatch(r"-[a-z]*c", word) and following:
            yield from words_of(following[0], nested=nested + 1) if nested < _MOST_NESTED else ()
            return
        if word == "-m" and following:
            module = following[0].replace(".", "/")
            yield from (ShellWord(each, "input") for each in (f"{module}.py", f"{module}/__main__.py"))
            return
        if word in ("-c", "-e", "-p", "--eval") and not is_shell:
            return
        if not word.startswith("-") and word not in ("run", "pipefail"):
            yield ShellWord(word, "script")
            yield from _arguments(following)
            return


def _arguments(arguments: Sequence[str]) -> Iterator[ShellWord]:
    for before, word in zip(["", *arguments], arguments, strict=False):
        flag, text = word.partition("=")[::2] if word.startswith("-") else (before, word)
        if not text or "://" in text or re.search(r"(?i)^-(?:o$|.*(?:out|log|state|cache|db))", flag):
            continue
        if flag in ("--directory", "--project", "--prefix", "--cwd", "-C"):
            yield ShellWord(text, "folder")
        elif text.lower().endswith((*SCRIPT_SUFFIXES, *PROSE_SUFFIXES, *DATA_SUFFIXES, ".txt", ".jar")):
            yield ShellWord(text, "input")


def _comes_before_program(word: str) -> bool:
    is_option = word.startswith("-") or bool(re.fullmatch(r"[\d.]+[smh]?", word) and word != ".")
    return is_option or os.path.basename(word) in _WRAPPERS or bool(_ASSIGNMENT.fullmatch(word))


def _commands(line: str) -> list[list[str]]:
    """The simple commands, without what they write to. A quote that is never closed ends them."""
    line = re.sub(r"(?m)^\s*#.*", "", _OWN_FOLDER.sub(".", line)).replace("\\\n", " ")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    is_redirected = False
    try:
        for word in lexer:
            is_operator = bool(word) and not word.strip(_PUNCTUATION)
            if is_operator and not {"<", ">"}.intersection(word):
                commands.append([])
            elif not is_operator and not is_redirected:
                commands[-1].append(word)
            is_redirected = is_operator and (">" in word or "<<" in word)
    except ValueError:
        pass
    return commands
