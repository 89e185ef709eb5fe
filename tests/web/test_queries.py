"""A list costs the same number of queries, however large the library. `make bench` has the times."""

from contextlib import closing

from tests.support.generated import busy_library
from tests.support.web import Web

LISTS = [
    *("/", "/?who=all&kind=update", "/?kind=new", "/?kind=gone", "/?kind=collision", "/?kind=proposal"),
    *("/skills", "/skills?q=skill&only=update", "/sources", "/sources/1", "/audit", "/jobs", "/users", "/proposals"),
    *("/credentials", "/tokens"),
    *(f"/api/v1/{name}" for name in ("skills", "updates", "gone", "collisions", "sources", "audit", "proposals")),
]


def queries(app, server, skills):
    busy_library(app, server, skills, kilobytes=0.2, name=f"acme/of-{skills}")
    assert len(app.pending()) == skills // 10
    found = {}
    with closing(Web(app)) as web:
        admin = web.user("ada", "admin")
        admin.api("GET /me")  # The first use of a token is noted.
        for path in LISTS:
            with web.queries() as statements:
                assert admin.send("GET", path).status_code == 200, path
            found[path] = len(statements)
    return found


def test_lists_make_a_fixed_number_of_queries(new_app, server):
    many = queries(new_app(), server, 10_000)
    few = queries(new_app(), server, 20)
    # A page that happens to list no group needs fewer.
    assert {path: count for path, count in many.items() if count > few[path]} == {}
