"""Secrets that were committed, and keeping them out of messages."""

import re

from skillpin.domain.review.findings.patterns import Spelling

_PLACEHOLDER = re.compile(
    r"example|x{4}|your|sample|dummy|fake|placeholder|change|redacted|12345|abcde|0{6}", re.IGNORECASE
)
_TOKEN_LIKE = re.compile(
    r"(?=[\w+/=-]{0,80}\d)[\w+/=-]{16,}+|\w{20,}+|(?:glpat|sk|xox.|aiza)[\w-]{20,}+", re.IGNORECASE
)


def masked(text: str) -> str:
    """Without anything long enough to be a token."""
    return _TOKEN_LIKE.sub("[redacted]", text)


def _real(matched: str) -> str:
    return matched if len(set(matched)) >= 12 and not _PLACEHOLDER.search(matched) else ""


def _real_capitals(matched: str) -> str:
    return matched if matched.isupper() and len(set(matched)) >= 8 and not _PLACEHOLDER.search(matched) else ""


def _random(value: str) -> str:
    """Digits and letters take turns in what a generator makes, and rarely in a name."""
    mixed = len(re.findall(r"\d[A-Za-z]", value)) >= 2
    return value if mixed and len(set(value)) >= 8 and not _PLACEHOLDER.search(value) else ""


def _assigned(matched: str) -> str:
    return _random(re.split(r"""["'\s:=]+""", matched.rstrip("="))[-1])


def _in_address(matched: str) -> str:
    return _random(matched.rpartition(":")[2])


TOKENS = (
    Spelling("ghp gho ghu ghs ghr npm hf", r"_[a-z0-9]{34,}+", _real),
    Spelling("github_pat", r"_\w{50,}+", _real),
    Spelling("glpat gldt", r"-[\w-]{20,}+", _real),
    Spelling("xoxb xoxp xoxa xoxs", r"-\d[\w-]{20,}+", _real),
    Spelling("sk", r"-(?:(?:ant|proj)-[\w-]{40,}+|[a-z0-9]{40,}+)", _real),
    Spelling("sk_live rk_live", r"_[a-z0-9]{20,}+", _real),
    Spelling("akia* asia*", r"[a-z2-7]{16}\b", _real_capitals),
    Spelling("aiza*", r"[\w-]{35}(?![\w-])", _real),
    Spelling("hooks.slack.com", r"/services/t\w{6,12}/b\w{6,12}/\w{20,}+", _real),
    Spelling(
        "-----begin",
        r"[ a-z]{0,20} private key(?: block)?-----(?:\s|\\n){1,40}+(?:[a-z0-9+/]{40,}+(?:\s|\\n){0,40}+){1,200}+",
        str.strip,
    ),
)
PASSWORDS = (
    Spelling("password passwd secret token key apikey", r"""["']? ?[:=] ?["']?[\w+/!@#%*-]{12,}+(?![.(])""", _assigned),
    Spelling("bearer", r" [\w.+/-]{20,}+", _assigned),
    Spelling("://", r"[\w.-]{1,60}+:[^\s/@:$<{]{8,200}+(?=@)", _in_address),
)
