"""The pages of tokens and users say what still works."""

from sqlalchemy import update

from skillpin_models import Feed, Token
from tests.support.crank import LONG_AGO
from tests.support.web import text_of


def test_an_expired_token_or_feed_is_marked(lite, site, admin):
    lite("feed", "create")
    assert "never expires" in text_of(admin.page("/tokens"))
    assert "EXPIRED" not in text_of(admin.page("/tokens")) + text_of(admin.page("/feeds"))
    with site.workspace.db.write() as session:
        for table in (Token, Feed):
            session.execute(update(table).values(expires_at=LONG_AGO))
    assert all("EXPIRED" in text_of(admin.page(path)) for path in ("/tokens", "/feeds"))
    assert all("expired" in lite.text(noun, "list").out for noun in ("token", "feed"))


def test_the_dialog_that_removes_a_user_says_all_that_happens(lite, repo, receiver, site, admin):
    site.user("mel", signed_in=False)
    lite("connect", repo.url, "--owner", "mel")
    admin.submit("/destinations", name="mels", kind="webhook", url=receiver.url, owner="mel")
    dialog = text_of(admin.page("/users"))
    assert all(words in dialog for words in ("destinations are removed", "pulled stay", "skills and sources to"))
    assert "Their skills and sources belong to ada" in text_of(admin.submit("/users/mel/remove", to="ada"))
    assert (lite.source()["owner"], lite("destination", "list")["destinations"]) == ("ada", [])
