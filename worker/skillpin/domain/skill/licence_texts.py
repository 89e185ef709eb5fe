"""Recognize a licence by its text.

The words must be the licence's own, apart from its title and who holds the copyright. A matcher that goes by
similarity would call the MIT licence with "No commercial use." below it MIT.
"""

import re
from functools import cache
from itertools import dropwhile

from skillpin.domain.common.decoding import decode
from skillpin.domain.skill.spdx import UNKNOWN, expression_of

MAX_LICENCE_BYTES = 100 << 10

_NOTICE = re.compile(r"[\s#*_>]{0,40}(?:copyright:? {0,3}(?:\(c\)|©|\d{4}|[\[{<])|©|\(c\) \d{4}).{0,150}")
_CONDITION = re.compile(
    r"\b(?:no|not|non\w*|never|only|may|must|shall|except|unless|without|subject|terms|use[sd]?|licen[cs]\w+"
    r"|commercial\w*|proprietary|confidential|internal|prohibit\w*|forbid\w*|restrict\w*|requir\w*|\w*distribut\w*)\b"
)
_TITLE_WORDS = frozenset(("the", "license", "mit", "isc", "bsd", "clause", "new", "simplified", "expat"))
# The places at which the BSD and MIT licences name the holder.
_HOLDER = re.compile(
    r"(neither the name of|software is provided by|in no event shall) ((?:\w+ ){1,8}?)(?=nor the names|as is|be liable)"
)
_END_OF_TERMS = "end of terms and conditions"


def licence_of_text(data: bytes) -> str:
    """Return the SPDX id of the licence that a file holds, or `unknown`."""
    if len(data) > MAX_LICENCE_BYTES:
        return UNKNOWN
    known = _ids_by_wording().get(_wording(decode(data).text))
    return (known and expression_of(known)) or UNKNOWN


@cache
def _ids_by_wording() -> dict[str, str]:
    from identify.vendor.licenses import LICENSES  # Most commands meet no licence.

    ids = {}
    for spdx_id, text in LICENSES:
        wording = _wording(text)
        ids[wording] = spdx_id
        # Many leave out the appendix on how to apply the licence.
        terms, end, _ = wording.partition(_END_OF_TERMS)
        ids[terms + end] = spdx_id
        ids[terms.strip()] = spdx_id
    return ids


def _wording(text: str) -> str:
    """Reduce a text to the words that state its terms."""
    lines = [line for line in text.lower().splitlines() if not _is_copyright_notice(line)]
    kept = " ".join(lines).replace("licence", "license").replace("https:", "http:")
    unnumbered = re.sub(r"\b\d\b", " ", kept)  # Clauses have bullets as often as numbers.
    words = " ".join(re.findall(r"[^\W_]+", unnumbered)).replace("all rights reserved", "").split()
    return _HOLDER.sub(_without_holder, " ".join(dropwhile(_TITLE_WORDS.__contains__, words)))


def _is_copyright_notice(line: str) -> bool:
    return bool(_NOTICE.fullmatch(line)) and not _CONDITION.search(line)


def _without_holder(place: re.Match[str]) -> str:
    return place[0] if _CONDITION.search(place[2]) else f"{place[1]} "
