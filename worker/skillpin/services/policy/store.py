"""Setting the policy, and reading the one that is in force."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from skillpin.domain.review.policy import Policy, parse_policy
from skillpin.domain.sync.origin import judges_origins
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.database import advisory_lock, now
from skillpin.services.core.workspace import Workspace
from skillpin_models import PolicyDocument, Source, Summary

POLICY_LOCK = "policy"
"""The lock that writers of summaries share and `set_policy` takes alone, so no summary outlives its policy."""
_ONLY_ROW = 1
_TEXT = select(PolicyDocument.text)

_parsed = lru_cache(maxsize=4)(parse_policy)


@dataclass(frozen=True)
class PolicyView:
    """The policy that is in force."""

    policy: dict[str, Any]
    """Its values. Empty if none is set."""
    text: str
    """The document as it was written, comments included."""
    set_by: str | None
    set_at: datetime | None

    @property
    def name(self) -> str:
        """What messages call it."""
        return "the policy"


def policy_in_force(session: Session) -> Policy:
    """Return the present policy. It is an empty one if none was ever set."""
    text = session.scalar(_TEXT)
    return _parsed(text) if text else Policy()


def show_policy(workspace: Workspace, actor: Actor) -> PolicyView:
    """Return the policy. Every user may read the rules that their reviews are held to."""
    require_person(actor)
    with workspace.db.read() as session:
        return view_of(session)


def set_policy(workspace: Workspace, actor: Actor, text: str, reason: str | None = None) -> PolicyView:
    """Replace the policy with the YAML document `text`. An empty document removes every rule."""
    require_admin(actor, "set the policy")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    policy = _parsed(text)

    def work(session: Session) -> PolicyView:
        before = lock_policy(session)
        if before.text == text:
            return before
        former = policy_in_force(session)
        if policy.findings != former.findings:
            session.execute(delete(Summary))
        if judges_origins(policy) and (policy.sources, policy.licences) != (former.sources, former.licences):
            # The next syncs scan again, to learn the signatures and licences that nobody had asked for.
            session.execute(update(Source).values(fingerprint=None))
        session.merge(PolicyDocument(row=_ONLY_ROW, text=text, set_by=actor.name, set_at=now()))
        audit.note(session, actor, "policy.set", before=before.text or None, after=text or None, reason=reason)
        return view_of(session)

    return workspace.db.write_retrying(work)


def lock_policy(session: Session) -> PolicyView:
    """Keep others from setting the policy until the transaction ends, and return it."""
    advisory_lock(session, POLICY_LOCK)
    return view_of(session)


def view_of(session: Session) -> PolicyView:
    """Return the view of the present policy."""
    row = session.get(PolicyDocument, _ONLY_ROW)
    if not row:
        return PolicyView({}, "", None, None)
    return PolicyView(_parsed(row.text).as_json(), row.text, row.set_by, row.set_at)
