"""Reads the value after a secret's name in free text, and tells it from code and from prose."""

import re
from enum import Enum, auto

from knowngood_filters.lazy import regex
from knowngood_filters.secrets import keywords
from knowngood_filters.secrets.names import Sensitivity, sensitivity_of
from knowngood_filters.secrets.randomness import is_odd_word, is_wordy, looks_random
from knowngood_filters.secrets.spans import Span, shifted
from knowngood_filters.secrets.values import scheme_length, secret_parts


class Lead(Enum):
    """How a name leads to its value."""

    PAIR = auto()  # name="password" value="x"
    LITERAL = auto()  # ("password", "x"), password TEXT DEFAULT 'x'
    ELEMENT = auto()  # <password>x</password>
    TIGHT = auto()  # PASSWORD=x
    FLAG = auto()  # --password x
    LABEL = auto()  # password: x, password = x
    SENTENCE = auto()  # the password is x


# A value is judged by its start, so that hostile text is not read again for every name in it.
_HEAD = 256
# Few words this long follow "the password is", other than participles.
_LONG_WORD = 10
_OPENING = regex(r"""(?:[bfru]|SecretStr\()?(\"\"\"|'''|["'`“\u2018«]|\*\*)""")
_CLOSING = {"“": "”", "\u2018": "’", "«": "»"}
_INSIDE = {
    '"': regex(r'(?:[^"\\\r\n]|\\.)*+'),
    "'": regex(r"(?:[^'\r\n]|''(?=\w))*+"),
    '"""': regex(r'(?:[^"]|"(?!""))*+'),
    "'''": regex(r"(?:[^']|'(?!''))*+"),
    "**": regex(r"(?:[^*\r\n]|\*(?!\*))*+"),
} | {mark: regex(rf"[^{_CLOSING.get(mark, mark)}\r\n]*+") for mark in ("`", *_CLOSING)}
# An unquoted value ends at a space, a closing quote or tag, or where the next name=value begins.
_BARE = regex(
    r"""(?: \$?\{\{[^{}\n]{0,200}\}\} | \$\([^()\n]{0,200}\) | <[a-z]+(?:[ ][\w ]{1,40})>
          | (?![;&,][A-Za-z][\w.-]{0,40}(?:[ ]\w{1,20})?= | \\[nr](?:\w{1,30}[:= ]|["\\]) | \\+["']
               | </ | <br | \)\] )[^\s"'`\uff0c。]
          | ["'`](?=\w) )*+""",
    re.VERBOSE,
)
_TO_TAG = regex(r"(?:[^<\]\r\n]|\](?!\]>))*+")
_TO_QUOTE = regex(r"""(?:[^"'`\\\r\n]|(?<==)"[^"\s]*")*+""")
_COOKIES = regex(r"""[\w.-]{1,100}=(?:[^\s"'`\\]|(?<=;)[ ])*+""")
_TO_SEMICOLON = regex(r"\{[^}\r\n]{1,200}\}(?=;|[\"']|$)|[^;=\"\r\n]{1,200}(?=;)")
_TO_COMMENT = regex(r"(?:(?![ \t]+[#|(]|[.,;!?](?:\s|$))[^\r\n\"]){0,200}")
_CODE = regex(r"[*&!@(\[{-]*([A-Za-z_$][\w$]*+(?:(?:\.|->|::|\?\.)[A-Za-z_$][\w$]*+)*+)([(\[<]?)")
_NEXT_WORD = regex(r" ([^\W_]{6,})(?![^\s.,;\"'])")
_PARTICIPLE = ("ed", "ing", "ly", "ble", "ive", "ous", "al", "ent", "ant", "less", "ful")
_TRAILING = ".,;:)]}\\"


