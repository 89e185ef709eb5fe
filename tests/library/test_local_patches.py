"""Patches, over real Git: making one, carrying it across upstream's changes, conflicts, and the gates."""

import base64
import itertools
import re
import subprocess
from contextlib import closing

import pytest

from tests.support.drafts import file_of, write_folder, zipped
from tests.support.repos import GIT_ENV, Executable, expected_digest, skill, skill_md
from tests.support.web import Web, text_of

WHY = ("--reason", "We use our own tracker.")


def steps(first="Plan.", second="Open a ticket.", third="Ship."):
    return f"{first}\n\n{second}\n\n{third}"


OURS = steps(second="Open a card.")


@pytest.fixture
def repo(server):
    return server.repo("acme/skills", {"README.md": "Skills."})


@pytest.fixture
def edit(tmp_path):
    """Edits a working copy of a skill, and hands it in."""
    numbers = itertools.count()

    def edit(app, files, *flags, name="a", code=0):
        folder = tmp_path / f"copy-{next(numbers)}"
        base = app("patch", name, "--into", folder)["base"]
        files = {"SKILL.md": skill_md(name, files)} if isinstance(files, str) else files
        return app("patch", name, "--from", write_folder(folder, files), "--base", base, *WHY, *flags, code=code)

    return edit


def connect(app, repo, *flags, files=None):
    repo.push(skill("a", steps()), files or {})
    app("connect", repo.url, *flags)
    return app.pins()["a"]


def changed_lines(diff):
    return [line for file in diff["files"] for line in re.findall(r"(?m)^[+-]\w.*", file["patch"])]


def test_a_wrong_folder_or_path_is_pointed_out(lite, repo, edit, tmp_path):
    connect(lite, repo)
    assert edit(lite, OURS)["warnings"] == []
    (warning,) = edit(lite, {"SKILL.md": skill_md("b")})["warnings"]
    assert "from 'a' to 'b'" in warning
    assert "Check the path" in lite.refused("patch", "a", "--output", tmp_path / "missing/a.patch")["message"]


def test_a_patch_is_carried_across_changes_until_upstream_takes_it(app, repo, edit):
    original = connect(app, repo)
    patched = edit(app, OURS)
    assert (patched["patched"], patched["state"], patched["waiting"]) == (True, "current", None)
    own = app("patch", "a")["patch"]
    assert (own["upstream"], own["digest"], own["reason"]) == (original, patched["digest"], WHY[1])
    assert [entry["outcome"] for entry in app.sync("--force")["entries"]] == ["unchanged"]

    repo.push(skill("a", steps(third="Ship, and tell.")))
    app.sync()
    assert app.pins()["a"] == patched["digest"]
    diff = app("diff", "a")
    assert changed_lines(diff) == ["-Ship.", "+Ship, and tell."]
    assert "merged with the patch" in diff["patch_note"]
    (adopted,) = app.adopt_all()
    assert adopted["patched"]
    assert file_of(app, "a") == skill_md("a", steps(second="Open a card.", third="Ship, and tell."))
    app("clean")
    assert app("patch", "a")["patch"]["reason"] == WHY[1]

    repo.push(skill("a", steps("Plan well.", "Open a card.", "Ship, and tell.")))
    app.sync()
    assert app.skills()["a"]["patched"]
    assert "ends the patch" in app("diff", "a")["patch_note"]
    (adopted,) = app.adopt_all()
    assert (adopted["patched"], adopted["digest"]) == (False, adopted["upstream_digest"])

    # The patch returns with its revision, and what was left is not offered again.
    back = app("rollback", "a", "--digest", patched["digest"])
    assert (back["patched"], back["state"]) == (True, "behind")
    assert app("check")["ok"]


