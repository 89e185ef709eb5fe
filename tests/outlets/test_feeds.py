"""Feeds: their index and archives, who manages them, and the real npm client."""

from contextlib import closing
from datetime import timedelta

from sqlalchemy import update

from skillpin.services.core.database import now
from skillpin_models import Feed
from tests.support.feeds import INDEX, entries, unpacked
from tests.support.generated import many_skills
from tests.support.repos import Executable, skill
from tests.support.skills_client import SkillsClient
from tests.support.web import Web, text_of

LOOSE = "\ufeff---\r\nname: Loose Ends\r\ndescription: Use when: things dangle\r\n---\r\nTie them.\r\n"
AWKWARD = skill("plain") | {
    "skills/plain/scripts/run.sh": Executable("#!/bin/sh\n"),
    f"skills/plain/références/{'long-' * 30}.bin": b"\0\xff",
    "skills/loose/SKILL.md": LOOSE,
    "skills/wordy/skill.md": f"---\nname: wordy\ndescription: {'🙂 word ' * 300}\n---\nTalk.\n",
}


def test_the_index_names_archives_that_hold_the_pins(app, web, server):
    app("connect", server.repo("acme/skills", AWKWARD).url)
    path, client = app("feed", "create")["path"], web.stranger().client
    assert client.get(path + INDEX).json()["$schema"] == "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
    listed = entries(client, path)
    assert list(listed) == ["loose-ends", "plain", "wordy"]
    assert (listed["plain"]["type"], listed["plain"]["description"]) == ("archive", "Use for plain.")
    assert unpacked(client, listed["plain"]) == {
        "SKILL.md": (AWKWARD["skills/plain/SKILL.md"].encode(), False),
        "scripts/run.sh": (b"#!/bin/sh\n", True),
        f"références/{'long-' * 30}.bin": (b"\0\xff", False),
    }
    assert b"loose-ends" in unpacked(client, listed["loose-ends"])["SKILL.md"][0]
    assert web.user("ann", signed_in=False).send("GET", "/api/v1/skills/loose-ends/files/SKILL.md").content == (
        LOOSE.encode()
    )
    for url in (path + INDEX, listed["plain"]["url"]):
        assert client.head(url).headers["content-length"] == str(len(client.get(url).content))


def test_an_archives_bytes_never_change(lite, server):
    """Clients know a skill by this digest. A change here would be an update for all of them."""
    lite("connect", server.repo("acme/skills", AWKWARD).url)
    with closing(Web(lite)) as web:
        listed = entries(web.stranger().client, lite("feed", "create")["path"])
    assert [entry["digest"][:23] for entry in listed.values()] == [
        "sha256:0888969eacb263ac",
        "sha256:b9bdf625f7cfd91e",
        "sha256:54e308f90e1894b6",
    ]


def test_only_the_pin_has_an_archive(connected, web, repo):
    path, client = connected("feed", "create")["path"], web.stranger().client
    before = entries(client, path)
    repo.push(skill("a", "Anew."))
    connected.sync()
    staged = before["a"]["url"].replace(connected.pins()["a"][7:], connected.pending()["a"][7:])
    assert (entries(client, path), client.get(staged).status_code) == (before, 404)
    connected.adopt_all()
    assert (entries(client, path)["a"]["url"], client.get(before["a"]["url"]).status_code) == (staged, 404)


def test_an_agents_feed_holds_its_set_and_ends_with_it(connected, web):
    connected("agent", "create", "one")
    whole, own = (connected("feed", "create", *flags)["path"] for flags in ([], ["--agent", "one"]))
    client = web.stranger().client
    assert entries(client, own) == {}
    connected("agent", "enable", "one", "a")
    assert list(entries(client, own)) == ["a"]
    assert client.get(entries(client, whole)["b"]["url"].replace(whole, own)).status_code == 404
    connected("agent", "delete", "one")
    assert (client.get(own + INDEX).status_code, len(connected("feed", "list")["feeds"])) == (404, 1)


