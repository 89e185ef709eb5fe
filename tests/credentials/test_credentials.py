"""Tokens, and the key that encrypts them."""

from contextlib import closing

import pytest
from sqlalchemy import update

from skillpin_models import Credential
from tests.support.git_server import GitServer
from tests.support.repos import skill

TOKEN = "token-0123456789"
KEY, OTHER_KEY = "the first key, long and random", "the second key, long and random"


@pytest.fixture
def private(app, server, repo):
    server.tokens = {TOKEN}
    app.env["TOKEN"] = TOKEN
    return repo


def names(app):
    return [credential["name"] for credential in app("credential", "list")["credentials"]]


@pytest.mark.parametrize("way", ["variable", "file", "stdin", "address"])
def test_ways_to_give_a_token(app, private, tmp_path, way):
    (tmp_path / "token").write_bytes(f"{TOKEN}\r\n".encode("utf-8-sig"))
    arguments = {
        "variable": [private.url, "--token-env", "TOKEN"],
        "file": [private.url, "--token-file", tmp_path / "token"],
        "stdin": [private.url, "--token-file", "-"],
        "address": [private.url.replace("://", f"://me:{TOKEN}@")],
    }[way]
    assert app.refused("connect", private.url)["code"] == "auth_failed"
    app("connect", *arguments, stdin=f"{TOKEN}\n")
    assert app.sync()["status"] == "unchanged"
    assert app("preview", private.url)["status"] == "ok"
    assert (app.source()["url"], app.source()["credential"]) == (private.url, "acme/skills")


@pytest.mark.parametrize(
    "arguments", [["--token", TOKEN], ["--token-env", TOKEN], ["--token-file", TOKEN], [f"https://{TOKEN}@h/a"]]
)
def test_a_token_given_as_an_argument_is_refused_and_not_repeated(lite, repo, arguments):
    output = lite.text("connect", repo.url, *[argument.replace("token-0", "unseen-0") for argument in arguments])
    assert output.code in (1, 2)
    assert "unseen" not in output.out + output.err


@pytest.mark.parametrize(
    ("flags", "user"),
    [
        (["--provider", "github"], "x-access-token"),
        (["--provider", "gitlab"], "oauth2"),
        (["--username", "gitlab+deploy-token-7"], "gitlab+deploy-token-7"),
    ],
)
def test_the_user_name_that_goes_with_a_token(lite, server, repo, flags, user):
    lite.env["TOKEN"] = TOKEN
    lite("connect", repo.url, "--token-env", "TOKEN", *flags)
    assert {server.login_of(request) for request in server.requests if ".git/" in request.path} == {(user, TOKEN)}


def test_a_credential_is_sent_to_no_other_host(app, server, private):
    app("connect", private.url, "--token-env", "TOKEN", "--credential", "work")
    with closing(GitServer(server.root)) as other:
        url = f"{other.url}/acme/skills.git"
        assert app.refused("connect", url, "--credential", "work")["code"] == "wrong_host"
        assert app("edit", "acme/skills", "--url", url)["sources"][0]["credential"] is None
        assert {other.login_of(request) for request in other.requests} == {None}


def test_a_credential_goes_with_its_last_source_unless_it_was_named(app, server, private):
    second, third = server.repo("two/kit", skill("c")), server.repo("three/kit", skill("d"))
    app("connect", private.url, "--token-env", "TOKEN")
    app("connect", second.url, "--credential", "acme/skills")
    app("credential", "set", "named", "--host", server.url, "--token-env", "TOKEN")
    app("connect", third.url, "--credential", "named")
    assert app.refused("credential", "remove", "named")["code"] == "credential_in_use"
    app("disconnect", "acme/skills")
    app("edit", "three/kit", "--no-credential")
    assert names(app) == ["acme/skills", "named"]
    app("disconnect", "two/kit")
    assert names(app) == ["named"]
    app("credential", "remove", "named")
    assert names(app) == []


