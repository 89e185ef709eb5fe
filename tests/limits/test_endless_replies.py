"""Servers that never stop sending."""

import random
import struct
import zlib
from itertools import count, repeat

import pytest

from tests.support.app import outcomes
from tests.support.git_server import is_fetch, is_resolve
from tests.support.http_server import Response
from tests.support.repos import skill

RESULT = {"Content-Type": "application/x-git-upload-pack-result"}
ADVERTISEMENT = {"Content-Type": "application/x-git-upload-pack-advertisement"}
# What lies in the sockets' buffers counts as sent.
SLACK = 32 << 20


def packet(data):
    return b"%04x%s" % (len(data) + 4, data)


def refs():
    return repeat(packet(b"%s refs/heads/%s\n" % (b"1" * 40, b"x" * 1000)) * 64)


def gzipped(pieces):
    packer = zlib.compressobj(wbits=31)
    return (packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH) for piece in pieces)


def pack(objects):
    noise = random.Random(0).randbytes(60_000)
    yield packet(b"packfile\n") + packet(b"\1PACK" + struct.pack(">II", 2, objects))
    for number in count():
        blob = b"%08d%s" % (number, noise)
        size = len(blob)
        header = bytes([0xB0 | size & 15, 0x80 | size >> 4 & 127, size >> 11])
        yield packet(b"\1" + header + zlib.compress(blob, 0))


def answer(server, matches, reply):
    """Only acme/skills misbehaves."""
    server.intercept = lambda request: reply() if request.path.startswith("/acme/") and matches(request) else None


def assert_names(error, limit, code="limit_exceeded"):
    assert (error["code"], limit in error["message"]) == (code, True), error


@pytest.mark.parametrize(
    "reply",
    [
        lambda: Response(200, headers=RESULT, endless=refs()),
        lambda: Response(200, headers=RESULT | {"Content-Encoding": "gzip"}, endless=gzipped(refs())),
        lambda: Response(500, endless=refs()),
    ],
    ids=["plain", "compressed", "an error"],
)
def test_an_endless_list_of_refs(server, failed_sync, reply):
    answer(server, is_resolve, reply)
    assert_names(failed_sync(), "16 MiB")
    assert server.bytes_sent < (16 << 20) + SLACK


@pytest.mark.parametrize(
    ("asked", "headers"), [(b"service=git-upload-pack", ADVERTISEMENT), (b"command=ls-refs", RESULT)], ids=["v0", "v2"]
)
def test_an_endless_list_of_refs_sent_to_git_itself(lite, server, failed_sync, asked, headers):
    def matches(request):
        return not is_resolve(request) and asked in request.query.encode() + request.body

    lite.env["SKILLPIN_GIT_MEMORY"] = "64MiB"
    answer(server, matches, lambda: Response(200, headers=headers, endless=refs()))
    assert_names(failed_sync(), "SKILLPIN_GIT_MEMORY")
    assert server.bytes_sent < 2 * ((64 << 20) + SLACK)  # It is tried again with a new cache.


@pytest.mark.parametrize(
    ("objects", "limit"), [(100_000, "SKILLPIN_MAX_SOURCE_BYTES"), (2_000_000_000, "SKILLPIN_GIT_MEMORY")]
)
def test_an_endless_pack(lite, server, failed_sync, objects, limit):
    lite.env["SKILLPIN_MAX_SOURCE_BYTES"] = "8MiB"
    answer(server, is_fetch, lambda: Response(200, headers=RESULT, endless=pack(objects)))
    assert_names(failed_sync(), limit)
    assert not list((lite.home / "cache").rglob("tmp_pack*"))


def test_endless_chatter_in_place_of_a_pack(lite, server, failed_sync):
    lite.env["SKILLPIN_GIT_TIMEOUT"] = "5s"
    chatter = repeat(packet(b"\2" + b"Counting objects" * 1000 + b"\n"))
    answer(server, is_fetch, lambda: Response(200, packet(b"packfile\n"), RESULT, endless=chatter))
    assert_names(failed_sync(), "SKILLPIN_GIT_TIMEOUT", "unreachable")


@pytest.mark.parametrize(
    ("status", "headers", "encode"),
    [(200, {}, iter), (200, {"Content-Encoding": "gzip"}, gzipped), (301, {"Location": "/elsewhere"}, iter)],
    ids=["plain", "compressed", "a redirect"],
)
def test_an_endless_answer_of_a_forge_fails_no_sync(lite, capped, forge, status, headers, encode):
    repo = forge.repo("acme/skills", skill("a"))
    lite.env["TOKEN"] = "token-0123456789"
    lite("connect", repo.url, *forge.connect_flags(), "--token-env", "TOKEN")
    repo.push(skill("a", "Changed."))

    forge.api_fault = Response(status, headers=headers, endless=encode(repeat(b" " * 65536)))
    assert outcomes(capped.sync()["acme/skills"]) == {"a": "changed"}
    assert forge.bytes_sent < (16 << 20) + SLACK

    forge.api_fault = Response(status, headers=headers, endless=encode(repeat(b" " * 65536)))
    assert_names(lite.refused("credential", "check", "acme/skills"), "16 MiB")
