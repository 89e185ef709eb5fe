"""A source's page shows each folder as it stands now, whatever the last sync's report said of it."""

import re

from tests.support.repos import skill
from tests.support.web import text_of


def folders(page):
    """Return the state of each folder on the page, by its path."""
    rows = re.findall(r'class="badge (\w+)">[^<]+</span>\s*<span class="muted small">([^<]+)<', page.text)
    return {path.removeprefix("skills/"): state for state, path in rows}


def test_each_folder_has_its_present_state_and_a_link(app, web, server):
    admin = web.user("ada", "admin")
    repo = server.repo("acme/skills", *map(skill, ("adopted", "rejected", "waits", "lost", "dropped")))
    app("connect", repo.url)
    repo.push(
        *(skill(name, "Changed.") for name in ("adopted", "rejected", "waits")),
        *(skill(name, f"All about {name}.") for name in ("fresh", "deleted")),
        skill("waits", "A twin.", at="twins/waits"),
        {"skills/lost/SKILL.md": None, "skills/dropped/SKILL.md": None, "skills/broken/SKILL.md": "No frontmatter."},
    )
    report = app.sync()
    pending = app.pending()
    app("adopt", "adopted", "--digest", pending["adopted"])
    app("reject", "rejected", "--digest", pending["rejected"])
    app("delete", "deleted")
    app("delete", "dropped")
    assert app("sources", "acme/skills")["report"]["entries"] == report["entries"]
    expected = {
        "broken": "invalid",
        "twins/waits": "collision",
        "fresh": "new",
        "waits": "update",
        "lost": "gone",
        "rejected": "behind",
        "deleted": "deleted",
        "adopted": "current",
    }
    page = admin.page("/sources/1")
    assert list(folders(page).items()) == list(expected.items())
    for link in ("/skills/adopted", "/review/waits", "/review/fresh", "/skills/lost/relink"):
        assert f'href="{link}"' in page.text
    assert "/skills/deleted" not in page.text
    assert 'name="path" value="skills/deleted"' in page.text
    app.sync()
    assert folders(admin.page("/sources/1")) == expected
    assert folders(admin.page("/sources/1?state=update")) == {"waits": "update"}


def test_the_pages_of_a_long_list_hold_every_folder_once(lite, server, admin):
    names = [f"skill-{number:02}" for number in range(60)]
    repo = server.repo("acme/skills", *map(skill, names))
    lite("connect", repo.url)
    repo.push(*(skill(name, "Changed.") for name in names[40:]))
    lite.sync()
    first = admin.page("/sources/1")
    assert "20 update 40 up to date" in text_of(first)
    second = admin.page(re.search(r'href="([^"]+)">Show the next', first.text)[1])
    assert [*folders(first), *folders(second)] == names[40:] + names[:40]
    assert "Show the next" not in second.text
