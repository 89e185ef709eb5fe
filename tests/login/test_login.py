"""Logging in and out, and which library a command then works on."""

import json
import os
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import update

from skillpin.client.logins import server_address
from skillpin.services.core.database import now
from skillpin_models import LoginRequest
from tests.support.http_server import HttpServer, Response
from tests.support.repos import skill
from tests.support.web import text_of


@pytest.fixture
def central(lite, repo, host):
    """A server with an update of a, which ada owns. She approves every login."""
    central = host(lite)
    central.ada = central.web.user("ada")
    lite("connect", repo.url, "--owner", "ada")
    repo.push(skill("a", "Second."))
    lite.sync()
    central.approve_as(central.ada, expires="90d")
    return central


def stored_token(laptop):
    (login,) = json.loads(laptop.logins_file.read_text())["logins"]
    return login["token"]


def test_a_login_acts_as_its_user_until_it_is_logged_out(lite, central, laptop, out):
    output = laptop.text("login", f"{central.url}/")
    assert output.out == f"Logged in to {central.url} as ada.\n"
    assert f"{central.url}/device/" in output.err
    first = stored_token(laptop)
    assert first not in output.out + output.err + repr(lite.every_row())
    assert laptop.logins_file.stat().st_mode & 0o777 == 0o600
    assert laptop("login") == {"logins": [{"server": central.url, "user": "ada"}], "library": central.url}

    adopted = laptop.text("adopt", "a", "--digest", laptop.pending()["a"])
    assert adopted.err.splitlines() == [f"Library: {central.url}, as ada.", "Give it to agents with skillpin pull DIR"]
    assert lite("history", "a")["pins"][-1]["actor"] == "ada"
    assert [each["name"] for each in laptop("pull", out)["skills"]] == ["a", "b"]
    assert not laptop.home.exists()

    assert laptop("login", central.url)["expires_at"]
    second = stored_token(laptop)
    central.web.stranger(first).refused("GET /me", status=401)
    assert laptop("logout") == {"logins": [{"server": central.url, "user": "ada", "revoked": True}]}
    central.web.stranger(second).refused("GET /me", status=401)
    assert not laptop.logins_file.exists()
    assert laptop("logout") == {"logins": []}


def test_with_a_login_a_pull_reports_and_verify_asks_unless_told_not_to(lite, central, laptop, out):
    laptop("login", central.url)
    laptop("pull", out, "--no-report")
    laptop.env["SKILLPIN_REPORT"] = "false"
    laptop("pull", out)
    assert lite("where", "a")["machines"] == []
    del laptop.env["SKILLPIN_REPORT"]
    laptop("pull", out)
    (machine,) = lite("where", "a")["machines"]
    assert (machine["name"], machine["reported_by"]) == (os.uname().nodename, "ada")
    lite("quarantine", "a", "--reason", "Under study.")
    assert (laptop("verify", out, code=1)["ok"], laptop("verify", out, "--offline")["ok"]) == (False, True)


def test_a_login_has_only_the_rights_that_it_was_given(lite, central, laptop):
    adopt = ("adopt", "a", "--digest", lite.pending()["a"])
    central.approve_as(central.web.user("bob"))
    laptop("login", central.url)
    assert laptop.refused(*adopt)["message"].startswith("Only its owner, ada, or an admin")
    central.approve_as(central.ada, read_only="1")
    assert laptop("login", central.url)["read_only"]
    assert "read-only" in laptop.refused(*adopt)["message"]
    assert laptop("logout", central.url)["logins"][0]["revoked"]

    laptop("login", central.url)
    lite("token", "revoke", lite("token", "list")["tokens"][0]["id"])
    again = f"This token is unknown or revoked. Log in again with `skillpin login {central.url}`."
    assert laptop.refused("updates") == {"code": "unauthenticated", "message": again}


def test_a_login_never_takes_the_place_of_a_local_library(central, laptop, server, tmp_path):
    laptop("login", central.url)
    for command in (["skills"], ["doctor"], ["agent", "list"]):
        assert laptop.refused(*command)["code"] == "no_local_library"
    assert list(laptop.pending()) == ["a"]

    central.requests.clear()
    for variable, value in (("HOME", tmp_path / "named"), ("DATABASE_URL", f"sqlite:///{tmp_path}/named.db")):
        laptop.env[f"SKILLPIN_{variable}"] = str(value)
        assert "Library: the local one" in laptop.text("updates").err
        del laptop.env[f"SKILLPIN_{variable}"]
    laptop("connect", server.repo("own/skills", skill("own")).url)
    assert laptop.pending() == {}
    assert [each["name"] for each in laptop("pull", tmp_path / "skills")["skills"]] == ["own"]
    assert laptop("verify", tmp_path / "skills")["ok"]
    assert laptop("login")["library"] == "local"
    assert central.requests == []
    assert f"only with --server {central.url}" in laptop.text("login", central.url).err

    hint = laptop.text("diff", "a", "--server", central.url).err.splitlines()[-1]
    assert laptop(*hint.partition("skillpin ")[2].split())["state"] == "current"
    laptop.env["SKILLPIN_LOGIN"] = central.url
    assert laptop("search", "second")["hits"][0]["skill"] == "a"
    laptop("logout")
    assert "not logged in" in laptop.refused("updates", code=2)["message"]


