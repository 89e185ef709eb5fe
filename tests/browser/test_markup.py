"""Whatever a repository or a person wrote is text, on every page."""

import json

import pytest

from tests.support.forges import FakeGitHub
from tests.support.repos import skill_md


def markup(place):
    return f"\"'><img src=x onerror=alert(1)><script>alert(2)<\\script><b class=planted>{place}"


SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)"><script>alert(4)</script><b class=planted>svg</svg>'
MARKDOWN = "\n\n![remote](http://images.invalid/a.png) [run](javascript:alert(5)) <iframe src=/></iframe>\n"
FOLDER, PATH = (markup(place).replace("\\", "") for place in ("folder", "path"))


def manifest(name, edition):
    extra = f"{json.dumps(markup('key'))}: {json.dumps(markup(f'value {edition}'))}\n"
    return skill_md(json.dumps(name), markup(f"body {edition}") + MARKDOWN, json.dumps(markup("description")), extra)


@pytest.mark.parametrize("forge", [FakeGitHub], indirect=True)
def test_markup_shows_as_text(site, forge):
    app, name = site.app, "b-class-planted-name"
    files = {f"{FOLDER}/SKILL.md": manifest("<b class=planted>name", 1), "twin/SKILL.md": manifest(name, 0)}
    repo = forge.repo("acme/skills", files)
    app("connect", repo.url, *forge.connect_flags(), "--name", markup("source"))
    files = {"SKILL.md": manifest("<b class=planted>name", 2), PATH: markup("text"), "logo.svg": SVG}
    repo.push({f"{FOLDER}/{path}": content for path, content in files.items()}, message=markup("commit"))
    app.sync()
    staged = app.pending()[name]
    admin = site.user("ada", "admin")

    def shows(path, *places):
        admin.go(path).sees(*(f"<b class=planted>{place}" for place in places))
        assert admin.page.locator("main :is(.planted, img, script, iframe, svg, a[href^=javascript])").count() == 0

    shows("/", "source")
    shows(f"/review/{name}", "commit", "body 1", "body 2", "value 2", "key", "path", "text", "svg", "folder")
    shows(f"/review/{name}?view=split", "body 1", "body 2", "svg")
    admin.press("a").fill("Reason", markup("reason")).press("Enter").sees("Adopted.")
    shows("/skills", "description", "source")
    shows(f"/skills/{name}", "description", "body 2", "key", "value 2", "path", "folder", "source")
    admin.sees("[image: remote, http://images.invalid/a.png]")
    shows(f"/skills/{name}/files/logo.svg", "svg")
    shows(f"/skills/{name}/history", "reason")
    shows(f"/skills/{name}/compare?digest={staged}", "name", "body 2", "svg")
    shows(f"/skills/{name}/relink", "folder")
    shows("/sources", "source")
    shows("/sources/1", "source", "folder", "name")
    shows("/sources/1/edit", "source")
    shows(f"/jobs/{app.queue('sync', '--force')}", "source", "folder")
    shows("/jobs", "source")
    shows("/audit", "reason", "source")
    shows("/skills?q=planted", "description")

    with admin.page.expect_download() as download:
        admin.go(f"/skills/{name}/files/logo.svg").click("Download")
    assert download.value.path().read_text() == SVG
