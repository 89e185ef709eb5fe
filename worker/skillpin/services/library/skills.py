"""Reading the library."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, case, exists, select
from sqlalchemy.orm import Session, aliased

from skillpin.domain.common.text import folded
from skillpin.domain.review.findings import RULES_VERSION
from skillpin.domain.review.powers import KINDS
from skillpin.errors import UsageError
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.database import batches
from skillpin.services.core.lookup import find
from skillpin.services.core.owners import owned_by
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.comments import CommentView, comments_of
from skillpin.services.library.local_patches.rows import IS_PATCHED, patches_of
from skillpin.services.library.quarantine.withholding import WITHHELD_WITH
from skillpin.services.library.rollout.revoked import REVOCATIONS, REVOKED_DIGESTS, RevocationView
from skillpin.services.library.versions import read_versions, versions_of
from skillpin_models import Inventory, PatchedRevision, Pin, Revision, Revocation, Skill, Source, Update


@dataclass(frozen=True)
class SkillView:
    """A skill of the library, as of its pin."""

    id: int
    name: str
    description: str
    state: str
    digest: str
    """The pin."""
    commit: str | None
    source: str | None
    path: str | None
    upstream_name: str | None
    upstream_digest: str | None
    owner: str | None
    approved: bool
    code_execution: bool
    local: bool
    """Written here, not synced from a repository."""
    successor: str | None
    """The new skill that looks like this gone one, renamed."""
    quarantined: bool
    withheld_with: str | None
    """The quarantined skill whose instructions the pin holds. While there is one, this skill is not served."""
    revoked: bool
    """The pin is revoked, so the library does not serve this skill until a person pins another revision."""
    patched: bool
    """The pin is a revision of upstream with a local edit on top."""
    version: str | None
    """The version that the pin's frontmatter declares."""


@dataclass(frozen=True)
class PinView:
    """One move of a skill's pin."""

    id: int
    digest: str
    commit: str | None
    action: str
    actor: str
    reason: str | None
    at: datetime
    version: str | None = None


@dataclass(frozen=True)
class UpdateView:
    """A revision that was staged for review, and what became of it."""

    id: int
    digest: str
    commit: str | None
    state: str
    staged_at: datetime
    closed_at: datetime | None
    closed_by: str | None
    reason: str | None
    patched_by: list[str] | None = None
    """Those who wrote it, if it is a patch. Null if it comes from upstream, merged or not."""
    version: str | None = None


@dataclass(frozen=True)
class History:
    """The pins, the updates and the comments of a skill, oldest first."""

    skill: str
    digest: str
    pins: list[PinView]
    updates: list[UpdateView]
    comments: list[CommentView]
    revocations: list[RevocationView]
    """Those of its pins and updates, and of the revisions beneath its patches."""
    patched_on: dict[str, str]
    """For each revision that holds a patch, the revision of upstream beneath it."""


@dataclass(frozen=True)
class SkillFilter:
    """Filters for listing skills. A field that is None matches every skill."""

    source: str | None = None
    state: str | None = None
    owner: str | None = None
    text: str | None = None
    """Words that the name or the description must hold, in any letter case."""
    approved: bool | None = None
    code_execution: bool | None = None
    local: bool | None = None
    quarantined: bool | None = None
    withheld: bool | None = None
    revoked: bool | None = None
    power: str | None = None
    """A kind of power that the pin must have. This and `host` match only the pins whose powers have been listed."""
    host: str | None = None
    """A host that the pin must name, or name one below."""
    patched: bool | None = None


_Entry = TypeVar("_Entry", PinView, UpdateView)
ALL = SkillFilter()
THE_ADMINS = "(admins)"
"""As a filter's owner, this matches the skills that have none. No owner's name can begin with a bracket."""
_IS_LOCAL = Skill.repository.is_(None)
_IS_QUARANTINED = Skill.quarantined_at.is_not(None)
_IS_REVOKED = Skill.pin.in_(REVOKED_DIGESTS)
_RUNS_CODE = select(Revision.code_execution).where(Revision.digest == Skill.pin).correlate(Skill).scalar_subquery()
_MOST_WORDS = 20
_Newcomer = aliased(Skill)
SUCCESSOR = (
    select(_Newcomer.name)
    .where(_Newcomer.id == Skill.successor_id, Skill.state == "gone", _Newcomer.source_id == Skill.source_id)
    .where(~_Newcomer.approved, _Newcomer.upstream.is_not(None))
    .scalar_subquery()
)


def list_skills(
    workspace: Workspace,
    actor: Actor,
    skill_filter: SkillFilter = ALL,
    window: Window = ALL_ROWS,
    names_first: bool = False,
) -> Page[SkillView]:
    """List the skills that match the filter, by name. With `names_first`, those whose name has the words lead."""
    require_person(actor)
    with workspace.db.read() as session:
        wanted = (
            (Skill.source_id, find(session, Source, skill_filter.source).id if skill_filter.source else None),
            (Skill.state, skill_filter.state or None),
            (Skill.approved, skill_filter.approved),
            (_RUNS_CODE, skill_filter.code_execution),
            (_IS_LOCAL, skill_filter.local),
            (_IS_QUARANTINED, skill_filter.quarantined),
            (WITHHELD_WITH.is_not(None), skill_filter.withheld),
            (_IS_REVOKED, skill_filter.revoked),
            (IS_PATCHED, skill_filter.patched),
        )
        conditions = [column == value for column, value in wanted if value is not None]
        conditions += _power_conditions(skill_filter)
        if skill_filter.owner:
            conditions.append(owned_by(Skill, None if skill_filter.owner == THE_ADMINS else skill_filter.owner))
        words = folded(skill_filter.text or "").split()[:_MOST_WORDS]
        conditions += [
            Skill.name.contains(word, autoescape=True) | Skill.folded_description.contains(word, autoescape=True)
            for word in words
        ]
        if words and names_first:
            return _views_by_match(session, conditions, words, window)
        return views(session, *conditions, window=window)


