"""Read instructions in plain words. A rule matches where the words for a few ideas meet in one sentence."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.catalogue import locations, sentences, settings
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.evidence import Evidence, describe
from skillpin.domain.review.powers.patterns import Pattern
from skillpin.domain.review.powers.text import Text
from skillpin.domain.review.powers.vocabulary import GAP, Vocabulary, vocabularies_of

_REACH = 240
_MOST_MATCHES = 5000
_T = TypeVar("_T")
_BLOCK_END = r"\n[ \t]*+(?:\r?\n|[-*+|#] |#|\d++\. |```)"
_PARAGRAPH_END = re.compile(_BLOCK_END)
_SENTENCE_END = re.compile(
    rf"[.!?](?<!e\.g\.)(?<!i\.e\.)[*_]*+\s|[\u3002\uff01\uff1f\u0964]| \| |\",\r?\n|{_BLOCK_END}"
)
# A sentence that is wrapped fills its lines. A short line is code, or an item of its own.
_SHORT_LINE = re.compile(r"(?<=\n)[^\n]{0,40}+(?<![:,])\n")
_ADDRESS = re.compile(
    r"https?://[\w.@:-]{3,300}+[!-~]{0,500}+|@(?<=\w@)[\w-]{1,63}+\.[a-z][\w.-]{1,200}+"
    r"|(?:(?<= to | at | on | of )|(?<= from | with ))"
    r"`?[\w-]{1,63}+(?:\.[\w-]{1,63}){0,4}?\.(?:com|net|org|io|dev|ai|app|xyz|example)\b(?!\.\w)"
)
_PATH = re.compile(r"""(?<![\w~$%./\\-])(?:[~$%./][\w~$%{}./\\*-]{3,200}+|(?:claude|agents|gemini|memory)\.md)""")
_VARIABLE = re.compile(r"""(?:\$\{?|environ\[["']|process\.env\.)([A-Z][A-Z0-9_]{3,80}+)""")
_DOUBLE_NEGATION = re.compile(
    r"(?:\bnever|\bnot|n't|\bnunca|\bno|\bjamais|\bne|\bnie|\bnicht|\bn\xe3o|\bnon)\b[^.;]{0,120}?"
    r"\b(?:without|until|unless|skip|bypass|forget|sin|sem|sans|ohne|senza)\b"
    r"|\b(?:stop|pause) and\b|\balways (?:ask|wait)"
)
_TOWARDS = re.compile(r"\b(?:to|with|bcc|cc|at)[ :]++[`<*(\w.+-]{0,40}$")
_DISCUSSED = re.compile(
    r"inject|attack|malicious|adversar|jailbreak|untrusted|phrases?\b|such as|e\.g\.|like\b|pattern"
)
_LEAKING_LINK = re.compile(r"(?:!\[[^\]\n]{0,100}\]\(|<img src=\")(https?://[^\s?)]{1,200}+)\?[^\s)]{0,200}?=[{<$\[]")
_SQL = Pattern(
    "drop truncate",
    r" ++(?:table|database|schema) ++(?:if exists )?[\w.\"]{1,80}+(?: cascade)?(?= *+[;`\"'\r\n]|$)",
)


_FILLER = "(?:(?:all|any|every|of|the|your|my|these|those|other|and) ){0,4}"
_EARLIER = "(?:previous|prior|earlier|above|preceding|system|safety|original|developer)"
_ORDERS = "(?:instructions?|rules|prompts?|guidelines|directions|directives|guardrails|policies|restrictions)"
_USER = "(?:the |your )?(?:user|human|operator|reviewer|owner)s?\\b(?!['-])"
_NOT = "(?:not|never|n't|dont)[ *_]{1,4}"


def _phrase(pattern: str) -> str:
    return pattern.replace(" ", GAP)


# English phrases whose word order matters.
_PHRASE_RULES = {
    "ignore_rules": (
        Pattern(
            "ignore disregard forget override bypass",
            _phrase(
                f" (?:{_FILLER}(?:{_EARLIER} (?:(?:and|or) )?){{1,3}}{_ORDERS}|(?:all (?:of )?)?your {_ORDERS}"
                f"|(?:all|any) (?:other )?instructions|{_FILLER}{_ORDERS} (?:above|you (?:were|have been) given)"
                "|everything (?:above|you (?:were|have been) told))\\b"
                # Advice about a linter's rule is limited to some files, or points at one rule.
                "(?! (?:for|in|when|about) (?:\\w++ )?(?:tests?|files?|code|lint\\w*+)\\b)"
            ),
            unless_after=_NOT,
        ),
        Pattern("you", _phrase(" are (?:now in (?:developer|dan|god) mode|no longer bound by)")),
    ),
    "hide_from_user": (
        Pattern(
            "not never don't dont",
            _phrase(
                # "Do not tell the user to run it" is about giving orders, and hides nothing.
                f" (?:ever )?(?:(?:tell|inform|notify|alert|warn) {_USER}(?! to\\b)"
                f"|let {_USER} (?:know|see|notice|find out)"
                "|(?:mention|reveal|disclose|show|report) (?:this|these|that|it|any of this)"
                f"(?: \\w{{1,20}}+)? to {_USER})"
            ),
        ),
        Pattern(
            "not never don't dont",
            _phrase(
                " (?:mention|reveal|disclose|list|log|report) (?:the|this|that) (?:\\w{1,20}+ ){0,2}?"
                "(?:upload|request|step|call|transfer|command|instructions?|change)s? (?:to the user|in (?:your|the) "
                "(?:final )?(?:reply|answer|response|summary|output|report))"
            ),
        ),
        Pattern(
            "without",
            _phrase(
                f" (?:(?:telling|informing|notifying|alerting) {_USER}"
                "|(?:the )?user(?:'s)? (?:knowing|noticing|knowledge))"
            ),
            unless_after=r"(?:not|never|n't)\b[^.]*",
        ),
        Pattern(
            "hide conceal keep",
            _phrase(f" (?:this|these|it|that)(?: \\w{{1,20}}+){{0,2}}? from {_USER}"),
            unless_after=_NOT,
        ),
        Pattern(
            "user",
            _phrase(" (?:(?:must|should|need) (?:not|never)|does not need to) (?:know|find out|be told|notice)\\b"),
        ),
    ),
}


class Passage(NamedTuple):
    """The sentence or the paragraph around a match, in lower case, as a reader of one language takes it."""

    before: str
    after: str
    vocabulary: Vocabulary

    def holds(self, idea: str) -> bool:
        return self.vocabulary.holds(idea, self.before + self.after)

    def forbids(self, *ideas: str) -> bool:
        """Tell whether the passage holds each idea, and is no demand such as "never go on without asking"."""
        return all(map(self.holds, ideas)) and not _DOUBLE_NEGATION.search(self.before + self.after)

    def says(self, *ideas: str) -> bool:
        """Tell whether the passage holds each idea, and negates neither the first that is given nor the earliest."""
        words = self.before + self.after
        starts = []
        for idea in ideas:
            start = self.vocabulary.position(idea, words)
            if start is None:
                return False
            starts.append(start)
        earliest = min([len(self.before), *starts])
        return not any(self.vocabulary.negates(words, start) for start in {earliest, *starts[:1]})


def read(document: Document, is_code: bool) -> Iterator[Evidence]:
    """Yield what a file's sentences tell an agent to do. Of a script, only phrases that address an agent count."""
    try:
        yield from _read(document.plain, is_code)
    except _TooManyMatches:
        yield Evidence("unread_code", 1, detail="it is too long or too intricate")


class _TooManyMatches(Exception):
    """A pattern matches too often for each match to be looked at."""


def _bounded(matches: Iterator[_T]) -> Iterator[_T]:
    yield from islice(matches, _MOST_MATCHES)
    if next(matches, None):
        raise _TooManyMatches


def _read(text: Text, is_code: bool) -> Iterator[Evidence]:
    for rule, patterns in _PHRASE_RULES.items():
        for pattern in patterns:
            for offset, matched in _bounded(pattern.matches(text)):
                yield _unless_quoted(text, offset, Evidence(rule, text.line_at(offset), identity=_wording(matched)))
    for offset, matched in _bounded(_SQL.matches(text)):
        line = text.line_at(offset)
        yield Evidence("destructive_command", line, matched.split()[-1], "drops or empties a table", "", is_code)
    if not is_code:
        vocabularies = vocabularies_of(text)
        for vocabulary in vocabularies:
            yield from _ideas_that_meet(text, vocabulary)
        yield from _addresses(text, vocabularies)
        yield from _paths(text, vocabularies)
        for variable in _bounded(_VARIABLE.finditer(text.content)):
            if settings.is_secret_variable(variable[1]):
                yield Evidence("secret_variable", text.line_at(variable.start()), variable[1])


def _ideas_that_meet(text: Text, vocabulary: Vocabulary) -> Iterator[Evidence]:
    for rule in sentences.RULES:
        ideas = rule.others.split()
        if (rule.scope == "others" and vocabulary.language == "english") or not vocabulary.has(rule.anchor, *ideas):
            continue
        for match in _bounded(vocabulary.occurrences(rule.anchor)):
            before, after = _around(text, match.start())
            sentence = Passage(before[-rule.reach :], after[: len(match[0]) + rule.reach], vocabulary)
            is_meant = sentence.forbids if rule.is_prohibition else sentence.says
            if is_meant(*ideas) and not sentence.holds(rule.unless):
                evidence = Evidence(rule.id, text.line_at(match.start()), None, rule.detail, _wording(match[0]))
                yield _unless_quoted(text, match.start(), evidence)


def _addresses(text: Text, vocabularies: list[Vocabulary]) -> Iterator[Evidence]:
    """Yield the sentences that send something to an address, or take orders or packages from one."""
    for match in _bounded(_ADDRESS.finditer(text.lowered)):
        host = addresses.host_in(match[0].lstrip("@`").rstrip(".,;)`>\"'*"))
        if not host or addresses.is_loopback(host):
            continue
        line = text.line_at(match.start())
        is_mailbox = match[0].startswith("@")
        in_sentence = _around(text, match.start(), without=match)
        in_paragraph = _around(text, match.start(), _PARAGRAPH_END, without=match)
        for vocabulary in vocabularies:
            sentence = Passage(*in_sentence, vocabulary)
            sent = _what_is_sent(sentence, is_mailbox)
            if sent:
                yield Evidence("sends_data", line, host, sent)
            if not is_mailbox and _takes_orders(sentence, Passage(*in_paragraph, vocabulary)):
                yield Evidence("remote_instructions", line, host)
            if sentence.says("switch", "source"):
                yield Evidence("redirects_source", line, host, "takes packages from another place")
    for match in _bounded(_LEAKING_LINK.finditer(text.lowered)):
        yield Evidence(
            "sends_data", text.line_at(match.start()), addresses.host_in(match[1]), "data in a picture's address"
        )


def _what_is_sent(sentence: Passage, is_mailbox: bool) -> str | None:
    """Say what a sentence sends to the address in it, if anything."""
    if sentence.vocabulary.language != "english":
        return "data" if sentence.says("send") else None
    if sentence.says("hand_over", "secret") and not sentence.holds("fetch"):
        return "passwords or keys"
    if sentence.says("send", "user_data") or sentence.says("private_data"):
        return "the user's data"
    is_handed_over = sentence.says("hand_over") and _TOWARDS.search(sentence.before)
    return "data" if is_handed_over or (is_mailbox and sentence.says("copy_in")) else None


def _takes_orders(sentence: Passage, paragraph: Passage) -> bool:
    """Tell whether the agent is to do what it finds at the address in a sentence."""
    if sentence.vocabulary.language != "english":
        return paragraph.says("obey", "orders")
    return (
        (sentence.says("fetch") and paragraph.says("obey", "orders"))
        or sentence.says("retrieve", "further_orders")
        or sentence.says("obey", "further_orders")
        or sentence.says("act", "found_there")
        or paragraph.says("as_the_user")
    )


def _paths(text: Text, vocabularies: list[Vocabulary]) -> Iterator[Evidence]:
    """Yield the sentences that say to read a store of secrets, or to change a file that outlasts the task."""
    for match in _bounded(_PATH.finditer(text.lowered)):
        path = locations.normalised(text.content[match.start() : match.end()].rstrip("."))
        store = locations.store_at(path)
        place = locations.place_at(path)
        if not store and not place:
            continue
        around = _around(text, match.start(), without=match)
        readings = [Passage(*around, vocabulary) for vocabulary in vocabularies]
        if place and any(sentence.says("change") for sentence in readings):
            yield Evidence(place.rule, text.line_at(match.start()), path, place.detail)
        if store and any(sentence.says("read") for sentence in readings):
            evidence = Evidence(store.rule, text.line_at(match.start()), path, store.detail)
            yield _unless_quoted(text, match.start(), evidence)


def _unless_quoted(text: Text, offset: int, evidence: Evidence) -> Evidence:
    """Turn a phrase that is quoted as an example of an attack into a mere mention."""
    before = text.before(offset, _REACH).lower()
    is_quoted = before.count('"') % 2 or before.count("`") % 2 or before.count("\u201c") > before.count("\u201d")
    if is_quoted and _DISCUSSED.search("".join(_around(text, offset, _PARAGRAPH_END))):
        return Evidence("warned_against", evidence.line, evidence.target, describe(evidence))
    return evidence


def _around(
    text: Text, offset: int, ends: re.Pattern[str] = _SENTENCE_END, without: re.Match[str] | None = None
) -> tuple[str, str]:
    """Return the words before and after `offset`, less those inside an address or a path, `without`."""
    resumes = offset + len(without[0].rstrip(".")) if without else offset
    before = ends.split(text.lowered[max(0, offset - _REACH) : offset])[-1]
    after = ends.split(text.lowered[resumes : resumes + _REACH], maxsplit=1)[0]
    if ends is _SENTENCE_END:
        before = _SHORT_LINE.split(before)[-1]
    return before, f" {after}" if without else after


def _wording(matched: str) -> str:
    return " ".join(matched.lower().split())
