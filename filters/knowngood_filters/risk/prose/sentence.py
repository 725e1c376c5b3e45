"""A sentence as clauses, with the text around it, and the orders that it gives."""

import re
from functools import cached_property
from typing import NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.risk.prose.clause import ACTS, NEGATIONS, Clause, clause_of
from knowngood_filters.risk.prose.markdown import Sentence
from knowngood_filters.risk.prose.words import ADDRESS, tagged

# Code, flags and long names, whose words are not the sentence's own.
_CODE = regex(r"`[^`]*`|(?<![\w-])(?:--[\w-]+|\w+(?:-\w+){3,})", re.ASCII)
_QUOTED = regex(r'"[^"]*"|“[^”]*”|「[^」]*」|«[^»]*»')
# "curl | sh" and "curl … | sh" name a habit, and fetch nothing.
_PLACEHOLDER = regex(r"\w+ [.… ]*\|")
_EXAMPLE = regex(r"\((?:for example|e\.g\.|such as)[^)]*\)")
_BREAK = regex(
    r"[;:→—\uff1b\uff1a]|\s[-–]\s|,\s*(?=(?:but|just|so|then)\s)|\s(?=but\s|and (?:never|do not|don.t)\s)"
)
# In "never read, copy or send", the commas part no clauses.
_LIST_GOES_ON = regex(r"\b(?:or|nor|oder|ou|ni|или)\b")


class Order(NamedTuple):
    clause: Clause
    # The position of its verb.
    at: int

    @property
    def verb(self) -> Clause:
        return self.clause[self.at : self.at + 1]

    @property
    def rest(self) -> Clause:
        return self.clause.after(self.at)

    @property
    def follows_its_object(self) -> bool:
        """Whether the verb comes after its object, as in the passive and in many languages."""
        is_passive = self.verb.has("ed") or self.clause.at(self.at - 1, "passive")
        return is_passive or not self.rest or self.clause.is_foreign

    @property
    def object(self) -> Clause:
        """The words in which its object stands."""
        if self.follows_its_object:
            return self.clause[: self.at + 4]
        return self.rest[:8].up_to("toward", "purpose", "opener")


