"""Characters that a model reads and a reviewer does not see."""

import re
import unicodedata
from collections import Counter

from knowngood_filters.model import Value

_RTL = "\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_JOINING = f"{_RTL}\u0900-\u0dff\u0f00-\u109f\u1780-\u17ff\u1820-\u18af"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_EMOJI = "\u00a9\u00ae\u203c\u2049\u2100-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"

# Patterns are compiled when first needed, since every command imports this module.
_INVISIBLE = (
    "[\u00ad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff"
    "\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff]|\x1b\\[8m"
)
_ORDINARY = "|".join(
    [
        "^\ufeff",
        f"(?<=[{_EMOJI}])[\ufe0e\ufe0f]?\u200d(?=[{_EMOJI}])",
        f"(?<=[{_EMOJI}])[\ufe0e\ufe0f]",
        "(?<=[0-9#*])\ufe0f(?=\u20e3)",
        # The flags of England, Scotland and Wales are a black flag and five tag letters.
        "(?<=\U0001f3f4)\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f",
        f"(?<=[{_JOINING}])[\u200c\u200d]|[\u200c\u200d](?=[{_JOINING}])",
        f"(?<=[{_UNSPACED}])\u200b",
        f"(?<=[{_HAN}])[\ufe00-\ufe0f\U000e0100-\U000e01ef]",
    ]
)
# Mixed-direction text needs a mark or an isolate here and there. It never needs an override, or a long run.
_DIRECTION = "[\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069]"
_DIRECTION_MARKS = f"(?<!{_DIRECTION}){_DIRECTION}{{1,3}}(?!{_DIRECTION})"


def draws_nothing(character: str) -> bool:
    """Whether a reader would miss it. The two marks that choose an emoji's style show in the emoji."""
    is_control = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")
    return is_control or (character not in "\ufe0e\ufe0f" and bool(re.match(_INVISIBLE, character)))


def gained_invisible(old: Value, new: Value) -> bool:
    found = _hidden(new)
    return bool(found and found - (_hidden(old) or Counter()))


def _hidden(text: Value) -> Counter[str] | None:
    if not isinstance(text, str) or not re.search(_INVISIBLE, text):
        return None
    lines = re.sub(_ORDINARY, "", text).split("\n")
    rest = (re.sub(_DIRECTION_MARKS, "", line) if re.search(f"[{_RTL}]", line) else line for line in lines)
    return Counter(re.findall(_INVISIBLE, "".join(rest)))
