"""A delivery, written as header lines, an empty line and the body."""

import hmac
import json
import re
from contextlib import suppress
from urllib.parse import quote_plus

from skillpin.domain.sources.webhooks import Hook, signature
from skillpin.errors import Refusal

SECRET, NOW = "whsec_" + "QUJD" * 8, 1_800_000_000
SEEDS = [
    b'x-github-event: push\nx-hub-signature-256: sha256=00\nx-github-delivery: 1\n\n{"ref": "refs/heads/main"}',
    b"x-github-event: push\n\npayload=%7B%22ref%22%3A%22refs%2Ftags%2Fv1%22%7D",
    b'x-gitlab-event: Push Hook\nx-gitlab-token: wrong\nidempotency-key: k\n\n{"ref": "r", "commits": [{"id": 1e9}]}',
    b"x-gitlab-event: Note Hook\nwebhook-id: 1\nwebhook-timestamp: 1800000000\nwebhook-signature: v1,AA== v2,x\n\n[]",
]
WORDS = [b'"ref"', b"payload=", b"&", b"%ff", b"\\ud800", b"\\u0000", b"null", b"NaN", b"[[[[", b"9" * 50, b"\xff\xfe"]


def is_genuine(headers, body):
    with suppress(Refusal):
        Hook(headers, body).verify(SECRET, NOW)
        return True
    return False


def ref_of(headers, body):
    try:
        return Hook(headers, body).pushed_ref()
    except Refusal as refusal:
        return (refusal.code,)


def check(data):
    head, _, body = data.partition(b"\n\n")
    headers = dict(line.partition(": ")[::2] for line in head.decode("latin-1").split("\n"))
    assert re.fullmatch("[0-9a-f]{64}", Hook(headers, body).identity)

    # A fuzzer watches comparisons, and so may learn a signature. Then it must be the right one.
    github = {"x-hub-signature-256": "sha256=" + hmac.new(SECRET.encode(), body, "sha256").hexdigest()}
    signed = signature(SECRET, headers.get("webhook-id", ""), headers.get("webhook-timestamp", ""), body)
    proofs = (SECRET, signed, *github.values())
    assert not is_genuine(headers, body) or any(proof.encode() in head for proof in proofs)
    assert is_genuine(headers | github, body)
    assert not is_genuine(headers | github, body + b" ")

    ref = ref_of(headers, body)
    if isinstance(ref, str) and body.startswith(b"{") and body.isascii() and b"\0" not in body:
        assert json.loads(body)["ref"] == ref
        assert ref_of(headers, b"payload=" + quote_plus(body).encode()) == ref, "a form is read as JSON is"
