"""A server whose requests can be watched, and a laptop that has no library."""

import json
from contextlib import ExitStack, closing

import pytest

from tests.support.app import App
from tests.support.http_server import HttpServer, Response
from tests.support.web import Web


class Served(HttpServer):
    """An app's API and pages on a loopback port."""

    def __init__(self, web):
        super().__init__()
        self.web = web
        self._client = web.stranger().client

    def answer(self, request):
        url = f"{request.path}?{request.query}"
        reply = self._client.request(request.method, url, content=request.body, headers=dict(request.headers))
        return Response(reply.status_code, reply.content)

    def while_it_waits(self, act):
        """Call `act` with the code of each login, before the terminal gets it."""

        def intercept(request):
            if request.path != "/api/v1/logins":
                return None
            response = self.answer(request)
            begun = json.loads(response.body)
            act(begun["code"])
            return Response(201, json.dumps(begun | {"interval": 0.01}).encode())

        self.intercept = intercept

    def approve_as(self, person, **form):
        self.while_it_waits(lambda code: person.submit(f"/device/{code}/approve", **form))


@pytest.fixture
def host():
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(closing(Served(stack.enter_context(closing(Web(app))))))


@pytest.fixture
def laptop(tmp_path):
    with closing(App(tmp_path / "laptop/.local/share/skillpin")) as laptop:
        laptop.env = {"HOME": str(tmp_path / "laptop"), "XDG_DATA_HOME": ""}
        laptop.logins_file = laptop.home.with_name("skillpin-logins.json")
        yield laptop
