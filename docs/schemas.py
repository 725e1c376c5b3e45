"""Writes schemas/record.json and schemas/checkpoint.json from the types. `make docs` runs it."""

import inspect
import json
import re
from dataclasses import is_dataclass

import msgspec

from knowngood.config.validation import SCHEMAS
from knowngood.model import checkpoint
from knowngood.model import records as fields
from knowngood.model.policy import Policy
from knowngood.model.state import DatabaseEntry, FileEntry, Table
from knowngood.store.shapes import SHAPES, Figures
from knowngood_filters.model import Category, Risk

DRAFT = "https://json-schema.org/draft/2020-12/schema"
SHARED = {
    "time": fields.Time,
    "number": fields.Number,
    "path": fields.RecordedPath,
    "absolute_path": fields.AbsolutePath,
    "name": fields.Name,
    "key": fields.Pointer,
    "risk": Risk,
    "category": Category,
}
# Where a member has another name in JSON than in Python.
RENAMED = {"receipt": {"skip_class": "class"}, "verdict": {"why": "reason"}}
COMMENTED_FIELD = re.compile(r"((?:^    # .*\n)+)    (\w+):", re.MULTILINE)


def definitions(names):
    """The schema of each type, by its name. The comment above a field is its description."""
    _, found = msgspec.json.schema_components(names, ref_template="#/$defs/{name}")
    text = json.dumps(found)
    for kind, name in names.items():
        text = text.replace(f'"#/$defs/{kind.__name__}"', f'"#/$defs/{name}"')
    found, schemas = json.loads(text), {}
    for kind, name in names.items():
        schema = schemas[name] = found[kind.__name__]
        del schema["title"]
        for source in (inspect.getsource(each) for each in kind.__mro__ if is_dataclass(each)):
            for comment, member in COMMENTED_FIELD.findall(source):
                schema["properties"][member]["description"] = " ".join(comment.replace("#", " ").split())
        for old, new in RENAMED.get(name, {}).items():
            schema["properties"][new] = schema["properties"].pop(old)
            schema["required"] = [new if each == old else each for each in schema["required"]]
    return schemas


def record():
    parts = {
        FileEntry: "file",
        DatabaseEntry: "database",
        Table: "table",
        Figures: "figures",
        Policy: "policy",
    }
    schemas = definitions(dict(SHAPES.values()) | parts)
    for kind in ("file", "database"):
        entry = schemas["entry"]
        entry["properties"] |= schemas.pop(kind)["properties"] | entry["properties"]
    for name in ("entry", "table"):
        schemas[name]["properties"]["figures"] = {"$ref": "#/$defs/figures"}
    schemas["change"]["properties"]["id"] = {
        "description": "In output, to accept or reject it.",
        "type": "string",
    }
    for member in (each for schema in schemas.values() for each in schema.get("properties", {}).values()):
        for name, shared in SHARED.items():
            if (limits := msgspec.json.schema(shared)).items() <= member.items():
                member |= {"$ref": f"#/$defs/{name}"}
                for keyword in limits:
                    del member[keyword]
    schemas["verdict"]["$ref"] = "#/$defs/change"
    return {
        "$schema": DRAFT,
        "title": "The files of a knowngood record",
        "description": "Format 1, as docs/format.md describes it. A reader passes over unknown members.",
        "$defs": {
            **{name: msgspec.json.schema(kind) for name, kind in SHARED.items()},
            **schemas,
            **{name: {"$ref": f"sources.json#/$defs/{name}"} for name in ("source", "sources")},
        },
    }


def task():
    kinds = (each for each in vars(checkpoint).values() if is_dataclass(each))
    schemas = definitions({kind: kind.__name__.lower() for kind in kinds})
    top = schemas.pop("checkpoint")
    ended = {"description": "Null while it is open.", "type": ["string", "null"]}
    top["properties"] |= {"format": {"const": checkpoint.FORMAT}, "ended": ended}
    top["required"] += ["format", "ended"]
    return {"$schema": DRAFT, "title": "knowngood checkpoint", **top, "$defs": schemas}


def formatted(value, indent=0):
    """What fits on a line stays on one."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) + indent <= 110 or not isinstance(value, dict):
        return text
    rows = (
        f"{' ' * (indent + 2)}{json.dumps(name)}: {formatted(item, indent + 2)}"
        for name, item in value.items()
    )
    return "{\n" + ",\n".join(rows) + "\n" + " " * indent + "}"


def files():
    return {
        SCHEMAS / "record.json": formatted(record()) + "\n",
        SCHEMAS / "checkpoint.json": formatted(task()) + "\n",
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
