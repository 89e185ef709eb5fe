"""Split a text into words, in order to compare what two skills are about."""

import re

# Chinese and Japanese have no spaces, so each character counts as a word.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[^\\W_{_IDEOGRAPHS}]+|[{_IDEOGRAPHS}]")
_ENDING = re.compile(r"(?<=\w{3})(?:ings?|ed|es|(?<!s)s|e)$")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after all also an and any are as ask asked asks at be before by can do for from has have help helps
        how i if in into is it its need needs not of on or s should skill skills such that the their them they this to
        use used user users uses using want wants what when whenever which will with you your""",
    )
)


def words(text: str) -> list[str]:
    """Return the words of a text in order, without letter case."""
    return _WORD.findall(text.casefold())


def topic_words(text: str) -> set[str]:
    """Return the distinct words of a text, without those that any description has."""
    return set(words(text)) - _STOP_WORDS


def stem(word: str) -> str:
    """Cut off a word's ending, so that `review`, `reviews` and `reviewing` compare equal."""
    return _ENDING.sub("", word)
