"""Schemathesis, seeded. No worker runs, so no address that it invents is ever asked."""

import pytest
import schemathesis
from hypothesis import Phase, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.web.test_access import furnished  # noqa: F401

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# Invented names find nothing, so every other case is turned to things that exist.
EXISTING = {"name": ["changed", "local", "gone", "walker", "invited"], "id": [1, 2], "check": ["evals"]}
EXISTING |= {"agent": ["walker"], "skill": ["adopted"]}


@pytest.fixture
def api(furnished):  # noqa: F811
    return schemathesis.openapi.from_asgi("/api/v1/openapi.json", furnished.web.asgi)


lazy = schemathesis.pytest.from_fixture("api")


@lazy.parametrize()
@settings(max_examples=20, phases=[Phase.generate])
def test_no_server_error_and_no_reply_outside_the_schema(case, furnished):  # noqa: F811
    furnished.turn = turn = getattr(furnished, "turn", 0) + 1
    for name in case.path_parameters if turn % 2 else ():
        if choices := EXISTING.get(name):
            case.path_parameters[name] = choices[turn // 2 % len(choices)]
    if case.path == "/api/v1/destinations" and isinstance(case.body, dict) and "://" in str(case.body.get("url")):
        case.body["url"] = furnished.facts["receiver"]  # This route looks a host up at once.
    role = "runner" if case.path.startswith("/api/v1/checks/") and "token" not in case.path else "admin"
    try:
        case.call_and_validate(headers={"Authorization": f"Bearer {furnished.people[role].token}"}, checks=CHECKS)
    finally:
        if case.method.upper() != "GET":
            furnished.restore()
