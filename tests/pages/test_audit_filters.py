"""The audit log's filters, on its page, in its CSV and at the command line."""

import csv
import re

from tests.support.web import text_of

WORDING = {"description": "Welcome a customer.", "instructions": "Say hello."}


def test_the_filters_follow_a_rename_in_any_letter_case(app, web, repo):
    admin = web.user("Ada", "admin")
    app("connect", repo.url, "--name", "Équipe")
    admin.api("POST /proposals", WORDING | {"name": "hello"})
    admin.api("POST /proposals/1/apply", {})
    admin.api("PATCH /skills/hello", {"base": app.pins()["hello"], "name": "greet"})

    def acts(query):
        on_the_page = re.findall(r'<td class="nowrap">(\S+)', admin.page(f"/audit?{query}").text)
        assert [row["action"] for row in csv.DictReader(admin.page(f"/audit.csv?{query}").iter_lines())] == on_the_page
        return on_the_page

    life = ["save", "rename", "proposal.applied", "create", "propose"]
    assert acts("skill=GREET") == acts("skill=hello") == acts("skill=greet&actor=aDA") == life
    assert [entry["action"] for entry in app("audit", "--skill", "Greet")["entries"]] == life[::-1]
    assert acts("source=éQUIPE&action=Import") == ["import", "import"]
    assert "No entry matches" in text_of(admin.page("/audit?actor=nobody"))

    page = admin.page("/audit").text
    offered = re.findall(r'<option value="([^"]+)"', page)
    assert offered == sorted({entry["action"] for entry in app("audit")["entries"]})
    assert 'formaction="/audit.csv"' in page
