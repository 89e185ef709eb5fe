"""Setting destinations up, and seeing what was sent to them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ScalarSelect, func, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common.notices import ACTS, DestinationKind, Event, NoticeState
from skillpin.domain.sources.webhooks import new_secret
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_owner, require_person
from skillpin.services.core.database import now
from skillpin.services.core.lookup import clean_label, find, name_of
from skillpin.services.core.owners import belongs_to, set_owner
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.user_names import owner_named
from skillpin.services.core.workspace import Workspace
from skillpin.services.notices.delivery import IS_WAITING
from skillpin.services.notices.events import KEEP_TRYING, new_message_id
from skillpin.services.notices.sending import Target
from skillpin_models import Destination, Notice

_MANAGE = "manage notices"
_LONGEST_URL = 4000


@dataclass(frozen=True)
class DestinationView:
    """A destination of notices, with the numbers that wait and that have failed."""

    id: int
    name: str
    kind: str
    service: str
    owner: str | None
    frequency: str
    """How often it hears of what waits for review: `each`, `daily` or `weekly`."""
    updated_at: datetime
    waiting: int
    failed: int
    error: str | None
    """Why the latest attempt failed, if it did."""
    acts: list[str]
    """Which it hears of, among `adopted`, `promoted`, `quarantined` and `revoked`."""
    secret: str | None = None
    """A webhook's signing secret, given only when it is made."""


@dataclass(frozen=True)
class NoticeView:
    """A notice, and how its delivery stands."""

    id: int
    destination: str
    event: str
    title: str
    state: str
    attempts: int
    created_at: datetime
    finished_at: datetime | None
    error: str | None


_OF_DESTINATION = Notice.destination_id == Destination.id


def _count(state: NoticeState) -> ScalarSelect[Any]:
    return select(func.count()).where(_OF_DESTINATION, Notice.state == state.value).scalar_subquery()


_VIEW = select(
    *(Destination.id, Destination.name, Destination.kind, Destination.service, Destination.owner),
    *(Destination.frequency, Destination.updated_at, _count(NoticeState.WAITING), _count(NoticeState.FAILED)),
    select(Notice.error)
    .where(_OF_DESTINATION, Notice.attempts > 0)
    .order_by(Notice.id.desc())
    .limit(1)
    .scalar_subquery(),
    Destination.acts,
)


def _view(*columns: Any) -> DestinationView:
    values: list[Any] = [*columns[:-1], columns[-1].split()]
    return DestinationView(*values)


def list_destinations(workspace: Workspace, actor: Actor, window: Window = ALL_ROWS) -> Page[DestinationView]:
    """List the destinations by name."""
    require_admin(actor, _MANAGE, reading=True)
    with workspace.db.read() as session:
        return read_page(session, _VIEW, [Destination.name], window, _view)


def own_destinations(workspace: Workspace, actor: Actor) -> list[DestinationView]:
    """List the destinations that hear only of what the actor or their team owns. Errors are left out."""
    require_person(actor)
    query = _VIEW.where(Destination.owner_id.is_not(None), belongs_to(Destination, actor)).order_by(Destination.name)
    with workspace.db.read() as session:
        return [replace(_view(*row), error=None) for row in session.execute(query)]


def destination_name(workspace: Workspace, actor: Actor, destination_id: int) -> str:
    """Return the name of the destination with this id, to an admin or its owner."""
    if not any(own.id == destination_id for own in own_destinations(workspace, actor)):
        require_admin(actor, _MANAGE, reading=True)
    with workspace.db.read() as session:
        return name_of(session, Destination, destination_id)


