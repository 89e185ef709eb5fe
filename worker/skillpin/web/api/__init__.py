"""The HTTP API. It gives the same objects as the command line's `--json`."""

from typing import Any

from fastapi import APIRouter

from skillpin.web.api import (
    accounts,
    agents,
    audit,
    config,
    credentials,
    jobs,
    levels,
    library,
    logins,
    machines,
    notices,
    outlets,
    proposals,
    search,
    sources,
    supply,
    teams,
)
from skillpin.web.api.memory import notes
from skillpin.web.api.review import (
    attention,
    checks,
    decisions,
    groups,
    local_patches,
    outcomes,
    policy,
    renames,
    sign_offs,
)
from skillpin.web.api.rollout import channels, revocations

PREFIX = "/api/v1"
ABOUT: dict[str, Any] = {
    "title": "skillpin",
    "version": "1",
    "description": (
        "Send a token as `Authorization: Bearer`. Lists take `limit` and `cursor`, and give `next_cursor`. "
        'Every error is `{"error": {"code", "message"}}`.'
    ),
}

router = APIRouter(prefix=PREFIX)
_MODULES = (
    decisions,
    sign_offs,
    renames,
    attention,
    groups,
    proposals,
    checks,
    outcomes,
    levels,
    policy,
    library,
    local_patches,
    search,
    agents,
    channels,
    revocations,
    supply,
    notes,
    machines,
    outlets,
    sources,
    jobs,
    credentials,
    notices,
    accounts,
    logins,
    teams,
    audit,
    config,
)
for _module in _MODULES:
    router.include_router(_module.routes.router)
