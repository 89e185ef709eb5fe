"""Which folders are skills, and which files are theirs."""

import pytest

from tests.support.app import by_path, codes, outcomes, tree_of
from tests.support.repos import Executable, Link, Submodule, expected_digest, skill, skill_md


@pytest.fixture
def connect(lite, server):
    def connect(*changes, flags=()):
        return lite("connect", server.repo("acme/kit", *changes).url, *flags)

    return connect


@pytest.fixture
def exported(lite, tmp_path):
    def exported(name):
        lite("export", tmp_path / "out")
        return {path: content for path, (content, _) in tree_of(tmp_path / "out" / name).items()}

    return exported


def test_a_skill_is_any_folder_with_a_skill_md(connect):
    places = ["skills/.curated/a", "plugins/p/skills/b", "c", "c/more/d", ".claude/skills/e", "skills/tests/f", "test"]
    report = connect(
        *(skill(place.rpartition("/")[2], at=place) for place in places),
        {"lower/skill.md": skill_md("lower"), "both/SKILL.md": skill_md("both"), "both/skill.md": "Other."},
        {"linked/SKILL.md": Link("../c/SKILL.md"), "alias": Link("c"), "odd/SKILL.md/x": "", "n/NOT-SKILL.md": ""},
    )
    entries = by_path(report)
    assert codes(entries.pop("linked")) == ["alias"]
    assert {path: entry["outcome"] for path, entry in entries.items()} == dict.fromkeys(
        [*places, "lower", "both"], "new"
    )
    assert codes(by_path(report)["lower"]) == ["manifest_case"]


def test_ignored_folders_give_their_reason(connect):
    reasons = {
        "web/node_modules/pkg/a": "in_node_modules",
        "tests/b": "in_test_folder",
        "src/__fixtures__/deep/c": "in_test_folder",
        "skills/real/testdata/d": "in_test_folder",
        "skills/real/assets/e": "part_of_skill",
        "skills/real/templates/x/f": "part_of_skill",
    }
    report = connect(skill("real"), skill("kept", at="examples/kept"), *(skill(at[-1], at=at) for at in reasons))
    assert {e["path"]: codes(e)[0] for e in report["entries"] if e["outcome"] == "ignored"} == reasons
    assert {name for name, outcome in outcomes(report).items() if outcome == "new"} == {"real", "kept"}


def test_folders_at_or_above_the_subpath_ignore_nothing(connect):
    report = connect(skill("a", at="tests/fixtures/a"), skill("b"), flags=["--subpath", "./tests/fixtures/"])
    assert [(e["path"], e["outcome"]) for e in report["entries"]] == [("tests/fixtures/a", "new")]


@pytest.mark.parametrize(
    ("flags", "imported"),
    [
        (["--include", "skills/team/*"], {"a", "b-draft"}),
        (["--include", "a", "--include", "c"], {"a", "c"}),
        (["--exclude", "*-draft"], {"a", "c"}),
        (["--exclude", "skills/team/**"], {"c"}),
        (["--subpath", "skills", "--include", "team/*", "--exclude", "**/*-draft"], {"a"}),
    ],
)
def test_globs(lite, connect, flags, imported):
    report = connect(
        skill("a", at="skills/team/a"), skill("b-draft", at="skills/team/b-draft"), skill("c"), flags=flags
    )
    assert set(lite.skills()) == imported
    assert [codes(e) for e in report["entries"] if e["outcome"] == "ignored"] == [["excluded"]] * (3 - len(imported))


def test_a_root_skill_keeps_its_scripts_and_leaves_out_other_skills(lite, connect, exported):
    own = {
        "SKILL.md": "---\ndescription: At the root.\n---\n",
        "scripts/run.py": "print()",
        **skill("sample", at="examples/sample"),
    }
    report = connect(own, skill("other"), skill("inner", at="skills/other/inner"), {"node_modules/x/y.js": ""})
    assert by_path(report)[""]["digest"] == expected_digest(own)
    assert set(exported("kit")) == set(own)
    assert set(exported("other")) == {"SKILL.md", "inner/SKILL.md"}
    assert {name: s["code_execution"] for name, s in lite.skills().items()} == {
        "kit": True,
        "other": False,
        "inner": False,
    }


