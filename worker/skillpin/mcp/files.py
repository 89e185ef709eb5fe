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
    """Return the resource URI of one file of a skill."""
    return f"skill://{name}/{quote(path)}"


def parse_uri(uri: str) -> tuple[str, str]:
    """Split a resource URI into the skill's name and the file's path."""
    match = re.fullmatch(r"skill://([^/]+)/([^?#]+)", uri)
    if not match:
        raise Refusal("file_not_found", f"{uri[:200]!r} names no file of a skill. Use skill://NAME/PATH.")
    return match[1], unquote(match[2])


def contents_of(uri: str, path: str, data: bytes) -> TextResourceContents | BlobResourceContents:
    """Wrap a file as text if it is valid UTF-8, and otherwise as base64.

    Hosts check each file's digest, so text must encode back to the same bytes.
    """
    media_type = _TYPES.guess_type(f"/{path}")[0]
    try:
        return TextResourceContents(uri=uri, mime_type=media_type or "text/plain", text=data.decode())
    except UnicodeDecodeError:
        blob = base64.b64encode(data).decode()
        return BlobResourceContents(uri=uri, mime_type=media_type or "application/octet-stream", blob=blob)
