"""Logging a terminal in. Anyone may ask, and any user may answer for themselves."""

from datetime import timedelta

from skillpin.services.core.database import now
from skillpin.web.pages.accounts.client_wheel import wheel_path
from skillpin_models import LoginRequest
from tests.support.crank import Crank
from tests.web.access.world import ANYONE, TEAM, USERS, Route


def furnish(world):
    begun = world.web.stranger().api("POST /logins", {"machine": "laptop"})
    # A walk may take longer than a login waits.
    Crank(world.web.workspace).set(LoginRequest, created_at=now() + timedelta(days=1))
    world.facts |= {"login_code": begun["code"], "login_token": begun["token"]}


CODE, TOKEN = {"code": "{login_code}"}, {"token": "{login_token}"}
ROUTES = [
    Route("POST /api/v1/logins", ANYONE, send={"machine": "another"}),
    Route("POST /api/v1/logins/state", ANYONE, send=TOKEN),
    Route("POST /api/v1/logins/end", ANYONE, send=TOKEN),
    Route("GET /device", USERS),
    Route("GET /device/{code}", USERS, CODE),
    Route("POST /device/{code}/approve", USERS, CODE),
    Route("POST /device/{code}/deny", USERS, CODE),
    Route("GET /download/{name}", ANYONE, {"name": wheel_path().rpartition("/")[2]}),
    # What `review` sends for a group
    Route("POST /api/v1/rejections", TEAM, send={"skills": [{"skill": "teamed", "digest": "{teamed}"}]}),
    Route("POST /api/v1/sign-offs", TEAM, send={"skills": [{"skill": "strict", "digest": "{strict}"}]}),
]