@pytest.mark.parametrize("command", [["credential", "set", "acme/skills"], ["edit", "acme/skills"]])
def test_replacing_an_expired_token(app, server, private, command):
    app("connect", private.url, "--token-env", "TOKEN")
    server.tokens, app.env["TOKEN"] = {"another-token"}, "another-token"
    assert app.sync(code=1)["error"]["code"] == "auth_failed"
    app(*command, "--token-env", "TOKEN")
    assert (app.sync()["status"], len(names(app))) == ("unchanged", 1)


def test_rotating_the_embedded_key(app, private):
    app("connect", private.url, "--token-env", "TOKEN")
    key_file = app.home / "secret.key"
    first_key, (before,) = key_file.read_text(), app.dump()["credentials"]
    assert app("key", "rotate")["credentials"] == 1
    (after,) = app.dump()["credentials"]
    assert (after.key_id != before.key_id, after.ciphertext != before.ciphertext) == (True, True)
    assert (app.sync()["status"], key_file.stat().st_mode & 0o777) == ("unchanged", 0o600)
    app("key", "rotate")
    assert first_key not in key_file.read_text()


def test_rotating_a_key_that_comes_from_the_environment(app, private):
    app("connect", private.url, "--token-env", "TOKEN")
    app.env |= {"SKILLPIN_SECRET_KEY": KEY, "SKILLPIN_OLD_SECRET_KEY_FILE": str(app.home / "secret.key")}
    app("key", "rotate")
    del app.env["SKILLPIN_OLD_SECRET_KEY_FILE"]
    assert app.refused("key", "rotate")["code"] == "no_new_key"
    app.env |= {"SKILLPIN_SECRET_KEY": OTHER_KEY, "SKILLPIN_OLD_SECRET_KEY": KEY}
    assert app.sync()["status"] == "unchanged"
    app("key", "rotate")
    del app.env["SKILLPIN_OLD_SECRET_KEY"]
    assert app.sync()["status"] == "unchanged"


@pytest.mark.parametrize("wrong", [OTHER_KEY, ""], ids=["another key", "no key"])
def test_a_wrong_key_is_a_clear_error_that_damages_nothing(app, server, private, wrong):
    app.env["SKILLPIN_SECRET_KEY"] = KEY
    app("connect", private.url, "--token-env", "TOKEN")
    before = app.dump("sources")
    app.env["SKILLPIN_SECRET_KEY"] = wrong
    errors = [
        app.sync(code=1)["error"],
        app.refused("key", "rotate"),
        app.refused("credential", "set", "new", "--host", server.host, "--token-env", "TOKEN"),
    ]
    assert {(error["code"], "SKILLPIN_SECRET_KEY" in error["message"]) for error in errors} == {("wrong_key", True)}
    assert (app.dump("sources"), (app.home / "secret.key").exists()) == (before, False)
    app.env["SKILLPIN_SECRET_KEY"] = KEY
    assert app.sync()["status"] == "unchanged"


def test_after_a_lost_key_the_token_can_be_given_again(app, private):
    app("connect", private.url, "--token-env", "TOKEN")
    (app.home / "secret.key").unlink()
    app("credential", "set", "acme/skills", "--token-env", "TOKEN")
    assert app.sync()["status"] == "unchanged"


def test_a_credential_altered_in_the_database_is_not_used(app, server, private):
    app("connect", private.url, "--token-env", "TOKEN")
    with closing(GitServer(server.root)) as other:
        with app.workspace() as workspace, workspace.db.write() as session:
            session.execute(update(Credential).values(host=other.host))
        error = app.refused("preview", f"{other.url}/acme/skills", "--credential", "acme/skills")
        assert (error["code"], other.requests) == ("credential_damaged", [])


def test_a_preview_has_no_credential_that_its_connect_would_lack(app, private):
    app("connect", private.url, "--token-env", "TOKEN")
    for command in ("preview", "connect"):
        assert app.refused(command, private.url, "--subpath", "skills")["code"] == "auth_failed"


def test_an_edit_keeps_the_working_token_if_the_new_one_is_refused(app, private):
    app("connect", private.url, "--token-env", "TOKEN")
    app.env["TOKEN"] = "mistyped-token"
    assert app.refused("edit", "acme/skills", "--token-env", "TOKEN")["code"] == "auth_failed"
    assert app.sync()["status"] == "unchanged"