def test_the_digest_covers_bytes_modes_and_paths_as_git_holds_them(lite, connect, exported):
    files = {
        "SKILL.md": skill_md("a").replace("\n", "\r\n").encode("utf-16"),
        "bin/tool": Executable(b"\0\xff\n\n"),
        "bin.md": "",
        'é "q" *.txt': "$Format:%H$",
        "\uff5e": "sorts before an emoji in UTF-8, and after it in UTF-16",
        "🎉": "",
        ".gitattributes": "* text eol=lf export-subst\nbin.md export-ignore\n",
    }
    connect({f"a/{path}": content for path, content in files.items()})
    assert lite.pins() == {"a": expected_digest(files)}
    assert lite.skills()["a"]["code_execution"]
    assert exported("a")["SKILL.md"] == files["SKILL.md"]
    assert set(exported("a")) == set(files)


def test_the_digest_is_fixed_for_ever(lite, connect):
    connect({"a/SKILL.md": "---\nname: a\ndescription: d\n---\n", "a/run": Executable("x")})
    assert lite.pins()["a"] == "sha256:81013bf4a8b16968896685dc026be8e1ba12756cfb9f269b8972d37fd33fff68"


def test_symlinks_are_stored_as_plain_files_even_from_outside_the_subpath(connect, exported):
    report = connect(
        skill("a"),
        {"docs/guide.md": "Guide.", "docs/more": Link("../shared/./"), "shared/x": "X", "shared/node_modules/y": ""},
        {
            "hop": Link("docs"),
            "skills/a/docs": Link("../../docs"),
            "skills/a/one.md": Link("../../hop/more/../docs/guide.md"),
        },
        flags=["--subpath", "skills"],
    )
    assert report["entries"][0]["problems"] == []
    assert exported("a") == {
        "SKILL.md": skill_md("a").encode(),
        "docs/guide.md": b"Guide.",
        "docs/more/x": b"X",
        "one.md": b"Guide.",
    }


def test_a_change_behind_a_symlink_is_a_change(lite, server):
    repo = server.repo("acme/kit", skill("a"), {"docs/guide.md": "Old.", "skills/a/docs": Link("../../docs")})
    lite("connect", repo.url)
    repo.push({"docs/guide.md": "New."})
    assert outcomes(lite.sync()) == {"a": "changed"}


@pytest.mark.parametrize(
    ("target", "says"),
    [
        ("nowhere", "points at nothing"),
        ("SKILL.md/x", "points at nothing"),
        ("bad", "loops"),
        (".", "loops"),
        ("../..", "loops"),
        ("../../../etc", "leaves the repository"),
        ("/etc/passwd", "leaves the repository"),
    ],
)
def test_a_broken_symlink_is_left_out_with_a_warning(connect, exported, target, says):
    (entry,) = connect(skill("a"), {"skills/a/bad": Link(target)})["entries"]
    assert (entry["outcome"], codes(entry)) == ("new", ["broken_symlink"])
    assert says in entry["problems"][0]["message"]
    assert set(exported("a")) == {"SKILL.md"}


def test_what_will_not_work_apart_from_the_repository_gives_a_warning(connect, exported):
    body = "[in](ref/../x.md) `[code](../a)`\n```\n[code](../b)\n```\n[out](../../README.md) [too](../c)"
    (entry,) = connect(
        skill("a", body),
        {"skills/a/vendor": Submodule, "skills/a/ref/r.md": "[up](../SKILL.md)"},
        {"skills/a/big.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"},
    )["entries"]
    assert {p["code"]: p["line"] for p in entry["problems"]} == {
        "submodule": None,
        "lfs_pointer": None,
        "link_leaves_skill": 10,
    }
    assert set(exported("a")) == {"SKILL.md", "ref/r.md", "big.bin"}