def test_a_revoked_feed_serves_nothing_and_its_secret_was_never_stored(connected, web):
    made, client = connected("feed", "create", "--name", "Laptops"), web.stranger().client
    archive = entries(client, made["path"])["a"]["url"]
    assert made["path"][-48:] not in repr(connected.dump()) + connected.text("feed", "list").out
    assert connected("feed", "revoke", made["id"])["feeds"][0]["used_at"]
    for url in (made["path"] + INDEX, archive):
        assert client.get(url).json()["error"]["code"] == "feed_not_found"
    assert connected.refused("feed", "revoke", made["id"])["code"] == "feed_not_found"
    assert {"feed.create", "feed.revoke"} <= {entry["action"] for entry in connected("audit")["entries"]}


def test_a_feed_does_not_outlive_the_token_that_made_it(app, web):
    app("user", "add", "ann", "--role", "admin")
    token = app("token", "create", "ann", "--expires", "1d")
    made = web.stranger(token["token"]).api("POST /feeds", {})
    assert made["expires_at"] == token["expires_at"]
    with web.workspace.db.write() as session:
        session.execute(update(Feed).values(expires_at=now() - timedelta(seconds=1)))
    assert web.stranger().client.get(made["path"] + INDEX).status_code == 404


def test_an_agents_editor_manages_only_its_feeds(connected, web):
    ann = web.user("ann")
    connected("agent", "create", "one", "--editor", "ann")
    connected("agent", "create", "helper", "--supervisor", "one")
    connected("agent", "create", "two")
    others = [connected("feed", "create", *flags)["id"] for flags in ([], ["--agent", "two"])]
    page = ann.submit("/feeds", agent="helper", name="<b>Mine</b>")
    assert "npx skills add http://127.0.0.1/feed/skillpin_feed_" in page.text
    assert ("<b>Mine</b>" in text_of(page), "skillpin_feed_" in ann.page("/feeds").text) == (True, False)
    (own,) = ann.api("GET /feeds")["feeds"]
    for body in ({}, {"agent": "two"}):
        assert ann.refused("POST /feeds", body, 403)["code"] == "forbidden"
    for number in others:
        assert ann.refused(f"DELETE /feeds/{number}", status=403)["code"] == "forbidden"
    assert "No feeds" in text_of(ann.submit(f"/feeds/{own['id']}/revoke"))


def test_a_second_index_reads_no_file(app, web, server):
    app("connect", server.repo("acme/skills", many_skills(210, kilobytes=1)).url)
    path, client = app("feed", "create")["path"], web.stranger().client
    first = entries(client, path)
    with web.queries() as queries:
        assert (entries(client, path), len(first)) == (first, 210)
    assert (len(queries) <= 4, "blobs" in " ".join(queries)) == (True, False)


def test_the_secret_stays_out_of_the_log_even_when_a_request_fails(lite, repo, serve):
    lite("connect", repo.url)
    path, service = lite("feed", "create")["path"], serve(lite, env={"SKILLPIN_LOG_LEVEL": "DEBUG"})
    assert service.get(path + INDEX).status == 200
    with lite.workspace() as workspace, workspace.db.write() as session:
        session.connection().exec_driver_sql("DROP TABLE archive_entries")
    assert service.get(path + INDEX).status >= 500
    assert ("/feed/[redacted]/" in service.log, path[-48:] in service.log) == (True, False)


def test_the_npm_client_installs_awkward_skills_and_sees_an_update_only_once_adopted(lite, server, serve, tmp_path):
    repo = server.repo("acme/skills", AWKWARD)
    lite("connect", repo.url)
    made, client = lite("feed", "create"), SkillsClient(tmp_path)
    client.add(url := serve(lite).url + made["path"])
    first = client.installed
    assert {path.split("/")[0] for path in first} == {"loose-ends", "plain", "wordy"}
    assert first[f"plain/références/{'long-' * 30}.bin"] == b"\0\xff"
    repo.push(change := skill("plain", "Anew."))
    lite.sync()
    assert ("Updated plain" in client.update(), client.installed) == (False, first)
    lite.adopt_all()
    assert "Updated plain" in client.update()
    assert client.installed == first | {"plain/SKILL.md": change["skills/plain/SKILL.md"].encode()}
    lite("feed", "revoke", made["id"])
    client.add(url, code=1)
