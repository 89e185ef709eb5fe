"""Setting destinations up. Nothing is ever sent to one that is not on loopback."""

import ssl
import sys
from contextlib import closing

import pytest
import trustme

from skillpin.errors import Refusal, SyncFailure
from skillpin.settings import load_settings
from skillpin.upstream.notify.apprise_process import check_connection
from skillpin.upstream.notify.guard import guarded_ips
from tests.support.git_server import GitServer
from tests.support.http_server import Response
from tests.support.receivers import MailServer, Receiver, add_destination, mail_text


def test_an_address_is_never_shown_or_stored_in_the_clear_and_survives_a_new_key(app, receiver):
    receiver.subscribe(app)
    before = app.dump()["destinations"]
    assert app("key", "rotate")["other_secrets"] == 1
    assert app("key", "rotate")["other_secrets"] == 1
    assert app.dump()["destinations"] != before
    app("destination", "test", "hook")
    assert [event["type"] for event in receiver.events] == ["test"]
    receiver.status = 500
    error = app.refused("destination", "test", "hook")
    assert "HTTP 500" in error["message"]
    rows = [tuple(row) for table in app.dump().values() for row in table]
    seen = str([rows, app("destination", "list"), app.text("destination"), error])
    assert receiver.PATH not in seen
    assert receiver.secret not in seen


def test_replacing_and_removing_are_audited(lite, receiver):
    first = receiver.subscribe(lite).secret
    assert receiver.subscribe(lite, "hook", "--owner", "olive").secret != first
    assert "olive" in lite.text("destination").out
    lite("destination", "remove", "hook")
    assert lite.refused("destination", "test", "hook")["code"] == "destination_not_found"
    actions = [entry["action"] for entry in lite("audit")["entries"]]
    assert actions == ["destination.set", "destination.set", "destination.remove"]


def test_a_users_destinations_go_with_them(lite, receiver):
    lite("user", "add", "olive", "--role", "member")
    receiver.subscribe(lite, "hers", "--owner", "olive").subscribe(lite, "all")
    lite("user", "remove", "olive")
    assert [each["name"] for each in lite("destination")["destinations"]] == ["all"]


def test_a_webhook_keeps_its_query_and_sends_its_login_as_a_header(lite, receiver):
    add_destination(lite, "hook", f"http://ci:p%40ss@{receiver.host}/a b?key=1%2B1", "--webhook")
    lite("destination", "test", "hook")
    (request,) = receiver.taken
    assert (request.path, request.query, GitServer.login_of(request)) == ("/a%20b", "key=1%2B1", ("ci", "p@ss"))


@pytest.mark.parametrize(("url", "flags"), [("http://{}/x", ["--webhook"]), ("json://{}/x?redirect=yes", [])])
def test_no_redirect_is_followed(lite, receiver, url, flags):
    add_destination(lite, "moved", url.format(receiver.host), *flags)
    with closing(Receiver()) as elsewhere:
        receiver.intercept = lambda request: Response(307, headers={"Location": elsewhere.url})
        assert lite.refused("destination", "test", "moved")["code"] == "not_delivered"
        assert (len(receiver.requests), elsewhere.requests) == (1, [])


