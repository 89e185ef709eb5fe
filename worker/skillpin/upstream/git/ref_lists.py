"""The two forms in which refs arrive: protocol v2's `ls-refs`, and the output of `git ls-remote`.

Git's protocol is made of packets. Each begins with its own length, as four hexadecimal digits.
"""

import re
from collections.abc import Iterable

from skillpin.domain.sources.refs import Refs

_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PACKET_LENGTH = re.compile(rb"[0-9a-f]{4}")
_LENGTH_DIGITS = 4
_DELIMITER_PACKET = b"0001"
_FLUSH_PACKET = b"0000"


def ls_refs_request(names: Iterable[str]) -> bytes:
    """Build the body of a request for the refs that begin with one of `names`."""
    arguments = ["peel", "symrefs", *(f"ref-prefix {name}" for name in names)]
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
    while _PACKET_LENGTH.match(reply, offset):
        if reply.startswith(_FLUSH_PACKET, offset):
            return Refs(commits, default_branch)
        length = int(reply[offset : offset + _LENGTH_DIGITS], 16)
        payload = reply[offset + _LENGTH_DIGITS : offset + length]
        words = payload.decode(errors="replace").removesuffix("\n").split(" ")
        if len(words) < 2:
            return None
        object_id, name, *rest = words
        attributes = _parse_attributes(rest)
        commit = attributes.get("peeled", object_id)
        if not _OBJECT_ID.fullmatch(object_id) or not _OBJECT_ID.fullmatch(commit):
            return None
        commits[name] = commit
        if name == "HEAD":
            default_branch = attributes.get("symref-target")
        offset += length
    return None


def _parse_attributes(words: list[str]) -> dict[str, str]:
    pairs = (word.partition(":") for word in words)
    return {key: value for key, _, value in pairs}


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
