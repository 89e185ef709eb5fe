"""The pages of a skill and of a proposal promise only what will happen."""

import html
import re

from tests.support.repos import skill
from tests.support.web import text_of

WORDING = {"name": "greet", "description": "Welcome a customer.", "instructions": "Say hello."}


def links(page, label):
    return [html.unescape(url) for url in re.findall(rf'href="([^"]+)"[^>]*>{label}<', page.text)]


def test_no_page_says_that_agents_get_a_quarantined_skill(lite, admin):
    first = admin.api("POST /skills", WORDING)["digest"]
    second = admin.api("PATCH /skills/greet", {"base": first, "instructions": "Wave."})["digest"]
    admin.api("POST /proposals", WORDING | {"base": second, "instructions": "Bow."})
    pages = ("/skills/greet/history", "/skills/greet/edit", "/proposals/1")
    assert all("agents get" in text_of(admin.page(path)).lower() for path in pages)
    lite("quarantine", "greet", "--reason", "Under study.")
    for path in pages:
        shown = text_of(admin.page(path))
        assert "no agent gets it until the quarantine ends" in shown
        assert "agents get" not in shown.lower()


def test_a_proposal_that_cannot_be_applied_offers_only_to_reject_it(lite, admin):
    admin.api("POST /proposals", WORDING)
    assert "/proposals/1/apply" in admin.page("/proposals/1").text
    base = admin.api("POST /skills", WORDING)["digest"]
    assert lite("proposal", "show", "1")["obstacle"]["code"] == "name_taken"
    assert "/proposals/1/apply" not in admin.page("/proposals/1").text
    admin.api("POST /proposals", WORDING | {"base": base, "instructions": "Bow."})
    lite("delete", "greet")
    page = admin.page("/proposals/2")
    assert "It can no longer be applied. greet was deleted" in text_of(page)
    assert ("/proposals/2/apply" in page.text, "/proposals/2/reject" in page.text) == (False, True)


def test_history_names_its_revisions_and_shows_a_first_pin_whole(lite, repo, admin, advance):
    lite("connect", repo.url)
    advance(lite, skill("c", "The first text."))
    repo.push(skill("c", "The second text."))
    lite.sync()
    history = admin.page("/skills/c/history")
    approved, arrived = links(history, "Changes")
    assert all("The first text." in text_of(admin.page(url)) for url in (approved, arrived))
    options = re.findall(r"<option[^>]*>\d{4}-[\d :-]+: ([^<]+)<", history.text)
    assert re.fullmatch(r"approve by .+ \(the pin, \w+\)", options[0])
    assert options[1].startswith("update, pending")


def test_links_to_headings_lead_to_them(lite, server, admin):
    body = (
        "[one](#set-up--go) [two](SKILL.md#Über-1) [three](#nowhere) [four](#main)\n\n"
        "## Set `up` & go!\n\n## Über\n\n## Über\n\n## Main\n"
    )
    lite("connect", server.repo("acme/linked", skill("a", body)).url)
    page = admin.page("/skills/a")
    assert re.findall(r'<h\d id="heading-([^"]+)"', page.text) == ["set-up--go", "über", "über-1", "main"]
    found = [links(page, label) for label in ("one", "two", "three", "four")]
    assert found == [["#heading-set-up--go"], ["#heading-%C3%BCber-1"], [], ["#heading-main"]]


def test_a_link_to_a_heading_of_another_file_leads_to_its_line(lite, server, admin):
    files = skill("a", "[more](guide.md#second-part)"), {"skills/a/guide.md": "# First\n\nText.\n\n## Second part\n"}
    lite("connect", server.repo("acme/linked", *files).url)
    (link,) = links(admin.page("/skills/a"), "more")
    assert admin.send("GET", link).headers["location"].endswith("#L5")


def test_a_proposer_is_told_of_an_answer_until_they_have_read_it(site, admin):
    proposer = site.user("mel")
    proposer.api("POST /proposals", WORDING)
    assert "new answer" not in text_of(proposer.page("/proposals")).lower()
    admin.api("POST /proposals/1/reject", {"reason": "Too short."})
    assert "new answer" not in text_of(admin.page("/proposals/1")).lower()
    assert "NEW ANSWER" in text_of(proposer.page("/proposals"))
    assert "1 new answer" in text_of(proposer.page("/skills"))
    assert "Too short." in text_of(proposer.page("/proposals/1"))
    assert "new answer" not in text_of(proposer.page("/proposals")).lower()