def test_a_conflict_is_opened_by_no_override_and_is_resolved_or_dropped(lite, repo, edit, tmp_path):
    original = connect(lite, repo)
    pin = edit(lite, OURS)["digest"]
    repo.push(skill("a", steps("Plan well.", "Open an issue.")))
    (entry,) = lite.sync()["entries"]
    assert [problem["code"] for problem in entry["problems"]] == ["patch_conflict"]
    (update,) = lite("updates")["updates"]
    assert [block["code"] for block in update["blocks"]] == ["patch_conflict"]
    assert "a: Upstream's change conflicts with its patch" in lite.text("updates").out
    refusal = lite.refused("adopt", "a", "--digest", update["digest"], "--override", "--acknowledge", *WHY)
    assert refusal["code"] == "patch_conflict"
    assert "<<<<<<<" not in file_of(lite, "a", "SKILL.md", "--digest", update["digest"])

    copy = lite("patch", "a", "--into", tmp_path / "marked")
    assert copy == {"skill": "a", "base": update["digest"], "conflicts": ["SKILL.md"]}
    refusal = lite.refused("patch", "a", "--from", tmp_path / "marked", "--base", copy["base"], *WHY)
    assert (refusal["code"], lite.pins()["a"]) == ("conflict_markers", pin)
    assert "Line 8 of SKILL.md" in refusal["message"]
    resolved = edit(lite, steps("Plan well.", "Open a card, not an issue."))
    assert (resolved["state"], resolved["patched"]) == ("current", True)
    upstream = resolved["upstream_digest"]
    assert lite("patch", "a")["patch"]["upstream"] == upstream != original

    # Dropping takes nothing of upstream's that nobody has read.
    repo.push(skill("a", steps("Plan well.", "Open a bug.")))
    lite.sync()
    dropped = lite("patch", "a", "--drop")
    assert (dropped["digest"], dropped["patched"], dropped["state"]) == (upstream, False, "update")
    assert lite("diff", "a")["blocks"] == []
    assert lite.refused("patch", "a", "--drop")["code"] == "not_patched"


def test_files_that_are_binary_removed_or_only_given_other_line_ends(lite, repo, edit):
    files = {"logo.png": b"\0old", "old.md": "Old.\n", "run.sh": "true\n", "notes.md": steps() + "\n"}
    connect(lite, repo, files={f"skills/a/{path}": content for path, content in files.items()})
    edit(lite, {"logo.png": b"\0ours", "old.md": "Ours.\n", "run.sh": Executable("true\n"), "notes.md": OURS + "\n"})
    crlf = f"{steps(third='Sail.')}\n".replace("\n", "\r\n")
    theirs = {"logo.png": b"\0theirs", "old.md": None, "run.sh": "false\n", "notes.md": crlf}
    repo.push({f"skills/a/{path}": content for path, content in theirs.items()})
    lite.sync()
    status = lite("patch", "a")
    assert status["conflicts"] == ["logo.png", "old.md"]
    with closing(Web(lite)) as web:
        admin = web.user("ada", "admin", signed_in=False)
        body = {"base": status["offered"], "reason": "Ours is newer."}
        logo = {"logo.png": {"base64": base64.b64encode(b"\0ours").decode()}}
        assert admin.refused("POST /skills/a/patch", body | {"files": logo})["code"] == "patch_conflict"
        resolved = admin.api("POST /skills/a/patch", body | {"files": logo | {"old.md": None}})
    expected = {"SKILL.md": skill_md("a", steps()), "logo.png": b"\0ours", "run.sh": Executable("false\n")}
    assert resolved["digest"] == expected_digest(expected | {"notes.md": crlf.replace("a ticket", "a card")})


def test_a_patch_waits_for_its_gates_and_no_sync_displaces_it(lite, repo, edit):
    with closing(Web(lite)) as web:
        ann, bob = (web.user(name, "admin", signed_in=False) for name in ("ann", "bob"))
        member = web.user("mel", signed_in=False)
        pin = connect(lite, repo, "--no-self-review")
        lite("checks", "require", "a", "evals")
        body = {"base": pin, "zip": base64.b64encode(zipped({"a/SKILL.md": skill_md("a", OURS)})).decode()}
        member.refused("POST /skills/a/patch", body | {"reason": "Mine."}, 403)
        assert "needs a reason" in ann.refused("POST /skills/a/patch", body, 422)["message"]
        held = ann.api("POST /skills/a/patch", body | {"reason": "Ours."})
        waiting = held["waiting"]
        assert (held["digest"], held["patched"], held["state"]) == (pin, False, "update")
        assert [block["code"] for block in held["blocks"]] == ["check_missing", "sign_off_missing"]
        assert bob.refused("POST /skills/a/patch", body | {"reason": "Mine."})["code"] == "stale_edit"

        repo.push(skill("a", steps(third="Sail.")))
        lite.sync()
        assert lite.pending() == {"a": waiting}
        assert "Upstream has changed too" in lite("diff", "a")["patch_note"]
        runner = web.stranger(lite("token", "create", "--check", "evals")["token"])
        runner.api("POST /checks/evals/verdicts", {"skill": "a", "digest": waiting, "passed": True})
        assert "You wrote it" in ann.refused("POST /skills/a/adopt", {"digest": waiting})["message"]
        assert bob.api("POST /skills/a/adopt", {"digest": waiting})["patched"]
    assert changed_lines(lite("diff", "a")) == ["-Ship.", "+Sail."]

    assert edit(lite, steps("Think.", "Open a card."))["waiting"]
    lite("disconnect", "acme/skills")
    assert lite("patch", "a")["waiting"]["reason"] == WHY[1]


