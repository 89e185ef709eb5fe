"""What a server and Git say: lists of refs, errors, and how long to wait."""

import math
import re
from contextlib import suppress

from skillpin.domain.sources.refs import choose, clean_ref, full_names
from skillpin.errors import SyncFailure
from skillpin.upstream.git.ref_lists import parse_ls_refs, parse_ls_remote
from skillpin.upstream.net import failures

ONE, TWO = b"1" * 40, b"2" * 64


def packets(*lines):
    return b"".join(b"%04x%s\n" % (len(line) + 5, line) for line in lines) + b"0000"


SEEDS = [
    packets(ONE + b" HEAD symref-target:refs/heads/trunk", ONE + b" refs/heads/trunk"),
    packets(ONE + b" refs/heads/main", ONE + b" refs/tags/v1 peeled:" + TWO),
    b"ref: refs/heads/trunk\tHEAD\n%s\tHEAD\n%s\trefs/tags/v1\n%s\trefs/tags/v1^{}\n" % (ONE, ONE, TWO),
    b"fatal: unable to access 'https://example.com/a.git/': The requested URL returned error: 429\n",
    b"Wed, 21 Oct 2026 07:28:00 GMT",
    b"120",
]
WORDS = [b"0000", b"0001", b"0004", b"peeled:", b"refs/heads/", b"refs/tags/", b"HEAD", b"^{}", b"-", b"+9999", ONE]


def check(data):
    # Lengths are hard for a fuzzer to keep right, so its lines are also tried as packets.
    for reply in (data, packets(*data.split(b"\n"))):
        if refs := parse_ls_refs(reply):
            check_refs(refs)
            for cut in {len(reply) // 2, len(reply) - 4, len(reply) - 1}:
                assert parse_ls_refs(reply[:cut]) in (None, refs), "half a list is never taken for a whole one"
    check_refs(parse_ls_remote(data))

    said = data.decode(errors="replace")
    assert len(failures.error_summary(said)) <= 400
    failure = failures.from_git("https://example.com/a.git", said, has_login=False)
    assert not failure or len(failure.message) < 1000
    for headers in ({"Retry-After": said}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": said}):
        wait = failures.retry_after(headers)
        assert wait is None or (math.isfinite(wait) and wait >= 0)


def check_refs(refs):
    assert all(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit) for commit in refs.commits.values())
    for ref in (None, "HEAD", "v1"):
        with suppress(SyncFailure):
            choice = choose(refs, ref)
            assert choice.commit in refs.commits.values()
            assert clean_ref(choice.ref) == choice.ref, "a server cannot make a source keep a malformed ref"
            assert choice.full_name in full_names(choice.ref), "the next sync follows the same ref"
