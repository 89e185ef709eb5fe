"""Routes on which evaluators post outcomes, and people compare them."""

from typing import Annotated

from pydantic import Field

from skillpin.services.review.outcomes import comparing, recording
from skillpin.web.api.routing import Body, Call, Digest, Label, Routes, RunnerCall

routes = Routes("Outcomes")


class NewOutcome(Body):
    """A piece of real work, and whether it passed."""

    key: Annotated[Label, Field(description="Names the work, as a run's id does. It counts once for each skill.")]
    skill: Label
    digest: Digest
    passed: bool
    agent: Annotated[Label | None, Field(description="The agent that did the work.")] = None
    user: Annotated[Label | None, Field(description="Or the person who did.")] = None


@routes("POST /checks/{check}/outcomes", status_code=201)
def post_outcome(call: RunnerCall, check: str, body: NewOutcome) -> recording.OutcomeView:
    """Record an outcome, with this check's token. A repeated key counts once, and gives the first outcome back."""
    return recording.record_outcome(call.workspace, call.actor, check, recording.GradedWork(**body.model_dump()))


@routes("GET /skills/{name}/outcomes")
def compare_outcomes(call: Call, name: str) -> comparing.SkillOutcomes:
    """Compare the pass rates of a skill's revisions. `low` and `high` are the 95% Wilson interval."""
    return comparing.compare_outcomes(call.workspace, call.actor, name)
