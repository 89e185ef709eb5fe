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
