"""Small repositories that expand without measure: trees, symlinks and YAML. The limits are the default ones."""

import pytest

from tests.support.app import by_path, codes, outcomes
from tests.support.repos import Link, skill


@pytest.mark.parametrize("name", ["{}", "{}" + "x" * 4000], ids=["short names", "long names"])
def test_a_tree_of_billions_of_paths_fails_only_its_source(repo, failed_sync, name):
    tree = repo.raw_tree(("100644", "f", repo.blob("")))
    for _ in range(10):
        tree = repo.raw_tree(*(("40000", name.format(digit), tree) for digit in range(10)))
    repo.push_tree(tree)
    error = failed_sync()
    assert error["code"] == "limit_exceeded"
    assert all(part in error["message"] for part in ("500,000 paths", "SKILLPIN_MAX_SOURCE_PATHS"))


def test_a_single_tree_that_git_cannot_hold_fails_only_its_source(lite, repo, failed_sync):
    repo.push_tree(repo.raw_tree(("100644", "x" * (100 << 20), repo.blob(""))))
    lite.env["SKILLPIN_GIT_MEMORY"] = "64MiB"
    error = failed_sync()
    assert (error["code"], "SKILLPIN_GIT_MEMORY" in error["message"]) == ("limit_exceeded", True)


FAN = {f"fan/{level}/{n}": Link(f"../{level + 1}") for level in range(12) for n in range(10)}


def test_fans_and_loops_of_symlinks_cost_only_their_skills(capped, server):
    ring = {f"skills/ring/{n}": Link(str((n + 1) % 5000)) for n in range(5000)}
    mirrors = {f"skills/mirrors/{here}/{there}": Link(f"../{there}") for here in range(20) for there in range(20)}
    detour = "../maze/" * 500
    maze = {f"maze/{n}": Link(f"{detour}{n + 1}") for n in range(39)} | {"maze/39": "The end."}
    maze |= {f"skills/maze/{n}": Link("../../maze/0") for n in range(5000)}
    skills = map(skill, ("fan", "ring", "mirrors", "maze", "plain"))
    repo = server.repo("acme/kit", *skills, FAN, {"skills/fan/in": Link("../../fan/0")}, ring, mirrors, maze)

    report = capped("connect", repo.url)
    assert outcomes(report) == {"fan": "invalid", "mirrors": "invalid", "ring": "new", "maze": "new", "plain": "new"}
    said = {entry["name"]: entry["problems"][0]["message"] for entry in report["entries"] if entry["problems"]}
    assert "the limit is 100 files" in said["fan"]
    assert "the limit is 100 files" in said["mirrors"]
    assert "loops" in said["ring"]
    assert "more than 128 folders" in said["maze"]


def test_a_fan_in_each_of_many_skills_fails_only_its_source(repo, failed_sync):
    repo.push(FAN, *(skill(f"s{n}") | {f"skills/s{n}/in": Link("../../fan/0")} for n in range(2000)))
    error = failed_sync()
    assert error["code"] == "limit_exceeded"
    assert all(part in error["message"] for part in ("with symlinks followed", "SKILLPIN_MAX_SOURCE_PATHS"))


def multiplied(first, level):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {level.replace('@', f'*a{n}')}\n" for n in range(25))


TOO_LARGE = "frontmatter_too_large", "SKILLPIN_MAX_FRONTMATTER_BYTES"
TOO_DEEP = "frontmatter_too_deep", "SKILLPIN_MAX_FRONTMATTER_DEPTH"
YAML = {
    "aliases": (multiplied("lol", "[@, @, @, @, @, @, @, @, @]"), TOO_LARGE),
    "empty-aliases": (multiplied("[]", "[@, @, @, @, @, @, @, @, @]"), TOO_LARGE),
    "merges": (multiplied("{k: v}", "{<<: [@, @, @, @], k: [@, @, @, @]}"), TOO_LARGE),
    "aliases-after-repair": ("note: Use when: asked\n" + multiplied("lol", "[@, @, @, @, @, @]"), TOO_LARGE),
    "megabytes": ("k: v\n" * 2_000_000, TOO_LARGE),
    "brackets": (f"k: {'[' * 30_000}{']' * 30_000}\n", TOO_DEEP),
    "braces": (f"k: {'{a: ' * 12_000}{'}' * 12_000}\n", TOO_DEEP),
    "dashes": (f"k:\n{'- ' * 30_000}v\n", TOO_DEEP),
    "indents": ("".join(f"{' ' * n}k:\n" for n in range(300)), TOO_DEEP),
    "deep-aliases": (multiplied("v", "[[@]]"), TOO_DEEP),
}


def test_yaml_bombs_cost_only_their_skills(capped, server):
    repo = server.repo("acme/kit", skill("plain"), *(skill(name, extra=text) for name, (text, _) in YAML.items()))
    entries = by_path(capped("connect", repo.url))
    assert entries["skills/plain"]["outcome"] == "new"
    for name, (_, (code, setting)) in YAML.items():
        entry = entries[f"skills/{name}"]
        assert (name, entry["outcome"], codes(entry)) == (name, "invalid", [code])
        assert setting in entry["problems"][0]["message"]
