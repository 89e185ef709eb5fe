"""Make text from a repository safe to store, to show and to compare."""

import re
import unicodedata

_NOT_PLAIN = re.compile(r"[^ -~]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Letters and marks by category, yet they draw nothing: fillers, a joiner and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0d\U000e0100-\U000e01ef]")
_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which PostgreSQL refuses."""
    return _UNSTORABLE.sub("\ufffd", text)


def visible(text: str, keep: str = "", wrap: str = "{}") -> str:
    """Spell out control, bidirectional and invisible characters, except those in `keep`.

    `wrap` is a format that is put around each escape, such as `<{}>`.
    """
    if not _NOT_PLAIN.search(text):
        return text
    # Each distinct character is judged once: a file may hold millions of them.
    hidden = (char for char in set(text).difference(keep) if _is_hidden(char))
    escapes = {ord(char): wrap.format(char.encode("unicode_escape").decode()) for char in hidden}
    return text.translate(escapes) if escapes else text


def _is_hidden(char: str) -> bool:
    if " " <= char <= "~":
        return False
    return unicodedata.category(char) in _HIDDEN_CATEGORIES or bool(_BLANK.match(char))


def clean_reason(text: str | None) -> str | None:
    """Trim a typed reason. One that shows nothing, such as a row of spaces, is no reason and gives None."""
    if not text or all(char.isspace() or _is_hidden(char) for char in text):
        return None
    return text.strip()


def folded(text: str) -> str:
    """Return the form in which texts are compared when letter case and the way of encoding accents do not count."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
