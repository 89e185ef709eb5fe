"""Reading and erasing an agent's notes in the app."""

from skillpin.client import Client

MARKUP = "<img src=x onerror=alert(1)> **bold**"


def test_an_editor_reads_the_notes_of_a_seat_and_an_admin_erases_it(site):
    dana = site.user("dana")
    site.app("agent", "create", "helpdesk", "--editor", "dana")
    dana.go("/agents/helpdesk").click("New token…").fill("What it is for", "Acme").fill("Seat (optional)", "acme")
    dana.field("It may").select_option("")
    dana.inspect().click("Create token").sees("Copy it now", "seat acme")
    client = Client(site.service.url, dana.field("New token").input_value())
    stale = client.write_note("Invoice 4711", "Ada pays by cheque.")
    client.write_note("Invoice 4711", "Ada pays by transfer.\nAsk for the order number.", supersedes=stale.id)
    client.write_note(MARKUP, MARKUP + "x" * 300)

    dana.go("/agents/helpdesk").inspect().click("Read its notes").sees("2 current", "1 superseded").inspect()
    dana.click("acme").sees("UNREVIEWED", "SUPERSEDED", "Ada pays by cheque.", MARKUP).inspect()
    assert "Erase" not in dana.text
    dana.fill("Words", "nothing").click("Search").sees("No note fits")
    dana.fill("Words", "transfers").click("Search").sees("Ask for the order number.")
    dana.click("Invoice 4711").sees("Ada pays by cheque.")

    ada = site.user("ada", "admin").go("/agents/helpdesk/seats/acme")
    ada.click("Erase…").inspect().click("Erase acme").sees("Erased 3 notes of acme.", "It has no notes")
    assert client.read_notes().notes == ()