def _views_by_match(
    session: Session, conditions: list[ColumnElement[bool]], words: list[str], window: Window
) -> Page[SkillView]:
    """Return the skill that the words name, and then the others by how many of the words their name lacks."""
    lacking = [case((Skill.name.contains(word, autoescape=True), 0), else_=1) for word in words]
    rank = sum(lacking, case((Skill.name == "-".join(words), 0), else_=1))
    # Ids are sorted first, so that only the skills of this page are joined to the rest.
    ids = read_page(session, select(Skill.id).where(*conditions), [rank, Skill.name], window, int)
    by_id = {view.id: view for batch in batches(ids) for view in views(session, Skill.id.in_(batch))}
    return Page((by_id[skill_id] for skill_id in ids), ids.next_cursor)


def _power_conditions(skill_filter: SkillFilter) -> list[ColumnElement[bool]]:
    conditions = []
    if skill_filter.power:
        if skill_filter.power not in KINDS:
            raise UsageError(f"{skill_filter.power[:100]!r} is no kind of power. Choose one of: {', '.join(KINDS)}.")
        conditions.append(Inventory.kinds.contains(f" {skill_filter.power} ", autoescape=True))
    if skill_filter.host:
        # People paste a whole address, or a pattern from the policy.
        authority = skill_filter.host.strip().lower().split("://")[-1].partition("/")[0]
        host = re.sub(r":\d+$", "", authority).removeprefix("*").strip(".")
        is_named = Inventory.hosts.contains(f" {host} ", autoescape=True)
        conditions.append(is_named | Inventory.hosts.contains(f".{host} ", autoescape=True))
    of_pin = (Inventory.digest == Skill.pin) & (Inventory.version == RULES_VERSION)
    return [exists().where(of_pin, condition) for condition in conditions]


def get_skill(workspace: Workspace, actor: Actor, name: str) -> SkillView:
    """Return the skill with this name."""
    require_person(actor)
    with workspace.db.read() as session:
        return view_of(session, find(session, Skill, name))


def name_by_id(workspace: Workspace, actor: Actor, skill_id: int) -> str | None:
    """Return the present name of the skill with this id, or None if it was deleted."""
    require_person(actor)
    with workspace.db.read() as session:
        return session.scalar(select(Skill.name).where(Skill.id == skill_id))


def history(workspace: Workspace, actor: Actor, name: str) -> History:
    """Return every pin that a skill has had, and every update that was staged for it."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        pins = _rows_as(session, PinView, Pin, skill)
        updates = _rows_as(session, UpdateView, Update, skill)
        versions = versions_of(session, {pin.digest for pin in pins} | {update.digest for update in updates})
        digests = select(Pin.digest).filter_by(skill_id=skill.id)
        staged = select(Update.digest).filter_by(skill_id=skill.id)
        beneath = select(PatchedRevision.upstream).filter_by(skill_id=skill.id)
        revoked = REVOCATIONS.where(Revocation.digest.in_(digests.union(staged, beneath))).order_by(Revocation.at)
        return History(
            skill.name,
            skill.pin,
            [replace(pin, version=versions[pin.digest]) for pin in pins],
            [replace(update, version=versions[update.digest]) for update in updates],
            comments_of(session, skill),
            [RevocationView(*row) for row in session.execute(revoked)],
            {digest: patch.upstream for (_, digest), patch in patches_of(session, [skill.id]).items()},
        )


def _rows_as(session: Session, view: type[_Entry], table: type[Pin] | type[Update], skill: Skill) -> list[_Entry]:
    """Read a skill's pins or updates, oldest first, as yet without their versions."""
    columns = (getattr(table, name) for name in view.__dataclass_fields__ if name != "version")
    return [view(*row) for row in session.execute(select(*columns).filter_by(skill_id=skill.id).order_by(table.id))]


def view_of(session: Session, skill: Skill) -> SkillView:
    """Return the view of one skill."""
    return views(session, Skill.id == skill.id)[0]


def views(session: Session, *conditions: ColumnElement[bool], window: Window = ALL_ROWS) -> Page[SkillView]:
    """Return the views of the skills that match the SQL conditions, by name."""
    query = (
        select(Skill.id, Skill.name, Revision.description, Skill.state, Skill.pin, Skill.pin_commit)
        .add_columns(Source.name, Skill.path, Skill.upstream_name, Skill.upstream, Skill.owner)
        .add_columns(Skill.approved, Revision.code_execution, _IS_LOCAL, SUCCESSOR, _IS_QUARANTINED, WITHHELD_WITH)
        .add_columns(_IS_REVOKED)
        .add_columns(IS_PATCHED, Revision.version)
        .select_from(Skill)
        .join(Revision, Revision.digest == Skill.pin)
        .outerjoin(Source)
        .where(*conditions)
    )
    unrecorded = set()

    def view_of_row(*row: Any) -> SkillView:
        *facts, version = row
        facts.append(version or None)
        view = SkillView(*facts)
        if version is None:
            unrecorded.add(view.digest)
        return view

    page = read_page(session, query, [Skill.name], window, view_of_row)
    versions = read_versions(session, unrecorded)
    completed = (replace(view, version=versions[view.digest]) if versions.get(view.digest) else view for view in page)
    return Page(completed, page.next_cursor)
