"""Single sign-on, with one real provider and one server. Each test has people of its own."""

import html
import re
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
import time_machine
from sqlalchemy import update

from skillpin.services.accounts import invitations
from skillpin.services.core.database import now
from skillpin_models import Identity, SignIn
from tests.support.app import App
from tests.support.browser import Tab
from tests.support.cluster import Service
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, identity_provider
from tests.support.waiting import PATIENCE, free_port
from tests.support.web import PASSWORD, Web, text_of

GROUPS = {
    "SKILLPIN_OIDC_ADMIN_GROUPS": "leads",
    "SKILLPIN_OIDC_MEMBER_GROUPS": "staff, Field Sales",
}


@pytest.fixture(scope="module")
def company(tmp_path_factory, migrated_home):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    home = shutil.copytree(migrated_home, tmp_path_factory.mktemp("company") / "home")
    with identity_provider(f"{url}/sso/callback") as provider, closing(App(home)) as app:
        settings = GROUPS | {
            "SKILLPIN_PUBLIC_URL": url,
            "SKILLPIN_OIDC_ISSUER": provider.url,
            "SKILLPIN_OIDC_CLIENT_ID": CLIENT_ID,
            "SKILLPIN_OIDC_CLIENT_SECRET": CLIENT_SECRET,
        }
        app.env |= settings
        with closing(Service(app, "serve", "--port", port)) as service:
            yield SimpleNamespace(app=app, provider=provider, service=service.ready(), url=url, settings=settings)


@pytest.fixture
def provider(company):
    company.provider.behave()
    return company.provider


@pytest.fixture
def tab(browser, company, provider):
    with closing(Tab(browser, company.url)) as tab:
        yield tab
    assert [fault for fault in tab.faults if not str(fault).startswith(provider.url)] == []


@pytest.fixture
def site(company, provider, lite):
    """Returns a function that serves a new library in this process, with further settings."""
    lite.env |= company.settings
    webs = []

    def serve(app=lite, **settings):
        app.env |= company.settings | {f"SKILLPIN_{name.upper()}": value for name, value in settings.items()}
        webs.append(Web(app))
        return webs[-1]

    yield serve
    for web in webs:
        web.close()


def answer_of_provider(person, subject, query=""):
    """Begin a sign-in, go through the provider's pages, and return the parameters that it sends back."""
    url = person.client.get(f"/sso/start?public=1&{query}").headers["location"]
    with httpx2.Client(trust_env=False, timeout=PATIENCE) as client:
        while "/sso/callback" not in urlsplit(url).path:
            response = client.post(url, data={"login": subject}) if "/interaction/" in url else client.get(url)
            url = str(response.next_request.url)
    return dict(parse_qsl(urlsplit(url).query))


def come_back(person, answer):
    return person.client.get("/sso/callback", params=answer, follow_redirects=True)


def sign_in(web, subject, link=None, status=200):
    person = web.stranger()
    query = html.unescape(re.search(r'/sso/start\?([^"]+)', person.page(link).text)[1]) if link else ""
    response = come_back(person, answer_of_provider(person, subject, query))
    assert response.status_code == status, text_of(response)
    assert is_signed_in(person) == (status == 200)
    return person if status == 200 else text_of(response)


def is_signed_in(person):
    return person.client.get("/account").status_code == 200


def users(app):
    return {user["name"]: user for user in app("user", "list")["users"]}


def test_a_person_signs_in_through_the_browser_and_lands_where_they_wanted(company, provider, tab):
    provider.account("subject-1", "leads", preferred_username="ada")
    tab.go("/users").inspect().click("Sign in with single sign-on")
    tab.fill("Account", "subject-1").click("Continue").sees("ada", "SINGLE SIGN-ON").inspect()
    assert tab.page.url == f"{company.url}/users"
    tab.go("/account").sees("no password here").inspect()
    assert users(company.app)["ada"]["role"] == "admin"


def test_a_user_links_their_password_account_in_the_browser(company, provider, tab):
    provider.account("olive", "staff")
    tab.join(company.app("user", "add", "olive")["link"]["path"])
    tab.go("/sso/start").fill("Account", "olive").click("Continue").sees("The name olive is in use").inspect()
    tab.go("/account").inspect().fill("Your password", PASSWORD).click("Link this account").sees("works once").inspect()
    tab.click("Link it to single sign-on").sees("Review queue")
    olive = users(company.app)["olive"]
    assert (olive["single_sign_on"], olive["has_password"]) == (True, False)


def test_the_browser_is_told_that_the_provider_is_down_and_the_log_has_no_secret(company, provider, tab):
    provider.account("late", "staff")
    tab.go("/sso/start").fill("Account", "late")
    provider.behave(down="/token")
    tab.click("Continue").sees("The sign-in provider cannot be reached")
    code = dict(parse_qsl(urlsplit(tab.page.url).query))["code"]
    assert "cannot be reached" in company.service.log
    assert [secret for secret in (code, CLIENT_SECRET) if secret in company.service.log] == []