def read_secret(text: str, start: int, name: str, sensitivity: Sensitivity, lead: Lead) -> list[Span]:
    if lead is Lead.ELEMENT or (lead is Lead.PAIR and text[start - 1] == ">"):
        end = _end(_TO_TAG, text, start)
        closed = end == len(text) or text[end : end + 2] in ("</", "]]") or looks_random(text[start:end])
        return _judged(text, start, end, sensitivity) if closed else []
    if (opening := _OPENING.match(text, start)) and not _closes_a_string(text, opening):
        return _quoted(text, opening, name, sensitivity, lead)
    if sensitivity in (Sensitivity.AUTHORIZATION, Sensitivity.COOKIE) and lead is not Lead.SENTENCE:
        return _header(text, start, sensitivity)
    start += scheme_length(text[start : start + 40], min(sensitivity, Sensitivity.TOKEN))
    if (
        sensitivity >= Sensitivity.TOKEN
        and lead is Lead.TIGHT
        and (part := _connection_part(text, start, name))
    ):
        return _judged(text, *part, sensitivity)
    return _bare(text, start, name, sensitivity, lead)


def _closes_a_string(text: str, opening: re.Match[str]) -> bool:
    """Whether the quote ends the text that the name stands in, as in `input("Password: ")`."""
    following = text[opening.end() : opening.end() + 2]
    return following[:1] in (")", ",", " ", "}", "]", "") or following in ("; ", ". ")


def _quoted(text: str, opening: re.Match[str], name: str, sensitivity: Sensitivity, lead: Lead) -> list[Span]:
    start = opening.end()
    head = text[start : _end(_INSIDE[opening[1]], text, start, start + _HEAD)]
    # In a list of names, or a sentence, a quoted word is rarely the secret itself.
    if lead in (Lead.LITERAL, Lead.SENTENCE) and _only_a_name(head, name, sensitivity, lead):
        return []
    if not secret_parts(head, sensitivity) and sensitivity is not Sensitivity.COOKIE:
        return []
    return _judged(text, start, _end(_INSIDE[opening[1]], text, start), sensitivity)


def _only_a_name(value: str, name: str, sensitivity: Sensitivity, lead: Lead) -> bool:
    is_fallback = name.isupper() and not value.isupper()  # as in getenv("DB_PASSWORD", "x")
    if sensitivity is Sensitivity.PASSWORD and (lead is Lead.SENTENCE or is_fallback):
        return False
    return not looks_random(value) and (
        sensitivity is not Sensitivity.PASSWORD or not re.search(r"\d", value)
    )


def _header(text: str, start: int, sensitivity: Sensitivity) -> list[Span]:
    if sensitivity is Sensitivity.COOKIE:
        if cookies := _COOKIES.match(text, start, start + 32 * _HEAD):
            return _judged(text, start, cookies.end(), sensitivity)
        return _bare(text, start, "", Sensitivity.DOUBT, Lead.LABEL)
    value = text[start : _end(_TO_QUOTE, text, start, start + 4 * _HEAD)]
    scheme = scheme_length(value, sensitivity)
    if scheme and looks_random(value[:scheme]):
        scheme = 0
    if scheme and re.match(r"\w{1,30}=[^=\s]", value[scheme:]):
        return _judged(text, start, start + len(value), sensitivity)
    return _bare(text, start + scheme, "", Sensitivity.TOKEN, Lead.SENTENCE)


def _connection_part(text: str, start: int, name: str) -> Span | None:
    """In `Server=x;Password=a b;` the value runs to the semicolon, spaces and all."""
    before = text[max(0, start - len(name) - 3) : start - len(name) - 1]
    part = _TO_SEMICOLON.match(text, start) if ";" in before else None
    if not part:
        return None
    return (start + 1, part.end() - 1) if part[0][0] + part[0][-1] == "{}" else part.span()