def test_mail_over_tls_trusts_the_authority_that_sources_trust(lite, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with closing(MailServer(tls_context=context, require_starttls=True)) as mail:
        assert add_destination(lite, "mail", mail.url.replace("mailto:", "mailtos:"))["service"] == "E-Mail"
        assert lite.refused("destination", "test", "mail")["code"] == "not_delivered"
        lite.env["SKILLPIN_CA_FILE"] = str(tmp_path / "ca.pem")
        lite("destination", "test", "mail")
    assert ["Notices reach" in mail_text(letter) for letter in mail.mails] == [True]


@pytest.mark.parametrize(
    ("url", "flags", "says"),
    [
        ("", [], "one line"),
        ("json://127.0.0.1/a\nb", [], "one line"),
        ("nonsense://a-secret-token", [], "Apprise cannot use"),
        ("http://127.0.0.1/a-secret-token", [], "choose a webhook"),
        ("SYSLOG://", [], "the machine that skillpin runs on"),
        ("mailto://127.0.0.1?to=a@b.example&PGPpub=a-secret-token", [], "files"),
        ("ftp://127.0.0.1/a-secret-token", ["--webhook"], "not a webhook's address"),
        ("https://[/a-secret-token", ["--webhook"], "not a webhook's address"),
        ("https://127.0.0.1:a-secret-token", ["--webhook"], "not a webhook's address"),
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(lite, url, flags, says):
    error = add_destination(lite, "bad", url, *flags, code=1)
    assert (error["code"], says in error["message"]) == ("invalid_address", True), error
    assert "a-secret-token" not in error["message"]
    assert lite("destination", "list")["destinations"] == []


def test_the_address_comes_from_exactly_one_place(lite, receiver):
    assert lite.refused("destination", "set", "a", code=2)["code"] == "usage"
    assert lite.refused("destination", "set", "a", "--url-env", "A", "--url-file", "-", code=2)["code"] == "usage"
    assert "not set" in lite.refused("destination", "set", "a", "--url-env", "HOOK")["message"]
    lite.env["HOOK"] = receiver.url
    assert "whsec_" in lite.text("destination", "set", "a", "--webhook", "--url-env", "HOOK").out


@pytest.mark.parametrize(
    ("origin", "allow_http", "says"),
    [
        ("https://169.254.0.1", True, "link-local"),
        ("http://[fe80::1]", False, "link-local"),
        ("http://192.0.2.1", False, "Without TLS"),
        ("http://192.0.2.1", True, None),
        ("https://10.0.0.1", False, None),
        ("http://127.0.0.1", False, None),
    ],
)
def test_the_guard_judges_an_address_without_contacting_it(origin, allow_http, says, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    settings = load_settings({"SKILLPIN_ALLOW_HTTP": str(allow_http)})
    if says:
        with pytest.raises(Refusal, match=says):
            guarded_ips(origin, settings)
    else:
        assert guarded_ips(origin, settings) == (origin.partition("//")[2],)


@pytest.mark.parametrize("address", [("169.254.0.1", 443), ("::ffff:169.254.0.1", 443, 0, 0), "a-local-socket"])
def test_apprises_connections_are_judged_too(address):
    with pytest.raises(Refusal) as refused:
        check_connection(address)
    assert refused.value.code == "address_refused"


def test_the_guard_is_asked_when_a_destination_is_set_and_again_when_it_is_used(lite, receiver, mail, monkeypatch):
    asked = []

    def refuse(url, ips, allow_http):
        asked.append(url.partition("//")[2])
        raise SyncFailure("address_refused", "Refused.")

    receiver.subscribe(lite)
    add_destination(lite, "mail", mail.url.replace("127.0.0.1", "localhost") + "&smtp=127.0.0.1")
    monkeypatch.setattr("skillpin.upstream.net.remote.check_destination", refuse)
    assert add_destination(lite, "chat", f"json://{receiver.host}", code=1)["code"] == "address_refused"
    assert [lite.refused("destination", "test", name)["code"] for name in ("hook", "mail")] == ["address_refused"] * 2
    assert (set(asked), receiver.requests, mail.mails) == ({"127.0.0.1", receiver.host}, [], [])


def test_a_connection_that_the_guard_refuses_is_not_opened_by_apprise(lite, receiver, mail, monkeypatch):
    program = (
        "from skillpin.upstream.notify import apprise_process as process\n"
        "def refuse(*_, **__): raise process.Refusal('address_refused', 'Refused.')\n"
        "process.check_destination = refuse; process.main()"
    )
    monkeypatch.setattr("skillpin.upstream.notify.apprise._PROGRAM", (sys.executable, "-c", program))
    for url in (mail.url, f"json://{receiver.host}"):
        add_destination(lite, "guarded", url)
        assert lite.refused("destination", "test", "guarded")["code"] == "address_refused"
    assert (receiver.connections, mail.mails) == (0, [])
