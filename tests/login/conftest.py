"""A server whose requests can be watched, and a laptop that has no library."""

import json
from contextlib import ExitStack, closing

import pytest

from tests.support.app import App
from tests.support.http_server import Response
from tests.support.relay import relay_to
from tests.support.web import Web


class Served:
    """An app's API and pages on a loopback port."""

    def __init__(self, web, relay):
        self.web = web
        self.relay = relay
        self.url = relay.url
        self.requests = relay.requests

    def while_it_waits(self, act):
        """Call `act` with the code of each login, before the terminal gets it."""

        def intercept(request):
            if request.path != "/api/v1/logins":
                return None
            response = self.relay.answer(request)
            begun = json.loads(response.body)
            act(begun["code"])
            return Response(201, json.dumps(begun | {"interval": 0.01}).encode())

        self.relay.intercept = intercept

    def approve_as(self, person, **form):
        self.while_it_waits(lambda code: person.submit(f"/device/{code}/approve", **form))


@pytest.fixture
def host():
    with ExitStack() as stack:

        def serve(app):
            web = stack.enter_context(closing(Web(app)))
            return Served(web, stack.enter_context(relay_to(web)))

        yield serve


@pytest.fixture
def laptop(tmp_path):
    with closing(App(tmp_path / "laptop/.local/share/skillpin")) as laptop:
        laptop.env = {"HOME": str(tmp_path / "laptop"), "XDG_DATA_HOME": ""}
        laptop.logins_file = laptop.home.with_name("skillpin-logins.json")
        yield laptop
