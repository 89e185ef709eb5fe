"""The two forms in which refs arrive: protocol v2's `ls-refs`, and the output of `git ls-remote`.

Git's protocol is made of packets. Each begins with its own length, as four hexadecimal digits.
"""

import re
from collections.abc import Iterable

from skillpin.domain.sources.refs import Refs

_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PACKET_LENGTH = re.compile(r"[0-9a-f]{4}")
_ID = r"([0-9a-f]{40}(?:[0-9a-f]{24})?)"
# An attribute that this does not know is skipped. A repository can have many thousands of these lines.
_REF_LINE = re.compile(rf"{_ID} ([^ \n]++)(?: (?:symref-target:([^ \n]*+)|peeled:{_ID}|(?!peeled:)[^ \n]*+))*\n?")
_LENGTH_DIGITS = 4
_DELIMITER_PACKET = b"0001"
_FLUSH_PACKET = b"0000"


def ls_refs_request(names: Iterable[str]) -> bytes:
    """Build the body of a request for the refs that begin with one of `names`, which may end in `*`."""
    arguments = ["peel", "symrefs", *(f"ref-prefix {name.removesuffix('*')}" for name in names)]
    packets = [_packet("command=ls-refs"), _DELIMITER_PACKET, *map(_packet, arguments), _FLUSH_PACKET]
    return b"".join(packets)


def _packet(line: str) -> bytes:
    payload = f"{line}\n".encode()
    return b"%04x%s" % (_LENGTH_DIGITS + len(payload), payload)


def parse_ls_refs(reply: bytes) -> Refs | None:
    """Read the reply to `ls-refs`. Return None if it is cut off or malformed, since a missing ref looks deleted."""
    commits: dict[str, str] = {}
    default_branch = None
    offset = 0
    # Latin-1 gives one character for each byte, so the packets' lengths still hold.
    text = reply.decode("latin-1")
    while not reply.startswith(_FLUSH_PACKET, offset):
        if not _PACKET_LENGTH.match(text, offset):
            return None
        end = offset + int(text[offset : offset + _LENGTH_DIGITS], 16)
        ref = _REF_LINE.fullmatch(text, offset + _LENGTH_DIGITS, end)
        if not ref:
            return None
        object_id, name, target, peeled = ref.groups()
        commits[name if name.isascii() else _as_utf8(name)] = peeled or object_id
        if name == "HEAD":
            default_branch = target and _as_utf8(target)
        offset = end
    return Refs(commits, default_branch)


def _as_utf8(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")


def parse_ls_remote(output: bytes) -> Refs:
    """Read the output of `git ls-remote`."""
    commits = {}
    default_branch = None
    for line in output.decode(errors="replace").split("\n"):
        value, _, name = line.partition("\t")
        if name == "HEAD" and value.startswith("ref: "):
            default_branch = value.removeprefix("ref: ")
        elif _OBJECT_ID.fullmatch(value):
            commits[name.removesuffix("^{}")] = value  # A tag's commit comes after the tag, and replaces it.
    return Refs(commits, default_branch)
