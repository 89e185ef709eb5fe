"""Every route, with every role."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.web.access import TABLES
from tests.web.access.world import USERS

ROUTES = [route for table in TABLES for route in table.ROUTES]
FORMS = [route for route in ROUTES if re.match(r"POST /(?!api/|webhooks/|feed/|mcp)", route.route)]
# A token's last use is noted, and summaries and the search index are worked out, by whatever request comes first.
_BOOKKEEPING = (
    "tokens",
    "readings",
    "submissions",
    "pulled_skills",
    "search_segments",
    "search_documents",
    "search_buckets",
    "embeddings",
    "mention_candidates",
)


def ask(world, role, route, **form):
    method, template = route.route.split()
    path, sent = template.replace(":path}", "}").format(**world.filled(route.path)), world.filled(route.send)
    if method in ("GET", "DELETE"):
        return world.people[role].send(method, path, params=sent)
    if route in FORMS:
        return world.people[role].send(method, path, data={"csrf": world.csrf[role]} | (sent or {}) | form)
    return world.people[role].send(method, path, json=sent)


def is_sent_to_sign_in(response):
    return response.headers.get("location", "").startswith("/sign-in")


def state(world):
    return world.app.dump(*_BOOKKEEPING), [token["id"] for token in world.app("token", "list")["tokens"]]


def test_the_walk_knows_every_route(world):
    served = {
        f"{method} {route.path}"
        for route in iter_route_contexts(world.web.asgi.routes)
        for method in (route.methods or {"*"}) - {"HEAD"}
    }
    assert served - {"* /static"} == {route.route for route in ROUTES}


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.route)
def test_a_route_serves_exactly_its_roles(world, route):
    allowed, before = route.allowed or set(world.people), state(world)
    for role in sorted(set(world.people) - allowed):
        response = ask(world, role, route)
        if role == "anonymous" or not (role in USERS or route.route.split()[1].startswith(("/api/", "/mcp"))):
            assert response.status_code == 401 or is_sent_to_sign_in(response), role
        else:
            assert response.status_code in (403, route.refusal), (role, response.text)
    assert state(world) == before
    for role in sorted(allowed):
        response = ask(world, role, route)
        assert response.status_code == route.answer if route.answer else response.status_code < 400, response.text
        assert not (route.allowed and is_sent_to_sign_in(response)), role
        world.restore()


def test_no_form_works_without_its_token(world):
    before = state(world)
    for route in FORMS:
        for token in ("", world.csrf["member"]):
            assert ask(world, "admin", route, csrf=token).status_code == 403, route.route
    assert state(world) == before


def test_the_api_takes_no_cookie(world):
    assert world.people["admin"].client.get("/api/v1/skills").status_code == 401
