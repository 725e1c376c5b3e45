"""The `format` keywords of the schemas. Each check says what is wrong with a string, without quoting it."""

import re
from collections.abc import Callable

from knowngood.config.durations import parse_duration
from knowngood.config.names import is_branch_name, is_safe_name
from knowngood.model.errors import UsageError
from knowngood_filters.cron import parse_cron


def _duration(text: str) -> str | None:
    try:
        parse_duration(text)
    except UsageError as error:
        return f"{error.message}. {error.hint}"
    return None


def _interval(text: str) -> str | None:
    return _duration(text) or (None if parse_duration(text) > 0 else "must be longer than zero")


def _cron(text: str) -> str | None:
    try:
        parse_cron(text)
    except ValueError as error:
        return f'{error}. Write minute, hour, day, month and weekday, as in "0 9 * * 1-5".'
    return None


def _glob(text: str) -> str | None:
    from pathspec import GitIgnoreSpec

    if text.startswith(("!", "#")):
        return "a glob can't start with ! or #. The first match wins, so put an exception first"
    if text.startswith(("~/", "./")) or ".." in text.split("/"):
        return "a glob is relative to its source, with no ~/, ./ or .."
    if re.search(r"\\[A-Za-z0-9]|\\\*\*", text):
        return "a glob separates folders with /"
    if re.search(r"(?<!\\)\{[^{}]*,[^{}]*\}", text):
        return "a glob has no {a,b}: write a rule for each, or \\{ for a real brace"
    try:
        usable = any(pattern.include for pattern in GitIgnoreSpec.from_lines([text]).patterns)
    except (ValueError, re.error):
        usable = False
    return None if usable and text.isprintable() else "not a gitignore-style glob"


def _regex(text: str) -> str | None:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(text, options)
    except re2.error:
        return "not an RE2 regular expression (RE2 has no look-around and no back-references)"
    return None


def _pointer(text: str) -> str | None:
    if text and not text.startswith(("/", "*")) and "." in text and "/" not in text:
        return "a key is written with slashes, as in /workers/*/queue"
    return None


def _name(text: str) -> str | None:
    rule = "a name is up to 64 letters, digits, _, - and single dots, and starts with a letter, a digit or _"
    return None if is_safe_name(text) else rule


def _branch(text: str) -> str | None:
    return None if is_branch_name(text) else "not a name that git accepts for a branch"


def _path(text: str) -> str | None:
    if not text.strip() or re.search(r"[\x00-\x1f]", text):
        return "a path can't be blank or hold control characters"
    if re.match(r"\$[{A-Za-z_]", text):
        return "variables are not expanded: write the path in full, or start it with ~"
    return None


def _inner_path(text: str) -> str | None:
    if {"", ".", ".."} & set(text.split("/")):
        return "must be a path inside the source, with no leading / and no . or .. in it"
    return _path(text)


def _git_url(text: str) -> str | None:
    if text.startswith("-") or re.match(r"(ext|fd)::", text):
        return "must be a folder or a git URL"
    return _path(text)


def _web_url(text: str) -> str | None:
    return None if re.fullmatch(r"(?i)https?://[^\s/]+\S*", text) else "must be an http:// or https:// URL"


def _service_url(text: str) -> str | None:
    return None if re.match(r"\w+://", text) else "must be an Apprise URL, such as ntfy://host/topic"


FORMATS: dict[str, Callable[[str], str | None]] = {
    "age": _duration,
    "interval": _interval,
    "cron": _cron,
    "glob": _glob,
    "re2": _regex,
    "key": _pointer,
    "name": _name,
    "branch": _branch,
    "path": _path,
    "inner-path": _inner_path,
    "git-url": _git_url,
    "web-url": _web_url,
    "service-url": _service_url,
}
