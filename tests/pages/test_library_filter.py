"""The library's word filter."""

import re

from tests.support.repos import skill

DESCRIPTIONS = {
    "archive": "Stores a PDF.",
    "convert-pdf": "Converts.",
    "pdf": "Reads.",
    "streets": "ÜBER die Straße, 100% sicher.",
}


def test_names_match_first_in_any_letter_case_and_with_the_owner(app, web, server):
    admin = web.user("Ada", "admin")
    repo = server.repo("acme/skills", *(skill(name, description=text) for name, text in DESCRIPTIONS.items()))
    app("connect", repo.url)
    app("transfer", "archive", "pdf", "--to", "Ada")

    def listed(query):
        return re.findall(r'class="name" href="/skills/([^"]+)"', admin.page(f"/skills?{query}").text)

    assert listed("q=Pdf") == ["pdf", "convert-pdf", "archive"]
    assert listed("q=pdf&owner=ADA") == ["pdf", "archive"]
    assert '<option value="ADA" selected>Ada<' in admin.page("/skills?q=pdf&owner=ADA").text
    assert listed("q=pdf&owner=(admins)") == ["convert-pdf"]
    assert listed("q=über+STRASSE") == listed("q=u%CC%88ber") == listed("q=%25") == ["streets"]
    assert listed("q=pdf&only=code") == []

    assert [each["name"] for each in admin.api("GET /skills?q=PDF")["skills"]] == ["archive", "convert-pdf", "pdf"]
    first = admin.api("GET /skills?q=pdf&names_first=true&limit=2")
    second = admin.api(f"GET /skills?q=pdf&names_first=true&limit=2&cursor={first['next_cursor']}")
    assert [each["name"] for each in first["skills"] + second["skills"]] == listed("q=pdf")

    repo.push(skill("pdf", description="Liest Bücher."))
    app.sync()
    assert listed("q=BÜCHER") == []
    app.adopt_all()
    assert listed("q=BÜCHER") == ["pdf"]
