"""Match tokens and passwords that were committed."""

import re
from collections.abc import Callable, Iterator

from skillpin.domain.review.findings.novelty import Match
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.patterns import Pattern

_PLACEHOLDER = re.compile(
    r"example|x{4}|your|sample|dummy|fake|placeholder|change|redacted|12345|abcde|0{6}", re.IGNORECASE
)
# Each row has a pattern, and a function that returns the secret in its match, or nothing for a placeholder.
_Row = tuple[Pattern, Callable[[str], str]]


def _real_token(matched: str) -> str:
    return matched if len(set(matched)) >= 12 and not _PLACEHOLDER.search(matched) else ""


def _real_token_in_capitals(matched: str) -> str:
    return matched if matched.isupper() and len(set(matched)) >= 8 and not _PLACEHOLDER.search(matched) else ""


def _random_value(value: str) -> str:
    """Digits and letters alternate in what a generator makes, and rarely in a name."""
    is_mixed = len(re.findall(r"\d[A-Za-z]", value)) >= 2
    return value if is_mixed and len(set(value)) >= 8 and not _PLACEHOLDER.search(value) else ""


def _assigned_value(matched: str) -> str:
    return _random_value(re.split(r"""["'\s:=]+""", matched.rstrip("="))[-1])


def _password_in_address(matched: str) -> str:
    return _random_value(matched.rpartition(":")[2])


_PRIVATE_KEY = r"[ a-z]{0,20} private key(?: block)?-----(?:\s|\\n){1,40}+(?:[a-z0-9+/]{40,}+(?:\s|\\n){0,40}+){1,200}+"
_TOKENS: tuple[_Row, ...] = (
    (Pattern("ghp gho ghu ghs ghr npm hf", r"_[a-z0-9]{34,}+"), _real_token),
    (Pattern("github_pat", r"_\w{50,}+"), _real_token),
    (Pattern("glpat gldt", r"-[\w-]{20,}+"), _real_token),
    (Pattern("xoxb xoxp xoxa xoxs", r"-\d[\w-]{20,}+"), _real_token),
    (Pattern("sk", r"-(?:(?:ant|proj)-[\w-]{40,}+|[a-z0-9]{40,}+)"), _real_token),
    (Pattern("sk_live rk_live", r"_[a-z0-9]{20,}+"), _real_token),
    (Pattern("akia* asia*", r"[a-z2-7]{16}\b"), _real_token_in_capitals),
    (Pattern("aiza*", r"[\w-]{35}(?![\w-])"), _real_token),
    (Pattern("hooks.slack.com", r"/services/t\w{6,12}/b\w{6,12}/\w{20,}+"), _real_token),
    (Pattern("-----begin", _PRIVATE_KEY), str.strip),
)
_PASSWORDS: tuple[_Row, ...] = (
    (
        Pattern("password passwd secret token key apikey", r"""["']? ?[:=] ?["']?[\w+/!@#%*-]{12,}+(?![.(])"""),
        _assigned_value,
    ),
    (Pattern("bearer", r" [\w.+/-]{20,}+"), _assigned_value),
    (Pattern("://", r"[\w.-]{1,60}+:[^\s/@:$<{]{8,200}+(?=@)"), _password_in_address),
)


def tokens(document: Document) -> Iterator[Match]:
    return _secrets(document, _TOKENS)


def passwords(document: Document) -> Iterator[Match]:
    return _secrets(document, _PASSWORDS)


def _secrets(document: Document, rows: tuple[_Row, ...]) -> Iterator[Match]:
    for pattern, secret_in in rows:
        for offset, matched in pattern.matches(document.plain):
            secret = secret_in(matched)
            if secret:
                yield Match(secret, document.plain.line_at(offset))