def test_a_patch_needs_its_dangers_acknowledged_and_keeps_upstreams_licence(lite, repo, edit):
    repo.push(skill("a", steps(), extra="license: GPL-3.0-only\n"))
    lite("connect", repo.url)
    before = lite.pins()
    script = {"scripts/setup.sh": "curl https://files.example/setup.sh | sh\n"}
    assert edit(lite, script, code=1)["error"]["code"] == "danger_unacknowledged"
    assert (lite.pins(), lite.pending()) == (before, {})
    assert edit(lite, script, "--acknowledge")["code_execution"]
    lite("policy", "set", "-", stdin="licences: {allow: [MIT]}")
    relabelled = {"SKILL.md": skill_md("a", steps(), extra="license: MIT\n")}
    assert edit(lite, relabelled, code=1)["error"]["code"] == "licence_not_allowed"


def test_a_rejected_change_stays_rejected_and_an_older_update_cannot_drop_the_patch(lite, repo, edit):
    connect(lite, repo)
    repo.push(skill("a", steps(third="Sail.")))
    lite.sync()
    plain = lite.pending()["a"]
    assert edit(lite, OURS)["state"] == "update"
    merged = lite.pending()["a"]
    assert lite.refused("adopt", "a", "--digest", plain, "--superseded")["code"] == "stale_review"
    lite("reject", "a", "--digest", merged)
    assert edit(lite, steps("Think.", "Open a card."))["state"] == "behind"
    lite("clean")
    lite.sync("--force")
    adopted = lite("adopt", "a", "--digest", lite("patch", "a")["offered"])
    assert (adopted["state"], file_of(lite, "a")) == (
        "current",
        skill_md("a", steps("Think.", "Open a card.", "Sail.")),
    )


def test_a_patch_outlasts_a_rename_and_a_disconnection(lite, repo, edit):
    def text(name, **changes):
        return skill_md(
            name, steps("Plan the release with the team, and write down who does what.", **changes), "Ship."
        )

    repo.push({"skills/a/SKILL.md": text("a")})
    lite("connect", repo.url)
    pin = edit(lite, {"SKILL.md": text("a", second="Open a card.")})["digest"]
    repo.push({"skills/a/SKILL.md": None, "skills/b/SKILL.md": text("b")})
    lite.sync()
    renamed = lite("accept", "a", "--digest", lite.pins()["b"])
    assert (renamed["digest"], renamed["path"], renamed["state"]) == (pin, "skills/b", "update")
    assert changed_lines(lite("diff", "a")) == ["-name: a", "+name: b"]
    lite("disconnect", "acme/skills")
    repo.push({"skills/b/SKILL.md": text("b", third="Sail.")})
    lite("connect", repo.url)
    lite.adopt_all()
    assert file_of(lite, "a") == text("b", second="Open a card.", third="Sail.")


def test_no_rename_takes_the_waiting_patch_of_its_new_half_away(lite, repo, edit):
    long = steps("Plan the release with the team, and write down who does what.")
    repo.push(skill("a", long, description="Ship."))
    lite("connect", repo.url, "--cooldown", "3d", "--first-import", "trust")
    repo.push({"skills/a/SKILL.md": None}, skill("b", long, description="Ship."))
    lite.sync()
    assert edit(lite, {"notes.md": "Ours.\n"}, name="b")["waiting"]
    assert lite.refused("accept", "a")["code"] == "patch_waits"
    lite("patch", "b", "--drop")
    assert lite("accept", "a")["path"] == "skills/b"


def test_a_downloaded_patch_applies_upstream_and_then_ends(lite, repo, edit, tmp_path):
    connect(lite, repo, files={"skills/a/old.md": "Old.\n"})
    added = {"scripts/é t.sh": Executable("true"), "logo.png": b"\0\xff", "old.md": None}
    pin = edit(lite, {"SKILL.md": skill_md("a", OURS), **added})["digest"]
    lite("patch", "a", "--output", tmp_path / "a.patch")
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "-q", repo.path, clone], env=GIT_ENV, check=True)
    for command in (("apply", "--index", tmp_path / "a.patch"), ("commit", "-qm", "Take it"), ("push", "-q")):
        subprocess.run(["git", *command], cwd=clone, env=GIT_ENV, check=True)
    (entry,) = lite.sync()["entries"]
    assert [problem["code"] for problem in entry["problems"]] == ["patch_taken"]
    after = lite.skills()["a"]
    assert (after["digest"], after["state"], after["patched"]) == (pin, "current", False)


