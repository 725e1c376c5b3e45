"""TOML: where its keys and values stand, and how to change one."""

from knowngood.formats.toml_file.editor import edit
from knowngood.formats.toml_file.parser import locate

__all__ = ["edit", "locate"]
