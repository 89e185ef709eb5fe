"""A skill's files as resources: their URIs and their contents."""

import base64
import mimetypes
import re
from urllib.parse import quote, unquote

from mcp.types import BlobResourceContents, TextResourceContents

from skillpin.errors import Refusal

# Without the machine's own table, so that every installation answers alike.
_TYPES = mimetypes.MimeTypes()
_TYPES.add_type("text/markdown", ".md")


def uri_of(name: str, path: str) -> str:
    return f"skill://{name}/{quote(path)}"


def parse_uri(uri: str) -> tuple[str, str]:
    """The skill's name and the file's path."""
    if not (match := re.fullmatch(r"skill://([^/]+)/([^?#]+)", uri)):
        raise Refusal("file_not_found", f"{uri[:200]!r} names no file of a skill. Use skill://NAME/PATH.")
    return match[1], unquote(match[2])


def contents_of(uri: str, path: str, data: bytes) -> TextResourceContents | BlobResourceContents:
    """Text only if encoding it again gives the same bytes, since hosts check each file's digest."""
    kind = _TYPES.guess_type(f"/{path}")[0]
    try:
        return TextResourceContents(uri=uri, mime_type=kind or "text/plain", text=data.decode())
    except UnicodeDecodeError:
        blob = base64.b64encode(data).decode()
        return BlobResourceContents(uri=uri, mime_type=kind or "application/octet-stream", blob=blob)
