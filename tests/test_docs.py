"""The docs, the help and the hints name only what exists."""

import ast
import json
import re
import runpy
import shlex
from pathlib import Path
from urllib.parse import unquote

import click
import pytest
from markdown_it import MarkdownIt

from interface import COMMANDS, LEAVES, flags, subcommands
from knowngood.capture.sessions.agent import agent_names
from knowngood.cli.app import App
from knowngood.cli.main import knowngood
from knowngood.config.validation import SCHEMAS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GENERATOR = runpy.run_path(str(ROOT / "docs/generate.py"))
# In running text, a command follows a backtick, a colon or a prompt, or starts its line.
# "knowngood on HOST" is the title of a notification.
COMMAND_LINE = re.compile(
    r"(?:^\s*|`|[:$|;&] |-- )knowngood (?!on )((?:(?! [|<>;&#]|[.,] |  )[^`\n])+)", re.MULTILINE
)


def tokens(page):
    for token in MarkdownIt("commonmark").enable("table").parse(page.read_text()):
        yield from (token, *(token.children or ()))


def anchors(page):
    found = list(tokens(page))
    titles = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def unknown_word(line):
    """The first command or flag that does not exist. Words in capitals or braces stand for any."""
    command, words = knowngood, iter(re.findall(r"""'[^']*'|"[^"]*"|[^\s\[\]]+""", line))
    for word in (each.rstrip(".,:;)") for each in words):
        if word == "--":
            break
        if re.match(r"--?[a-z]", word):
            options = [flags(command).get(flag.partition("=")[0]) for flag in word.split("|")]
            if None in options:
                return word
            if not options[0].is_flag and "=" not in word:
                next(words, None)
        elif choices := subcommands(command):
            if not re.match("[a-z]", word) or (command.name == "hook" and word in agent_names()):
                break
            named = [choices.get(name) for name in word.split("|")]
            if None in named and not command.invoke_without_command:
                return word
            command = named[0] or choices["show"]
    return None


def faulty_lines(texts):
    return [line for text in texts for line in COMMAND_LINE.findall(text) if unknown_word(line)]


def strings(source):
    """Those of a Python file, with `{}` for what is filled in, and the commands that it builds."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "command_line":
            yield " ".join(
                ["knowngood", *(each.value if isinstance(each, ast.Constant) else "{}" for each in node.args)]
            )


def test_the_command_reference_is_current():
    assert GENERATOR["PAGE"].read_text() == GENERATOR["page"](), "Run: make docs"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_help_and_an_example_that_parses(name):
    command = COMMANDS[name]
    assert command.help and not command.get_short_help_str(64).endswith("...")
    assert all(option.help for option in flags(command).values())
    words = shlex.split(re.split(" [<>] ", GENERATOR["example"](command))[0])
    words = words[len(words) - words[::-1].index("knowngood") :]
    assert words[: len(name.split())] == name.split()
    command, context = knowngood, click.Context(knowngood, obj=App())
    while subcommands(command):
        _, command, words = command.resolve_command(context, words)
    command.make_context(name, words, context)


def test_one_flag_has_one_form_in_every_command():
    forms = {}
    for command in LEAVES.values():
        for flag, option in flags(command).items():
            forms.setdefault(flag, set()).add((option.is_flag, option.metavar, tuple(option.opts)))
    assert {flag: each for flag, each in forms.items() if len(each) > 1} == {}
    assert all("--dry-run" in flags(each) for each in LEAVES.values() if "--yes" in flags(each))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_link_is_dead(page):
    links = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    for link in (link for link in links if link and not re.match(r"\w+:", link)):
        file, _, anchor = unquote(link).partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_commands_and_flags_that_exist(page):
    code = [token.content for token in tokens(page) if token.type in ("code_inline", "code_block", "fence")]
    # A span such as `status --check` leaves the program's name out.
    short = [f"knowngood {text}" for text in code if text.split(" ")[0] in COMMANDS and " --" in text]
    assert faulty_lines([*code, *short]) == []


def test_hints_and_examples_name_only_commands_and_flags_that_exist():
    sources = [*ROOT.glob("recorder/**/*.py"), *ROOT.glob("mirror/**/*.py")]
    texts = [text for source in sources for text in strings(source.read_text())]
    texts += [file.read_text() for file in (*ROOT.glob("config/*"), *ROOT.glob("recorder/**/*.html"))]
    assert faulty_lines(texts) == []


@pytest.mark.parametrize(
    "text",
    [
        "Run: knowngood stats",
        "`knowngood mirror push`",
        "$ knowngood --config x log --since 2d --under a",
        "knowngood policy bot --every",
    ],
)
def test_a_wrong_command_line_is_noticed(text):
    assert faulty_lines([text])


def test_every_config_key_is_described():
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", ())
            yield from (key for part in schema.values() for key in keys(part))

    page = (ROOT / "docs/config.md").read_text()
    assert {
        key for key in keys(json.loads((SCHEMAS / "config.json").read_text())) if f"`{key}`" not in page
    } == set()


def test_the_schemas_are_as_the_types_give_them():
    for path, text in runpy.run_path(str(ROOT / "docs/schemas.py"))["files"]().items():
        assert path.read_text() == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_code_block_is_closed(page):
    fences = re.findall(r"(?m)^ *```(.*)", page.read_text())
    assert fences[1::2] == [""] * len(fences[::2])