@pytest.mark.parametrize(
    "name", ["..", ".", ".git", ".GIT", "a\\b", "a\nb", "a\x1bb", b"caf\xe9", "x/../../y", "SKILL.md"]
)
def test_an_unsafe_path_makes_only_its_skill_invalid(lite, server, name):
    repo = server.repo()
    folder = repo.raw_tree(("100644", "f", repo.blob("x")))
    bad = repo.raw_tree(("100644", "SKILL.md", repo.blob(skill_md("bad"))), ("40000", name, folder))
    good = repo.raw_tree(("100644", "SKILL.md", repo.blob(skill_md("good"))))
    repo.push_tree(repo.raw_tree(("40000", "bad", bad), ("40000", "good", good)))
    report = lite("connect", repo.url)
    assert outcomes(report) == {"bad": "invalid", "good": "new"}
    assert codes(by_path(report)["bad"])[0] == "unsafe_path"


def test_a_folder_with_an_unstorable_name_is_reported_on_both_databases(app, server):
    repo = server.repo()
    folder = repo.raw_tree(("100644", "SKILL.md", repo.blob('---\nname: a\ndescription: "\\0"\n---\n')))
    repo.push_tree(repo.raw_tree(("40000", b"caf\xe9", folder), ("40000", "ok", folder)))
    report = app("connect", repo.url)
    assert {path: e["outcome"] for path, e in by_path(report).items()} == {"caf\ufffd": "invalid", "ok": "new"}
    assert app("sources", "acme/skills")["report"] == report


def test_skill_limits_and_the_way_out(lite, server):
    def files(name, count):
        return skill(name) | {f"skills/{name}/{number}": "" for number in range(count - 1)}

    padding = (10 << 20) - len(skill_md("full"))
    repo = server.repo(
        "acme/kit",
        *(files("hundred", 100), files("many", 101), files("huge", 2001)),
        *(skill("full"), {"skills/full/x": b"\0" * padding}, skill("over"), {"skills/over/x": b"\0" * (padding + 1)}),
    )
    report = lite("connect", repo.url)
    assert outcomes(report) == {
        "hundred": "new",
        "full": "new",
        "many": "invalid",
        "huge": "invalid",
        "over": "invalid",
    }
    (problem,) = by_path(report)["skills/many"]["problems"]
    assert problem["code"] == "too_large"
    assert all(part in problem["message"] for part in ("101 files", "100 files and 10 MiB", "--allow-large"))
    assert "10,485,761 bytes" in by_path(report)["skills/over"]["problems"][0]["message"]

    report = lite("edit", "acme/kit", "--allow-large")["report"]
    assert {name for name, outcome in outcomes(report).items() if outcome == "new"} == {"many", "over"}
    assert "SKILLPIN_MAX_LARGE_SKILL_FILES" in by_path(report)["skills/huge"]["problems"][0]["message"]


@pytest.mark.parametrize(("setting", "value"), [("SKILLS", "1"), ("BYTES", "2KiB"), ("BYTES", "300"), ("PATHS", "3")])
def test_a_source_past_a_limit_is_refused_by_its_name(lite, server, setting, value):
    repo = server.repo("acme/kit", skill("a", "x" * 2000), skill("b", "y" * 2000))
    lite.env[f"SKILLPIN_MAX_SOURCE_{setting}"] = value
    error = lite.refused("connect", repo.url)
    assert error["code"] == "limit_exceeded"
    assert f"SKILLPIN_MAX_SOURCE_{setting}" in error["message"]


def test_a_tree_that_expands_to_billions_of_paths_is_refused(lite, server):
    repo = server.repo()
    tree = repo.raw_tree(("100644", "f", repo.blob("")))
    for _ in range(10):
        tree = repo.raw_tree(*(("40000", str(digit), tree) for digit in range(10)))
    repo.push_tree(tree)
    lite.env["SKILLPIN_MAX_SOURCE_PATHS"] = "20000"
    assert lite.refused("connect", repo.url)["code"] == "limit_exceeded"


def test_a_fan_of_symlinks_makes_only_its_skill_too_large(connect):
    fan = {f"fan/{level}/{n}": Link(f"../{level + 1}") for level in range(12) for n in range(10)}
    report = connect(skill("a"), skill("b"), fan, {"skills/a/fan": Link("../../fan/0")})
    assert outcomes(report) == {"a": "invalid", "b": "new"}
    assert codes(by_path(report)["skills/a"])[0] == "too_large"
