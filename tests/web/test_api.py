"""What holds across the API."""

import csv
import io

import pytest

from tests.support.repos import skill
from tests.support.waiting import until


@pytest.fixture
def admin(web):
    return web.user("ada", "admin", signed_in=False)


def test_the_review_loop(connected, repo, admin):
    repo.push(skill("a", "Second."))
    connected.sync()
    assert admin.api("GET /skills")["skills"] == connected("skills")["skills"]
    assert admin.api("GET /updates")["updates"] == connected("updates")["updates"]
    read = admin.api("GET /skills/a/diff")
    assert read == connected("diff", "a")
    repo.push(skill("a", "Third."))
    connected.sync()
    assert admin.refused("POST /skills/a/adopt", {"digest": read["digest"]})["code"] == "stale_review"
    newest = connected.pending()["a"]
    assert admin.api("POST /skills/a/adopt", {"digest": newest})["digest"] == newest


def test_pages_miss_nothing_while_the_list_changes(app, server, admin):
    app("connect", server.repo("acme/skills", *map(skill, ["a", "a-b", "ab", "b", "c"])).url)
    names, cursor = [], ""
    while cursor is not None:
        page = admin.api(f"GET /skills?limit=2&cursor={cursor}")
        names, cursor = names + [one["name"] for one in page["skills"]], page["next_cursor"]
        app("delete", names[-1])
    assert names == ["a", "a-b", "ab", "b", "c"]
    assert [one["name"] for one in admin.api("GET /skills?q=ab&state=current")["skills"]] == ["ab"]


def test_every_error_has_the_one_shape(admin):
    for route, body, status in [
        ("GET /nowhere", None, 404),
        ("GET /skills/nothing", None, 404),
        ("PUT /skills", None, 405),
        ("GET /skills?cursor=wrong", None, 422),
        ("GET /skills?limit=0", None, 422),
        ("POST /skills/a/adopt", {"digest": "0" * 8, "bsae": "0" * 8}, 422),
        ("POST /skills", {"name": "big", "description": "Big.", "instructions": "x" * (2 << 20)}, 413),
    ]:
        assert admin.refused(route, body, status).keys() == {"code", "message"}
    unannounced = admin.send("POST", "/api/v1/skills", content=(b"x" * 65536 for _ in range(33)))
    assert unannounced.json()["error"]["code"] == "too_large"


@pytest.mark.parametrize("path", ["/etc", "./skills", "~/skills", "file:///etc"])
def test_a_local_path_is_refused(connected, admin, path):
    for route in ("POST /previews", "POST /sources", "PATCH /sources/1"):
        assert admin.refused(route, {"url": path}, 422)["code"] == "invalid_address"


def test_no_request_waits_on_git(connected, server, repo, admin):
    asked, other = len(server.requests), {"url": server.repo("acme/more", skill("more")).url}
    for route, body in [("POST /previews", other), ("POST /sources", other), ("POST /sources/1/sync", None)]:
        job = admin.api(route, body, 202)
        assert admin.api(f"GET /jobs/{job['id']}")["state"] == "queued"
    assert len(server.requests) == asked


def test_a_worker_runs_what_the_api_queued(app, repo, admin, serve):
    job = admin.api("POST /sources", {"url": repo.url, "required_checks": ["evals"]}, 202)
    serve(app)
    until(lambda: admin.api(f"GET /jobs/{job['id']}")["state"] == "succeeded")
    assert (set(app.skills()), app.source()["required_checks"]) == ({"a", "b"}, ["evals"])


def test_a_file_is_an_attachment_and_pages_load_nothing_from_elsewhere(connected, web):
    person = web.user("max")
    for path in ("/api/v1/skills/a/files/SKILL.md", "/skills/a/raw/SKILL.md"):
        headers = person.send("GET", path).headers
        assert (headers["content-type"], headers["x-content-type-options"]) == ("application/octet-stream", "nosniff")
        assert headers["content-disposition"].startswith("attachment")
    policy = person.page("/skills/a").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


def test_no_cell_of_the_audit_export_is_a_formula(connected, admin):
    reasons = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "fine;=1"]
    for number, reason in enumerate(reasons):
        connected("transfer", "a", "--to", f"owner{number}", "--reason", reason)
    rows = csv.DictReader(io.StringIO(admin.send("GET", "/api/v1/audit.csv?action=transfer").text))
    cells = [part.strip() for row in rows for part in row["reason"].split(";")]
    assert len(cells) == len(reasons) + 1
    assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []
