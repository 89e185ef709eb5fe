"""Turn the bytes of a file into text. Every reader of files uses this module, so that all of them agree."""

import logging
from typing import NamedTuple

# Latin-1 comes last because it takes the five bytes that Windows-1252 leaves undefined.
_ENCODINGS = ("utf-8", "windows-1252", "latin-1")

# The library logs "could not be decoded" for an empty file.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


class Decoded(NamedTuple):
    """A file's text, without its byte order mark, and the name of the encoding that it was read in."""

    text: str
    encoding: str

    @property
    def is_unicode(self) -> bool:
        """Tell whether the file was read as UTF-8, UTF-16 or UTF-32."""
        return self.encoding.startswith("utf-")

    @property
    def is_wide(self) -> bool:
        """Tell whether the file was read as UTF-16 or UTF-32."""
        return self.encoding.startswith(("utf-16", "utf-32"))


def decode(data: bytes) -> Decoded:
    """Read `data` in the encoding that its byte order mark names, else as UTF-8, else as Windows-1252."""
    from bs4.dammit import UnicodeDammit  # Slow to load, and many commands read no file.

    result = UnicodeDammit(data, user_encodings=_ENCODINGS)
    return Decoded(result.unicode_markup or "", result.original_encoding or "utf-8")
