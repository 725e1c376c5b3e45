"""Checks a value against one of our JSON Schemas, in words that never repeat the value."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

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


def fault(path: Iterable[str | int], problem: str) -> str:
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

    from knowngood.config.formats import FORMATS

    if isinstance(value, str) and name in FORMATS and (problem := FORMATS[name](value)):
        yield ValidationError(problem)


def _explain(error: ValidationError) -> Iterator[str]:
    path = list(error.absolute_path)
    if "propertyNames" in error.schema_path:
        path.append(str(error.instance))
    if error.validator == "additionalProperties":
        known = _properties(error)
        for key in _unknown_keys(error):
            yield fault([*path, key], f"unknown key. {suggestion(key, known)}")
    elif error.validator == "required":
        yield from (fault([*path, key], "is missing") for key in _missing_keys(error))
    elif error.validator in ("anyOf", "oneOf") and error.context:
        yield from _explain_choice(error)
    else:
        yield fault(path, _problem(error))


def _explain_choice(error: ValidationError) -> Iterator[str]:
    """Of the shapes allowed, explain the one that the value comes nearest to."""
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
