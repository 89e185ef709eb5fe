"""Text as the terms that search compares."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

import Stemmer  # type: ignore[import-not-found, unused-ignore]

STEMMER_VERSION: str = Stemmer.version()

_MOST_TERMS = 32
_LONGEST_QUERY = 10_000
_LONGEST_WORD = 64
_ACCENTS = re.compile("[\u0300-\u036f]+")
_WORD = re.compile(r"c\+\+|[cf]#|[^\W_]+")
# Thai, kana, Han and Hangul: spaces do not set their words apart.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_FILLERS = (
    "a about an and are as at be been but by can could did do does for from had has have how i if in into is it its "
    "me my of on or our s should so t than that the their them then there these they this to us was we were what "
    "when where whether which who why will with would you your"
)
_STOP_WORDS = frozenset(_FILLERS.split())


def fold(text: str) -> str:
    """Without letter case, accents or special forms of letters."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()


def count_terms(text: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for chunk, count in Counter(text.split()).items():
        for term in _terms(chunk):
            counts[term] = counts.get(term, 0) + count
    return counts


def terms_in(text: str) -> set[str]:
    return {term for chunk in text.split() for term in _terms(chunk)}


def query_terms(query: str) -> list[str]:
    """Stop words count only when there is nothing else."""
    words = _words(query[:_LONGEST_QUERY])
    telling = [word for word in words if word not in _STOP_WORDS] or words
    return list(dict.fromkeys(_stems(telling)))[:_MOST_TERMS]


def _words(text: str) -> list[str]:
    folded = fold(text)
    return _WORD.findall(folded if folded.isascii() else _UNSPACED.sub(_pairs, folded))


def _pairs(run: re.Match[str]) -> str:
    return f" {' '.join(run[0][at : at + 2] for at in range(max(len(run[0]) - 1, 1)))} "


def _terms(chunk: str) -> list[str]:
    """Splitting at spaces and remembering the pieces is several times as fast as matching every word."""
    return _remembered(chunk) if len(chunk) <= _LONGEST_WORD else _stems(_words(chunk))


@lru_cache(maxsize=50_000)
def _remembered(chunk: str) -> list[str]:
    return _stems(_words(chunk))


def _stems(words: list[str]) -> list[str]:
    # Threads may not share a stemmer, and one without a cache of its own is cheap to make.
    return list(Stemmer.Stemmer("english", 0).stemWords([word[:_LONGEST_WORD] for word in words]))
