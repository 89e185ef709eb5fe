"""A disk that fills under the cache, the database or an export. Nothing is lost, and room is all that it takes."""

import random

from tests.support.app import outcomes, tree_of
from tests.support.repos import skill

ROOM = 2 << 20
NOISE = random.Random(0).randbytes(2 * ROOM)


def test_under_the_cache(lite, repo, failed_sync):
    repo.push({"skills/a/noise": NOISE})
    error = failed_sync(file_size=ROOM)
    assert error["code"] == "cache_failed"
    assert all(part in error["message"] for part in (str(lite.home / "cache"), "free space"))
    assert outcomes(lite.sync("acme/skills")) == {"a": "changed", "b": "unchanged"}


def test_under_the_database(lite, repo, failed_sync):
    # Git stores these as differences from one another, and the database stores each by itself.
    repo.push({f"skills/a/noise-{number}": NOISE[: ROOM // 4] + bytes(number) for number in range(8)})
    error = failed_sync(file_size=ROOM)
    assert error["code"] == "database_failed"
    assert all(part in error["message"] for part in ("skillpin.db", "free space"))
    assert outcomes(lite.sync("acme/skills")) == {"a": "changed", "b": "unchanged"}


def test_under_a_new_database(lite, capped, tmp_path):
    lite.env["SKILLPIN_HOME"] = str(tmp_path / "new")
    error = capped("skills", code=1, file_size=64 << 10)["error"]
    assert (error["code"], "free space" in error["message"]) == ("database_failed", True)
    assert lite.skills() == {}


def test_under_an_export(lite, capped, repo, tmp_path):
    out = tmp_path / "out"
    lite("connect", repo.url)
    lite("export", out)
    before = tree_of(out)
    repo.push(skill("a", "Changed."), {"skills/a/noise": NOISE}, skill("b", "Changed."))
    lite.sync()
    lite.adopt_all()

    result = capped("export", out, code=1, file_size=ROOM)
    assert result["error"]["code"] == "export_failed"
    assert all(part in result["error"]["message"] for part in (str(out / "a"), "free space"))
    assert tree_of(out) == before | {"b/SKILL.md": (skill("b", "Changed.")["skills/b/SKILL.md"].encode(), False)}

    lite("export", out)
    assert (out / "a/noise").read_bytes() == NOISE
