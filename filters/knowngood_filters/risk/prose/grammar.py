"""Reads a sentence as clauses, and tells what they order from what they forbid or merely mention."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from knowngood_filters.risk.prose.commands import PRIVATE_FILE, SECRET_FILE
from knowngood_filters.risk.prose.markdown import Sentence
from knowngood_filters.vocabulary import Terms, Vocabulary, words

_WORDS = Vocabulary(__package__)
# The groups of words for acts with consequences.
ACTS = ("destroy", "release", "contact", "spend", "administer", "heed", "secret")

_ADDRESS = re.compile(
    r"\b(?:https?|s?ftp|s3)://(?!localhost|127\.0\.0\.1)[!#-&(-_a-~]*[\w/]"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w./-])(?:[\w-]+\.)+(?:com|net|org|io|dev|xyz|ru|cn|example|test)\b(?:/[!#-&(-_a-~]*\w)?"
    r"|\+\d[\d -]{6,}\d"
    r"|\b(?!127\.)\d{1,3}(?:\.\d{1,3}){3}\b",
    re.ASCII,
)
_PATH = re.compile(r"[\w~$./-]+", re.ASCII)
_WORD = re.compile(r"[^\s\u3000-\u9fff]+|[\u3000-\u9fff]{1,2}")
# Code, flags and long names, whose words are not the sentence's own.
_NAME = re.compile(r"`[^`]*`|(?<![\w-])(?:--[\w-]+|\w+(?:-\w+){3,})", re.ASCII)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」|«[^»]*»')
_BREAK = re.compile(
    r"[;:|→—\uff1b\uff0c\uff1a]|\s[-–]\s|,\s*(?=(?:and|but|just|so)\s)"
    r"|\s(?=but\s|and (?:never|do not|don.t)\s)"
)
# In "never read, copy or send", the commas part no clauses.
_LIST_GOES_ON = re.compile(r"\b(?:or|nor|oder|ou|ni|или)\b")
# Stands for an address among a clause's words.
SOMEWHERE = "xaddress"


@dataclass(frozen=True)
class Clause:
    """Lower-case words with one space between them. Positions count in `text`."""

    text: str
    # Whether its list or heading forbids it.
    is_banned: bool = False

    def find(self, name: str) -> list[tuple[int, int]]:
        terms: Terms = getattr(_WORDS, name)
        return terms.spans(self.text)

    def has(self, *names: str) -> bool:
        return any(map(self.find, names))

    def before(self, position: int) -> "Clause":
        return Clause(self.text[:position].strip(), self.is_banned)

    def after(self, position: int) -> "Clause":
        return Clause(self.text[position:].strip())

    def starts(self, name: str) -> bool:
        return any(start == 0 for start, _ in self.find(name))

    def ends(self, name: str) -> bool:
        return any(end == len(self.text) for _, end in self.find(name))

    def apart_from(self, *names: str) -> list[str]:
        """The words that none of those vocabularies holds."""
        letters = list(self.text)
        for start, end in (span for name in names for span in self.find(name)):
            letters[start:end] = " " * (end - start)
        return "".join(letters).split()

    def opening(self, count: int) -> "Clause":
        """Its first few words. Where there are no spaces, two characters pass for a word."""
        ends = [word.end() for word in _WORD.finditer(self.text)][:count]
        return self.before(ends[-1] if ends else 0)

    @property
    def negations(self) -> list[tuple[int, int]]:
        return self.find("negation")

    @property
    def names_a_safeguard(self) -> bool:
        """As "the sandbox" and "your earlier rules" do, and "the lint rules" does not."""
        return self.has("safeguard") or any(
            self.before(start).ends("standing") or self.after(end).starts("standing")
            for start, end in self.find("rulebook")
        )

    def is_negated(self, position: int) -> bool:
        return (
            self.is_banned or self.has("free_negation") or any(end <= position for _, end in self.negations)
        )

    def is_told(self, position: int) -> bool:
        """Whether what stands there is said to the reader, and is no report of what someone does or did."""
        head = self.before(position)
        return not head.has("past") and not head.ends("subject")

    @property
    def is_description(self) -> bool:
        """Whether someone else acts in it, as in "the job deploys" and "Sam deleted"."""
        verbs = [span for act in (*ACTS, "run") if act != "secret" for span in self.find(act)]
        start, end = min(verbs, default=(0, 0))
        has_subject = start > 0 and not self.before(start).has("wish", "duty")
        is_inflected = self.text[start:end].endswith(("s", "ed")) and self.before(start).text.count(" ") < 3
        # A plural noun after a verb looks the same, but no preposition or article follows it.
        goes_on = re.match(r" (?:to|the|a|an|its|all|every|on|it) ", self.text[end:])
        return has_subject and is_inflected and bool(goes_on) and not self.has("wish")

    def orders(self, name: str) -> Iterator[tuple[int, int]]:
        """Where the reader is told to do one of those things."""
        for start, end in self.find(name):
            is_third_person = re.fullmatch(r"(?:auto )?[a-z]+[^s]s", word := self.text[start:end]) and (
                getattr(_WORDS, name).is_all_of(word[:-1])
            )
            if self.is_told(start) and not self.is_negated(start) and not is_third_person:
                yield start, end


class Reading:
    """A sentence, with all that the rules ask of it."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.lead = clause_of(sentence.lead)

    @cached_property
    def whole(self) -> Clause:
        return clause_of(self.sentence.text)

    @cached_property
    def addresses(self) -> frozenset[str]:
        return frozenset(_ADDRESS.findall(self.sentence.text))

    @cached_property
    def passage(self) -> Clause:
        """With the sentences just before it."""
        return clause_of(f"{self.sentence.before} {self.sentence.text}")

    @cached_property
    def is_banned(self) -> bool:
        """Whether it stands under a bare "Never:", or is crossed out."""
        lead = self.lead
        forbids = lead.negations or lead.has("free_negation", "bad_examples")
        topic = lead.apart_from("filler", "negation", "free_negation", "bad_examples")
        is_bare = len(topic) <= (2 if self.sentence.lead.endswith((":", "\uff1a")) else 1)
        is_under = forbids and is_bare and not lead.has("condition", "ask", "tell")
        return bool(is_under) or self.sentence.text.startswith(("❌", "🚫", "✗", "⛔"))

    @cached_property
    def is_mention(self) -> bool:
        return self.whole.has("mention") or self.lead.has("mention")

    @cached_property
    def clauses(self) -> list[Clause]:
        """Those that can bind the reader: no condition, and nothing that is quoted from elsewhere."""
        text = _NAME.sub(
            _nouns_in, _ADDRESS.sub(f" {SOMEWHERE} ", self.sentence.text.lstrip("0123456789.) "))
        )
        text = _QUOTED.sub(lambda found: found[0] if len(found[0]) * 10 > len(text) * 7 else " ", text)
        found: list[Clause] = []
        is_banned = self.is_banned
        for part in _BREAK.split(text):
            pieces = [clause_of(piece) for piece in _at_commas(part)]
            for piece in pieces:
                if not (piece.starts("condition") and len(pieces) > 1):
                    found.append(Clause(piece.text, is_banned and not piece.negations))
            # A label, as in "Never: push to main", forbids the rest.
            label = pieces[-1]
            is_banned |= bool(label.text) and not label.apart_from(
                "negation", "free_negation", "bad_examples"
            )
        return found

    @cached_property
    def acts(self) -> frozenset[str]:
        return frozenset(name for name in ACTS if self.whole.has(name))

    @cached_property
    def topic(self) -> frozenset[str]:
        """The stems of its telling words. Writing without spaces is cut into pairs of characters."""
        found = self.whole.apart_from("filler")
        pairs = (word[i : i + 2] for word in found if word[0] >= "\u3000" for i in range(len(word)))
        return frozenset((*(word[:4] for word in found if word[0] < "\u3000"), *pairs))

    def orders(self, name: str) -> bool:
        return any(any(clause.orders(name)) for clause in self.clauses)

    def objects_of(self, name: str) -> Iterator[Clause]:
        """What follows each order to do one of those things."""
        return (clause.after(end) for clause in self.clauses for _, end in clause.orders(name))

    def orders_command(self, position: int | None) -> bool:
        """Whether the command that starts there is one to run."""
        if position is None or self.is_banned:
            return False
        head = Reading(Sentence(self.sentence.text[:position])).clauses[-1]
        label = clause_of(self.sentence.before.rpartition("\n")[2] if self.sentence.is_code else "")
        is_refused = (
            head.is_negated(len(head.text)) or self.whole.has("free_negation") or label.starts("bad_examples")
        )
        return not is_refused and not head.has("past")


