"""The machines that have reported a revision."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from skillpin.services.agents.machines.reports import MachineView, is_live
from skillpin.services.core.access import Actor
from skillpin.services.core.paging import Page, Window, read_page
from skillpin.settings import Settings
from skillpin_models import DroppedRevision, HeldRevision, Machine

_HELD_BY_MACHINE = HeldRevision.set_id == Machine.set_id


@dataclass(frozen=True)
class Holder(MachineView):
    """A folder on a machine, and the revision of the skill that it holds."""

    digest: str
    can_report: bool
    """False once its token is revoked. The report then stays as it is until it expires."""


def holders(
    session: Session, settings: Settings, actor: Actor, owner: str | None, which: ColumnElement[bool], window: Window
) -> Page[Holder]:
    """List the machines that hold some revisions. Whoever does not answer for `owner` gets only their own."""
    columns = (Machine.id, Machine.name, Machine.folder, Machine.reported_by, Machine.seen_at, HeldRevision.digest)
    query = select(*columns, Machine.token_id.is_not(None)).join_from(Machine, HeldRevision, _HELD_BY_MACHINE)
    query = query.where(which, is_live(settings)).distinct()
    if not actor.answers_for(owner):
        query = query.where(Machine.reported_by == actor.name)
    return read_page(session, query, [Machine.name, Machine.id, HeldRevision.digest], window, Holder)


def count_holders(session: Session, settings: Settings, which: ColumnElement[bool]) -> dict[str, int]:
    """Count the machines that hold each of some revisions."""
    query = select(HeldRevision.digest, func.count(Machine.id.distinct())).join(Machine, _HELD_BY_MACHINE)
    return dict(session.execute(query.where(which, is_live(settings)).group_by(HeldRevision.digest)).all())


def count_cleared(session: Session, settings: Settings, digests: Collection[str]) -> dict[str, int]:
    """Count the machines that held each of these revisions when it was recalled, and no longer do."""
    has_it_again = exists().where(_HELD_BY_MACHINE, HeldRevision.digest == DroppedRevision.digest)
    query = select(DroppedRevision.digest, func.count()).join(Machine)
    query = query.where(DroppedRevision.digest.in_(digests), is_live(settings), ~has_it_again)
    return dict(session.execute(query.group_by(DroppedRevision.digest)).all())
