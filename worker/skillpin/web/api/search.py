"""Routes that search skills and show which skills mention which."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

from skillpin.services.search import MOST_HITS, Hit, search
from skillpin.services.search.mentions import Mentions, mentions_of
from skillpin.web.api.routing import AgentCall, Call, Routes

routes = Routes("Library")


@dataclass(frozen=True)
class Hits:
    """The results of a search, best first."""

    hits: list[Hit]


@routes("GET /search")
def search_skills(
    call: AgentCall,
    q: Annotated[str, Query(description="Words, or a task in a sentence.")],
    limit: Annotated[int, Query(ge=1, le=MOST_HITS)] = 10,
    agent: Annotated[str | None, Query(description="Only this agent's set.")] = None,
    channel: Annotated[str | None, Query(description="This channel's pins.")] = None,
) -> Hits:
    """Search the served skills. An agent's token searches its own set."""
    return Hits(search(call.workspace, call.actor, q, limit, agent, channel))


@routes("GET /skills/{name}/mentions")
def show_mentions(call: Call, name: str, digest: str | None = None) -> Mentions:
    """List the skills that this one mentions, and those whose pins mention it."""
    return mentions_of(call.workspace, call.actor, name, digest)
