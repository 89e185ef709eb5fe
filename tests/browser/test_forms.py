"""Every form, sent twice, reloaded, returned to, and overtaken by a colleague."""

import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import parse_qs

import httpx2
import pytest
import uvicorn
from playwright.sync_api import expect
from sqlalchemy import select

from skillpin.redaction import redact
from skillpin_models import Base
from tests.support.browser import Tab
from tests.support.waiting import PATIENCE, until
from tests.web import forms
from tests.web.access.furnishing import furnished_world

# Any request may fill these.
_BOOKKEEPING = re.compile("submissions|guesses|readings|summaries|inventories|analys.*|search_.*|mention_candidates")
_NEVER_SHOWN_AGAIN = ("password", "again", "present", "token", "upload")
# A form's fields as the server sees them: with CRLF, and a chosen file in Base64.
_AS_SENT = r"""async form => {
  const sent = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (!(value instanceof File)) sent.append(name, value.replace(/\r?\n/g, "\r\n"));
    else if (value.name) {
      sent.append(name, btoa(String.fromCharCode(...new Uint8Array(await value.arrayBuffer()))));
      sent.append("upload_name", value.name);
    }
  }
  return sent.toString();
}"""


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The world, served from a thread. No worker runs, so a queued job stays queued."""
    with (
        furnished_world(tmp_path_factory.mktemp("forms"), forms) as world,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        server = uvicorn.Server(uvicorn.Config(world.web.asgi, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        until(lambda: server.started)
        world.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        yield world
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def tab(browser, world):
    with closing(Tab(browser, world.url)) as tab:
        tab.page.route(re.compile(r"/jobs/\d+$"), without_live_updates)
        yield tab


@pytest.fixture(scope="module")
def client(world):
    with httpx2.Client(base_url=world.url, trust_env=False, timeout=PATIENCE) as client:
        yield client


def without_live_updates(route):
    """Leave a job's page as it was drawn. Its script would take the Cancel button away once the job has ended."""
    if "x-live" not in route.request.headers:
        route.continue_()


def decided_columns(table):
    """A page that shows a proposer the answer notes that it was read, even when it refuses their form."""
    return [column for column in table.c if column.name != "answer_unread"]


def rows(world):
    with world.web.workspace.db.read() as session:
        tables = [table for table in Base.metadata.tables.values() if not _BOOKKEEPING.fullmatch(table.name)]
        return {table.name: session.execute(select(*decided_columns(table))).all() for table in tables}


def effects(world):
    """How many rows each table has, and how many requests went to other hosts."""
    return {name: len(found) for name, found in rows(world).items()}, len(world.server.requests)


def start_afresh(world):
    world.restore()
    world.server.requests.clear()


def fill_in(world, tab, form):
    """Open the form's page and type into it. Return its button, and the body that it would send."""
    tab.go("/static/icon.svg")  # No script runs here, and unlike about:blank it needs no new process.
    start_afresh(world)
    tab.page.context.clear_cookies()
    login = world.people[form.role].client.cookies["skillpin_login"]
    tab.page.context.add_cookies([{"name": "skillpin_login", "value": login, "url": world.url}])
    action = world.filled(form.action)
    found = tab.go(world.filled(form.page)).page.locator(
        f'form[method=post]:is([action="{action}"], [action^="{action}?"])'
    )
    element = found.filter(has=tab.page.locator(form.having or "button")).first
    for summary in element.locator("xpath=ancestor::details[not(@open)]/summary").all():
        summary.click()
    for name, value in world.filled(form.typed).items():
        enter(element, name, value)
    body = element.evaluate(_AS_SENT)
    return element.locator("button").first, body


def enter(element, name, value):
    if value is True:
        name, start = name.split("=")
        element.locator(f'[name={name}][value^="{start}"]').check()
    elif isinstance(value, bytes):
        element.locator(f"[name={name}]").set_input_files({"name": "a.zip", "mimeType": "", "buffer": value})
    elif element.locator(f'select[name="{name}"]').count():
        element.locator(f"[name={name}]").select_option(value)
    else:
        element.locator(f'[name="{name}"]').fill(value)


def post(world, client, form, body):
    """Send the form as a browser without scripts does, and return where it leads."""
    login = world.people[form.role].client.cookies["skillpin_login"]
    response = client.post(world.filled(form.action), content=body, headers={"Cookie": f"skillpin_login={login}"})
    assert response.status_code == 303, "No page is the answer to a POST."
    return redact(response.headers["location"])  # A one-time link differs from one run to the next.


def text_in_fields(tab):
    return "\n".join(
        tab.page.locator("input:not([type=hidden]), textarea, select").evaluate_all(
            "all => all.map(each => each.value)"
        )
    )


def has_no_alert(tab, form):
    expect(tab.page.get_by_role("alert").filter(has_not_text=form.shows)).to_have_count(0)


@pytest.mark.parametrize("form", forms.FORMS, ids=lambda form: form.action)
def test_a_form_acts_once_and_only_on_what_its_page_showed(world, tab, client, form):
    button, body = fill_in(world, tab, form)
    place = post(world, client, form, body)
    once = effects(world)

    start_afresh(world)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: post(world, client, form, body), range(2))) == [place, place]
    button.dblclick()
    has_no_alert(tab.sees(form.shows), form)
    for move in (tab.page.reload, tab.page.go_back, tab.page.go_forward):
        response = move()
        assert response is None or (response.request.method == "GET" and response.status in (200, 404, 409))
    assert effects(world) == once
    assert tab.page.request.get(world.filled(form.action)).status != 405

    button, body = fill_in(world, tab, form)
    same = {name: value for name, value in parse_qs(body).items() if name not in ("csrf", "once")}
    path, fields = world.filled(list(form.colleague)) if form.colleague else (world.filled(form.action), same)
    world.people["colleague"].submit(path, **fields)
    before = rows(world)
    button.click()
    if form.refusal is None:
        has_no_alert(tab.sees(form.shows), form)
    else:
        for _ in ("as answered", "reloaded"):
            expect(tab.page.get_by_role("alert")).to_contain_text(form.refusal)
            tab.page.wait_for_load_state()
            secrets = {*_NEVER_SHOWN_AGAIN, "url"} if form.action == "/destinations" else _NEVER_SHOWN_AGAIN
            kept = [text for name, text in form.typed.items() if text is not True and name not in secrets]
            assert [text for text in world.filled(kept) if text not in text_in_fields(tab)] == []
            tab.page.reload()
        assert rows(world) == before
    faults, tab.faults[:] = [fault for fault in tab.faults if "status of 404" not in str(fault)], []
    assert faults == []
