"""Match the hosts that a skill names."""

import re
from collections.abc import Iterator

from skillpin.domain.review.findings.novelty import Match
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.inventory import named_hosts

# Reserved for examples, or a name space that nothing fetches.
_NOWHERE = re.compile(r"(?:^|\.)example\.(?:com|org|net)$|^www\.w3\.org$")
_NUMERIC = re.compile(r"\[.*|[\d.]{7,}|0x[0-9a-f]{8}")
_ANONYMOUS = re.compile(
    r"(?:^|\.)(?:pastebin\.com|paste\.ee|transfer\.sh|0x0\.st|webhook\.site|requestbin\.\w+|pipedream\.net"
    r"|ngrok(?:-free)?\.(?:io|app|dev)|trycloudflare\.com|oast\.\w+|oastify\.com|bit\.ly|tinyurl\.com|is\.gd|onion)$"
    r"|(?:^|\.)xn--"
)


def ordinary_hosts(document: Document) -> Iterator[Match]:
    return (match for match in _hosts(document) if "." in match.detail and not _is_obscure(match.detail))


def obscure_hosts(document: Document) -> Iterator[Match]:
    return (match for match in _hosts(document) if _is_obscure(match.detail))


def _hosts(document: Document) -> Iterator[Match]:
    for host, line in named_hosts(document).items():
        if not _NOWHERE.search(host):
            yield Match(host.removeprefix("www."), line, host, host)


def _is_obscure(host: str) -> bool:
    return bool(_NUMERIC.fullmatch(host) or _ANONYMOUS.search(host) or not host.isascii())
