"""What a reviewer is shown."""

import hashlib

import pytest

from tests.support.repos import Executable, skill, skill_md


@pytest.fixture
def change(lite, server):
    def change(before, after):
        def inside(files):
            return {f"skills/a/{path}": content for path, content in files.items()}

        repo = server.repo("acme/skills", skill("a"), inside(before))
        lite("connect", repo.url)
        repo.push(inside(after))
        lite.sync()
        return lite("diff", "a")

    return change


def test_changes_are_sorted_by_what_they_mean(lite, change):
    manifest = skill_md(
        "a", "New steps.", description="Use always.", extra="allowed-tools: Bash Read\ncompatibility: Linux\n"
    )
    diff = change(
        {"assets/old.txt": "Old.\n", "same.md": "Same.\n"},
        {"SKILL.md": manifest, "assets/old.txt": None, "scripts/data.json": "{}\n", "helper.py": "pass\n"},
    )
    assert diff["kinds"] == ["description", "instructions", "scripts", "requirements", "references"]
    assert [(file["path"], file["change"], file["kind"]) for file in diff["files"]] == [
        ("SKILL.md", "modified", "instructions"),
        ("helper.py", "added", "scripts"),
        ("scripts/data.json", "added", "scripts"),
        ("assets/old.txt", "removed", "references"),
    ]
    assert [(field["key"], field["old"], field["new"]) for field in diff["fields"]] == [
        ("description", "Use for a.", "Use always."),
        ("allowed-tools", None, ["Bash", "Read"]),
        ("compatibility", None, "Linux"),
    ]
    assert diff["files"][3]["patch"].endswith("--- a/assets/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-Old.\n")
    headings = [line for line in lite.text("diff", "a").out.splitlines() if line.startswith("==")]
    assert headings == [
        f"== {title} =="
        for title in (
            "Upstream",
            "Description",
            "Instructions",
            "Scripts",
            "Requirements",
            "References and assets",
            "Findings",
        )
    ]


def test_a_changed_description_alone_is_no_change_of_instructions(change):
    assert change({}, {"SKILL.md": skill_md("a", description="Other.")})["kinds"] == ["description"]


def test_mode_changes_show(change):
    files = change({"only": "x\n", "both": "x\n"}, {"only": Executable("x\n"), "both": Executable("y\n")})["files"]
    assert [(file["path"], file["change"], file["kind"]) for file in files] == [
        ("both", "modified", "scripts"),
        ("only", "mode", "scripts"),
    ]
    assert all(file["patch"].startswith("old mode 100644\nnew mode 100755\n") for file in files)


def test_a_binary_file_shows_sizes_and_hashes(lite, change):
    old, new = b"\x89PNG\0old", b"\x89PNG\0newer"
    (file,) = change({"logo.png": old}, {"logo.png": new})["files"]
    assert (file["binary"], file["old"]["size"], file["new"]["size"]) == (True, 8, 10)
    for data in (old, new):
        assert f"{len(data)} bytes, sha256 {hashlib.sha256(data).hexdigest()}" in lite.text("diff", "a").out


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("SKILL.md", skill_md("a", "Hidden.").encode("utf-16")),
        ("SKILL.md", skill_md("a", "\0\nHidden.")),
        ("guide.md", b"\xff\xfe\nHidden. It looks like UTF-16.\n\n"),
        ("run", "#!/bin/sh\n#\0\nHidden.\n"),
        ("scripts/run", "true #\0\nHidden.\n"),
        ("notes.txt", "Déjà vu.\nHidden.\n".encode("cp1252")),
    ],
    ids=["utf-16", "nul", "false mark", "script with nul", "no shebang", "cp1252"],
)
def test_an_odd_encoding_hides_no_text(change, path, content):
    assert "+Hidden." in change({}, {path: content})["files"][0]["patch"]


def test_a_change_that_no_line_shows_is_said_in_words(change):
    (file,) = change({"n.md": "\ufeffx".encode()}, {"n.md": "\ufeffx".encode("utf-16-le")})["files"]
    assert file["patch"].startswith("No line of text differs\nold: 4 bytes")


@pytest.mark.parametrize("text", ["line\n" * 5000, "x" * 1_000_000], ids=["many lines", "one long line"])
def test_a_huge_patch_is_cut_with_a_notice_and_can_be_had_whole(lite, change, text):
    (cut,) = change({}, {"big.md": text + "The end.\n"})["files"]
    assert (cut["truncated"], "The end." in cut["patch"]) == (True, False)
    assert "--full" in cut["patch"].splitlines()[-1]
    (whole,) = lite("diff", "a", "--full")["files"]
    assert (whole["truncated"], whole["patch"].endswith("The end.\n")) == (False, True)


def test_any_two_revisions_of_a_skill_can_be_compared(lite, change):
    diff = change({"n.md": "One.\n"}, {"n.md": "Two.\n"})
    backwards = lite("diff", "a", "--base", diff["digest"], "--digest", diff["base"])
    assert backwards["files"][0]["patch"].endswith("-Two.\n+One.\n")
    assert lite.refused("diff", "a", "--digest", "0" * 8)["code"] == "revision_not_found"
