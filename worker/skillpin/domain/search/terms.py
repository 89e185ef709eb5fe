"""Turn text into terms: the folded and stemmed words that search compares."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

import Stemmer  # type: ignore[import-not-found, unused-ignore]

STEMMER_VERSION: str = Stemmer.version()

_MAX_QUERY_TERMS = 32
_MAX_QUERY_LENGTH = 10_000
_MAX_WORD_LENGTH = 64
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
    """Remove letter case, accents and special forms of letters."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text)
    without_accents = _ACCENTS.sub("", decomposed)
    return unicodedata.normalize("NFC", without_accents).casefold()


def count_terms(text: str) -> dict[str, int]:
    """Count how often each term occurs in a text."""
    counts: dict[str, int] = {}
    for chunk, count in Counter(text.split()).items():
        for term in _terms(chunk):
            counts[term] = counts.get(term, 0) + count
    return counts


def terms_in(text: str) -> set[str]:
    """Return the distinct terms of a text."""
    return {term for chunk in text.split() for term in _terms(chunk)}


def query_terms(query: str) -> list[str]:
    """Return the distinct terms of a query, in order. Stop words count only when there is nothing else."""
    words = _words(query[:_MAX_QUERY_LENGTH])
    keywords = [word for word in words if word not in _STOP_WORDS]
    distinct_terms = list(dict.fromkeys(_stems(keywords or words)))
    return distinct_terms[:_MAX_QUERY_TERMS]


def _words(text: str) -> list[str]:
    folded = fold(text)
    if not folded.isascii():
        folded = _UNSPACED.sub(_bigrams, folded)
    return _WORD.findall(folded)


def _bigrams(match: re.Match[str]) -> str:
    """Split a run of a script without spaces into overlapping pairs of characters, which stand in for words."""
    run = match[0]
    starts = range(max(len(run) - 1, 1))
    bigrams = " ".join(run[start : start + 2] for start in starts)
    return f" {bigrams} "


def _terms(chunk: str) -> list[str]:
    """Return the terms of a chunk of text without spaces. Caching chunks is several times as fast as matching words."""
    return _cached_terms(chunk) if len(chunk) <= _MAX_WORD_LENGTH else _stems(_words(chunk))


@lru_cache(maxsize=50_000)
def _cached_terms(chunk: str) -> list[str]:
    return _stems(_words(chunk))


def _stems(words: list[str]) -> list[str]:
    # Threads may not share a stemmer, and one without a cache of its own is cheap to make.
    return list(Stemmer.Stemmer("english", 0).stemWords([word[:_MAX_WORD_LENGTH] for word in words]))
