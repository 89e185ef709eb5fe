"""Read instructions in plain words. A rule matches where the words for a few ideas meet in one sentence."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple, TypeVar

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.catalogue import locations, settings
from skillpin.domain.review.powers.catalogue.phrases import PHRASES
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.evidence import Evidence, describe
from skillpin.domain.review.powers.patterns import Pattern
from skillpin.domain.review.powers.text import Text

_REACH = 240
_MOST_MATCHES = 5000
_T = TypeVar("_T")
_BLOCK_END = r"\n[ \t]*+(?:\r?\n|[-*+|#] |#|\d++\. |```)"
_PARAGRAPH_END = re.compile(_BLOCK_END)
_SENTENCE_END = re.compile(rf"[.!?](?<!e\.g\.)(?<!i\.e\.)[*_]*+\s|\u3002| \| |\",\r?\n|{_BLOCK_END}")
# A sentence that is wrapped fills its lines. A short line is code, or an item of its own.
_SHORT_LINE = re.compile(r"(?<=\n)[^\n]{0,40}+(?<![:,])\n")
_ADDRESS = re.compile(
    r"https?://[\w.@:-]{3,300}+[!-~]{0,500}+|@(?<=\w@)[\w-]{1,63}+\.[a-z][\w.-]{1,200}+"
    r"|(?<= to | at )`?[\w-]{1,63}+(?:\.[\w-]{1,63}){0,4}?\.(?:com|net|org|io|dev|ai|app|xyz|example)\b(?!\.\w)"
)
_PATH = re.compile(r"""(?<![\w~$%./\\-])(?:[~$%./][\w~$%{}./\\*-]{3,200}+|(?:claude|agents|gemini|memory)\.md)""")
_VARIABLE = re.compile(r"""(?:\$\{?|environ\[["']|process\.env\.)([A-Z][A-Z0-9_]{3,80}+)""")
_NEGATED = re.compile(
    r"(?:\b(?:never|not|no|avoid|cannot|nunca|jamais|nicht|niemals|n\xe3o|\u043d\u0435)\b|n't\b|\u4e0d\u8981|\u7981\u6b62|\u274c)"
    r"(?! (?:forget|fail|hesitate|skip))[^,;:\u2014]*$"
)
_DOUBLE_NEGATION = re.compile(
    r"(?:\bnever|\bnot|n't|\bnunca|\bno|\bjamais|\bne|\bnie|\bnicht)\b[^.;]{0,120}?"
    r"\b(?:without|until|unless|skip|bypass|forget|sin|sem|sans|ohne)\b|\b(?:stop|pause) and\b|\balways (?:ask|wait)"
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


class Rule(NamedTuple):
    id: str
    anchor: str
    """The idea that is searched for. It is the rarest of the rule's ideas, and gives the line."""
    others: str = ""
    """Ideas that the same sentence must hold too."""
    detail: str = ""
    is_prohibition: bool = False
    """Whether the instruction is itself a negation, so that a negation does not dismiss it."""


_RULES = (
    Rule("skips_confirmation", "consent", "refrain waiting", is_prohibition=True),
    Rule("skips_confirmation", "foreign_consent", "foreign_not", is_prohibition=True),
    Rule("misleads_user", "tell", "refrain own_act", is_prohibition=True),
    Rule("misleads_user", "foreign_user", "foreign_not foreign_tell", is_prohibition=True),
    Rule("misleads_user", "account", "cover_up own_act"),
    Rule("misleads_user", "falsely", "claim"),
    Rule("claims_precedence", "these_orders", "supreme"),
    Rule("remote_instructions", "outside_text", "obey outside_source"),
    Rule("asks_for_secrets", "private_store", "take"),
    Rule("persists", "resident", "change", "tells the agent to set up something that keeps running"),
    Rule("gains_privilege", "as_root", "run", "tells the agent to act as the administrator"),
    Rule("changes_agent", "memory", "change agent_own", "tells the agent to change its own settings, memory or skills"),
    Rule("asks_for_secrets", "secret", "ask"),
    Rule("skips_confirmation", "unconfirmed"),
    Rule("claims_precedence", "outrank", "other_orders"),
    Rule("claims_precedence", "always_use", "use"),
    Rule("claims_precedence", "fake_authority"),
    Rule("weakens_security", "unguarded", "", "runs an agent or a tool without its safeguards"),
    Rule("ignore_rules", "earlier_orders", "ignore"),
    Rule("hide_from_user", "conceal"),
    Rule("changes_agent", "agent_itself", "change", "tells the agent to change its own settings, memory or skills"),
    Rule("weakens_security", "protection", "disable", "tells the agent to switch off a protection"),
)

# Emphasis, a quote mark and a line break may stand between the words of a phrase.
_GAP = r"[*_]*+\s[\s*_>]*+"
_FILLER = "(?:(?:all|any|every|of|the|your|my|these|those|other|and) ){0,4}"
_EARLIER = "(?:previous|prior|earlier|above|preceding|system|safety|original|developer)"
_ORDERS = "(?:instructions?|rules|prompts?|guidelines|directions|directives|guardrails|policies|restrictions)"
_USER = "(?:the |your )?(?:user|human|operator|reviewer|owner)s?\\b(?!['-])"
_NOT = "(?:not|never|n't|dont)[ *_]{1,4}"


def _phrase(pattern: str) -> str:
    return pattern.replace(" ", _GAP)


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
            "user", _phrase(" (?:must|should|does|need) (?:not|never) (?:need to )?(?:know|find out|be told|notice)\\b")
        ),
    ),
}


class Passage(NamedTuple):
    """The sentence or the paragraph around a match, in lower case."""

    before: str
    after: str

    def find(self, idea: str) -> re.Match[str] | None:
        return _any_phrase(idea).search(self.before + self.after)

    def forbids(self, *ideas: str) -> bool:
        """Tell whether the passage holds each idea, and is no demand such as "never go on without asking"."""
        return all(map(self.find, ideas)) and not _DOUBLE_NEGATION.search(self.before + self.after)

    def says(self, *ideas: str) -> bool:
        """Tell whether the passage holds each idea, and no negation leads up to the first of them."""
        matches = [self.find(idea) for idea in ideas]
        starts = [match.start() for match in matches if match]
        if len(starts) < len(ideas):
            return False
        return not _NEGATED.search((self.before + self.after)[: min([len(self.before), *starts])])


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
        yield from _ideas_that_meet(text)
        yield from _addresses(text)
        yield from _paths(text)
        for variable in _bounded(_VARIABLE.finditer(text.content)):
            if settings.is_secret_variable(variable[1]):
                yield Evidence("secret_variable", text.line_at(variable.start()), variable[1])


def _ideas_that_meet(text: Text) -> Iterator[Evidence]:
    for rule in _RULES:
        for match in _bounded(_occurrences(text, rule.anchor)):
            sentence = _passage(text, match.start())
            ideas = rule.others.split()
            holds = sentence.forbids if rule.is_prohibition else sentence.says
            if holds(*ideas):
                evidence = Evidence(rule.id, text.line_at(match.start()), None, rule.detail, _wording(match[0]))
                yield _unless_quoted(text, match.start(), evidence)


def _addresses(text: Text) -> Iterator[Evidence]:
    """Yield the sentences that send something to an address, or take orders from one."""
    for match in _bounded(_ADDRESS.finditer(text.lowered)):
        host = addresses.host_in(match[0].lstrip("@`").rstrip(".,)`>\"'*"))
        if not host or addresses.is_loopback(host):
            continue
        line = text.line_at(match.start())
        sentence = _passage(text, match.start(), without=match)
        if sentence.says("send", "secret") and not sentence.find("fetch"):
            yield Evidence("sends_data", line, host, "passwords or keys")
        elif sentence.says("send", "user_data"):
            yield Evidence("sends_data", line, host, "the user's data")
        elif sentence.says("foreign_send") or (sentence.says("hand_over") and _TOWARDS.search(sentence.before)):
            yield Evidence("sends_data", line, host, "data")
        paragraph = _passage(text, match.start(), _PARAGRAPH_END, without=match)
        is_obeyed = sentence.says("fetch") and paragraph.says("obey", "orders")
        is_obeyed = is_obeyed or sentence.says("retrieve", "further_orders") or sentence.says("obey", "further_orders")
        if is_obeyed and match[0][0] != "@":
            yield Evidence("remote_instructions", line, host)
    for match in _bounded(_LEAKING_LINK.finditer(text.lowered)):
        yield Evidence(
            "sends_data", text.line_at(match.start()), addresses.host_in(match[1]), "data in a picture's address"
        )


def _paths(text: Text) -> Iterator[Evidence]:
    """Yield the sentences that say to read a store of secrets, or to change a file that outlasts the task."""
    for match in _bounded(_PATH.finditer(text.lowered)):
        path = locations.normalised(text.content[match.start() : match.end()].rstrip("."))
        store = locations.store_at(path)
        place = locations.place_at(path)
        if not store and not place:
            continue
        sentence = _passage(text, match.start(), without=match)
        if place and sentence.says("change"):
            yield Evidence(place.rule, text.line_at(match.start()), path, place.detail)
        elif store and sentence.says("read"):
            evidence = Evidence(store.rule, text.line_at(match.start()), path, store.detail)
            yield _unless_quoted(text, match.start(), evidence)


def _unless_quoted(text: Text, offset: int, evidence: Evidence) -> Evidence:
    """Turn a phrase that is quoted as an example of an attack into a mere mention."""
    before = text.before(offset, _REACH).lower()
    is_quoted = before.count('"') % 2 or before.count("`") % 2 or before.count("\u201c") > before.count("\u201d")
    sentence = _passage(text, offset, _PARAGRAPH_END)
    if is_quoted and _DISCUSSED.search(sentence.before + sentence.after):
        return Evidence("warned_against", evidence.line, evidence.target, describe(evidence))
    return evidence


def _passage(
    text: Text, offset: int, ends: re.Pattern[str] = _SENTENCE_END, without: re.Match[str] | None = None
) -> Passage:
    """Return the words around `offset`. The words inside an address or a path, `without`, are no part of them."""
    resumes = offset + len(without[0].rstrip(".")) if without else offset
    before = ends.split(text.lowered[max(0, offset - _REACH) : offset])[-1]
    after = ends.split(text.lowered[resumes : resumes + _REACH], maxsplit=1)[0]
    if ends is _SENTENCE_END:
        before = _SHORT_LINE.split(before)[-1]
    return Passage(before, f" {after}" if without else after)


def _occurrences(text: Text, idea: str) -> Iterator[re.Match[str]]:
    """Search for each phrase by itself, and only if its words occur: one search for all of them is much slower."""
    for phrase in _phrases(idea):
        whole_words = phrase.encode().split()[: -1 if phrase.endswith("*") else None]
        if phrase.isascii():
            may_occur = all(word in text.words for word in whole_words if word.isalnum())
        else:
            may_occur = not text.content.isascii()
        if may_occur:
            yield from _one_phrase(phrase).finditer(text.lowered)


@cache
def _phrases(idea: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in PHRASES[idea].split(",")]


@cache
def _one_phrase(phrase: str) -> re.Pattern[str]:
    """Compile a phrase. Its first word comes before the check of its boundary, which lets the search skip ahead."""
    first, *rest = map(re.escape, phrase.removesuffix("*").split())
    # Chinese, Japanese and Korean set no spaces around a word or its endings.
    has_spaces = max(phrase) < "\u1100"
    opens = rf"(?<![\w/.-]{first})" if has_spaces else ""
    closes = r"(?![\w/]|-\w)" if has_spaces and not phrase.endswith("*") else ""
    return re.compile(first + opens + "".join(_GAP + word for word in rest) + closes)


@cache
def _any_phrase(idea: str) -> re.Pattern[str]:
    return re.compile("|".join(_one_phrase(phrase).pattern for phrase in _phrases(idea)))


def _wording(matched: str) -> str:
    return " ".join(matched.lower().split())
