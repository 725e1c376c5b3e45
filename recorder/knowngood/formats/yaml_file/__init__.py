"""YAML: where its keys and values stand, and how to change one."""

from knowngood.formats.yaml_file.editor import edit
from knowngood.formats.yaml_file.parser import locate

__all__ = ["edit", "locate"]
