"""Comments on an update and on its lines, and the version that an update declares."""

import pytest

from skillpin.domain.common.notices import Event, message_of, with_links
from tests.support.receivers import add_destination
from tests.support.repos import skill
from tests.support.web import text_of

HOSTILE = "<script>alert(1)</script> **bold** @channel \x1b[2J\nSecond line"


@pytest.fixture
def repo(app, server):
    repo = server.repo("acme/skills", skill("a", "First.", extra="version: 1.9\n"))
    app("connect", repo.url, "--owner", "olive")
    repo.push(skill("a", "Second.", extra="metadata:\n  version: 1.10\n"), {"skills/a/logo.bin": b"\0\1"})
    app.sync()
    return repo


def test_a_changed_version_is_shown_as_it_is_written(app, repo, web):
    assert app("diff", "a")["version"] == {"old": "1.9", "new": "1.10"}
    assert "Version: 1.9 -> 1.10" in app.text("diff", "a").out
    assert "version 1.9 → 1.10" in text_of(web.user("olive").page("/review/a"))


def test_comments_stay_in_the_history_and_are_text_everywhere(app, repo, web):
    first, mel = app.pending()["a"], web.user("mel")
    body = {"digest": first, "text": HOSTILE, "path": "SKILL.md", "line": 4}
    assert mel.api("POST /skills/a/comments", body)["quote"] == "metadata:"
    removed = app("comment", "a", "Why?", "--digest", first, "--file", "SKILL.md", "--line", "4", "--removed")
    assert removed["quote"] == "version: 1.9"
    for path, times in (("/review/a", 2), ("/review/a?view=split", 2), ("/skills/a/history", 1)):
        page = mel.page(path).text
        assert (page.count("&lt;script&gt;alert(1)&lt;/script&gt; **bold**"), page.count("Why?")) == (times, times)
        assert "\x1b" not in page
    for command in ("diff", "history"):
        out = app.text(command, "a").out
        assert "  | Second line" in out
        assert "\x1b[2J" not in out

    repo.push(skill("a", "Third."))
    app.sync()
    assert "on another revision" in text_of(mel.page("/review/a"))
    app.adopt_all()
    repo.push(skill("a", "Fourth."))
    app.sync()
    assert app("diff", "a")["comments"] == []
    assert [(each["digest"], each["text"]) for each in app("history", "a")["comments"]] == [
        (first, HOSTILE),
        (first, "Why?"),
    ]


def test_a_comment_that_fits_nothing_is_refused_with_the_cause(app, repo):
    start = ("comment", "a", "--digest", app.pending()["a"])
    for arguments, code, cause in (
        ((" \n",), 2, "is empty"),
        (("x" * 4001,), 2, "at most 4,000"),
        (("Hm", "--line", "1"), 2, "needs the line's file"),
        (("Hm", "--file", "none.md"), 1, "has no file 'none.md'"),
        (("Hm", "--file", "SKILL.md", "--line", "0"), 2, "no line 0"),
        (("Hm", "--file", "SKILL.md", "--line", "9" * 30), 2, "no line 999"),
        (("Hm", "--file", "logo.bin", "--line", "1"), 2, "0 lines of text"),
    ):
        assert cause in app.refused(*start, *arguments, code=code)["message"]
    assert app("history", "a")["comments"] == []


def test_those_involved_are_notified_but_not_of_their_own_words(app, repo, web, receiver):
    people = {name: web.user(name, signed_in=False) for name in ("olive", "mel", "zoe")}
    for name in people:
        add_destination(app, name, receiver.url, "--webhook", "--owner", name)
    for name in ("mel", "olive"):
        people[name].api("POST /skills/a/comments", {"digest": app.pending()["a"], "text": "Look."})
    assert [(notice["destination"], notice["title"]) for notice in app("notices")["notices"]] == [
        ("mel", "olive commented on a"),
        ("olive", "mel commented on a"),
    ]


def test_a_chat_gets_no_markup_or_mention_from_a_comment():
    data = {"comment": 7, "skill": "a", "author": "mel", "text": HOSTILE, "path": "SKILL.md", "line": 4}
    body = message_of(Event.COMMENT, with_links(Event.COMMENT, data, "https://pin.example")).body
    place, text, link = body.split("\n")
    assert (place, link) == ("SKILL.md:4", "https://pin.example/review/a#comment-7")
    assert "Second line" in text
    assert not set(text) & set("<>*@\x1b")
