"""Summaries and comments as a webhook's receiver and a mailbox get them."""

from datetime import timedelta

import pytest

from skillpin.services.core.database import now
from skillpin.services.review.deferrals.periodic_summaries import announce_summaries
from skillpin_models import Destination
from tests.notices.test_events import SITE, send_all
from tests.support.crank import Crank
from tests.support.receivers import add_destination, mail_text
from tests.support.repos import skill


@pytest.fixture
def repo(lite, server, mail, receiver):
    """Olive's two skills, with a webhook and a mailbox that want a summary a day."""
    repo = server.repo("acme/skills", skill("a"), skill("b"))
    lite("connect", repo.url, "--owner", "olive")
    lite.env["SKILLPIN_PUBLIC_URL"] = SITE
    add_destination(lite, "mail", mail.url, "--owner", "olive")
    receiver.subscribe(lite, "hook", "--owner", "olive")
    for name in ("mail", "hook"):
        lite("destination", "frequency", name, "daily")
    repo.push(skill("a", "Anew."), {"skills/b/SKILL.md": None})
    lite.sync()
    return repo


def test_a_summary_is_delivered(lite, repo, mail, receiver):
    with lite.workspace() as workspace:
        Crank(workspace).set(Destination, summary_due_at=now() - timedelta(minutes=1))
        announce_summaries(workspace)
    send_all(lite)
    (letter,), (event,) = mail.mails, receiver.events
    assert letter["Subject"] == "skillpin: Your daily summary: 1 update to review, 1 skill gone upstream"
    assert f"{SITE}/review/a" in mail_text(letter)
    data = event["data"]
    assert (event["type"], data["frequency"], data["counts"]) == ("summary", "daily", {"update": 1, "gone": 1})
    assert [(each["skill"], each["digest"], each["url"]) for each in data["skills"]] == [
        ("a", lite.pending()["a"], f"{SITE}/review/a"),
        ("b", None, f"{SITE}/skills/b"),
    ]


def test_a_comment_is_delivered_at_once_and_as_text(lite, repo, mail, receiver):
    text = "Why <b>this</b>, @channel?"
    comment = lite("comment", "a", text, "--digest", lite.pending()["a"], "--file", "SKILL.md", "--line", "2")
    send_all(lite)
    (letter,), (event,) = mail.mails, receiver.events
    link = f"{SITE}/review/a#comment-{comment['id']}"
    assert letter["Subject"].endswith("commented on a")
    assert all(part in mail_text(letter) for part in ("SKILL.md:2", "Why", link))
    assert not any(part in mail_text(letter) for part in ("<b>", "@channel"))
    assert event["type"] == "comment"
    assert [event["data"][key] for key in ("skill", "text", "path", "line", "url")] == ["a", text, "SKILL.md", 2, link]


def test_a_users_destination_hears_of_the_skills_of_their_teams(app, web, server, receiver):
    olive, sam = (web.user(name, signed_in=False) for name in ("olive", "sam"))
    app("team", "create", "platform")
    app("team", "add", "platform", "olive", "sam")
    app("team", "create", "sales")
    repo = server.repo("acme/skills", skill("a"), skill("b"))
    app("connect", repo.url, "--owner", "@platform")
    app("transfer", "b", "--to", "@sales")
    receiver.subscribe(app, "hook", "--owner", "olive")
    repo.push(skill("a", "Anew."), skill("b", "Anew."))
    app.sync()
    for person in (olive, sam):
        person.api("POST /skills/a/comments", {"digest": app.pending()["a"], "text": "Why?"})
    app("destination", "frequency", "hook", "daily")
    Crank(web.workspace).set(Destination, summary_due_at=now() - timedelta(minutes=1))
    announce_summaries(web.workspace)
    app("team", "remove", "platform", "olive")
    app("quarantine", "a", "--reason", "She has left the team.")
    send_all(app)
    review, comment, summary = (event["data"] for event in receiver.events)
    assert [each["skill"] for each in review["skills"] + summary["skills"]] == ["a", "a"]
    assert comment["author"] == "sam"