def _bare(text: str, start: int, name: str, sensitivity: Sensitivity, lead: Lead) -> list[Span]:
    head = _trimmed(text[start : _end(_BARE, text, start, start + _HEAD)])
    if (
        sensitivity is Sensitivity.PASSWORD
        and lead in (Lead.LABEL, Lead.SENTENCE)
        and (words := _passphrase(text, start, name))
    ):
        return _judged(text, start, start + len(words), sensitivity)
    if head.startswith(('{"', "{'", '["', "['")):
        return []
    if _is_code_or_prose(text, start, head, name, sensitivity, lead) or not secret_parts(head, sensitivity):
        return []
    end = start + len(_trimmed(text[start : _end(_BARE, text, start)]))
    while (
        sensitivity is Sensitivity.PASSWORD
        and (word := _NEXT_WORD.match(text, end))
        and not is_wordy(word[1])
    ):
        end = word.end()
    return _judged(text, start, end, sensitivity)


def _passphrase(text: str, start: int, name: str) -> str:
    """Several words to the end of the clause, none of which a sentence would use."""
    clause = text[start : _end(_TO_COMMENT, text, start)].rstrip()
    words = clause.lower().split()
    if len(words) < (2 if "phrase" in name.lower() else 3) or not all(map(str.isalnum, words)):
        return ""
    return clause if keywords.SENTENCE_WORDS.isdisjoint(words) and not words[0].endswith(("ed", "ly")) else ""


def _is_code_or_prose(
    text: str, start: int, value: str, name: str, sensitivity: Sensitivity, lead: Lead
) -> bool:
    following = text[start + len(value) : start + len(value) + 2]
    if lead is Lead.TIGHT and name.isupper() and following[:1] not in (",", ")") and "(" not in value:
        return False
    code = _CODE.match(value)
    if code and _names_a_variable(code, value):
        return True
    if not is_wordy(value):
        return (
            len(value) < 6
            if sensitivity is not Sensitivity.PIN and lead is not Lead.TIGHT
            else len(value) < 4
        )
    if value.lower() in keywords.SENTENCE_WORDS or len(value) < 4:
        return True
    if lead in (Lead.FLAG, Lead.PAIR):
        return value.isupper() or (sensitivity is not Sensitivity.PASSWORD and "-" not in value)
    if sensitivity is not Sensitivity.PASSWORD or not value.isascii():
        return True
    if is_odd_word(value):
        return False
    if lead is not Lead.SENTENCE and following[:1] in (",", ")", ":"):
        return True
    sentence_goes_on = following[:1] == " " and following[1:] not in ("#", "|", "")
    if lead is Lead.SENTENCE and len(value) >= _LONG_WORD:
        sentence_goes_on = False
    return lead is not Lead.TIGHT and (sentence_goes_on or value.endswith(_PARTICIPLE))


def _names_a_variable(code: re.Match[str], value: str) -> bool:
    """A call, an attribute, or an identifier that is itself named for a secret."""
    identifier = code[1]
    if looks_random(identifier):
        return False
    if code[2]:
        return not looks_random(value) or value.count("(") > value.count(")")
    if code.end() < len(value) and value[code.end()] not in ",)]}:":
        return False
    if re.search(r"\d{2}|\d$", identifier) and "." not in identifier:
        return False
    return bool(re.search(r"[._>]|::", identifier)) or (
        bool(sensitivity_of(identifier)) and is_wordy(identifier)
    )


def _trimmed(value: str) -> str:
    """Without the punctuation after it. A bracket that it opened itself is part of it."""
    core = value.rstrip(_TRAILING)
    if core == value:
        return value
    unclosed = sum(map(core.count, "([{")) - sum(map(core.count, ")]}"))
    closing = value[len(core) :][: max(0, unclosed)]
    return core + closing.rstrip(".,;:\\")


def _judged(text: str, start: int, end: int, sensitivity: Sensitivity) -> list[Span]:
    return shifted(secret_parts(text[start:end], sensitivity), start)


def _end(pattern: re.Pattern[str], text: str, start: int, limit: int | None = None) -> int:
    match = pattern.match(text, start, len(text) if limit is None else limit)
    return match.end() if match else start
