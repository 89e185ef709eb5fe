"""Saying who decided on a skill while a form that covers it was open."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import select

from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.changes import Changed, last_change
from skillpin.services.core.database import batches
from skillpin.services.core.workspace import Workspace
from skillpin_models import AuditEntry

MISSING = ("skill_not_found",)
_OVERTAKEN = ("stale_review", *MISSING)
_DECISIONS = ("accept", "adopt", "approve", "delete", "patch", "quarantine", "reject", "rename", "rollback", "unpatch")


@contextmanager
def naming_who_decided(
    workspace: Workspace, actor: Actor, skills: Collection[str], drawn_at: str, codes: Collection[str] = _OVERTAKEN
) -> Iterator[None]:
    """If the act inside is refused with one of `codes`, say who has decided on one of `skills`.

    `drawn_at` is the Unix time at which the form was drawn. If nobody has decided since, the refusal stays as it is.
    """
    require_person(actor)
    try:
        yield
    except Refusal as refusal:
        if refusal.code in codes and re.fullmatch("[0-9]{1,10}", drawn_at):
            _require_undecided(workspace, skills, datetime.fromtimestamp(int(drawn_at), UTC))
        raise


def _require_undecided(workspace: Workspace, skills: Collection[str], since: datetime) -> None:
    decisions = select(AuditEntry).where(AuditEntry.action.in_(_DECISIONS), AuditEntry.at >= since)
    # Rejecting a new skill deletes it too, and the rejection says more.
    decisions = decisions.order_by(AuditEntry.action == "delete", AuditEntry.id.desc()).limit(1)
    with workspace.db.read() as session:
        for batch in batches([name for name in skills if name.isprintable()]):
            entry = session.scalar(decisions.where(AuditEntry.skill.in_(batch)))
            if entry and entry.skill:
                raise Changed(last_change(session, entry.skill, AuditEntry.id == entry.id))
