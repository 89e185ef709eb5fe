"""A file of 1 GiB. It is all zeros, so that it is cheap to serve and as costly as any other to unpack."""

import shutil

import pytest

from tests.support.app import by_path, outcomes, tree_of
from tests.support.repos import Repo, skill, skill_md


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A repository that holds the file, and its id."""
    folder = tmp_path_factory.mktemp("large")
    with (folder / "zeros").open("wb") as sparse:
        sparse.truncate(1 << 30)
    store = Repo(folder / "store.git", None)
    oid = store.git("-c", "pack.compression=1", "hash-object", "-w", folder / "zeros")
    (folder / "zeros").unlink()
    return store, oid


@pytest.fixture
def heavy(server, stored):
    store, oid = stored
    repo = server.repo()
    shutil.copytree(store.path / "objects", repo.path / "objects", dirs_exist_ok=True)

    def folder(name, *more):
        return "40000", name, repo.raw_tree(("100644", "SKILL.md", repo.blob(skill_md(name))), *more)

    skills = repo.raw_tree(
        folder("a", ("100644", "notes", repo.blob("Notes."))), folder("heavy", ("100644", "zeros", oid))
    )
    repo.push_tree(repo.raw_tree(("40000", "skills", skills)))
    return repo


def cached_bytes(app):
    return sum(path.stat().st_size for path in (app.home / "cache").rglob("*") if path.is_file())


def problem_of(report):
    assert outcomes(report) == {"a": "new", "heavy": "invalid"}
    (problem,) = by_path(report)["skills/heavy"]["problems"]
    assert problem["code"] == "too_large"
    return problem["message"]


@pytest.mark.parametrize("flags", [[], ["--subpath", "skills", "--allow-large"]], ids=["plain", "allow-large"])
def test_it_costs_only_its_skill_and_is_not_fetched(lite, capped, heavy, flags, tmp_path):
    lite.env["SKILLPIN_MAX_SOURCE_BYTES"] = "1MiB"  # The file is over 4 MiB on the wire.
    message = problem_of(capped("connect", heavy.url, *flags))
    assert "a file of over 50 MiB, zeros" in message
    assert "SKILLPIN_MAX_LARGE_SKILL_BYTES" in message
    assert cached_bytes(lite) < 100_000
    lite("export", tmp_path / "out")
    assert tree_of(tmp_path / "out") == {"a/SKILL.md": (skill_md("a").encode(), False), "a/notes": (b"Notes.", False)}


def test_the_skill_comes_in_once_the_file_is_gone(lite, heavy):
    lite("connect", heavy.url)
    heavy.push(skill("a"), skill("heavy"), rewrite=True)
    assert outcomes(lite.sync()) == {"a": "changed", "heavy": "new"}


def test_from_a_server_that_cannot_filter_by_size_it_is_fetched_but_never_held_in_memory(capped, heavy):
    heavy.git("config", "uploadpackfilter.blob:limit.allow", "false")
    assert "1 GiB" in problem_of(capped("connect", heavy.url))


def test_from_a_server_that_cannot_filter_at_all_it_counts_against_the_source(lite, capped, server, heavy):
    server.filters, lite.env["SKILLPIN_MAX_SOURCE_BYTES"] = False, "1MiB"
    error = capped("connect", heavy.url, code=1)["error"]
    assert (error["code"], "SKILLPIN_MAX_SOURCE_BYTES" in error["message"]) == ("limit_exceeded", True)
    assert cached_bytes(lite) == 0
