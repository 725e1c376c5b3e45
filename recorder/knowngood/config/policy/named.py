"""The policy of a file that is recorded only because an agent loads it.

An agent writes the text that names it, so only what is plainly instructions or a script is copied.
"""

from dataclasses import replace
from pathlib import Path

from knowngood.config.policy.generic import ORIGIN, TEXT_BYTES
from knowngood.config.policy.resolve import for_outside
from knowngood.formats.sqlite.connect import is_database
from knowngood.model.policy import Policy, PolicyDecision
from knowngood_filters.model import Role
from knowngood_filters.suffixes import PROSE_SUFFIXES, SCRIPT_SUFFIXES

_BUNDLE_BYTES = 256 * 1024
_BUNDLED_LINE = 2000

LOADED = PolicyDecision(Policy.TRACK, "the agent loads it", ORIGIN)
HASHED = PolicyDecision(
    Policy.FINGERPRINT, "loaded, but not plainly instructions or a script", ORIGIN, shape="opaque"
)
_BUNDLED = replace(HASHED, why="bundled code or a binary")


def for_named(real: str, size: int, head: bytes, role: Role, *, is_expected: bool) -> PolicyDecision:
    """A file `is_expected` if the profile gave its name, or it is part of a skill or a plugin."""
    name, by_generic = real.lower(), for_outside(Path(real), size, head)
    is_script = name.endswith(SCRIPT_SUFFIXES) or head.startswith(b"#!")
    is_prose = name.endswith(PROSE_SUFFIXES)
    if by_generic.policy.hashes_only:
        return replace(by_generic, shape="opaque")
    is_bundled = is_script and (size > _BUNDLE_BYTES or max(map(len, head.split(b"\n"))) > _BUNDLED_LINE)
    if is_bundled or by_generic.shape == "binary" or is_database(head):
        return _BUNDLED
    if is_expected and not is_script and not is_prose:
        if by_generic.policy.is_read:
            return replace(by_generic, why=LOADED.why) if by_generic.policy.mirrors_text else by_generic
        return LOADED if size <= _BUNDLE_BYTES and role == "instructions" else HASHED
    if is_expected:
        return LOADED if size <= TEXT_BYTES else HASHED
    is_plain = is_script if role == "code" else is_prose and role != "settings"
    return LOADED if is_plain and not by_generic.policy.figures_only else HASHED
