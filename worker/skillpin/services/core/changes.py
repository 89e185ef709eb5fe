"""Telling a person who changed something while they were looking at it."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from skillpin.domain.common.units import format_age
from skillpin.domain.sources.setting_words import settings_in_words
from skillpin.errors import Refusal
from skillpin.services.core.database import now
from skillpin_models import AuditEntry

_DEEDS = {
    "accept": "accepted the rename of {name}",
    "adopt": "adopted a revision of {name}",
    "agent.delete": "deleted {name}",
    "agent.edit": "changed the agent to {after}",
    "approve": "approved {name}",
    "assign": "changed who is to review {name}",
    "channel.delete": "deleted {name}",
    "channel.edit": "changed the channel to {after}",
    "checks.require": "changed the checks of {name}",
    "credential.remove": "removed {name}",
    "credential.replace": "replaced the secret of {name}",
    "delete": "deleted {name}",
    "destination.remove": "removed {name}",
    "disconnect": "disconnected {name}",
    "edit": "set {after} on {name}",
    "feed.revoke": "revoked {name}",
    "patch": "patched {name}",
    "machine.forget": "forgot {name}",
    "lift": "lifted a revocation of {name}",
    "pause": "paused {name}",
    "qualification.record": "recorded the qualification of {after}",
    "qualification.remove": "removed the qualification of {before}",
    "quarantine": "quarantined {name}",
    "reject": "rejected a revision of {name}",
    "release": "released {name}",
    "relink": "relinked {name}",
    "rename": "renamed {before} to {after}",
    "resume": "resumed {name}",
    "revoke": "revoked a revision of {name}",
    "rollback": "rolled {name} back",
    "save": "saved {name}",
    "team.delete": "deleted {name}",
    "team.edit": "changed the team to {after}",
    "token.revoke": "revoked {name}",
    "transfer": "gave {name} to another owner",
    "unpatch": "dropped the patch of {name}",
    "user.aliases": "changed the aliases of {after}",
    "user.remove": "removed {name}",
    "user.role": "changed the role of {after}",
    "webhook.secret": "replaced the webhook's secret of {name}",
    "work_role.delete": "deleted {name}",
    "work_role.set": "changed the work role to {after}",
}


class Changed(Refusal):
    """What a form is about has changed since its page was drawn. `change` is a sentence that says how."""

    def __init__(self, change: str) -> None:
        super().__init__("changed", f"Nothing was done, because the page was out of date: {change}")


def last_change(session: Session, name: str, about: ColumnElement[bool]) -> str:
    """Say who last changed the thing called `name`, when and why. `about` selects its audit entries."""
    entry = session.scalar(select(AuditEntry).where(about).order_by(AuditEntry.id.desc()).limit(1))
    if not entry:
        return f"{name} was changed or removed."
    after = settings_in_words(entry.after or "") if entry.action == "edit" else entry.after
    deed = _DEEDS.get(entry.action, "changed {name}").format(name=name, before=entry.before, after=after)
    age = format_age(round((now() - entry.at).total_seconds()))
    reason = f" Their reason: {entry.reason}" if entry.reason else ""
    return f"{entry.actor} {deed} {age}.{reason}"
