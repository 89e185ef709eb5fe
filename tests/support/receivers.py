"""Where notices go in tests: a webhook receiver and a mail server, both on loopback."""

import base64
import email
import email.policy
import hmac
import json

from aiosmtpd.controller import Controller

from tests.support.http_server import HttpServer, Response
from tests.support.waiting import free_port


def add_destination(app, name, url, *flags, code=0):
    answer = app("destination", "set", name, "--url-file", "-", *flags, stdin=url, code=code)
    return answer["error"] if code else answer["destinations"][0]


class Receiver(HttpServer):
    PATH = "/hooks/a-token-in-the-path"

    def __init__(self, **options):
        super().__init__(**options)
        self.status, self.taken = 200, []

    def subscribe(self, app, name="hook", *flags):
        self.secret = add_destination(app, name, self.url + self.PATH, "--webhook", *flags)["secret"]
        return self

    def answer(self, request):
        if (status := self.status) == 200:
            self.taken.append(request)
        return Response(status)

    @property
    def events(self):
        """The bodies that it took. Signatures are checked as the docs describe, apart from the product."""
        taken = list(self.taken)
        for request in taken:
            signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
            digest = hmac.digest(base64.b64decode(self.secret.removeprefix("whsec_")), signed, "sha256")
            assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
        return [json.loads(request.body) for request in taken]


class MailServer:
    def __init__(self, **options):
        self.port, self.mails, self._options, self._controller = free_port(), [], options, None
        self.url = f"mailto://127.0.0.1:{self.port}?from=skillpin@team.example&to=team@team.example"
        self.start()

    def start(self):
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, server_hostname="mail", **self._options
        )
        self._controller.start()

    def close(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def mail_text(mail):
    return mail.get_body(("plain",)).get_content()
