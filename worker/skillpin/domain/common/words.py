"""The words of a text, for telling what it is about."""

import re

# Chinese and Japanese have no spaces, so each character counts as a word.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[^\\W_{_IDEOGRAPHS}]+|[{_IDEOGRAPHS}]")
_ENDING = re.compile(r"(?<=\w{3})(?:ings?|ed|es|(?<!s)s|e)$")
_EMPTY = frozenset(
    re.findall(
        r"\w+",
        """a about after all also an and any are as ask asked asks at be before by can do for from has have help helps
        how i if in into is it its need needs not of on or s should skill skills such that the their them they this to
        use used user users uses using want wants what when whenever which will with you your""",
    )
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def topic_words(text: str) -> set[str]:
    """Less the words that any description has."""
    return set(words(text)) - _EMPTY


def stem(word: str) -> str:
    """Enough for `review`, `reviews` and `reviewing` to meet."""
    return _ENDING.sub("", word)
