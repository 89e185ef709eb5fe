"""Routes for the installation's own rules, and for findings that an owner expects."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from skillpin.domain.review.findings.reviewed import ReviewedFinding
from skillpin.services.policy import store
from skillpin.services.review import expected
from skillpin.services.sources import compliance
from skillpin.web.api.routing import Call, ReasonBody, Routes

routes = Routes("Policy")


class NewPolicy(ReasonBody):
    """The policy to set."""

    text: Annotated[str, Field(description="The whole YAML document. An empty one removes every rule.")]


@dataclass(frozen=True)
class OutOfLine:
    """What the policy would not let in today."""

    out_of_line: list[compliance.Breach]


@routes("GET /policy")
def show_policy(call: Call) -> store.PolicyView:
    """Show the policy."""
    return store.show_policy(call.workspace, call.actor)


@routes("PUT /policy")
def set_policy(call: Call, body: NewPolicy) -> compliance.CheckedPolicy:
    """Replace the policy, as an admin. A mistake is refused as `invalid_policy`, with its line."""
    return compliance.set_and_check(call.workspace, call.actor, body.text, body.reason)


@routes("GET /policy/out-of-line")
def list_out_of_line(call: Call) -> OutOfLine:
    """List the sources and pins that are out of line with the policy, as an admin."""
    return OutOfLine(compliance.out_of_line(call.workspace, call.actor))


@routes("PUT /skills/{name}/expected/{finding}")
def mark_expected(call: Call, name: str, finding: str, body: ReasonBody) -> ReviewedFinding:
    """Mark a finding of the revision that waits as expected, by its `id` and with a reason. For the skill's owner."""
    return expected.mark_expected(call.workspace, call.actor, name, finding, body.reason)


@routes("DELETE /skills/{name}/expected/{finding}")
def unmark_expected(call: Call, name: str, finding: str) -> ReviewedFinding:
    """Take the mark off a finding."""
    return expected.unmark_expected(call.workspace, call.actor, name, finding)
