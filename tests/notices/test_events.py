"""What is announced, and to whom."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from skillpin.errors import Refusal, SyncFailure
from skillpin.services.core.access import Actor
from skillpin.services.notices.delivery import deliver
from skillpin.services.notices.events import announce_expiries
from skillpin.services.review.renames import accept_rename
from skillpin.services.sync import health, pipeline
from skillpin.services.sync.job_attempt import JobAttempt
from tests.support.receivers import add_destination, mail_text
from tests.support.repos import skill

SITE = "https://skillpin.team.example"
ACTOR = Actor.at_the_command_line("test")


def written(app):
    return [(notice["destination"], notice["event"]) for notice in app("notices")["notices"]][::-1]


def send_all(app):
    """As the worker does."""
    with app.workspace() as workspace:
        for notice in app("notices")["notices"][::-1]:
            deliver(workspace, notice["id"])


def test_one_sync_gives_one_notice_and_a_repeat_gives_none(app, repo, receiver):
    receiver.subscribe(app)
    app("connect", repo.url, "--owner", "olive")
    pins = app.pins()
    commit = repo.push(skill("a", "Anew."), skill("c"), {"skills/b/SKILL.md": None})
    app("preview", repo.url)
    assert written(app) == []
    for flags in ((), (), ("--force",)):
        app.sync(*flags)
    repo.push({"README.md": "No skill is touched."})
    app.sync()
    app.env["SKILLPIN_PUBLIC_URL"] = SITE
    send_all(app)
    send_all(app)

    def entry(name, change, digest, base, page="review"):
        facts = {"skill": name, "change": change, "digest": digest, "base": base}
        return facts | {"owner": "olive", "url": f"{SITE}/{page}/{name}"}

    (event,) = receiver.events
    assert event["type"] == "review"
    assert event["data"] == {
        "source": "acme/skills",
        "source_id": app.source()["id"],
        "commit": commit,
        "recovered": False,
        "url": f"{SITE}/",
        "skills": [
            entry("a", "update", app.pending()["a"], pins["a"]),
            entry("b", "gone", None, pins["b"], "skills"),
            entry("c", "new", app.pins()["c"], None),
        ],
    }
    assert [(notice["state"], notice["attempts"]) for notice in app("notices")["notices"]] == [("sent", 1)]
    assert "1 update to review, 1 new skill to review, 1 skill gone upstream" in app.text("notices").out


def test_145_updates_are_one_short_mail_and_one_whole_webhook(lite, server, mail, receiver):
    names = [f"skill-{number:03}" for number in range(145)]
    repo = server.repo("acme/skills", *map(skill, names))
    lite("connect", repo.url)
    lite.env["SKILLPIN_PUBLIC_URL"] = SITE
    add_destination(lite, "mail", mail.url)
    receiver.subscribe(lite)
    repo.push(*(skill(name, "Anew.") for name in names))
    lite.sync()
    send_all(lite)
    (letter,), (event,) = mail.mails, receiver.events
    assert letter["Subject"] == "skillpin: acme/skills: 145 updates to review"
    assert f"{SITE}/review/skill-000" in mail_text(letter)
    assert "And 135 more." in mail_text(letter)
    assert {each["skill"]: each["digest"] for each in event["data"]["skills"]} == lite.pending()


def test_an_owner_hears_only_of_their_own(connected, repo, receiver):
    connected("transfer", "a", "--to", "olive")
    receiver.subscribe(connected, "pat's", "--owner", "pat").subscribe(connected, "olive's", "--owner", "Olive")
    repo.push(skill("a", "Anew."), skill("b", "Anew."))
    connected.sync()
    assert written(connected) == [("olive's", "review")]
    send_all(connected)
    assert [each["skill"] for each in receiver.events[0]["data"]["skills"]] == ["a"]


def test_a_newer_revision_is_announced_and_a_rejected_one_is_not(lite, repo, receiver):
    lite("connect", repo.url)
    receiver.subscribe(lite)
    staged = []
    for body in ("One.", "Two."):
        repo.push(skill("a", body))
        lite.sync()
        staged.append(lite.pending()["a"])
    lite("reject", "a", "--digest", staged[-1], "--reason", "No")
    lite.sync("--force")
    send_all(lite)
    assert [event["data"]["skills"][0]["digest"] for event in receiver.events] == staged


def test_an_accepted_rename_announces_the_revision_that_it_stages(web, server, receiver):
    app, body = web.app, " ".join(f"step{number}" for number in range(100))
    repo = server.repo("acme/skills", skill("old", body))
    app("connect", repo.url)
    repo.push(skill("new", body), {"skills/old/SKILL.md": None})
    app.sync()
    receiver.subscribe(app)
    accept_rename(web.workspace, ACTOR, "old")
    send_all(app)
    ((staged,),) = [event["data"]["skills"] for event in receiver.events]
    assert (staged["skill"], staged["digest"], staged["base"]) == ("old", app.pending()["old"], app.pins()["old"])


def test_a_proposal_is_announced_once_to_those_who_decide(web, receiver):
    app, olive, pat = web.app, web.user("olive", "editor", signed_in=False), web.user("pat", signed_in=False)
    wording = {"name": "notes", "description": "For notes.", "instructions": "Write."}
    pin = olive.api("POST /skills", wording)["digest"]
    receiver.subscribe(app, "olive's", "--owner", "olive").subscribe(app, "team")
    pat.api("POST /proposals", wording | {"name": "fresh"})
    for _ in range(2):
        change = pat.api("POST /proposals", wording | {"instructions": "Write more.", "base": pin})
    assert [(notice["destination"], notice["title"]) for notice in app("notices")["notices"][::-1]] == [
        ("team", "pat proposes a new skill, fresh"),
        ("olive's", "pat proposes a change to notes"),
        ("team", "pat proposes a change to notes"),
    ]
    app("destination", "remove", "olive's")
    app.env["SKILLPIN_PUBLIC_URL"] = SITE
    send_all(app)
    told = receiver.events[-1]["data"]
    assert (told["url"], told["digest"], told["base"]) == (f"{SITE}/proposals/{change['id']}", change["digest"], pin)


def test_a_sync_that_is_not_recorded_announces_nothing(lite, repo, receiver):
    cancelled = JobAttempt(job_id=404, number=1)
    lite("connect", repo.url)
    receiver.subscribe(lite)
    repo.push(skill("a", "Anew."))
    with lite.workspace() as workspace, pytest.raises(Refusal):
        pipeline.sync_source(workspace, ACTOR, pipeline.take_lease(workspace, ACTOR, "acme/skills"), job=cancelled)
    assert (lite.pending(), written(lite)) == ({}, [])


def test_a_source_that_keeps_failing_is_announced_once_and_so_is_its_recovery(connected, server, repo, receiver):
    def outage(syncs):
        server.fail_with(503)
        for _ in range(syncs):
            connected.sync(code=1)
        server.mend()

    receiver.subscribe(connected)
    outage(2)
    connected.sync()
    assert written(connected) == []
    outage(5)
    connected.sync()
    connected.sync()
    outage(3)
    repo.push(skill("a", "Anew."))
    connected.sync()
    send_all(connected)
    failing, _, _, review = events = receiver.events
    assert [event["type"] for event in events] == ["failing", "recovered", "failing", "review"]
    assert (failing["data"]["failures"], failing["data"]["error"]["code"]) == (3, "unreachable")
    assert review["data"]["recovered"]


def test_a_refused_login_is_announced_at_once(lite, server, repo, receiver):
    lite("connect", repo.url)
    receiver.subscribe(lite)
    server.tokens = {"another token"}
    assert lite.sync(code=1)["error"]["code"] == "auth_failed"
    assert written(lite) == [("hook", "failing")]


def test_a_credential_that_expires_soon_is_announced_once(app, forge, receiver):
    def announced(days):
        forge.expires = (datetime.now(UTC) + timedelta(days=days)).date()
        app("credential", "check", "acme/skills")
        with app.workspace() as workspace:
            announce_expiries(workspace)
        return len(written(app))

    forge.tokens = {"token-0123456789"}
    app.env["TOKEN"] = "token-0123456789"
    url = forge.repo("acme/skills", skill("a")).url
    app("connect", url, "--provider", forge.provider, "--token-env", "TOKEN")
    assert announced(5) == 0  # Nobody listens yet.
    receiver.subscribe(app, "olive's", "--owner", "olive").subscribe(app)
    assert [announced(days) for days in (60, 5, 5)] == [0, 1, 1]
    send_all(app)
    (event,) = receiver.events
    assert (event["type"], event["data"]["credential"]) == ("expiring", "acme/skills")
    assert event["data"]["expires_at"].startswith(str(forge.expires))


def test_a_lost_key_fails_no_sync_and_loses_no_notice(lite, repo, receiver):
    lite("connect", repo.url)
    receiver.subscribe(lite)
    (lite.home / "secret.key").unlink()
    repo.push(skill("a", "Anew."))
    assert lite.sync()["status"] == "ok"
    send_all(lite)
    assert "another key" in lite("destination", "list")["destinations"][0]["error"]
    receiver.subscribe(lite)
    send_all(lite)
    assert [event["type"] for event in receiver.events] == ["review"]


def test_a_notice_that_is_given_up_holds_no_other_back_and_can_be_retried(connected, repo, receiver, monkeypatch):
    def notice_of(name, status):
        receiver.status = status
        repo.push(skill(name))
        connected.sync()
        send_all(connected)

    receiver.subscribe(connected)
    notice_of("rejected", 422)
    with monkeypatch.context() as patch:
        patch.setattr("skillpin.services.notices.events.KEEP_TRYING", timedelta(0))
        notice_of("too-late", 503)
    notice_of("taken", 200)
    assert [notice["state"] for notice in connected("notices")["notices"]] == ["sent", "failed", "failed"]
    assert connected("destination", "retry", "hook")["destinations"][0]["waiting"] == 2
    send_all(connected)
    assert [event["data"]["skills"][0]["skill"] for event in receiver.events] == ["taken", "rejected", "too-late"]


def test_a_servers_words_mention_nobody_and_add_no_header(lite, repo, mail, receiver):
    words = "@channel <!here> <@U1> <at>all</at> &#64;all [x](y) *b*\r\nBcc: spy@else.example\u2028\u202e"
    lite("connect", repo.url, "--name", "@everyone <!channel>")
    add_destination(lite, "mail", mail.url)
    add_destination(lite, "chat", f"mmost://{receiver.host}/{'t' * 26}")
    with lite.workspace() as workspace:
        lease = pipeline.take_lease(workspace, ACTOR, "@everyone <!channel>")
        health.note_failure(workspace, lease, SyncFailure("auth_failed", words))
    send_all(lite)
    (letter,), (post,) = mail.mails, receiver.taken
    assert (letter["Bcc"], letter["Subject"]) == (None, "skillpin: everyone channel cannot be synced")
    for text in (mail_text(letter), json.loads(post.body)["text"]):
        assert "channel here U1" in text
        assert set(text).isdisjoint("@<>&[]*\u2028\u202e")
        assert "\nBcc" not in text
