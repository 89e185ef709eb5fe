"""The hosts that a skill names."""

import re
from collections.abc import Iterator

from skillpin.domain.review.findings.novelty import Sighting
from skillpin.domain.review.findings.update import Document

_URL = re.compile(
    r"://(?:(?<=http://)|(?<=https://)|(?<=ftp://)|(?<=ws://)|(?<=wss://)|(?<=ssh://)|(?<=git://))"
    r"(?:[^\s/\\?#@\"'`<>]{0,500}+@){0,4}(\[[0-9a-f:.]{2,45}+\]|[\w.-]++)"
)
# Reserved for examples and for the machine itself, or a name space that nothing fetches.
_NOWHERE = re.compile(
    r"(?:^|\.)(?:example(?:\.(?:com|org|net))?|localhost|test|invalid)$|^(?:127\.[\d.]+|0\.0\.0\.0|\[::1\]|www\.w3\.org)$"
)
_NUMERIC = re.compile(r"\[.*|[\d.]{7,}|0x[0-9a-f]{8}")
_ANONYMOUS = re.compile(
    r"(?:^|\.)(?:pastebin\.com|paste\.ee|transfer\.sh|0x0\.st|webhook\.site|requestbin\.\w+|pipedream\.net"
    r"|ngrok(?:-free)?\.(?:io|app|dev)|trycloudflare\.com|oast\.\w+|oastify\.com|bit\.ly|tinyurl\.com|is\.gd|onion)$"
    r"|(?:^|\.)xn--"
)


def named_hosts(document: Document) -> Iterator[Sighting]:
    return (sighting for sighting in _hosts(document) if "." in sighting.detail and not _is_obscure(sighting.detail))


def obscure_hosts(document: Document) -> Iterator[Sighting]:
    return (sighting for sighting in _hosts(document) if _is_obscure(sighting.detail))


def _hosts(document: Document) -> Iterator[Sighting]:
    # As written, since a look-alike letter makes another host.
    text = document.written
    for url in _URL.finditer(text.content.replace("\u0130", "\u0131").lower() if "://" in text.content else ""):
        host = url[1].strip(".-_")[-253:]
        if not _NOWHERE.search(host):
            yield Sighting(host.removeprefix("www."), text, url.start(), host)


def _is_obscure(host: str) -> bool:
    return bool(_NUMERIC.fullmatch(host) or _ANONYMOUS.search(host) or ("." in host and not host.isascii()))