def test_a_bad_answer_is_refused_with_its_cause_and_changes_nothing(site, provider):
    web = site()
    provider.account("ada", "leads")
    before = web.app.dump()
    for behaviour, cause in (
        ({"id_token": {"iss": "http://127.0.0.1:1"}}, "comes from another issuer"),
        ({"id_token": {"aud": "another-app"}}, "another audience"),
        ({"id_token": {"nonce": "another"}}, "wrong nonce"),
        ({"id_token": {"nonce": None}}, "wrong nonce"),
        ({"id_token": {"exp": int(now().timestamp()) - 120}}, "has expired"),
        ({"id_token": {"sub": ""}}, "no valid claim sub"),
        ({"id_token": {"sub": "another"}}, "describes another person"),
        ({"id_token": {"groups": ["leads"]}, "unsigned": True}, "is not signed by a key"),
        ({"down": "/jwks"}, "cannot be reached"),
        ({"down": "/me"}, "cannot be reached"),
    ):
        provider.behave(**behaviour)
        assert cause in sign_in(web, "ada", status=409), behaviour
    provider.behave()
    assert "access_denied (<b>Nobody</b> is not assigned" in sign_in(web, "nobody", status=409)
    assert "SKILLPIN_OIDC_CLIENT_SECRET" in sign_in(site(oidc_client_secret="another secret"), "ada", status=409)
    assert web.app.dump() == before


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(site, provider):
    web = site()
    provider.account("ada", "leads")
    person, other = web.stranger(), web.stranger()
    answer = answer_of_provider(person, "ada", "next=//elsewhere.example")
    assert "its state does not match" in text_of(come_back(other, answer))
    for state in ("", "é", answer["state"][:-8]):
        assert "its state does not match" in text_of(come_back(person, answer | {"state": state}))
    assert "another issuer" in text_of(come_back(person, answer | {"iss": "http://127.0.0.1:1"}))
    assert not is_signed_in(person)
    other.client.cookies = dict(person.client.cookies)
    assert come_back(person, answer).url == "http://127.0.0.1/"
    assert "signed in as ada already" in text_of(come_back(person, answer))
    assert "invalid_grant" in text_of(come_back(other, answer))


def test_this_machine_s_clock_decides_nothing(site, provider):
    web = site()
    provider.account("ada", "leads")
    person = web.stranger()
    answer = answer_of_provider(person, "ada")
    with time_machine.travel(now() + timedelta(days=1)):
        assert "Review queue" in text_of(come_back(person, answer))


def test_groups_give_the_role_and_the_teams_at_each_sign_in(site, provider, app):
    web = site(app)
    app("team", "create", "sales", "--alias", "group:Field Sales")
    app("team", "create", "staff", "--alias", "@staff")
    app("team", "create", "chess")

    def after_signing_in_with(*groups):
        provider.account("ada", *groups)
        sign_in(web, "ada")
        return users(app)["ada"]["role"], users(app)["ada"]["teams"]

    assert after_signing_in_with("leads", "Field Sales") == ("admin", ["@sales"])
    app("team", "add", "chess", "ada")
    assert after_signing_in_with("staff", "field sales", "LEADS") == ("member", ["@chess"])
    app("user", "role", "ada", "editor")  # No group gives this role.
    assert after_signing_in_with("staff") == ("editor", ["@chess"])

    provider.account("ada", groups=None)
    provider.behave(id_token={"_claim_names": {"groups": "src1"}})
    before = app.dump()
    assert "left your groups out" in sign_in(web, "ada", status=409)
    assert app.dump() == before


def test_a_claim_of_the_id_token_can_stand_for_groups_and_the_first_link_makes_the_admin(site, provider):
    web = site(oidc_groups_claim="hd", oidc_member_groups="example.com", oidc_admin_groups="")
    provider.account("1001", preferred_username=None, email="zoë@example.com", email_verified=True)
    assert "sent no claim “hd”" in sign_in(web, "1001", status=403)
    provider.behave(id_token={"hd": "example.com"})
    sign_in(web, "1001", invitations.first_admin_link(web.workspace).path)
    sign_in(web, "1001")
    assert users(web.app)["zoe@example.com"]["role"] == "admin"


def test_a_name_or_an_address_opens_no_account(site, provider, repo):
    web = site()
    web.app("user", "add", "ada@example.com", "--role", "admin", "--alias", "@lovelace")
    web.app("connect", repo.url, "--owner", "future")
    for name in ("ADA@example.com", "Future", "lovelace"):
        provider.account("someone", "staff", preferred_username=name)
        assert "is in use here" in sign_in(web, "someone", status=409)
    provider.account("someone", "staff", preferred_username=None, email="ada@example.com", email_verified=False)
    sign_in(web, "someone")
    provider.account("someone", "staff", preferred_username="renamed")
    sign_in(web, "someone")
    assert re.fullmatch(r"ada@example.com user-\w{8}", " ".join(users(web.app)))

    link = web.app("user", "add", "future")["link"]["path"]
    sent_by_another = f"/sso/start?public=1&link={link.removeprefix('/join/')}"
    assert "Use the account future" in text_of(web.stranger().page(sent_by_another))
    assert "already" in sign_in(web, "someone", link, status=409)
    provider.account("the real one", "staff")
    sign_in(web, "the real one", link)
    assert (users(web.app)["future"]["single_sign_on"], users(web.app)["future"]["skills"]) == (True, 2)
    web.stranger().page(link, status=404)


