"""Agents, their sets and their snapshots. The agents' tokens are walked over every other table too."""

from tests.web.access.world import ADMINS, EDITORS, OWNERS, READERS, USERS, Route


def furnish(world):
    app = world.app
    app("agent", "create", "walker", "--editor", "owner")
    app("agent", "create", "outsider")
    (enabled,) = app("agent", "enable", "walker", "adopted", "--pattern", "none-*")["skills"]
    tokens = {"walker": app("token", "create", "--agent", "walker", "--seat", "acme")}
    tokens["outsider"] = app("token", "create", "--agent", "outsider")
    world.people |= {name: world.web.stranger(token["token"]) for name, token in tokens.items()}
    world.facts |= {"enabled": enabled["digest"], "agent_token": tokens["walker"]["id"]}


AGENT, OF_AGENT, ITSELF = {"name": "walker"}, {"agent": "walker"}, {"walker"}
CONTENTS = OF_AGENT | {"skill": "adopted", "digest": "{enabled}", "hashes": []}

ROUTES = [
    Route("GET /api/v1/agents", READERS),
    Route("POST /api/v1/agents", EDITORS, send={"name": "newcomer"}),
    Route("POST /api/v1/agents", OWNERS, send={"name": "newcomer", "supervisor": "walker"}),
    Route("GET /api/v1/agents/{name}", READERS | ITSELF, AGENT),
    Route("PATCH /api/v1/agents/{name}", OWNERS, AGENT, {"code_execution": True}),
    Route("DELETE /api/v1/agents/{name}", ADMINS, AGENT),  # It has notes. Its editors delete one that has none.
    Route("POST /api/v1/agents/{name}/enable", OWNERS, AGENT, {"skills": ["changed"]}),
    Route("POST /api/v1/agents/{name}/disable", OWNERS, AGENT, {"skills": ["adopted"]}),
    Route("GET /api/v1/agents/{name}/tokens", OWNERS | {"read-only"}, AGENT),
    Route("POST /api/v1/agents/{name}/tokens", OWNERS, AGENT, {}),
    Route("DELETE /api/v1/tokens/{id}", OWNERS, {"id": "{agent_token}"}, refusal=404),
    Route("GET /api/v1/served", READERS | ITSELF, send=OF_AGENT),
    Route("POST /api/v1/served/contents", READERS | ITSELF, send=CONTENTS),
    Route("POST /api/v1/served/bundle", READERS | ITSELF, send=OF_AGENT | {"skills": []}),
    Route("POST /api/v1/snapshots", OWNERS | ITSELF, send=OF_AGENT | {"key": "run"}),
    Route("GET /agents", USERS),
    Route("POST /agents", EDITORS, send={"name": "newcomer"}),
    Route("GET /agents/{name}", USERS, AGENT),
    Route("POST /agents/{name}/enable", OWNERS, AGENT, {"skill": "changed"}),
    Route("POST /agents/{name}/disable", OWNERS, AGENT, {"skill": "adopted"}),
    Route("POST /agents/{name}/rules", OWNERS, AGENT, {"kind": "tag", "value": "sales"}),
    Route("POST /agents/{name}/rules/drop", OWNERS, AGENT, {"kind": "pattern", "value": "none-*"}),
    Route("POST /agents/{name}/code-execution", OWNERS, AGENT, {"on": "1"}),
    Route("POST /agents/{name}/editors", OWNERS, AGENT, {"editor": "member"}),
    Route("POST /agents/{name}/subagents", OWNERS, AGENT, {"name": "newcomer"}),
    Route("POST /agents/{name}/tokens", OWNERS, AGENT),
    Route("POST /agents/{name}/tokens/{id}/revoke", OWNERS, AGENT | {"id": "{agent_token}"}, refusal=404),
    Route("POST /agents/{name}/delete", ADMINS, AGENT),
]
