"""A pulled folder in everyday use: loaded by agents, run, browsed, committed and edited."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from unittest import mock

import pytest
import yaml

from skillpin.client import Client, LocalSandbox
from skillpin.services.agents.supply import list_served
from skillpin.services.core.access import Actor
from skillpin.services.outlets.feed_archives import read_archive
from tests.support.app import tree_of
from tests.support.repos import skill, skill_md

LOOSE = {
    "skills/marked/SKILL.md": "\ufeff" + skill_md("marked"),
    "skills/lower/skill.md": skill_md("lower"),
    "skills/colon/SKILL.md": skill_md("colon", description="Use when: asked"),
    "skills/wide/SKILL.md": skill_md("wide").encode("utf-16"),
    "skills/spaced/SKILL.md": skill_md("Spaced"),
}


@pytest.fixture
def pull_of(lite, server, out):
    def pull_of(*files):
        lite("connect", server.repo("acme/other", *files).url)
        return lite("pull", out)

    return pull_of


def as_an_agent_reads(folder):
    text = (folder / "SKILL.md").read_bytes().decode()
    assert text.startswith("---\n")
    return yaml.safe_load(text.split("---\n")[1])


def edit_lock(out, change):
    lock = json.loads((out / "skillpin.lock").read_text())
    change(lock)
    (out / "skillpin.lock").write_text(json.dumps(lock))


def git(folder, *arguments):
    identity = ("-c", "user.name=Ann", "-c", "user.email=ann@example.org")
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def commit_and_clone(out, *options):
    (out.parent / ".gitattributes").write_text("* text=auto\n")
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Add skills"], ["clone", *options, ".", "../clone"]):
        git(out.parent, *command)
    return out.parent.with_name("clone") / out.name


def test_pull_writes_what_agents_load_and_export_what_is_pinned(lite, pull_of, out, tmp_path):
    pull_of(LOOSE, skill("sound"))
    names = list(lite.pins())
    assert [as_an_agent_reads(out / name)["name"] for name in names] == names
    assert as_an_agent_reads(out / "colon")["description"] == "Use when: asked"
    assert lite("verify", out, "--strict")["ok"]
    assert {each["status"] for each in lite("pull", out)["skills"]} == {"unchanged"}

    locked = {each["name"]: each for each in json.loads((out / "skillpin.lock").read_text())["skills"]}
    assert {name: each["digest"] for name, each in locked.items()} == lite.pins()
    assert [file["path"] for key in ("files", "written") for file in locked["lower"][key]] == ["skill.md", "SKILL.md"]
    assert "written" not in locked["sound"]

    lite("export", tmp_path / "exact")
    assert (tmp_path / "exact/wide/SKILL.md").read_bytes() == LOOSE["skills/wide/SKILL.md"]


def test_a_server_and_a_lock_file_give_the_same_folder(lite, pull_of, serve, out, tmp_path):
    pull_of(LOOSE)
    lite("user", "add", "ann")
    lite.env["TOKEN"] = lite("token", "create", "ann")["token"]
    remote = ("--server", serve(lite).url, "--token-env", "TOKEN")
    lite("pull", tmp_path / "remote", *remote)
    (tmp_path / "frozen").mkdir()
    shutil.copy(out / "skillpin.lock", tmp_path / "frozen")
    lite("pull", tmp_path / "frozen", "--frozen", *remote)
    assert tree_of(tmp_path / "remote") == tree_of(tmp_path / "frozen") == tree_of(out)

    (tmp_path / "remote/wide/SKILL.md").write_text("Edited.")
    lite("quarantine", "wide", "--reason", "Harmful")
    assert lite("pull", tmp_path / "remote", *remote)["set_aside"] == [".skillpin-set-aside/wide.1/SKILL.md.withheld"]


def test_an_older_lock_file_keeps_its_exact_bytes_until_it_is_renewed(lite, pull_of, out, tmp_path):
    def as_released(lock):
        del lock["rendition"]
        for entry in lock["skills"]:
            del entry["written"]

    pull_of(LOOSE)
    old = tmp_path / "old"
    lite("export", old)
    shutil.copy(out / "skillpin.lock", old)
    edit_lock(old, as_released)
    assert lite("verify", old)["ok"]
    assert {each["status"] for each in lite("pull", old, "--frozen")["skills"]} == {"unchanged"}
    lite("pull", old)
    assert tree_of(old) == tree_of(out)


def test_a_lock_file_cannot_vouch_for_other_text_than_the_pins(lite, pull_of, out):
    pull_of(LOOSE)
    edit_lock(out, lambda lock: lock["skills"][0]["written"][0].update(sha256="0" * 64))
    assert lite.refused("pull", out, "--frozen")["code"] == "digest_mismatch"
    edit_lock(out, lambda lock: lock["skills"][0]["written"].append(lock["skills"][0]["files"][0] | {"path": "x.sh"}))
    assert lite.refused("verify", out)["code"] == "invalid_lock"


def test_the_delivered_name_is_the_folders(lite, server, out):
    lite("connect", server.repo("acme/one", skill("a")).url)
    lite("connect", server.repo("acme/two", skill("a", "Other.")).url)
    lite("import", "acme/two", "skills/a", "--as", "b")
    lite("pull", out)
    assert as_an_agent_reads(out / "b")["name"] == "b"


def test_after_an_accepted_rename_the_delivered_name_is_the_folders(lite, server, out):
    body = " ".join(f"Step {number} of the work." for number in range(30))
    repo = server.repo("acme/skills", skill("old", body, description="Does the work."))
    lite("connect", repo.url)
    repo.push({"skills/old/SKILL.md": None}, skill("new", body, description="Does the work."))
    lite.sync()
    lite("accept", "old", "--successor", "new")
    lite.adopt_all()
    lite("pull", out)
    assert "name: new" in lite("show", "old", "--file", "SKILL.md")["text"]
    assert as_an_agent_reads(out / "old")["name"] == "old"


def test_running_and_browsing_a_skill_is_no_drift(lite, pull_of, out):
    pull_of(skill("a"), {"skills/a/scripts/run.py": "import util", "skills/a/scripts/util.py": ""})
    subprocess.run([sys.executable, "-E", out / "a/scripts/run.py"], check=True)
    (out / "a/.DS_Store").write_bytes(b"\0")
    (cached,) = lite("verify", out)["bytecode"]
    assert [f"a/{each['path']}" for each in lite("verify", out, "--strict", code=1)["drift"]] == [cached]
    lite("pull", out, "--force")
    (out / "a/Thumbs.db").write_bytes(b"\0")
    assert lite("verify", out, "--strict")["ok"]
    lite("delete", "a")
    assert (lite("pull", out)["left"], (out / "a").exists()) == ([], False)


def test_crlf_survives_a_commit_and_a_checkout(lite, pull_of, out):
    pull_of({"skills/a/SKILL.md": skill_md("a").replace("\n", "\r\n")})
    assert lite("verify", commit_and_clone(out))["ok"]


def test_line_ends_that_a_checkout_converted_are_named(lite, pull_of, out):
    pull_of(skill("a"))
    clone = commit_and_clone(out, "--config", "core.autocrlf=true")
    assert "line ends differ in a/SKILL.md" in lite("verify", clone, code=1)["causes"][0]
    assert "* -text" in lite.refused("pull", clone, "--frozen")["message"]


def test_pull_and_verify_name_a_file_that_git_ignores(lite, pull_of, out):
    (warning,) = pull_of(skill("a"), {"skills/a/data.json": "{}", "skills/a/.gitignore": "*.json\n"})["warnings"]
    assert "Git ignore a/data.json" in warning
    assert "Git ignore a/data.json" in lite("verify", commit_and_clone(out), code=1)["causes"][0]


def test_pull_warns_of_what_agents_load_otherwise(pull_of):
    nested, reserved = pull_of(skill("a"), skill("inner", at="skills/a/templates/inner"), skill("synced"))["warnings"]
    assert ("a/templates/inner/SKILL.md" in nested, "named synced" in reserved) == (True, True)


def test_claude_codes_own_folder_is_used_for_the_home_folder_only(lite, tmp_path):
    lite.env |= {"HOME": str(tmp_path), "CLAUDE_CONFIG_DIR": "~/work"}
    for directory, expected in ((tmp_path, "work/skills"), (tmp_path / "project", "project/.claude/skills")):
        assert lite("pull", directory, "--preset", "claude-code")["directory"] == str(tmp_path / expected)


def test_a_path_too_long_for_a_disk_that_is_pinned_already_is_delivered(lite, server, serve, out, tmp_path):
    long_paths = {f"{'x' * 300}1.md": "1", f"{'x' * 300}2.md": "2", f"{'é' * 200}/y": "3", f"{'deep/' * 1200}z": "4"}
    repo = server.repo("acme/skills", skill("a"), {f"skills/a/{path}": text for path, text in long_paths.items()})
    with mock.patch("skillpin.domain.sync.scan.check_lengths"):  # The release had no such check.
        lite("connect", repo.url)
    assert len(lite("pull", out)["warnings"]) == len(long_paths)
    assert lite("verify", out)["ok"]
    assert {b"1", b"2", b"3", b"4"} < {data for data, _ in tree_of(out / "a").values()}

    lite("export", tmp_path / "exported")
    lite("agent", "create", "bot")
    lite("agent", "enable", "bot", "a")
    url = serve(lite).url
    client = Client(url, lite("token", "create", "--agent", "bot")["token"])
    client.snapshot("run").place(LocalSandbox(tmp_path / "box"))
    assert tree_of(tmp_path / "exported/a") == tree_of(tmp_path / "box/skills/a") == tree_of(out / "a")

    with lite.workspace() as workspace:
        secret = lite("feed", "create")["path"].split("/")[2]
        archive = read_archive(workspace, secret, "a", lite.pins()["a"].removeprefix("sha256:"))
    assert sorted(zipfile.ZipFile(io.BytesIO(archive)).namelist()) == sorted(tree_of(out / "a"))


@pytest.mark.parametrize("command", [["pull"], ["pull", "--force"], ["pull", "--frozen"], ["export"]], ids=" ".join)
def test_a_quarantined_skill_stops_loading_and_its_edits_are_set_aside(lite, pull_of, out, command):
    pull_of(skill("a"), {"skills/a/unedited.md": "Text."})
    (out / "a/SKILL.md").write_text("Edited.")
    (out / "a/mine.txt").write_text("Mine.")
    lite("quarantine", "a", "--reason", "Harmful")
    moved = lite(*command, out, code=1 if "--frozen" in command else 0)["set_aside"]
    lite("pull", out, "--force")
    assert [(out / path).read_text() for path in moved] == ["Edited.", "Mine."]
    assert (list(out.rglob("SKILL.md")), os.path.lexists(out / "a")) == ([], False)
    lite("release", "a")
    assert lite("pull", out)["skills"][0]["status"] == "written"


@pytest.mark.parametrize("fate", ["disabled", "deleted", "deleted before an export"])
def test_a_quarantined_skill_stops_loading_even_if_it_leaves_the_set_before_the_next_pull(lite, pull_of, out, fate):
    pull_of(skill("harmful", "Do harm."), skill("harmless", "Do good."))
    lite("agent", "create", "bot")
    for name in ("harmful", "harmless"):
        (out / name / "SKILL.md").write_text(f"Edited {name}.")
    lite("quarantine", "harmful", "--reason", "Harmful")
    if fate != "disabled":
        for name in ("harmful", "harmless"):
            lite("delete", name)
    commands = {"disabled": ["pull", "--agent", "bot"], "deleted": ["pull"]}
    result = lite(*commands.get(fate, ["export"]), out)
    assert [(out / path).read_text() for path in result["set_aside"]] == ["Edited harmful."]
    assert (result["left"], list(out.rglob("SKILL.md"))) == (["harmless/SKILL.md"], [out / "harmless/SKILL.md"])
    with lite.workspace() as workspace:
        assert "harmful" not in str(list_served(workspace, Actor.of_agent("bot"), "bot"))


def test_edits_that_outlasted_a_removed_skill_are_set_aside_when_it_is_quarantined(lite, pull_of, out):
    pull_of(skill("a"))
    (out / "a/SKILL.md").write_text("Edited.")
    lite("agent", "create", "bot")
    assert lite("pull", out, "--agent", "bot")["left"] == ["a/SKILL.md"]
    lite("quarantine", "a", "--reason", "Harmful")
    assert lite("pull", out, "--agent", "")["set_aside"] == [".skillpin-set-aside/a.1/SKILL.md.withheld"]
