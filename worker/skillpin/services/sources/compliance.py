"""What is out of line with the policy. Listing it changes nothing."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.policy import Policy
from skillpin.domain.sources.allowed import place_of
from skillpin.domain.sync.origin import source_not_allowed
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.origins import policy_blocks
from skillpin.services.library.policy_dangers import policy_dangers_in
from skillpin.services.policy.store import PolicyView, policy_in_force, set_policy
from skillpin_models import Skill, Source


@dataclass(frozen=True)
class Breach:
    """One way in which a source, or a skill's pin, is out of line."""

    source: str | None
    skill: str | None
    """None if it is about the source as a whole."""
    code: str
    message: str


@dataclass(frozen=True)
class CheckedPolicy(PolicyView):
    """The policy, with what is out of line with it."""

    out_of_line: list[Breach]


def set_and_check(workspace: Workspace, actor: Actor, text: str, reason: str | None = None) -> CheckedPolicy:
    """Replace the policy, and list what is now out of line."""
    view = set_policy(workspace, actor, text, reason)
    return CheckedPolicy(**vars(view), out_of_line=out_of_line(workspace, actor))


def out_of_line(workspace: Workspace, actor: Actor) -> list[Breach]:
    """List the sources that could not be connected today, and the approved pins that the policy would hold back."""
    require_admin(actor, "check the library against the policy", reading=True)
    with workspace.db.read() as session:
        policy = policy_in_force(session)
        return _sources(session, policy) + _pins(session, workspace.settings.limits, policy)


def _sources(session: Session, policy: Policy) -> list[Breach]:
    breaches = []
    for name, *urls in session.execute(select(Source.name, Source.url, Source.resolved_url).order_by(Source.name)):
        refused = [place_of(url) for url in urls if url and not policy.sources.allows(place_of(url))]
        if refused:
            breaches.append(Breach(name, None, **vars(source_not_allowed(refused[0]))))
    return breaches


def _pins(session: Session, limits: Limits, policy: Policy) -> list[Breach]:
    query = select(Source.name, Skill.name, Skill.pin).outerjoin_from(Skill, Source).where(Skill.approved)
    pins = session.execute(query.order_by(Skill.name)).all()
    blocks = policy_blocks(session, policy, {name: pin for _, name, pin in pins})
    breaches = []
    for source, name, pin in pins:
        breaches += [Breach(source, name, block.code, block.message) for block in blocks.get(name, ())]
        dangers = policy_dangers_in(session, limits, None, pin) if policy.findings.danger_rules else []
        breaches += [Breach(source, name, "policy_danger", f"{each.path}: {each.message}") for each in dangers[:1]]
    return breaches