def set_destination(
    workspace: Workspace,
    actor: Actor,
    name: str,
    kind: DestinationKind,
    url: str,
    owner: str | None,
    only_new: bool = False,
) -> DestinationView:
    """Add a destination, or replace its settings and keep its notices. A webhook gets a new secret either way.

    With `only_new`, a name that is taken is refused.
    """
    require_admin(actor, _MANAGE)
    name = clean_label(name, "a destination")
    url = url.strip()
    if not url.isprintable() or "://" not in url or len(url) > _LONGEST_URL:
        message = (
            f"A destination's address is one line of at most {_LONGEST_URL:,} characters, like SCHEME://HOST/PATH."
        )
        raise Refusal("invalid_address", message)
    target = Target(kind, url, new_secret() if kind == DestinationKind.WEBHOOK else "")
    service = target.check(workspace.settings)
    with workspace.db.write() as session:
        audience = owner_named(session, actor, owner)
        row = session.scalar(select(Destination).filter_by(name=name)) or Destination(name=name)
        if row.id and only_new:
            message = f"A destination is named {name} already. Choose another name, or remove that one first."
            raise Refusal("name_taken", message)
        before = _describe(row) if row.id else None
        row.service = service
        row.updated_at = now()
        set_owner(session, row, audience)
        target.seal(session, workspace.settings, row)
        session.add(row)
        session.flush()
        _make_due(session, row)
        audit.note(session, actor, "destination.set", before=before, after=_describe(row))
        return replace(view_of(session, row), secret=target.secret or None)


def set_acts(workspace: Workspace, actor: Actor, name: str, acts: Collection[str]) -> DestinationView:
    """Choose the acts on pins that a destination hears of. Its owner may, as well as an admin."""
    with workspace.db.write() as session:
        row = find(session, Destination, name, lock=True)
        require_owner(actor, row.owner, "choose what this destination hears of")
        unknown = set(acts).difference(ACTS)
        if unknown:
            raise UsageError(f"{min(unknown)[:40]!r} is no act. Choose among {', '.join(ACTS)}.")
        chosen = " ".join(sorted(set(acts)))
        if chosen != row.acts:
            change = {"before": f"{name} ({row.acts or 'no act'})", "after": f"{name} ({chosen or 'no act'})"}
            audit.note(session, actor, "destination.acts", **change)
            row.acts = chosen
        view = view_of(session, row)
        return view if actor.is_admin else replace(view, error=None)


def remove_destination(workspace: Workspace, actor: Actor, name: str) -> DestinationView:
    """Remove a destination and its notices."""
    require_admin(actor, _MANAGE)
    with workspace.db.write() as session:
        row = find(session, Destination, name, lock=True)
        view = view_of(session, row)
        audit.note(session, actor, "destination.remove", before=_describe(row))
        session.delete(row)
        return view


def try_destination(workspace: Workspace, actor: Actor, name: str) -> DestinationView:
    """Send a test notice here and now, so that the answer says whether it arrived."""
    require_admin(actor, _MANAGE)
    with workspace.db.read() as session:
        row = find(session, Destination, name)
        view = view_of(session, row)
    Target.of(workspace.settings, row).send(workspace, new_message_id(), Event.TEST, {}, now())
    return view


def retry_destination(workspace: Workspace, actor: Actor, name: str) -> DestinationView:
    """Send a destination's failed and waiting notices again, as soon as a worker is free."""
    require_admin(actor, _MANAGE)
    with workspace.db.write() as session:
        row = find(session, Destination, name)
        failed = update(Notice).filter_by(destination_id=row.id, state=NoticeState.FAILED.value)
        session.execute(failed.values(state=NoticeState.WAITING.value, finished_at=None))
        _make_due(session, row)
        audit.note(session, actor, "destination.retry", after=_describe(row))
        return view_of(session, row)


def list_notices(
    workspace: Workspace, actor: Actor, destination: str | None = None, window: Window = ALL_ROWS
) -> Page[NoticeView]:
    """List the notices of one destination, or of all, newest first."""
    require_admin(actor, _MANAGE, reading=True)
    columns = [
        Destination.name if name == "destination" else getattr(Notice, name) for name in NoticeView.__match_args__
    ]
    query = select(*columns).where(_OF_DESTINATION)
    with workspace.db.read() as session:
        if destination:
            query = query.where(Destination.id == find(session, Destination, destination).id)
        return read_page(session, query, [Notice.id], window, NoticeView, descending=True)


def _make_due(session: Session, row: Destination) -> None:
    """Make the destination's waiting notices due at once, and restart the time for which they are retried."""
    waiting = update(Notice).where(Notice.destination_id == row.id, IS_WAITING)
    session.execute(waiting.values(due_at=now(), give_up_at=now() + KEEP_TRYING))


def view_of(session: Session, row: Destination) -> DestinationView:
    """Return the view of one destination."""
    return _view(*session.execute(_VIEW.where(Destination.id == row.id)).one())


def _describe(row: Destination) -> str:
    return f"{row.name} ({row.service}, for {row.owner or 'everything'})"
