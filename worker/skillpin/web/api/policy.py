"""Routes for the installation's own rules, and for findings that an owner expects."""

from typing import Annotated

from pydantic import Field

from skillpin.domain.review.findings.reviewed import ReviewedFinding
from skillpin.services.policy import store
from skillpin.services.review import expected
from skillpin.web.api.routing import Call, ReasonBody, Routes

routes = Routes("Policy")


class NewPolicy(ReasonBody):
    """The policy to set."""

    text: Annotated[str, Field(description="The whole YAML document. An empty one removes every rule.")]


@routes("GET /policy")
def show_policy(call: Call) -> store.PolicyView:
    """Show the policy."""
    return store.show_policy(call.workspace, call.actor)


@routes("PUT /policy")
def set_policy(call: Call, body: NewPolicy) -> store.PolicyView:
    """Replace the policy, as an admin. A mistake is refused as `invalid_policy`, with its line."""
    return store.set_policy(call.workspace, call.actor, body.text, body.reason)


@routes("PUT /skills/{name}/expected/{finding}")
def mark_expected(call: Call, name: str, finding: str, body: ReasonBody) -> ReviewedFinding:
    """Mark a finding of the revision that waits as expected, by its `id` and with a reason. For the skill's owner."""
    return expected.mark_expected(call.workspace, call.actor, name, finding, body.reason)


@routes("DELETE /skills/{name}/expected/{finding}")
def unmark_expected(call: Call, name: str, finding: str) -> ReviewedFinding:
    """Take the mark off a finding."""
    return expected.unmark_expected(call.workspace, call.actor, name, finding)
