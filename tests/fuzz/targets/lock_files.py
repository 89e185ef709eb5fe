"""A lock file that anyone may have edited."""

import json
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skillpin.domain.skill.revision import File, digest_of
from skillpin.errors import Refusal
from skillpin.folders.lock_file import format_lock, parse_lock


def signed(data):
    """With digests that fit the files, as a forger would make them, so that the checks behind are reached."""
    with suppress(Exception):
        lock = json.loads(data)
        for skill in lock["skills"]:
            skill["digest"] = digest_of(File(f["path"], f["mode"], f["sha256"], 0) for f in skill["files"])
        return json.dumps(lock).encode()
    return data


def seed(*paths, size=1):
    files = [{"path": path, "mode": "100644", "sha256": "0" * 64, "size": size} for path in paths]
    skill = {"name": "a", "origin": {"repository": None, "path": "a", "commit": None}, "files": files}
    return signed(json.dumps({"version": 1, "library": "l", "agent": None, "skills": [skill]}))


SEEDS = [
    seed("SKILL.md"),
    seed("skill.md", "scripts/run", "a/b/c", size=10**20),
    seed("SKILL.md", "../x"),
    seed("SKILL.md", size=float("inf")),
]
WORDS = [
    b"../",
    b"/",
    b".git",
    b"\\\\",
    b"\\u0000",
    b"\\ud800",
    b"null",
    b"true",
    b"1e999",
    b"NaN",
    b"-1",
    b"[]",
    b"{}",
]


def check(data):
    for text in (data, signed(data)):
        try:
            lock = parse_lock(text, Path("skillpin.lock"))
        except Refusal:
            continue
        for skill in lock.skills:
            paths = [f"{skill.name}/{file.path}" for file in skill.files]
            assert len(set(paths)) == len(paths)
            for path in paths:
                assert str(PurePosixPath(path)) == path
                assert not {"/", "..", ".git"} & set(PurePosixPath(path).parts), "it is written inside its skill"
                assert b"\0" not in path.encode()
            assert digest_of(skill.files) == skill.digest
        written = format_lock(lock)
        assert format_lock(parse_lock(written, Path("skillpin.lock"))) == written
