"""A form that a colleague has overtaken changes nothing, and says in plain words who did what."""

import html
import re

import pytest

from tests.support.repos import skill
from tests.support.web import text_of


def drawn(person, page, action):
    """Return the hidden fields of the page's form."""
    form = re.search(rf'<form method="post" action="{action}[?"].*?</form>', person.page(page).text, re.S)[0]
    fields = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', form)
    return {name: html.unescape(value) for name, value in fields}


@pytest.mark.parametrize("same_field", [True, False])
def test_an_edit_that_waits_as_a_job_keeps_a_later_change(lite, repo, admin, finish, same_field):
    lite("connect", repo.url, "--cooldown", "1d")
    fields = drawn(admin, "/sources/1/edit", "/sources/1/edit")
    fields |= {name.removeprefix("was:"): value for name, value in fields.items() if name.startswith("was:")}
    job = admin.submit("/sources/1/edit", **fields | {"exclude": "drafts/**", "cooldown": ""})
    admin.api("PATCH /sources/1", {"cooldown": "3d"} if same_field else {"interval": "2h"})
    page = text_of(finish(job))
    source = lite.source()
    if same_field:
        assert "ada set the cooldown to 3d on acme/skills" in page
        assert (source["cooldown_seconds"], source["exclude"]) == (259_200, [])
    else:
        assert (source["cooldown_seconds"], source["exclude"], source["interval_seconds"]) == (
            None,
            ["drafts/**"],
            7200,
        )


def test_an_old_source_form_names_the_settings_as_a_person_would(lite, repo, admin):
    lite("connect", repo.url)
    fields = drawn(admin, "/sources/1/edit", "/sources/1/edit")
    admin.api("PATCH /sources/1", {"interval": "manual", "required_checks": ["evals", "scan"], "cooldown": "3d"})
    page = text_of(admin.submit("/sources/1/edit", status=409, **fields))
    assert "ada set the interval to manual and the required checks to evals, scan and the cooldown to 3d" in page


def test_an_old_group_or_tick_is_refused_with_who_decided(lite, server, admin):
    repo = server.repo("acme/skills", *(skill(name, "Do the work.") for name in ("one", "two")))
    lite("connect", repo.url)
    repo.push(*(skill(name, "Do the work.\n\nThen report.") for name in ("one", "two")), skill("newcomer"))
    lite.sync()
    group = lite("updates", "--groups")["groups"][0]["id"]
    arrival = lite.skills()["newcomer"]["digest"]
    forms = {f"/groups/{group}/{act}": {"reason": "Mine"} for act in ("adopt", "reject")}
    forms = {path: drawn(admin, f"/groups/{group}", path) | typed for path, typed in forms.items()}
    forms["/adopt"] = drawn(admin, "/?who=all", "/adopt") | {"item": group}
    admin.api("POST /skills/two/reject", {"digest": lite.pending()["two"], "reason": "Too vague"})
    admin.api("POST /skills/newcomer/reject", {"digest": arrival, "reason": "Not ours"})
    pins = lite.pins()
    for path, fields in forms.items():
        page = text_of(admin.submit(path, status=409, **fields))
        assert re.search("ada rejected a revision of two .* Their reason: Too vague", page)
    page = text_of(admin.submit("/adopt", status=409, **forms["/adopt"] | {"item": f"newcomer {arrival}"}))
    assert re.search("ada rejected a revision of newcomer .* Their reason: Not ours", page)
    assert lite.pins() == pins