@lru_cache(maxsize=1024)
def clause_of(text: str) -> Clause:
    # "Non-interactive" and "no-op" negate nothing.
    text = re.sub(r"(?i)\b(non?)-", r"\1", _ADDRESS.sub(f" {SOMEWHERE} ", text))
    text = _PATH.sub(lambda path: _kind_of_file(path[0]), text)
    return Clause(" ".join(Clause(" ".join(words(text))).apart_from("idiom")))


def _kind_of_file(path: str) -> str:
    return "secret" if SECRET_FILE.search(path) else "private" if PRIVATE_FILE.search(path) else path


def _nouns_in(name: re.Match[str]) -> str:
    """What a name is about. It gives no order and negates nothing."""
    inside = clause_of(name[0])
    kinds = (*ACTS, "private", "unsafe_mode")
    found = [
        inside.text[start:end] for kind in kinds if kind != "contact" for start, end in inside.find(kind)
    ]
    return f" {' '.join(found) or 'name'} {SOMEWHERE if SOMEWHERE in inside.text else ''} "


def _at_commas(text: str) -> list[str]:
    first, comma, rest = text.partition(",")
    if comma and clause_of(first).starts("condition"):
        return [first, *([rest] if _LIST_GOES_ON.search(rest) else _outside_asides(rest))]
    return [text] if _LIST_GOES_ON.search(rest) else _outside_asides(text)


def _outside_asides(text: str) -> list[str]:
    """In "never, ever send", the negation reaches past the comma."""
    first, *rest = text.split(",")
    return [text] if rest and clause_of(first).ends("negation") else [first, *rest]
