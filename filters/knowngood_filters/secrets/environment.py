"""The values of a `.env` file that are safe to leave readable. All others are hidden."""

import re

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.names import describes, plain, sensitivity_of
from knowngood_filters.secrets.randomness import UUID, looks_generated, looks_random
from knowngood_filters.secrets.values import URL, is_path, is_reference

_LONGEST_SETTING = 2000
_FIGURE = regex(
    r"""
      [-+]?\d[\d_]{0,18}(?:\.\d+)?(?:e-?\d+)?\ ?(?i:%|ms|[smhdw]|sec|min|[kmgt]i?b?)?   # number, size
    | (?:\d{1,4}[smhdw])+ | v?\d{1,4}(?:\.\d{1,4}){1,3}(?::\d{1,5})?                    # duration, version
    | \d{4}-\d\d-\d\d(?:[T\ ][\d:.]+(?:Z|[-+][\d:]+)?)? | \d\d?:\d\d(?::\d\d)?(?:-\d\d?:\d\d)?
    | (?:[\d*/,-]+\ ){4,5}[\w*/,-]{1,15} | :\d{1,5}                                     # cron line, port
    """,
    re.VERBOSE,
)
_NAME = regex(
    r"""
      (?:[\w.-]+/)?(?i:gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|o\d|sonnet|opus|haiku
        |text-embedding|whisper|kimi|glm)(?:[\d.:-][\w.:-]*)?                            # model
    | (?:us|eu|ap|sa|ca|me|af|europe|asia)(?:-[a-z]+\d?(?:-\d)?){0,2}                    # region
    | [a-z]{2}(?:[-_][A-Z]{2})?(?:\.[\w-]{4,6})?                            # locale
    | (?:Africa|America|Asia|Australia|Europe|Pacific|Etc)/[\w/+-]+
    | (?:[\w.+-]+@)?(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai|app|co|cloud|local|internal|lan|example|test)
        (?::\d{1,5})? | [a-z][a-z-]*:\d{2,5}                                             # host, address
    """,
    re.VERBOSE,
)
_OPTIONS = regex(r"--[a-z]{2}[\w ./=-]*")
# One long word with digits or signs in it, as people make passwords. Few names are written so.
_PASSWORD_LIKE = regex(r"(?=.*[A-Za-z]{4})(?=.*[\d!#$%^&*])[A-Za-z\d!#$%^&*@]{10,}")
_NUMBERED_NAMES = ("model", "region", "location", "zone", "host", "hostname", "version")
_HASH_NAMES = ("commit", "sha", "revision", "digest", "checksum")


def is_setting(name: str, value: str, *, cleaned: bool) -> bool:
    """Whether the value may stay readable. With `cleaned`, it is what is left around a secret."""
    if len(value) > _LONGEST_SETTING:
        return False
    if value.lower() in keywords.SETTING_WORDS or is_reference(value) or _FIGURE.fullmatch(value):
        return True
    if describes(name) and _is_identifier(name, value):
        return True
    if looks_random(value):
        return False
    if cleaned and re.search(r"[ =@]", f"{value} " if value.isalpha() else value):
        return True
    if _OPTIONS.fullmatch(value) or plain(name).endswith("path"):
        return True
    if describes(name) and (plain(name).endswith(_NUMBERED_NAMES) or not _PASSWORD_LIKE.fullmatch(value)):
        return True
    return all(_is_plain(item.strip(), name) for item in value.split(","))


def is_plain_value(value: str) -> bool:
    """Whether it is a setting under any name: a number, a time or a plain word."""
    return _FIGURE.fullmatch(value) is not None or is_plain_word(value)


def is_plain_word(value: str) -> bool:
    """Whether it names a choice, a model, a region, a language, a time zone or a host."""
    is_choice = value.lower() in keywords.SETTING_WORDS or value.lower() in keywords.ENV_SETTING_WORDS
    return is_choice or (_NAME.fullmatch(value) is not None and not looks_generated(value))


def _is_identifier(name: str, value: str) -> bool:
    if plain(name).endswith(_HASH_NAMES):
        return not looks_generated(value)
    return plain(name).endswith("id") and UUID.fullmatch(value) is not None


def _is_plain(item: str, name: str) -> bool:
    if _FIGURE.fullmatch(item) or URL.fullmatch(item) or all(map(is_path, item.split(":"))):
        return True
    return not sensitivity_of(name) and (
        item.lower() in keywords.ENV_SETTING_WORDS or _NAME.fullmatch(item) is not None
    )