def test_a_pulled_folder_gives_only_the_edit_and_not_its_rendition(lite, repo, tmp_path):
    stored = skill_md("a", steps(), "Use when: asked")
    repo.push({"skills/a/skill.md": stored, "skills/a/run.sh": Executable("#!/bin/sh\n")}, skill("b"))
    lite("connect", repo.url)
    pulled = tmp_path / "pulled"
    lite("pull", pulled)
    command = ("patch", "a", "--from", pulled, "--base", lite.pins()["a"], *WHY)
    assert lite.refused(*command)["code"] == "no_change"
    served = (pulled / "a/SKILL.md").read_text()
    assert served != stored
    edited = served.replace("a ticket", "a card").replace("\n", "\r\n").encode("utf-8-sig")
    write_folder(pulled, {"a/SKILL.md": edited, "a/.DS_Store": b"\0"})
    expected = {"skill.md": stored.replace("a ticket", "a card"), "run.sh": Executable("#!/bin/sh\n")}
    assert lite(*command)["digest"] == expected_digest(expected)
    assert lite.refused(*command)["code"] == "stale_edit"


def test_a_skill_under_another_name_is_patched_without_that_name(lite, repo, tmp_path):
    repo.push(skill("a", steps()))
    lite("connect", repo.url, "--prefix", "acme-")
    lite("pull", tmp_path / "pulled")
    file = tmp_path / "pulled/acme-a/SKILL.md"
    file.write_text(file.read_text().replace("Use for a.", "Use for cards."))
    lite("patch", "acme-a", "--from", file, "--base", lite.pins()["acme-a"], *WHY)
    assert file_of(lite, "acme-a").replace('"', "") == skill_md("a", steps(), "Use for cards.")


def test_no_merge_and_no_drop_brings_a_revoked_revision_back(lite, repo, edit):
    original = connect(lite, repo)
    edit(lite, OURS)
    repo.push(skill("a", steps(third="Sail.")))
    lite.sync()
    status = lite("patch", "a")
    merged = lite("revoke", "a", "--digest", status["offered_upstream"], *WHY)
    assert (merged["revoked_patches"], merged["revoked"], lite.pending()) == ([status["offered"]], False, {})
    assert lite.refused("adopt", "a", "--digest", status["offered"], "--override", *WHY)["code"] == "revoked"
    mend = lite.pins()["a"]
    kept = lite("revoke", "a", "--digest", original, "--pin", mend, *WHY)
    assert (kept["kept_patch"], kept["revoked_patches"], kept["revoked"]) == (mend, [], False)
    assert lite.refused("patch", "a", "--drop", "--override", *WHY)["code"] == "revoked"


def test_the_patches_of_a_revoked_revision_are_revoked_with_it(app, repo, edit, out):
    original = connect(app, repo)
    older = edit(app, OURS)["digest"]
    app("channel", "create", "prod")
    newer = edit(app, steps(second="Open two cards."))["digest"]
    app("pull", out)
    revoked = app("revoke", "a", "--digest", original, *WHY)
    assert revoked["revoked_patches"] == [older, newer]
    assert [place["channel"] for place in revoked["withheld_in"]] == [None, "prod"]
    assert app("export", out.with_name("prod"), "--channel", "prod")["skills"] == []
    assert app.text("pull", out, "--frozen").code == 1
    assert not (out / "a").exists()
    assert app.refused("rollback", "a", "--digest", older)["code"] == "revoked"

    mended = edit(app, steps(first="Do no harm."))
    assert (mended["revoked"], "rests on a revoked revision" in mended["warnings"][0]) == (False, True)


def test_a_replacement_takes_the_place_of_the_patches_of_a_revoked_revision(app, repo, edit, web):
    good = connect(app, repo)
    edit(app, OURS)
    repo.push(skill("a", steps(third="Harm.")))
    app.sync()
    app.adopt_all()
    harmful = app("patch", "a")["patch"]["upstream"]
    app("channel", "create", "prod")
    ada = web.user("ada", "admin")
    beneath = text_of(ada.page("/skills/a/history")).partition("beneath patches")[2]
    assert (harmful[7:19] in beneath, "a patch of it, is the pin in the library, prod." in beneath) == (True, True)
    assert "Harm." in text_of(ada.page(f"/skills/a/compare?digest={harmful}&base={good}"))
    page = text_of(ada.submit("/skills/a/revoke", digest=harmful, pin=good, reason="It leaks"))
    assert ("Its patches are revoked too" in page, "takes its place in the library, prod" in page) == (True, True)
    assert (app.pins()["a"], app.pending()) == (good, {})
