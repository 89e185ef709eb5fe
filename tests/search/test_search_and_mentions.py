"""Search and mentions in the API and the app."""

import re

from tests.support.repos import skill
from tests.support.web import text_of

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_api_the_app_and_the_command_give_the_same_hits(app, web, server):
    files = skill("bake", "Preheat the oven.") | {f"skills/bake/{MARKUP}.md": f"Notes\n{MARKUP} oven\n"}
    app("connect", server.repo("acme/skills", files, skill("boil", "Not in an oven."), skill("fry")).url)
    ann, printed = web.user("ann"), app("search", "preheat", "oven")
    assert ann.api("GET /search?q=preheat+oven") == printed
    assert [hit["skill"] for hit in printed["hits"]] == ["bake", "boil"]
    assert ann.api("GET /search?q=preheat+oven&limit=1")["hits"] == printed["hits"][:1]
    page = ann.page("/search?q=preheat+oven")
    assert (f"{MARKUP}.md:2 {MARKUP} oven" in text_of(page), MARKUP in page.text) == (True, False)
    assert text_of(page).index("Use for bake") < text_of(page).index("Use for boil")
    assert "No skill matches" in text_of(ann.page("/search?q=%00%27zucchini"))


def test_the_search_page_makes_as_many_queries_for_many_hits_as_for_one(app, web, server):
    app("connect", server.repo("acme/skills", skill("rare", "Quince."), *(skill(f"s{n}") for n in range(15))).url)
    ann, counts = web.user("ann"), []
    for word in ("indexing", "quince", "work"):
        with web.queries() as queries:
            ann.page(f"/search?q={word}")
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_an_agent_searches_and_indexes_only_its_own_set(connected, web):
    for agent, name in (("one", "a"), ("two", "b")):
        connected("agent", "create", agent)
        connected("agent", "enable", agent, name)
    agent = web.stranger(connected("token", "create", "--agent", "one")["token"])
    found = agent.api("GET /search?q=work")
    assert ([hit["skill"] for hit in found["hits"]], found) == (["a"], connected("search", "work", "--agent", "one"))
    assert agent.refused("GET /search?q=work&agent=two", status=403)["code"] == "forbidden"
    assert [group["skills"] for group in connected("index", "--agent", "one")["categories"]] == [["a"]]


def test_the_skill_page_shows_the_pins_mentions_and_the_review_page_the_updates(app, web, server):
    skills = [skill("make-tea", "Use boil-water, and never-written."), skill("boil-water"), skill("warm-pot")]
    repo = server.repo("acme/skills", *skills, skill("host-guests", "See make-tea."))
    app("connect", repo.url)
    repo.push(skill("make-tea", "Use boil-water and warm-pot."))
    app.sync()
    ann = web.user("ann")
    assert ann.api("GET /skills/make-tea/mentions") == {"uses": ["boil-water"], "used_by": ["host-guests"]}
    assert re.search(r"Uses ?boil-water ?Used by ?host-guests", text_of(ann.page("/skills/make-tea")))
    assert re.search(r"uses boil-water, warm-pot ?used by host-guests", text_of(ann.page("/review/make-tea")))
    assert "Used by" not in text_of(ann.page("/skills/warm-pot"))
