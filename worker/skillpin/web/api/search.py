"""Search and mentions."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

from skillpin.services.search import MOST_HITS, Hit, search
from skillpin.services.search.mentions import Mentions, mentions_of
from skillpin.web.api.routing import AgentCall, Call, Routes

routes = Routes("Library")


@dataclass(frozen=True)
class Hits:
    hits: list[Hit]


@routes("GET /search")
def search_skills(
    call: AgentCall,
    q: Annotated[str, Query(description="Words, or a task in a sentence.")],
    limit: Annotated[int, Query(ge=1, le=MOST_HITS)] = 10,
    agent: Annotated[str | None, Query(description="Only this agent's set.")] = None,
) -> Hits:
    """The best of what is served. An agent's token searches its own set."""
    return Hits(search(call.workspace, call.actor, q, limit, agent))


@routes("GET /skills/{name}/mentions")
def show_mentions(call: Call, name: str, digest: str | None = None) -> Mentions:
    """The skills that it names, and those whose pins name it."""
    return mentions_of(call.workspace, call.actor, name, digest)
