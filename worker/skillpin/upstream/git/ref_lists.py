"""The two forms in which refs arrive: protocol v2's `ls-refs`, and `git ls-remote`'s output."""

import re
from collections.abc import Iterable

from skillpin.domain.sources.refs import Refs

_OID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_LENGTH = re.compile(rb"[0-9a-f]{4}")


def ls_refs_request(names: Iterable[str]) -> bytes:
    def packet(line: str) -> bytes:
        return b"%04x%s\n" % (len(line.encode()) + 5, line.encode())

    arguments = ["peel", "symrefs", *(f"ref-prefix {name}" for name in names)]
    return packet("command=ls-refs") + b"0001" + b"".join(map(packet, arguments)) + b"0000"


def parse_ls_refs(reply: bytes) -> Refs | None:
    """None unless the reply is whole and well-formed: half a list would make a ref look deleted."""
    commits: dict[str, str] = {}
    default, at = None, 0
    while _LENGTH.match(reply, at):
        length = int(reply[at : at + 4], 16)
        if length == 0:
            return Refs(commits, default)
        oid, *words = reply[at + 4 : at + length].decode(errors="replace").removesuffix("\n").split(" ")
        if not _OID.fullmatch(oid) or not words:
            return None
        attributes = dict(word.partition(":")[::2] for word in words[1:])
        commits[words[0]] = attributes.get("peeled", oid)
        if not _OID.fullmatch(commits[words[0]]):
            return None
        if words[0] == "HEAD":
            default = attributes.get("symref-target")
        at += length
    return None


def parse_ls_remote(output: bytes) -> Refs:
    commits, default = {}, None
    for line in output.decode(errors="replace").split("\n"):
        value, _, name = line.partition("\t")
        if name == "HEAD" and value.startswith("ref: "):
            default = value.removeprefix("ref: ")
        elif _OID.fullmatch(value):
            commits[name.removesuffix("^{}")] = value  # A peeled tag follows the tag itself.
    return Refs(commits, default)
