"""A wallet's private key under a short name. Neither tells alone: a transaction's hash has the same form."""

from knowngood_filters.secrets.patterns import Pattern


def _ending_in(*words: str) -> str:
    in_camel_case = "|".join(f"{word.capitalize()}|{word.upper()}" for word in words)
    return rf"(?:(?:\b|_)(?i:{'|'.join(words)})|[a-z](?:{in_camel_case}))(?:_?\d)?"


_PRIVATE = _ending_in("sk", "priv", "prv", "privk", "pkey")
# It may as well be a primary or a public key, and those are written without `0x`.
_PK = _ending_in("pk")
_CALL = r"(?:Wallet|from_key)\("
_LEAD = r"""["'`*]*(?: is)?[\s:=*"'`]+"""
_HEX = "[0-9a-fA-F]{64}"
_BASE58 = "[1-9A-HJ-NP-Za-km-z]{86,88}"
WALLET_KEY_LENGTHS = frozenset({64, 66, 86, 87, 88})

KEY = Pattern(rf"(?:{_PRIVATE}|{_CALL}){_LEAD}((?:0x)?{_HEX}|{_BASE58})\b|{_PK}{_LEAD}(0x{_HEX}|{_BASE58})\b")
# The same without its lengths, which are slow to compile.
OUTLINE = Pattern(rf"(?:{_PRIVATE}|{_CALL}|{_PK}){_LEAD}[0-9A-Za-z]{{16}}")
# A column's name, which may stand far above the value.
COLUMN = Pattern(f"(?:{_PRIVATE}|{_PK}): ")


def is_wallet_key(name: str, value: str) -> bool:
    return len(value) in WALLET_KEY_LENGTHS and value.isalnum() and any(KEY.spans(f"{name}={value}"))
