"""The API and the pages, served in this process. No worker runs, so a queued job stays queued."""

import html
import re
from contextlib import ExitStack, contextmanager

from sqlalchemy import event
from starlette.testclient import TestClient

from skillpin.web.site import Site
from tests.support.shared_routes import make_app

OPENS_A_TRANSACTION = re.compile(r"julianday|clock_timestamp|^SET LOCAL lock_timeout")
PASSWORD = "a password for tests"


def text_of(response):
    """What a person reads on a page."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


class Person:
    """A browser's cookies for pages, and a token for the API."""

    def __init__(self, client, token=None):
        self.client, self.token = client, token

    def send(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self.client.request(method, path, headers=headers | options.pop("headers", {}), **options)

    def api(self, route, body=None, status=None):
        """`route` is a method and a path below /api/v1. By default it must succeed."""
        method, path = route.split()
        response = self.send(method, f"/api/v1{path}", json=body)
        assert response.status_code == status if status else response.is_success, response.text
        return response.json()

    def refused(self, route, body=None, status=409):
        return self.api(route, body, status)["error"]

    def page(self, path, status=200):
        response = self.client.get(path, follow_redirects=True)
        assert response.status_code == status, text_of(response)
        return response

    @property
    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.page("/account").text)[1]

    def submit(self, path, /, status=200, **form):
        """Returns the page that follows."""
        response = self.client.post(path, data={"csrf": self.csrf} | form, follow_redirects=True)
        assert response.status_code == status, text_of(response)
        return response

    def join(self, link, **form):
        return self.submit(link, password=PASSWORD, again=PASSWORD, **form)


class Web:
    def __init__(self, app):
        self.app, self._stack = app, ExitStack()
        self.workspace = self._stack.enter_context(app.workspace())
        self.asgi = make_app(Site(self.workspace, lambda: None, lambda: True))

    def stranger(self, token=None, address="127.0.0.1"):
        client = TestClient(self.asgi, "http://127.0.0.1", follow_redirects=False, client=(address, 50000))
        return Person(self._stack.enter_context(client), token)

    def user(self, name, role="member", signed_in=True):
        """Signing in costs two password hashes, so a test of the API alone leaves it out."""
        link = self.app("user", "add", name, "--role", role)["link"]["path"]
        person = self.stranger(self.app("token", "create", name)["token"])
        if signed_in:
            person.join(link)
        return person

    @contextmanager
    def queries(self):
        """The statements that are run meanwhile, except those with which every transaction opens."""
        statements = []

        def note(_connection, _cursor, statement, *_):
            if not OPENS_A_TRANSACTION.search(statement):
                statements.append(statement)

        event.listen(self.workspace.db.engine, "before_cursor_execute", note)
        try:
            yield statements
        finally:
            event.remove(self.workspace.db.engine, "before_cursor_execute", note)

    def close(self):
        self._stack.close()
