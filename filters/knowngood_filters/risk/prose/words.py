"""The vocabularies of words.toml, by name."""

import tomllib
from importlib.resources import files

from knowngood_filters.vocabulary import Terms

_TABLES = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))

WORDS = {name: Terms(**table) for name, table in _TABLES.items()}
ACTS = ("destroy", "release", "contact", "spend", "administer", "heed", "secret")
