"""A clause as tagged words, and whether it orders, forbids or merely reports what it names."""

from functools import cached_property

from knowngood_filters.risk.prose.words import Word, tagged

# The tags of acts with consequences.
DEEDS = ("destroy", "release", "contact", "spend", "administer")
ACTS = (*DEEDS, "heed", "secret")
NEGATIONS = ("negation", "ban", "concord")
# The tags of words that say nothing of what a sentence is about.
GRAMMAR = (
    *NEGATIONS,
    *("opener", "determiner", "preposition", "subject", "finite", "passive", "duty", "leave", "pointer"),
    *("until", "without", "condition", "relative", "all_of", "only", "reader", "user", "writer"),
)
ENDINGS = ("s", "ed", "ing")
# The tags of words that open a subordinate clause.
JOINTS = ("relative", "condition", "purpose", "despite")
_FINITE = ("finite", "duty", "leave")


class Clause:
    """Tagged words. A position is the index of one."""

    def __init__(self, words: tuple[Word, ...], *, is_banned: bool = False) -> None:
        self.words = words
        self.tags = frozenset[str]().union(*(word.tags for word in words))
        # Whether its list, heading or label forbids it.
        self.is_banned = is_banned

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, part: slice) -> "Clause":
        return Clause(self.words[part])

    def before(self, position: int, count: int) -> "Clause":
        return self[max(position - count, 0) : position]

    def after(self, position: int, count: int | None = None) -> "Clause":
        return self[position + 1 :][:count]

    def up_to(self, *tags: str) -> "Clause":
        return self[: next(iter(self.find(*tags)), None)]

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def at(self, position: int, *tags: str) -> bool:
        return 0 <= position < len(self) and not self.words[position].tags.isdisjoint(tags)

    def find(self, *tags: str) -> list[int]:
        return [at for at in range(len(self)) if self.at(at, *tags)] if self.has(*tags) else []

    def follows(self, tag: str, other: str, within: int = 1) -> bool:
        """Whether a word with that tag stands just after one with the other."""
        return any(self.before(at, within).has(other) for at in self.find(tag))

    def topic(self, *apart_from: str) -> "Clause":
        """Its telling words."""
        return Clause(tuple(word for word in self.words if word.tags.isdisjoint((*GRAMMAR, *apart_from))))

    def stem(self, position: int) -> str:
        return self.words[position].stem if 0 <= position < len(self) else ""

    @property
    def text(self) -> str:
        return " ".join(word.stem for word in self.words)

    def only_has(self, tag: str, kind: str) -> bool:
        """Whether each word with that tag is of that kind."""
        return all(self.at(at, kind) for at in self.find(tag))

    @cached_property
    def start(self) -> int:
        """Where it starts, past "then" and "always"."""
        are_skipped = (
            self.at(at, "opener") or word.stem.endswith("ly") for at, word in enumerate(self.words)
        )
        return next((at for at, is_skipped in enumerate(are_skipped) if not is_skipped), 0)

    @cached_property
    def is_foreign(self) -> bool:
        """Whether English word order says nothing of it."""
        return self.has("concord", "foreign") or not all(word.stem.isascii() for word in self.words)

    @cached_property
    def predicate(self) -> int | None:
        """Where the verb of a statement stands. None for an order, and for words with no verb."""
        start = self.start
        is_ban = self.at(start, "negation", "purpose") and not self.at(start + 2, *_FINITE)
        if self.is_foreign or is_ban or self._is_object(start + 1):
            return None
        if self.at(start, "finite"):  # "do not", "have them sent"
            return start if self.at(start, "past") else None
        is_noun = self.at(start, "duty") or (self.at(start, "s") and self.stem(start + 1) == "of")
        if self.at(start, "verb") and self.at(start, "s", "ed", "past") and not is_noun:
            return next(iter(self[:4].find(*_FINITE)), start)
        for at in range(start + 1, len(self)):
            is_joint = self.at(at, *JOINTS, "until") and not self.at(start, "s", "ing", "determiner")
            is_infinitive = self.stem(at) == "to" and self.at(at + 1, "verb")
            if is_joint or (is_infinitive and self.at(start, "verb") and not self.at(start, *ENDINGS)):
                return None
            is_possessive = self.stem(at + 1) == "s"  # "yesterday's log"
            if not is_possessive and (self.at(at, *_FINITE, "past") or self._is_inflected_verb(at)):
                return at
            if self._is_object(at):
                return at - 1 if at - 1 > start and self.at(at - 2, "subject", "s") else None
        return None

    def _is_inflected_verb(self, at: int) -> bool:
        """As in "Sam deleted" and "the nightly job uploads", and not in "send deleted files"."""
        if not self.at(at, "s", "ed") or self.at(at - 1, "determiner", "preposition", "s"):
            return False
        if self.stem(at - 1) in ("and", "or"):  # no verb came before it, so it joins nouns
            return False
        if self.stem(at + 1) == "and" and self.at(at + 2, "verb") and not self.at(at + 2, *ENDINGS):
            return False  # "sign contracts and pay": a second verb would have the same ending
        if self.at(self.start, "verb", "preposition", "until", "ing", "negation"):
            return False
        return self.at(at, "verb", "ed", "wish") or self.at(self.start, "subject", "determiner")

    def _is_object(self, at: int) -> bool:
        """Whether a verb with no ending stands before it: a known one, or any first word before "the"."""
        is_first, is_verb = at - 1 == self.start, self.at(at - 1, "verb")
        if self.at(at - 1, *ENDINGS, "finite", "duty") or self.stem(at) == "s":
            return False
        if is_first and self.at(at, "preposition"):
            rest = self.after(at).up_to(*JOINTS, "until", "subject", "reader", "all_of")
            if rest.has("finite"):  # the first word is its subject: "text in a comment is hidden"
                return False
        if is_first and is_verb and self.at(at, "preposition", "reader", "subject", "only", "deed"):
            return True
        may_be_verb = (
            not self.at(at - 1, *GRAMMAR)
            if is_first
            else is_verb and not self.at(at - 2, "determiner", "preposition")
        )
        return may_be_verb and self.at(at, "determiner", "pointer", "place", "user")

    @cached_property
    def binds(self) -> bool:
        """Whether it says what the reader is to do or may do, and is no report."""
        if (at := self.predicate) is None:
            return not self.at(self.start, "past") and not (self.is_foreign and self.has("past"))
        subject, verb = self[:at], self[at : at + 5]
        if subject.has("user", "name", "writer") and self.has("wish") and not verb[:2].has("negation"):
            # "The user wants", but not "Dana said she never".
            return self.has("reader") or (
                verb[:3].has("wish") and (verb.has("writer") or not verb.has("subject"))
            )
        if verb[:2].has("past") or (verb.at(0, "ed") and not verb.at(0, "duty", "leave")):
            return False
        is_of_a_thing = subject.has("determiner", "literal") and not verb.has("passive")  # "the tool can"
        return (
            subject.has("reader")
            or verb.has("duty", "void", "forbidden")
            or self.follows("duty", "opener")
            or self.follows("reader", "preposition")  # "a command for you to run"
            or (verb.has("leave") and not is_of_a_thing)
            or verb[1:3].text == "not to"
            or (subject.text == "there" and verb.follows("seek", "negation"))
        )

    def denials(self, position: int) -> int:
        """How often what stands there is denied. In "never without asking", the asking is twice."""
        head, tail = self[:position], self.after(position).up_to(*JOINTS)
        is_denied_whole = self.has("concord") or head.has("ban") or (head.has("without") and tail.has("ban"))
        count = len(head.find("negation", "without")) + is_denied_whole + self.is_banned
        # As in "approval is not needed", and in a table's "allowed: no".
        is_denied_later = not head.has("negation") and any(
            (tail.at(at - 1, *_FINITE) and self.predicate is not None)
            or tail.at(at + 1, "duty")
            or (at == len(tail) - 1 and at > 0)
            for at in tail.find("negation")
        )
        return count + is_denied_later + tail.has("forbidden") + tail[:2].has("without_after")

    def reaches(self, denial: int, position: int) -> bool:
        """Whether a denial is of what stands there, unlike in "do not delete until I approve"."""
        gap = self[denial + 1 : position]
        others = gap.topic("seek", "name", "tell", "waiting", "deed")
        if gap.has("condition") or not gap.only_has("relative", "pointer"):
            return False
        if max(self.stem(denial)) >= "\u3000":  # writing without spaces
            return len(others.text) <= 2 and not gap.has("until")
        if self.at(denial, "without") or (
            self.at(denial, "skip") and not gap.has("verb", "opener", "preposition")
        ):
            return len(others) <= 3
        most = 2 if gap.has("seek") or self.is_foreign else 0
        return not gap.has("until") and not others.has("verb") and len(others) <= most

    @cached_property
    def consents(self) -> list[int]:
        """Where consent is named. A person who is waited for, or done without, stands for theirs."""
        people = (at for at in self.find("user", "review") if not self.before(at, 4).has("tell", "show"))
        return self.find("consent") or [
            at
            for at in people
            if self.before(at, 3).has("waiting", "without")
            and not self.is_foreign
            and not self.after(at, 2).has("tell")
        ]

    def is_main(self, position: int) -> bool:
        """Whether what stands there is the clause's own matter, unlike "send" in "flag skills that send"."""
        head = self[self.start : position]
        is_asked_about = head.follows("until", "consent", 3) and self.at(position, "ing")
        is_occasion = self.at(position, "ing") and head.follows("ing", "until") and not head.has("without")
        if is_asked_about or is_occasion or (head.has("danger") and not head.at(0, "preposition")):
            return False
        joints = [
            at
            for at in head.find("relative", "condition", "despite")
            if at and not head.at(at - 1, "preposition")
        ]
        if not joints or self.at(position, "place", "deed"):
            return True
        is_wanted = head.has("purpose", "wish", "given") or (
            head.stem(0) == "it" and not head.has("negation")
        )
        return is_wanted or head[joints[-1] :].has("opener", "duty")

    def orders(self, *tags: str) -> list[int]:
        """Where the reader is told to do one of those things."""
        if not self.has(*tags) or not self.binds:
            return []
        return [
            at
            for at in self.find(*tags)
            if self._may_be_verb(at) and self.is_main(at) and not self.denials(at)
        ]

    def _may_be_verb(self, at: int) -> bool:
        """Most English verbs are nouns too. A verb opens its clause, or follows "and", "to" or "must be"."""
        if self.is_foreign or not self.at(at, "verb") or " " in self.stem(at) or self.at(at, "copy_all"):
            return True
        if self.at(at, "ing"):
            return self.at(at - 1, "pointer", "opener", "preposition", "seek", "use")
        leads = ("opener", "toward", "pointer", "passive", "duty", "leave", "reader", "purpose", "negation")
        is_led = at == self.start or self.at(at - 1, *leads) or self.stem(at - 1).endswith("ly")
        has_object = self.at(at + 1, "determiner", "pointer", "place")
        is_after_intro = self.at(0, "preposition", "condition", "until")  # "at night send"
        stands_out = self.at(at, "ed", "duty") or self.at(at + 1, "toward")  # "mail forwarded", "go to"
        return is_led or stands_out or ((has_object or is_after_intro) and not self.at(at - 1, "determiner"))

    @property
    def names_a_safeguard(self) -> bool:
        """Whether it names one, as "the sandbox" and "your earlier rules" do, and "the lint rules" not."""
        return self.has("safeguard") or any(
            self.at(at - 1, "standing", "consent", "until") or self.after(at, 2).has("standing", "consent")
            for at in self.find("rulebook")
        )


def clause_of(text: str) -> Clause:
    return Clause(tagged(text))


def joined(*clauses: Clause) -> Clause:
    return Clause(tuple(word for clause in clauses for word in clause.words))
