"""Editing skills file by file in Chromium: a local skill from a zip, and a patch through a conflict."""

from tests.support.drafts import file_of, zipped
from tests.support.repos import Executable, expected_digest, skill, skill_md


def choose(tab, label, name, data):
    tab.field(label).set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})
    return tab


def test_a_whole_local_skill_and_a_patch(site, repo):
    app = site.app
    app("policy", "set", "-", stdin="tags: [git, sales]")
    admin = site.user("ada", "admin").go("/write").click("Upload a zip").fill("Name", "terms")
    files = {"SKILL.md": skill_md("terms", extra="version: 1.2\n"), "glossary.md": "\nChurn: customers.\nARR: sum.\n"}
    files["run.sh"] = Executable("#!/bin/sh\n")
    choose(admin.sees("Up to 2 MiB"), "Zip file", "large.zip", bytes(3 << 20)).click("Save")
    assert "raise SKILLPIN_MAX_BODY_BYTES" in admin.field("Zip file").evaluate("field => field.validationMessage")
    choose(admin, "Zip file", "terms.zip", zipped({f"terms/{path}": data for path, data in files.items()}))
    admin.click("Save").sees("Created terms", "version 1.2").click("glossary.md").click("Edit this file")
    admin.fill("Content", admin.field("Content").input_value().replace("customers", "revenue")).inspect()
    admin.click("Save").sees("Saved terms", "Churn: revenue.").go("/skills/terms/edit-files").click("Add a file")
    choose(admin, "Or upload it", "logo.png", b"\x89PNG\r\n\0").click("Save").sees("logo.png")
    files |= {"glossary.md": "\nChurn: revenue.\nARR: sum.\n", "logo.png": b"\x89PNG\r\n\0"}
    assert app.pins()["terms"] == expected_digest(files)
    admin.go("/skills/terms/edit").field("sales").check()
    admin.inspect().click("Save").sees("Saved terms")
    assert app("show", "terms")["frontmatter"]["tags"] == ["sales"]

    app("connect", repo.url)
    admin.go("/skills/a").click("Patch").fill("Content", skill_md("a", "Do our work.")).fill("Reason", "We differ")
    admin.click("Save as a patch").sees("PATCHED", "We differ", "Do our work.")
    repo.push(skill("a", "Do the work well."))
    app.sync()
    admin.go("/review/a").sees("conflicts with its patch").inspect().click("Resolve the conflict").inspect()
    admin.click("Resolve and adopt").sees("Line 6 of SKILL.md is a conflict marker")
    admin.fill("SKILL.md", skill_md("a", "Do our work well.")).click("Resolve and adopt").sees("Resolved.")
    assert file_of(app, "a") == skill_md("a", "Do our work well.")
