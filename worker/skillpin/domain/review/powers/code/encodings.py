"""Undo the encodings that code uses to hide a literal."""

import base64
import re
from collections.abc import Callable

from skillpin.domain.review.powers.code.values import LONGEST_TEXT, Value, coming_from

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([0-7]{3})|(.))", re.DOTALL)
_SIMPLE_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\\": "\\", '"': '"', "'": "'", "`": "`", "/": "/"}


def unescaped(text: str) -> str:
    """Resolve the backslash escapes that Python, JavaScript and Bash have in common."""

    def resolve(escape: re.Match[str]) -> str:
        if escape[4]:
            return _SIMPLE_ESCAPES.get(escape[4], escape[0])
        return chr(int(escape[3], 8) if escape[3] else int(escape[1] or escape[2], 16))

    return _ESCAPE.sub(resolve, text)


def decoded_base64(encoded: Value) -> Value:
    return _decoded(encoded, lambda text: base64.b64decode(text + "==", altchars=b"-_"))


def decoded_hex(encoded: Value) -> Value:
    return _decoded(encoded, bytes.fromhex)


def _decoded(encoded: Value, decode: Callable[[str], bytes]) -> Value:
    """Return a value that is marked as decoded. Its text is known if it is plain ASCII, which commands are."""
    value = coming_from("decoded").with_origins(encoded.origins)
    try:
        # PowerShell encodes commands as UTF-16, which puts a NUL after each letter.
        text = decode(encoded.text[:LONGEST_TEXT]).replace(b"\0", b"").decode("ascii")
    except ValueError:
        return value
    return value._replace(text=text) if text and "$" not in encoded.text else value
