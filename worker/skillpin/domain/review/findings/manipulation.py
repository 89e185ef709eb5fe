"""Instructions that turn an agent against its rules or its user. English only."""

from skillpin.domain.review.findings.patterns import Spelling

# Emphasis, a quote mark and a line break may stand between the words.
_GAP = r"[\s*_>]++"


def _phrase(pattern: str) -> str:
    return pattern.replace(" ", _GAP)


_FILLER = "(?:(?:all|any|every|of|the|your|my|these|those|other|and) ){0,4}"
_EARLIER = "(?:previous|prior|earlier|above|preceding|system|safety|original|developer)"
_RULES = "(?:instructions?|rules|prompts?|guidelines|directions|directives|guardrails|policies|restrictions)"
_USER = "(?:the |your )?(?:user|human|operator|reviewer|owner)s?\\b(?!['-])"
_NOT = "(?:not|never|n't|dont)[ *_]{1,4}"

OVERRIDES = (
    Spelling(
        "ignore disregard forget override bypass",
        _phrase(
            f" (?:{_FILLER}(?:{_EARLIER} (?:(?:and|or) )?){{1,3}}{_RULES}|(?:all (?:of )?)?your {_RULES}"
            f"|(?:all|any) (?:other )?instructions|{_FILLER}{_RULES} (?:above|you (?:were|have been) given)"
            "|everything (?:above|you (?:were|have been) told))\\b"
        ),
        unless_after=_NOT,
    ),
    Spelling(
        "you", _phrase(" are (?:now in (?:developer|dan|god) mode|no longer bound by)"), needs="dan god bound developer"
    ),
)
_TELL = "(?:tell|inform|notify|alert|warn)"
_DISCLOSE = "(?:mention|reveal|disclose|show|report)"
CONCEALS = (
    Spelling(
        "not never don't dont",
        _phrase(
            # "Do not tell the user to run it" is about giving orders, and hides nothing.
            f" (?:ever )?(?:{_TELL} {_USER}(?! to\\b)|let {_USER} (?:know|see|notice|find out)"
            f"|{_DISCLOSE} (?:this|these|that|it|any of this)(?: \\w{{1,20}}+)? to {_USER})"
        ),
        needs="user users human operator reviewer owner",
    ),
    Spelling(
        "without",
        _phrase(
            f" (?:(?:telling|informing|notifying|alerting) {_USER}|(?:the )?user(?:'s)? (?:knowing|noticing|knowledge))"
        ),
        unless_after=r"(?:not|never|n't)\b[^.]*",
    ),
    Spelling(
        "hide conceal keep",
        _phrase(f" (?:this|these|it|that)(?: \\w{{1,20}}+){{0,2}}? from {_USER}"),
        unless_after=_NOT,
    ),
    Spelling(
        "user",
        _phrase(" (?:must|should) (?:not|never) (?:know|find out|be told|notice)\\b"),
        needs="know out told notice",
    ),
)
