"""The agents' pages, without a browser."""

from tests.support.repos import skill
from tests.support.web import text_of


def test_the_pages_make_as_many_queries_for_many_rows_as_for_few(app, web, equip, advance):
    equip(app)
    admin = web.user("root", "admin")

    def counts():
        found = []
        for path in ("/agents", "/agents/bot", "/skills/a"):
            admin.page(path)  # The first visit indexes what is new.
            with web.queries() as statements:
                admin.page(path)
            found.append(len(statements))
        return found

    names = [f"more-{number}" for number in range(4)]
    advance(app, skill("a", "See the `b` skill."))
    few = counts()
    advance(app, *map(skill, names))
    app("agent", "enable", "bot", *names)
    for name in names:
        app("agent", "create", name, "--supervisor", "bot")
    assert counts() == few


def test_someone_who_is_no_editor_sees_the_set_but_no_token_and_no_control(app, web, equip):
    equip(app)
    text = text_of(web.user("member").page("/agents/bot"))
    assert [word for word in ("Use for a.", "will not run", "Disable", "Allow", "Tokens") if word in text] == [
        "Use for a.",
        "will not run",
    ]
