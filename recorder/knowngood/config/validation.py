"""Checks a value against one of our JSON Schemas, in words that never repeat the value."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knowngood.config.names import is_branch_name, is_safe_name
from knowngood.model.clock import parse_duration
from knowngood.model.errors import UsageError
from knowngood_filters.cron import parse_cron

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

SCHEMAS = Path(__file__).parents[1] / "schemas"

_TYPES = {
    "object": "a table",
    "array": "a list",
    "string": "a string in quotes",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}
_LIMITS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "maxLength": "must have at most {} characters",
    "maxItems": "must have at most {} items",
    "minLength": "is empty or too short",
    "minItems": "has too few items",
    "minProperties": "has too few entries",
    "uniqueItems": "holds an item twice",
    "const": "must be {}",
    "pattern": "must match {}",
}


def schema_errors(schema_name: str, value: Any) -> list[str]:
    """Every way in which `value` breaks schemas/<schema_name>.json, each as `key: what is wrong`.

    `record#/$defs/change` names a part of a schema. A `$ref` may name another file of the folder.
    """
    errors = _validator(schema_name).iter_errors(value)
    return sorted({line for error in errors for line in _explain(error)})


def error_line(path: Iterable[str | int], problem: str) -> str:
    """One line of a report: `sources.bot.rules[0].policy: …`."""
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{_shown(part)}" for part in path)
    return f"{key.removeprefix('.')}: {problem}" if key else problem


def suggestion(word: object, choices: Iterable[object]) -> str:
    """The nearest right spelling as a question, or else all the choices."""
    from difflib import get_close_matches

    names = [str(choice) for choice in choices]
    near = get_close_matches(str(word).lower(), names, n=1)
    return f'Did you mean "{near[0]}"?' if near else f"Choose from {', '.join(names)}."


@cache
def _validator(schema_name: str) -> Validator:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    name, _, pointer = schema_name.partition("#")
    extended = validators.extend(Draft202012Validator, {"format": _check_format})  # type: ignore[no-untyped-call]
    registry: Registry[Any] = Registry(retrieve=_resource)  # type: ignore[call-arg]
    registry = registry.with_resource(f"{name}.json", _resource(f"{name}.json")).crawl()
    validator: Validator = extended({"$ref": f"{name}.json#{pointer}"}, registry=registry)
    return validator


@cache
def _resource(file_name: str) -> Any:
    from referencing.jsonschema import DRAFT202012

    schema = json.loads((SCHEMAS / file_name).read_bytes())
    # With it, jsonschema would go back to its own validator, which lacks our formats.
    schema.pop("$schema", None)
    return DRAFT202012.create_resource(schema)


def _check_format(_validator: Validator, name: str, value: object, _schema: Any) -> Iterator[ValidationError]:
    from jsonschema import ValidationError

    if isinstance(value, str) and name in FORMATS and (problem := FORMATS[name](value)):
        yield ValidationError(problem)


def _explain(error: ValidationError) -> Iterator[str]:
    path = list(error.absolute_path)
    if "propertyNames" in error.schema_path:
        path.append(str(error.instance))
    if error.validator == "additionalProperties":
        known = _properties(error)
        for key in _unknown_keys(error):
            yield error_line([*path, key], f"unknown key. {suggestion(key, known)}")
    elif error.validator == "required":
        yield from (error_line([*path, key], "is missing") for key in _missing_keys(error))
    elif error.validator in ("anyOf", "oneOf") and error.context:
        yield from _explain_choice(error)
    else:
        yield error_line(path, _problem(error))


def _explain_choice(error: ValidationError) -> Iterator[str]:
    """The errors against whichever of the allowed shapes the value comes nearest to."""
    shapes: dict[str | int, list[ValidationError]] = {}
    for cause in error.context or ():
        shapes.setdefault(cause.relative_schema_path[0], []).append(cause)
    for cause in min(shapes.values(), key=lambda causes: (any(map(_wrong_shape, causes)), len(causes))):
        yield from _explain(cause)


def _wrong_shape(error: ValidationError) -> bool:
    if error.relative_path:
        return False
    return error.validator == "type" or (
        error.validator == "enum" and isinstance(error.instance, dict | list)
    )


def _problem(error: ValidationError) -> str:
    rule: Any = error.validator_value
    if error.validator == "format":
        return error.message
    if error.validator == "enum":
        return f"unknown value. {suggestion(error.instance, rule)}"
    if error.validator == "type":
        kinds = " or ".join(_TYPES[name] for name in ([rule] if isinstance(rule, str) else rule))
        examples = error.schema.get("examples") if isinstance(error.schema, dict) else None
        return f"must be {kinds}" + (f", such as {json.dumps(examples[0])}" if examples else "")
    return _LIMITS.get(str(error.validator), "is not allowed here").format(rule)


def _properties(error: ValidationError, keyword: str = "properties") -> list[str]:
    return list(error.schema.get(keyword, ())) if isinstance(error.schema, dict) else []


def _unknown_keys(error: ValidationError) -> list[str]:
    table: Any = error.instance
    known, patterns = _properties(error), _properties(error, "patternProperties")
    return [key for key in table if key not in known and not any(re.search(one, key) for one in patterns)]


def _missing_keys(error: ValidationError) -> list[str]:
    table: Any = error.instance
    required: Any = error.validator_value
    return [key for key in required if key not in table]


def _shown(key: str) -> str:
    """A key as TOML writes it. One that could be a pasted token is left out."""
    if (
        len(key) > 64
        or re.search(r"[A-Za-z0-9]{20}|://", key)
        or (len(key) > 15 and re.search(r"\d.*\d.*\d", key))
    ):
        return "…"
    return key if re.fullmatch(r"[\w-]+", key) else json.dumps(key)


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
