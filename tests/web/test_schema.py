"""Schemathesis, seeded. No worker runs, so no address that it invents is ever asked."""

from itertools import cycle

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.web.test_access import ROUTES

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
OPERATIONS = {route.route: route for route in ROUTES if " /api/v1/" in route.route and route.allowed}


@pytest.fixture(scope="module")
def schema(furnished):
    return schemathesis.openapi.from_asgi("/api/v1/openapi.json", furnished.web.asgi)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_no_server_error_and_no_reply_outside_the_schema(world, schema, operation):
    """Invented names find nothing, so two cases in three are turned to what the walk over the routes uses."""
    route, turns = OPERATIONS[operation], cycle((True, True, False))
    method, path = operation.replace(":path}", "}").split()
    token = world.people[min(route.allowed)].token
    valid, invalid = (schema[path][method].as_strategy(mode) for mode in GenerationMode)

    @settings(max_examples=24, phases=[Phase.generate])
    @given(valid | invalid)
    def ask(case):
        if next(turns):
            case.path_parameters = world.filled(route.path)
        if path == "/api/v1/destinations" and isinstance(case.body, dict) and "://" in str(case.body.get("url")):
            case.body["url"] = world.facts["receiver"]  # This route looks a host up at once.
        case.call_and_validate(headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)
        if method != "GET":
            world.restore()

    ask()
