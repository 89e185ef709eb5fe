"""Who may use which route. Each module has `ROUTES`, and `furnish(world)` to make what they need."""

from tests.web.access import (
    agents,
    attention,
    config,
    core,
    levels,
    local_patches,
    logins,
    machines,
    memory,
    notices,
    outlets,
    review,
    rollout,
    sso,
    teams,
)

TABLES = [
    core,
    notices,
    outlets,
    agents,
    review,
    teams,
    attention,
    config,
    sso,
    machines,
    memory,
    logins,
    local_patches,
    rollout,
    levels,
]
