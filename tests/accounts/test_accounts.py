"""Signing in, one-time links, users and tokens."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from skillpin.services.accounts.invitations import first_admin_link
from skillpin_models import Guess, Invitation, SignIn, Token
from tests.support.web import PASSWORD, text_of


def age(web, table, column, by):
    with web.workspace.db.write() as session:
        for row in session.scalars(select(table)):
            setattr(row, column, getattr(row, column) - by)


def sign_in(person, name, password=PASSWORD, status=200):
    return person.submit("/sign-in", status, name=name, password=password)


def is_signed_in(person):
    return person.client.get("/skills").status_code == 200


def test_the_first_admin_comes_from_one_link_and_owns_what_was_there(connected, web):
    link, spare = (first_admin_link(web.workspace).path for _ in range(2))
    admin = web.stranger()
    assert "Welcome, ada." in text_of(admin.join(link, name="ada"))
    assert [(user["name"], user["role"]) for user in connected("user", "list")["users"]] == [("ada", "admin")]
    assert "Delete…" in text_of(admin.page("/skills/a"))
    assert first_admin_link(web.workspace) is None
    for used in (link, spare):
        web.stranger().join(used, status=404, name="mallory")


def test_a_link_survives_a_look_and_a_bad_password_but_not_its_use_or_three_days(app, web):
    link, person = app("user", "add", "olive")["link"]["path"], web.stranger()
    person.page(link)
    person.submit(link, 422, password="short", again="short")
    person.submit(link, 422, password=PASSWORD, again="something else")
    person.join(link)
    web.stranger().page(link, 404)
    reset = app("user", "reset", "olive")["link"]["path"]
    age(web, Invitation, "expires_at", timedelta(days=3))
    web.stranger().page(reset, 404)


def test_only_hashes_are_stored(app, web):
    person, link = web.user("olive"), app("user", "add", "max")["link"]["path"]
    stored = str(app.dump())
    assert "$argon2id$" in stored
    for secret in (PASSWORD, person.token, person.client.cookies["skillpin_login"], link.removeprefix("/join/")):
        assert secret not in stored


@pytest.mark.parametrize("end", ["sign out", "reset", "new password", "removal", "time"])
def test_a_copied_cookie_dies_with_its_sign_in(app, web, end):
    person, copy = web.user("olive"), web.stranger()
    copy.client.cookies = dict(person.client.cookies)
    assert is_signed_in(copy)
    if end == "sign out":
        person.submit("/sign-out")
    elif end == "reset":
        web.stranger().join(app("user", "reset", "olive")["link"]["path"])
    elif end == "new password":
        sign_in(other := web.stranger(), "olive")
        other.submit("/account/password", present=PASSWORD, password="a newer password", again="a newer password")
        assert is_signed_in(other)
    elif end == "removal":
        app("user", "remove", "olive")
    else:
        age(web, SignIn, "expires_at", timedelta(days=14))
    assert not is_signed_in(copy)


def test_guessing_is_throttled_without_locking_the_person_out(web):
    web.user("olive")
    guesser = web.stranger(address="192.0.2.1")
    for _ in range(5):
        sign_in(guesser, "olive", "a wrong password", 403)
    assert "Try again in 15 minutes" in text_of(sign_in(guesser, "Olive", status=429))
    sign_in(web.stranger(), "olive")
    age(web, Guess, "at", timedelta(minutes=15))
    sign_in(guesser, "olive")


def test_signing_in_leads_back_but_never_to_another_site(web):
    web.user("olive")
    for wanted, place in [("/skills?q=a", "/skills?q=a"), ("//elsewhere.invalid", "/"), ("https://x.invalid", "/")]:
        person = web.stranger()
        form = {"csrf": person.csrf, "name": "olive", "password": PASSWORD}
        assert person.client.post("/sign-in", params={"next": wanted}, data=form).headers["location"] == place


def test_a_form_from_another_site_is_refused(web):
    person = web.user("olive")
    sent = person.client.post("/tokens", data={"csrf": person.csrf}, headers={"Sec-Fetch-Site": "cross-site"})
    assert sent.status_code == 403


def test_the_last_admin_stays(app, web):
    admin = web.user("ada", "admin")
    app("user", "add", "invited", "--role", "admin")
    assert admin.refused("DELETE /users/ada")["code"] == "last_admin"
    assert admin.refused("PATCH /users/ada", {"role": "member"})["code"] == "last_admin"
    web.user("bea", "admin")
    admin.api("PATCH /users/ada", {"role": "member"})
    admin.refused("GET /users", status=403)


@pytest.mark.parametrize("heir", ["max", None])
def test_a_removed_users_skills_and_sources_are_transferred(app, web, repo, heir):
    olive, _ = (web.user(name, signed_in=False) for name in ("olive", "max"))
    app("connect", repo.url, "--owner", "olive")
    app("user", "remove", "olive", *(["--to", heir] if heir else []))
    assert {skill["owner"] for skill in app.skills().values()} == {app.source()["owner"]} == {heir}
    olive.refused("GET /skills", status=401)


def test_a_token_is_shown_once_expires_and_cannot_outlive_its_maker(web):
    person = web.user("olive", signed_in=False)
    made = person.api("POST /tokens", {"name": "short", "expires": "1h"})
    assert made["token"] not in str(person.api("GET /tokens"))
    short = web.stranger(made["token"])
    assert short.api("POST /tokens", {"expires": "30d"})["expires_at"] == made["expires_at"]
    person.api("DELETE /tokens/1")
    person.refused("GET /me", status=401)
    age(web, Token, "expires_at", timedelta(hours=1))
    assert "expired" in short.refused("GET /me", status=401)["message"]
