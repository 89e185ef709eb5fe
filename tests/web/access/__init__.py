"""Who may use which route. Each module has `ROUTES`, and `furnish(world)` to make what they need."""

from tests.web.access import agents, aids, core, notices, outlets

TABLES = [
    core,
    notices,
    outlets,
    agents,
    aids,
]
