"""What a form is about: the state that it was drawn from, and who has changed that since."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from skillpin.errors import UsageError
from skillpin.services.accounts import teams, users
from skillpin.services.accounts.secrets import hashed
from skillpin.services.accounts.tokens import TokenView
from skillpin.services.agents import manage as agents
from skillpin.services.agents.levels.qualifications import QualificationView
from skillpin.services.agents.levels.work_roles import WorkRoleView
from skillpin.services.agents.machines.reports import MachineView
from skillpin.services.core.access import Actor
from skillpin.services.core.changes import Changed, last_change
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.store import CredentialView
from skillpin.services.jobs import webhooks
from skillpin.services.library import skills
from skillpin.services.library.locks import lock_skills_where
from skillpin.services.notices import destinations
from skillpin.services.outlets.feeds import FeedView
from skillpin.services.policy.store import PolicyView, lock_policy
from skillpin.services.review.checks import requirements
from skillpin.services.review.gone import Gone
from skillpin.services.review.sign_offs import assignments
from skillpin.services.rollout import channels
from skillpin.services.sources import manage as sources
from skillpin.services.sources.drafts import SETTINGS
from skillpin_models import (
    Agent,
    AuditEntry,
    Channel,
    Credential,
    Destination,
    Feed,
    Machine,
    Owner,
    PolicyDocument,
    Qualification,
    Skill,
    Source,
    Token,
    User,
    WorkRole,
)


@dataclass(frozen=True)
class Kind:
    """One kind of thing that forms act on."""

    view: type
    key: InstrumentedAttribute[Any]
    """The column by which its row is found."""
    fields: tuple[str, ...]
    """The fields of its view that a person relies on. If one changes, forms that were drawn before are refused."""
    entries: Callable[[str, str], ColumnElement[bool]]
    """Given its key and its name, selects the audit entries about it."""
    view_of: Callable[[Session, Workspace, Any], Any] = lambda _session, _workspace, row: row
    """Turns its row into its view. A row that has all the `fields` needs no turning."""
    key_field: str = "id"
    name_field: str = "name"
    public: bool = False
    """Whether everyone may learn who changed it, and not only admins."""
    lock_only_one: Callable[[Session], Any] | None = None
    """For a thing of which there is always one, with a row or without. It locks the thing, and returns its view."""


def _naming(actions: str, name: str) -> ColumnElement[bool]:
    """Select the entries whose action begins with `actions`, and which describe something called `name`."""
    described = func.coalesce(AuditEntry.after, AuditEntry.before)
    is_named = (described == name) | described.startswith(f"{name} (", autoescape=True)
    return AuditEntry.action.startswith(actions) & is_named


def _revoking(noun: str, key: str, name: str) -> ColumnElement[bool]:
    is_named = AuditEntry.before.startswith(f"{name} ({noun} {key} of ", autoescape=True)
    return (AuditEntry.action == f"{noun}.revoke") & is_named


def _of_skill(key: str, _name: str) -> ColumnElement[bool]:
    return (AuditEntry.skill_id == int(key)) & ~AuditEntry.action.startswith("agent.")


def _of_source(_key: str, name: str) -> ColumnElement[bool]:
    return (AuditEntry.source == name) & AuditEntry.skill.is_(None) & (AuditEntry.action != "job.cancel")


_SOURCE_SETTINGS = tuple(name for name in SETTINGS if name in sources.SourceView.__dataclass_fields__)
_KINDS = {
    "skill": Kind(
        skills.SkillView,
        Skill.id,
        ("name", "digest", "owner", "approved", "quarantined", "revoked", "path"),
        _of_skill,
        lambda session, _, row: skills.view_of(session, row),
        public=True,
    ),
    "gone": Kind(
        Gone,
        Skill.name,
        ("path",),
        lambda _, name: AuditEntry.skill == name,
        key_field="skill",
        name_field="skill",
        public=True,
    ),
    "checks": Kind(
        requirements.SkillChecks,
        Skill.name,
        ("own",),
        lambda _, name: (AuditEntry.skill == name) & AuditEntry.action.in_(("checks.require", "delete")),
        lambda session, _, row: requirements.view_of(session, row),
        key_field="skill",
        name_field="skill",
        public=True,
    ),
    "assignment": Kind(
        assignments.Assigned,
        Skill.name,
        ("assignee",),
        lambda _, name: AuditEntry.skill == name,
        lambda session, _, row: assignments.view_of(session, row),
        key_field="skill",
        name_field="skill",
        public=True,
    ),
    "source": Kind(
        sources.SourceView,
        Source.id,
        (*_SOURCE_SETTINGS, "credential", "paused"),
        _of_source,
        lambda session, _, row: sources.view_of(session, row),
    ),
    "webhook": Kind(
        webhooks.WebhookView,
        Source.name,
        ("secret",),
        _of_source,
        webhooks.view_of,
        key_field="source",
        name_field="source",
    ),
    "agent": Kind(
        agents.AgentView,
        Agent.id,
        ("code_execution", "editors", "channel"),
        lambda _, name: _naming("agent.", name) & AuditEntry.skill.is_(None),
        lambda session, _, row: agents.view_of(session, row),
        public=True,
    ),
    "channel": Kind(
        channels.ChannelView,
        Channel.id,
        ("owners", "cooldown_seconds", "required_checks", "min_outcomes", "min_pass_rate"),
        lambda _, name: _naming("channel.", name) & AuditEntry.skill.is_(None),
        lambda session, _, row: channels.view_of(session, row),
        public=True,
    ),
    "work_role": Kind(
        WorkRoleView,
        WorkRole.id,
        ("requires",),
        lambda _, name: _naming("work_role.", name),
        lambda _session, _workspace, row: WorkRoleView.of(row),
    ),
    "qualification": Kind(
        QualificationView, Qualification.id, (), lambda _, name: _naming("qualification.", name), name_field="user"
    ),
    "policy": Kind(
        PolicyView,
        PolicyDocument.row,
        ("text",),
        lambda _key, _name: AuditEntry.action == "policy.set",
        key_field="name",
        lock_only_one=lock_policy,
    ),
    "user": Kind(
        users.UserView,
        User.id,
        ("role", "aliases"),
        lambda _, name: _naming("user.", name),
        lambda session, _, row: users.view_of(session, row),
    ),
    "team": Kind(
        teams.TeamView,
        Owner.id,
        ("members", "aliases"),
        lambda _, name: _naming("team.", name),
        lambda session, _, row: teams.view_of(session, row),
        name_field="owner",
    ),
    "token": Kind(TokenView, Token.id, (), lambda key, name: _revoking("token", key, name), public=True),
    "feed": Kind(FeedView, Feed.id, (), lambda key, name: _revoking("feed", key, name), public=True),
    "machine": Kind(MachineView, Machine.id, (), lambda _, name: _naming("machine.", name)),
    "credential": Kind(CredentialView, Credential.id, ("updated_at",), lambda _, name: _naming("credential.", name)),
    "destination": Kind(
        destinations.DestinationView,
        Destination.id,
        ("updated_at", "frequency", "acts"),
        lambda _, name: _naming("destination.", name),
        lambda session, _, row: destinations.view_of(session, row),
    ),
}


def state_of(view: Any) -> str:
    """Name the thing that `view` shows and its state, as one text for a form to send back."""
    noun, kind = next((noun, kind) for noun, kind in _KINDS.items() if isinstance(view, kind.view))
    return json.dumps([noun, str(getattr(view, kind.key_field)), getattr(view, kind.name_field), _digest(kind, view)])


def expecting(workspace: Workspace, actor: Actor, state: str, drawn_at: str) -> Workspace:
    """Return a workspace whose next write is refused if `state` is out of date.

    `drawn_at` is the Unix time at which the form was drawn. It serves only to say who has changed the state since.
    """
    return workspace.with_precondition(partial(_require_state, workspace, actor, _parse(state, drawn_at)))


def require_state(workspace: Workspace, actor: Actor, state: str, drawn_at: str) -> None:
    """Refuse at once if `state` is out of date, before an act has looked anything up or used the network."""
    with workspace.db.write() as session:
        _require_state(workspace, actor, _parse(state, drawn_at), session)


class _State(NamedTuple):
    noun: str
    key: str
    name: str
    digest: str
    drawn_at: datetime


def _parse(text: str, drawn_at: str) -> _State:
    damaged = UsageError("This form is damaged. Reload its page and try again.")
    try:
        noun, key, name, digest = map(str, json.loads(text))
        state = _State(noun, key, name, digest, datetime.fromtimestamp(int(drawn_at), UTC))
    except (TypeError, ValueError, OverflowError, OSError, RecursionError):
        raise damaged from None
    kind = _KINDS.get(state.noun)
    if not kind or (kind.key_field == "id" and not re.fullmatch("[0-9]{1,18}", state.key)):
        raise damaged
    return state


def _require_state(workspace: Workspace, actor: Actor, state: _State, session: Session) -> None:
    """Lock the form's subject until the transaction ends, and refuse unless it is as the form saw it."""
    kind = _KINDS[state.noun]
    row = _lock(session, kind, state.key)
    view = kind.view_of(session, workspace, row) if row else None
    if view and _digest(kind, view) == state.digest:
        return
    if not (kind.public or actor.is_admin):
        raise Changed(f"{state.name} was changed.")
    name = getattr(row, "name", state.name)
    raise Changed(last_change(session, name, kind.entries(state.key, name) & (AuditEntry.at >= state.drawn_at)))


def _lock(session: Session, kind: Kind, key: str) -> Any:
    if kind.lock_only_one:
        return kind.lock_only_one(session)
    is_it = kind.key == (int(key) if kind.key_field == "id" else key)
    if kind.key.class_ is Skill:
        return next(iter(lock_skills_where(session, is_it)), None)
    return session.scalar(select(kind.key.class_).where(is_it).with_for_update())


def _digest(kind: Kind, view: Any) -> str:
    return hashed(json.dumps([getattr(view, name) for name in kind.fields], default=str))[:16]
