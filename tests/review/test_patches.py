"""Patches are checked by applying them with Git."""

import subprocess

from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillpin.domain.review.patch import unified
from tests.support.repos import GIT_ENV

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "-- d\n", "e\u2028", "f"]), max_size=30).map("".join)
LONG = "".join(f"line {number}\n" for number in range(60_000))


@settings(max_examples=80)
@given(TEXTS, TEXTS)
@example(LONG, LONG.replace("7\n", "seven\n"))
@example("a\nb\n" * 30_000, "a\nb\n" * 100 + "b\na\na\n" * 20_000 + "a\nb\n" * 100)
def test_a_patch_turns_the_old_text_into_the_new(tmp_path_factory, old, new):
    hunks = "".join(unified(old, new))
    assert bool(hunks) == (old != new)
    if hunks:
        file = tmp_path_factory.mktemp("patch") / "f"
        file.write_bytes(old.encode())
        patch = f"--- a/f\n+++ b/f\n{hunks}".encode()
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=file.parent, env=GIT_ENV, check=True)
        assert file.read_bytes() == new.encode()


def test_distant_edits_in_a_long_text_stay_small():
    changed = LONG.replace("line 5\n", "five\n").replace("line 59000\n", "")
    assert [line for line in unified(LONG, changed) if line[0] in "+-"] == ["-line 5\n", "+five\n", "-line 59000\n"]
