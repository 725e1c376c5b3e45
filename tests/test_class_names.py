"""A search for a class by its name finds one definition."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_public_classes_share_a_name():
    homes = defaultdict(list)
    for file in (file for top in ("recorder", "filters", "mirror") for file in (ROOT / top).rglob("*.py")):
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(file.name)
    assert "Address" in homes
    assert {name: files for name, files in homes.items() if files[1:]} == {}