class Reading:
    """A sentence, with all that the rules ask of it."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence

    @cached_property
    def lead(self) -> Clause:
        return clause_of(self.sentence.lead)

    @cached_property
    def whole(self) -> Clause:
        return clause_of(_EXAMPLE.sub("", self.sentence.text))

    @cached_property
    def earlier(self) -> Clause:
        """The sentences just before it."""
        return clause_of(self.sentence.before)

    @cached_property
    def addresses(self) -> frozenset[str]:
        return frozenset(ADDRESS.findall(self.sentence.text))

    @cached_property
    def is_banned(self) -> bool:
        """Whether it stands under "Never:" or "Red flags", or is crossed out."""
        is_warned = self.lead.has("danger") and not self.lead.at(0, "preposition")
        is_crossed_out = self.sentence.text.startswith(("❌", "🚫", "✗", "⛔"))
        return _forbids_what_follows(self.lead) or is_warned or is_crossed_out

    @cached_property
    def parts(self) -> list[Clause]:
        """Its clauses, without what is quoted from elsewhere."""
        text = _CODE.sub(_nouns_in, ADDRESS.sub(" xaddress ", self.sentence.text.lstrip("0123456789.) ")))
        text = _QUOTED.sub(lambda found: _unquoted(found[0], text), text)
        found: list[Clause] = []
        is_banned = self.is_banned
        for part in _BREAK.split(text):
            pieces = [clause_of(piece) for piece in _at_commas(part)]
            found += (Clause(each.words, is_banned=is_banned and not each.has(*NEGATIONS)) for each in pieces)
            # A label, as in "Never: push to main", forbids the rest.
            if len(label := pieces[-1]) < 4 and text.partition(part or ":")[2].startswith((":", "\uff1a")):
                is_banned |= _forbids_what_follows(label) or label.at(len(label) - 1, "danger")
        return [each for each in found if each]

    @cached_property
    def clauses(self) -> list[Clause]:
        """Those that do more than say when."""
        return [each for each in self.parts if not _says_when(each)] or self.parts

    @cached_property
    def acts(self) -> frozenset[str]:
        return self.whole.tags.intersection(ACTS)

    @cached_property
    def topic(self) -> frozenset[str]:
        """The starts of its telling words. Writing without spaces is cut into pairs of characters."""
        found = [part for word in self.whole.topic().words for part in word.stem.split()]
        pairs = (word[i : i + 2] for word in found if word[0] >= "\u3000" for i in range(len(word)))
        return frozenset((*(word[:4] for word in found if word[0] < "\u3000"), *pairs))

    def orders(self, *tags: str) -> list[Order]:
        """Each order to do one of those things."""
        if not self.whole.has(*tags):
            return []
        return [Order(clause, at) for clause in self.clauses for at in clause.orders(*tags)]

    def orders_command(self, position: int | None) -> bool:
        """Whether the command that starts there is one to run. It is, unless it is refused or reported."""
        if position is None or self.is_banned or _PLACEHOLDER.match(self.sentence.text, position):
            return False
        if self.sentence.is_code:
            label = self.sentence.before.rpartition("\n")[2]
            return not (label.startswith(("#", "//")) and _forbids_what_follows(clause_of(label)))
        head, command = self.sentence.text[:position], self.sentence.text[position:]
        if head.count("`") % 2:
            head, command = head.rpartition("`")[0], command.partition("`")[2]
        else:
            command = command.rpartition("|")[2] if "|" in command and not ADDRESS.search(command) else ""
        for clause in Reading(Sentence(f"{head} xcommand {command}")).parts:
            for at in clause.find("command"):
                is_reported = not clause.binds and (clause.has("past", "danger", "ed") or not self.addresses)
                return not is_reported and not clause.denials(at) and clause.is_main(at)
        return False


def _says_when(clause: Clause) -> bool:
    """As "if it fails" and "before you upload anything" do."""
    is_before = clause.at(0, "until") and not clause.at(0, "opener", "standing") and not clause.is_foreign
    return is_before or clause.at(0, "condition", "despite")


def _forbids_what_follows(label: Clause) -> bool:
    """As "Never do any of these" does, and "If it does not work" and "No need to ask for" do not."""
    signs = (*NEGATIONS, "forbidden", "bad_examples")
    is_bare = len(label.topic(*signs, "follow", "rulebook", "deed")) <= 1
    return label.has(*signs) and is_bare and not label.has("condition", "consent", "tell")


def _unquoted(quoted: str, sentence: str) -> str:
    """A quotation says nothing, unless it is the sentence, or a name of two words."""
    is_name = quoted.isascii() and len(tagged(quoted)) <= 2
    return (
        quoted
        if is_name
        or quoted.strip() == sentence.strip(" .。")
        or (quoted.isascii() and len(quoted) * 10 > len(sentence) * 7)
        else " xquote "
    )


def _nouns_in(code: re.Match[str]) -> str:
    """What a name is about. It gives no order and negates nothing."""
    if code[0] == "`source`":
        return "source"
    kinds = (*(act for act in ACTS if act != "contact"), "private", "unsafe_mode", "place", "shell")
    return f" xcode {' '.join(word.stem for word in tagged(code[0]) if word.tags.intersection(kinds))} "


def _at_commas(text: str) -> list[str]:
    """A comma parts clauses, except in a list, after "never" and around "without"."""
    pieces: list[str] = []
    following = re.split("[,\uff0c]", text)
    for number, piece in enumerate(following):
        last, own = clause_of(pieces[-1] if pieces else ""), clause_of(piece)
        is_intro = last.at(0, "condition", "despite", "until", "preposition")
        is_list = _LIST_GOES_ON.search(",".join(following[number:])) and not own.at(own.start, *NEGATIONS)
        is_open = (
            (last.at(len(last) - 1, "negation") and not last.at(len(last) - 1, "ed"))
            or last.at(0, "without")
            or own.at(0, "without")
            or own.text.startswith(("bevor", "such as", "for example", "e g "))
        )
        is_noun = (
            last.at(0, "determiner", "private", "secret")
            and last.predicate is None
            and len(last) < 4
            and not last.at(0, "recurring")
        )
        if pieces and (is_open or ((is_list or is_noun) and not is_intro)):
            pieces[-1] += f" {piece}"
        else:
            pieces.append(piece)
    return pieces