def test_linking_ends_every_other_way_into_the_account(site, provider):
    web = site()
    before = web.user("ada")
    before.submit("/account/link", status=403, present="not her password")
    provider.account("ada", "leads")
    sign_in(web, "ada", before.submit("/account/link", present=PASSWORD).url.path)
    assert not is_signed_in(before)
    before.refused("GET /me", status=401)
    web.stranger().submit("/sign-in", status=403, name="ada", password=PASSWORD)
    web.stranger().join(web.app("user", "reset", "ada")["link"]["path"], status=403)


def test_someone_who_has_left_loses_their_sign_ins_and_tokens(site, provider, app):
    web = site(app, oidc_max_age="8h")
    provider.account("ada", "staff")
    ada = sign_in(web, "ada")
    script = web.stranger(app("token", "create", "ada")["token"])

    def signed_in_ago(**span):
        with web.workspace.db.write() as session:
            session.execute(update(Identity).values(confirmed_at=now() - timedelta(**span)))
            session.execute(update(SignIn).values(created_at=now() - timedelta(**span)))

    signed_in_ago(hours=7, minutes=50)
    assert is_signed_in(ada)
    script.api("GET /me")
    signed_in_ago(hours=8)
    assert not is_signed_in(ada)
    assert "paused until ada signs in" in script.refused("GET /me", status=401)["message"]

    ada = sign_in(web, "ada")
    script.api("GET /me")
    provider.account("ada", "alumni")
    assert "in no group that may use skillpin" in sign_in(web, "ada", status=403)
    assert not is_signed_in(ada)
    script.refused("GET /me", status=401)
    assert "ACCESS LAPSED" in text_of(web.user("root", "admin").page("/users"))


def test_without_passwords_only_the_command_line_leads_past_the_provider(site, provider):
    token = site().user("root", "admin").token
    web = site(passwords="false", oidc_issuer=f"http://127.0.0.1:{free_port()}")
    assert "Password" not in text_of(web.stranger().page("/sign-in"))
    assert "cannot be reached" in text_of(web.stranger().page("/sso/start?public=1", status=409))
    assert "not linked" in web.stranger(token).refused("GET /me", status=401)["message"]

    root = web.stranger()
    link = web.app("user", "reset", "root")["link"]["path"]
    csrf = re.search(r'name="csrf" value="(\w+)"', root.page(link).text)[1]
    password = {"csrf": csrf, "name": "root", "password": PASSWORD, "again": PASSWORD}
    assert [root.client.post(path, data=password).status_code for path in ("/sign-in", link)] == [403, 403]
    assert root.client.post(link, data={"csrf": csrf, "recover": "1"}).status_code == 303
    assert is_signed_in(root)
    root.page(link, status=404)
    assert "user.recover" in text_of(root.page("/audit"))

    from_the_app = re.search(r"/join/\w+", root.submit("/users/root/reset").text)[0]
    root.submit(from_the_app, status=403, recover="1")


def test_doctor_checks_the_provider_and_who_is_locked_out(company, provider, lite):
    def doctor(code=0, **settings):
        lite.env |= company.settings | {f"SKILLPIN_{name.upper()}": value for name, value in settings.items()}
        (check,) = lite("doctor", "sso", code=code)["checks"]
        return f"{check['status']}: {check['message']}"

    lite("user", "add", "ada")
    assert re.fullmatch(f"ok: .* redirect URI {company.url}/sso/callback", doctor())
    assert "letter for letter" in doctor(1, oidc_issuer=f"{provider.url}/")
    assert "HTTP 404" in doctor(1, oidc_issuer=f"{provider.url}/realm")
    assert doctor(passwords="off").startswith("warning: 1 user, such as ada")
    provider.behave(down="/jwks")
    assert "cannot be reached" in doctor(1)


def test_half_a_set_up_is_refused(lite):
    lite.env["SKILLPIN_PASSWORDS"] = "false"
    assert "nobody could sign in" in lite.refused("skills")["message"]
    lite.env["SKILLPIN_OIDC_ISSUER"] = "http://127.0.0.1:1"
    named = re.findall(r"SKILLPIN_(\w+):", lite.refused("skills")["message"])
    assert named == ["OIDC_CLIENT_ID", "PUBLIC_URL", "OIDC_MEMBER_GROUPS"]


def test_an_installation_without_a_provider_sees_none_of_it(lite):
    with closing(Web(lite)) as web:
        ada = web.user("ada", "admin")
        link = lite("user", "reset", "ada")["link"]["path"]
        pages = [web.stranger().page("/sign-in"), *map(ada.page, ("/account", "/users", "/tokens", link))]
    assert [page.url for page in pages if "sign-on" in page.text] == []
    assert "sso" not in [check["name"] for check in lite("doctor")["checks"]]
    loads_authlib = "import sys, skillpin.web.app; sys.exit('authlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", loads_authlib], timeout=PATIENCE).returncode == 0
