"""What all forms share, without a browser."""

import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from importlib import resources
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts
from starlette.routing import compile_path

from skillpin.services.forms import subjects, submissions
from skillpin.web import pages
from skillpin.web.pages.core import answers
from tests.support.web import PASSWORD, Web, text_of
from tests.web.forms import FORMS


def hidden_fields(person, page, action):
    """The hidden fields of the page's form, which a client sends back."""
    form = re.search(rf'<form method="post" action="{action}".*?</form>', person.page(page).text, re.S)[0]
    fields = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', form)
    return {name: html.unescape(value) for name, value in fields}


def send(person, action, fields):
    return person.client.post(action, data=fields, follow_redirects=True)


def test_every_form_is_in_the_table_of_forms():
    routes = [route.path for route in iter_route_contexts(pages.router.routes) if "POST" in route.methods]
    missing = [path for path in routes if not any(compile_path(path)[0].match(form.action) for form in FORMS)]
    assert len(routes) > 50
    assert missing == [], "Add a row to tests/web/forms.py."


def test_every_form_is_made_by_the_macro():
    templates = Path(str(resources.files("skillpin.web"))).rglob("*.html")
    assert [path.name for path in templates if re.search("""method=["']?post""", path.read_text(), re.I)] == [
        "_ui.html"
    ]


def test_a_form_that_reaches_two_servers_at_once_acts_once_and_its_secret_is_stored_encrypted(app, web):
    ada = web.user("ada", "admin")
    fields = hidden_fields(ada, "/tokens", "/tokens") | {"name": "script"}
    with closing(Web(app)) as other, ThreadPoolExecutor() as pool:
        browsers = [each.stranger() for each in (web, other, web, other)]
        for browser in browsers:
            browser.client.cookies = dict(ada.client.cookies)
        responses = list(pool.map(lambda browser: send(browser, "/tokens", fields), browsers))
    (secret,) = {re.search(r'readonly value="(\w+)"', answer.text)[1] for answer in responses}
    assert [token["name"] for token in app("token", "list")["tokens"]].count("script") == 1
    assert web.stranger(secret).api("GET /me")["name"] == "ada"
    assert secret[-40:] not in str(app.dump()) + str(responses[0].url)
    assert secret not in web.user("bob", "admin").page(str(responses[0].url)).text


def test_a_secret_is_shown_only_for_a_while(web, monkeypatch):
    ada = web.user("ada")
    first = ada.submit("/tokens", name="script")
    secret = re.search(r'readonly value="(\w+)"', first.text)[1]
    later = answers.now() + timedelta(seconds=301)
    monkeypatch.setattr(answers, "now", lambda: later)
    page = ada.page(str(first.url))
    assert (secret in page.text, "made here is not shown again" in text_of(page)) == (False, True)


def test_the_same_form_with_other_values_acts_again(app, web):
    ada = web.user("ada", "admin")
    fields = hidden_fields(ada, "/agents", "/agents")
    for name in ("one", "two", "one"):
        assert f"Created {name}." in text_of(send(ada, "/agents", fields | {"name": name}))


def test_of_two_people_who_save_at_one_instant_the_second_is_refused(app, web, monkeypatch):
    app("agent", "create", "bot")
    people = {name: web.user(name, "admin") for name in ("ada", "bob")}
    forms = {name: hidden_fields(person, "/agents/bot", "/agents/bot/editors") for name, person in people.items()}
    both_checked, require_state = threading.Barrier(2), subjects.require_state

    def require_then_wait(*arguments):
        require_state(*arguments)
        both_checked.wait()

    def save(name):
        return send(people[name], "/agents/bot/editors", forms[name] | {"editor": name})

    monkeypatch.setattr(subjects, "require_state", require_then_wait)
    with ThreadPoolExecutor() as pool:
        responses = dict(zip(people, pool.map(save, people), strict=True))
    (winner,) = people["ada"].api("GET /agents/bot")["editors"]
    (loser,) = set(people) - {winner}
    assert (responses[winner].status_code, responses[loser].status_code) == (200, 409)
    assert f"{winner} changed the agent" in text_of(responses[loser])


def test_a_repeated_sign_in_works_with_either_cookie(app, web):
    web.user("ada")
    first, second = web.stranger(), web.stranger()
    fields = hidden_fields(first, "/sign-in", "/sign-in") | {"name": "ada", "password": PASSWORD}
    second.client.cookies = dict(first.client.cookies)
    for person in (first, first, second):
        assert "Review queue" in text_of(send(person, "/sign-in", fields))
    assert len(app.dump()["sign_ins"]) == 2  # The other came with the invitation.


def test_a_form_whose_server_stopped_midway_is_not_done_again(app, web, monkeypatch):
    ada = web.user("ada", "admin")
    fields = hidden_fields(ada, "/agents", "/agents") | {"name": "bot"}
    with monkeypatch.context() as crash:
        crash.setattr(submissions, "store_answer", lambda *_: None)
        send(ada, "/agents", fields)
    monkeypatch.setattr(submissions, "_LONGEST_ACT", submissions._LONGEST_ACT * 0)
    assert "See whether it took effect" in text_of(send(ada, "/agents", fields))


@pytest.mark.parametrize("damage", [{"state": "{"}, {"state": '["skill", "x", "", ""]'}, {"drawn_at": "9" * 30}])
def test_a_damaged_state_is_refused(lite, damage):
    lite("agent", "create", "bot")
    with closing(Web(lite)) as web:
        ada = web.user("ada", "admin")
        answer = send(ada, "/agents/bot/delete", hidden_fields(ada, "/agents/bot", "/agents/bot/delete") | damage)
    assert (answer.status_code, "This form is damaged" in text_of(answer)) == (422, True)