def test_a_stored_token_goes_to_no_other_server(central, laptop, new_app, host, out):
    laptop("login", central.url)
    token = stored_token(laptop)
    with closing(HttpServer()) as other:
        for command in (["pull", out], ["updates"]):
            for url in (other.url, f"{central.url}/below", central.url.replace("http:", "https:")):
                assert "not logged in" in laptop.refused(*command, "--server", url, code=2)["message"]
        laptop("pull", out)
        lock = json.loads((out / "skillpin.lock").read_text())
        lock["server"] = other.url
        for entry in lock["skills"]:
            entry["origin"]["repository"] = other.url
        (out / "skillpin.lock").write_text(json.dumps(lock))
        laptop("pull", out, "--frozen")
        laptop("verify", out)
        central.relay.intercept = lambda request: Response(307, headers={"Location": other.url + request.path})
        assert laptop.refused("updates")["code"] == "moved"
        assert other.requests == []

    second = host(new_app())
    second.approve_as(second.web.user("eve"))
    laptop("login", second.url)
    assert "Choose one with --server" in laptop.refused("updates", code=2)["message"]
    assert laptop("updates", "--server", second.url)["updates"] == []
    output = laptop.text("logout")
    assert f"revoked at {central.url}/tokens" in output.err
    assert not laptop.logins_file.exists()
    assert not any(token in f"{request.headers}{request.body}" for request in second.requests)


def test_a_login_that_nobody_approves_stores_nothing(lite, central, laptop):
    def let_expire(code):
        with central.web.workspace.db.write() as session:
            session.execute(update(LoginRequest).values(created_at=now() - timedelta(minutes=11)))
        central.ada.submit(f"/device/{code}/approve", status=404)

    central.while_it_waits(lambda code: central.ada.submit(f"/device/{code}/deny"))
    assert laptop.refused("login", central.url)["code"] == "login_denied"
    central.while_it_waits(let_expire)
    assert laptop.refused("login", central.url)["code"] == "login_expired"
    for answer in (b"<html>", b"[]", b'{"code": 1, "token": 2}'):
        central.relay.intercept = lambda request, answer=answer: Response(200, answer)
        assert laptop.refused("login", central.url)["code"] == "bad_answer"
    assert laptop.refused("login", "two words", code=2)["code"] == "usage"
    assert not laptop.logins_file.exists()
    assert len(lite("token", "list")["tokens"]) == 1

    laptop.logins_file.parent.mkdir(parents=True)
    laptop.logins_file.write_text("{")
    assert "Delete it" in laptop.refused("updates")["message"]
    laptop.env["SKILLPIN_HOME"] = str(lite.home)
    assert list(laptop.pending()) == ["a"]


def test_a_code_is_answered_once_and_requests_are_capped(web):
    ada = web.user("ada")
    terminal = web.stranger(address="192.0.2.7")
    begun = terminal.api("POST /logins", {"machine": "<b>laptop"})
    own = {"token": begun["token"]}
    assert terminal.api("POST /logins/state", own)["state"] == "pending"
    web.stranger(begun["token"]).refused("GET /me", status=401)
    page = text_of(ada.page(f"/device?code= {begun['code'].lower().replace('-', ' ')}"))
    assert "from 192.0.2.7" in page
    assert "another address than this browser's" in page
    assert 'value="BBBB"' in ada.page("/device?code=BBBB", 404).text
    ada.submit(f"/device/{begun['code']}/approve")
    web.user("bob").submit(f"/device/{begun['code']}/approve", status=404)
    assert web.stranger(begun["token"]).api("GET /me")["name"] == "ada"

    for _ in range(50):
        terminal.api("POST /logins", {"machine": "laptop"})
    terminal.refused("POST /logins", {"machine": "laptop"}, status=429)
    web.stranger().api("POST /logins", {"machine": "laptop"})


def test_an_address_has_one_spelling():
    for typed in ("Skills.Example", " https://skills.example:443/ ", "HTTPS://skills.example/api/v1/"):
        assert server_address(typed) == "https://skills.example"
    assert server_address("http://[::1]:8470/Team/") == "http://[::1]:8470/Team"
