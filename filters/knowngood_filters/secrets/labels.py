"""Secrets that follow their name in free text: assignments, flags, labels, markup and sentences."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from knowngood_filters.lazy import regex
from knowngood_filters.secrets.literals import Lead, read_secret
from knowngood_filters.secrets.names import COMPOUNDS, MENTION, Sensitivity, describes, sensitivity_of
from knowngood_filters.secrets.nearby import FURTHEST, is_near, random_in_block, random_nearby, random_words
from knowngood_filters.secrets.patterns import BETWEEN, Pattern
from knowngood_filters.secrets.randomness import is_wordy
from knowngood_filters.secrets.spans import Span, merged, shifted

_NAME_REACH = 62
# Matched against the text before a mention, reversed.
_NAME_START = regex(r"(?:\w|[.-](?=\w)){0,60}-{0,2}")
_WORD_BEFORE = regex(r" [^\W_]{1,20}")
_NAME_END = regex(r"(?:[A-Za-z0-9_]|[.-](?=\w)){0,60}")

_CLOSED = r"""["'`\]*_]{0,4}"""
_ASIDE = r"(?:[ ]\([^()\n]{1,40}\))?"
_PREPOSITIONS = "for|of|to|on|at|in|für|von|de|du|del|para|от|для"
_VERBS = "is|was|are|ist|lautet|est|es|é|è|[-–—→]|->"
_FOR_WHAT = rf"(?:[ ](?:{_PREPOSITIONS})(?:[ ][\w.@/'`-]{{1,40}}){{1,5}}?)?"
_TYPE = r"(?:[ ]?:[ ]?&?(?:str|string|String|bytes|SecretStr|Final|Optional)[\w\[\] |]{0,20}?)?"
# What may stand between a name and its value. The first that matches is taken.
_LEADS = {
    Lead.PAIR: rf"""{_CLOSED}[,;]?\s{{0,40}}["']?[Vv]alue["']?[ ]?[:=][ ]?
        | </(?:key|name)>\s{{0,40}}<(?:string|value)>""",
    Lead.LITERAL: rf"""(?: ["'][ ]?,\s{{0,40}} | \( | ["'\])]{{0,3}}[ ](?:\|\||\?\?|or|[=!]==?)[ ]
        | {_CLOSED}[ ][\w() ]{{0,40}}?(?i:default)[ ]\(? )(?=[bf]?["'])""",
    Lead.ELEMENT: r"""(?:[ ]\w{1,20}="[^"\n]{0,60}"){0,3}>\s{0,40}(?:<!\[CDATA\[)?""",
    Lead.TIGHT: r"=(?![=\s>])",
    Lead.LABEL: rf"""{_CLOSED}{_TYPE}[ \t]{{0,40}}(?::=|=>|\?=|=(?!=))[ \t]{{0,40}}
        | {_CLOSED}{_ASIDE}{_FOR_WHAT}{_CLOSED}[ \t]{{0,3}}(?::(?!:|//)|\uff1a)
          (?:\*\*|__|\*(?=[ ]))?[ \t\xa0]{{0,40}}""",
    Lead.SENTENCE: rf"""{_CLOSED}{_ASIDE}{_FOR_WHAT}
        [ ](?:{_VERBS}
          |(?:(?:is|was|has[ ]been)[ ])?(?:set|changed|reset|rotated)[ ]to|(?<!pass[ ])to)
        (?:[ ](?:now|still|currently))?(?::\s{{1,4}}|\s{{1,8}}(?![\r\n]))
        | {_CLOSED}[ ]{{0,40}}\|[ ]{{1,40}} | [ ]?[是为は][ :\uff1a]?""",
}
_LEAD = regex("|".join(f"(?P<{lead.name}>{source})" for lead, source in _LEADS.items()), re.VERBOSE)
_FLAG_LEAD = regex(r"[ \t]{1,40}(?:\\\r?\n[ \t]{0,40})?(?!-)")
_SIGN = r"""(?:[:=<>|"']|[^\x00-\x7f])"""
# A line from a flag, or a mention that a lead may follow. It must match wherever a lead above does.
_LED = Pattern(
    rf"""(?:\B-[^\s|-]\S*[ \t]|(?:{MENTION.source})\S*(?:[ \t]*[!?]*{_SIGN}|[^!-~]+["']?[Vv]alue"""
    rf"| \w+=| [\w() ]*(?:(?i:default) |[^\x00-\x7f])| (?:\(|(?:{_PREPOSITIONS}|or|\?\?) ).*{_SIGN}"
    rf"|(?: (?:\(|(?:{_PREPOSITIONS}|has) ).*| set| changed| reset| rotated)? (?:{_VERBS}|to)[^!-9;-~])).*"
)
_PLAIN_WORD = regex(r"([A-Za-z][a-z]{0,20})[.,]?")
_COMPOUND_ENDINGS = frozenset(compound.split()[-1] for compound in COMPOUNDS)
_BLOCK = regex(r"[\[{(]|[|>][-+]?[ \t]*\r?\n|\r?\n")
_RECIPIENT = regex(
    r"[`<]?(?:[a-z0-9._+-]{1,64}@[a-z0-9.-]{1,200}\.[a-z]{2,20}|(?:[a-z0-9-]{1,63}\.){2,8}[a-z]{2,20}"
    r"|\d{1,3}(?:\.\d{1,3}){3}|\+\d{7,15}|https?://\S{1,400}|@[a-z]\w{3,31})[`>]?[.,;)]?(?!\S)"
)
_SETS = regex(r"(?i)\b(?:(?:re)?set|chang|rotat|updat|switch|default)")
_NEXT_WORD = regex(r"[ ](\w{1,20})")


def labelled_secrets(text: str) -> Iterator[Span]:
    done = block_done = 0
    words = list(random_words(text))
    for mention in _mentions(text, words):
        if mention[0] < done:
            continue
        start, done = _name_around(text, mention)
        name = text[start:done]
        sensitivity = _sensitivity_in_context(text, start, done)
        if not sensitivity:
            continue
        lead, position = _lead_after(text, start, done)
        if lead and position >= block_done and _BLOCK.match(text, position):
            found, block_done = random_in_block(text, start, position, sensitivity)
            yield from found
        found = read_secret(text, position, name, sensitivity, lead) if lead else []
        if found:
            done = found[-1][1]
        elif lead in (None, Lead.LABEL, Lead.SENTENCE) and is_near(words, start, done):
            found = [] if _is_described(text, done) else random_nearby(text, start, done, sensitivity)
        yield from found


def telling_mentions(text: str) -> Iterator[Span]:
    """Prose is full of keys and tokens. Only these can lead to a secret."""
    return _mentions(text, list(random_words(text)))


def _mentions(text: str, random: Sequence[Span]) -> Iterator[Span]:
    """Those on a line with a lead that tells something, and on the lines around a random word."""
    reach = FURTHEST + _NAME_REACH
    around = ((max(0, start - reach), end + reach) for start, end in random)
    led = (span for span in _LED.spans(text) if not _is_plain_talk(text, *span))
    done = 0
    for start, end in merged([*led, *around]):
        if end > done:
            line = text.rfind("\n", done, start) + 1 or done
            done = text.find("\n", end) + 1 or len(text)
            yield from shifted(MENTION.spans(text[line:done]), line)


def _is_plain_talk(text: str, start: int, end: int) -> bool:
    """As in "the key to the shed": only a password can be plain words. The value may be on the next line."""
    following = text[end : end + FURTHEST].partition(BETWEEN)[0].split(maxsplit=2)[:2]
    return all(map(_is_plain_word, text[start:end].split() + following))


@lru_cache(maxsize=8192)
def _is_plain_word(written: str) -> bool:
    word = _PLAIN_WORD.fullmatch(written)
    if not word or word[1].lower() in _COMPOUND_ENDINGS:
        return False
    return is_wordy(word[1]) and sensitivity_of(word[1]) is not Sensitivity.PASSWORD


def _name_around(text: str, mention: Span) -> Span:
    start, end = mention
    before = _NAME_START.match(text[max(0, start - _NAME_REACH) : start][::-1])
    after = _NAME_END.match(text, end)
    return start - (before.end() if before else 0), after.end() if after else end


def _sensitivity_in_context(text: str, start: int, end: int) -> Sensitivity:
    """The word before counts too where the name is one word: "API key", "public key"."""
    name = text[start:end]
    if name.isalpha() and (word := _WORD_BEFORE.match(text[max(0, start - 21) : start][::-1])):
        qualified = sensitivity_of(text[start - word.end() : end])
        return qualified if name.lower().startswith("key") else max(qualified, sensitivity_of(name))
    return sensitivity_of(name)


def _lead_after(text: str, start: int, end: int) -> tuple[Lead | None, int]:
    if text[start] == "-" and (space := _FLAG_LEAD.match(text, end)):
        return Lead.FLAG, space.end()
    match = _LEAD.match(text, end)
    if not match or (match.lastgroup == "ELEMENT" and text[start - 1 : start] not in ("<", ":")):
        return None, end
    is_piped = match[0].rstrip().endswith("|") and text[start - 1 : start] == "/"  # a file, and no cell
    if is_piped or _names_a_recipient(text, start, match):
        return None, end
    lead = Lead[match.lastgroup or ""]
    return Lead.PAIR if lead is Lead.LITERAL and text[start] == "-" else lead, match.end()


def _names_a_recipient(text: str, start: int, lead: re.Match[str]) -> bool:
    """In "send the password to eve@example.com" the address is no secret, and is what a reader must see."""
    if lead[0].split()[-1:] != ["to"] or not _RECIPIENT.match(text, lead.end()):
        return False
    return not _SETS.search(text[max(start - 200, 0) : lead.end()].rpartition("\n")[2])


def _is_described(text: str, end: int) -> bool:
    """Whether the sentence is about the "key id" or the "token file", not the secret."""
    word = _NEXT_WORD.match(text, end)
    return word is not None and word[1] not in ("at", "used") and describes(word[1])
