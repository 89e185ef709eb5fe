"""Listing and disconnecting sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, joinedload

from skillpin.domain.common.names import suggested_prefix
from skillpin.domain.review.sign_offs import ReviewRule
from skillpin.domain.review.standing import SkillState, Standing, UpdateState
from skillpin.domain.sources.ssh import ssh_url
from skillpin.domain.sync.report import Fault, Report
from skillpin.services.agents.rules import keep_skills_of
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.addresses import address_of
from skillpin.services.core.lookup import find, name_of
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.expiry import expiry_warning
from skillpin.services.library import pins
from skillpin.services.library.local_patches.rows import waiting_patches
from skillpin.services.sources import former
from skillpin.services.sources.ssh import host_key_of
from skillpin.services.sync import last_scan
from skillpin.services.sync.rate_limits import HOLDS_SOURCE
from skillpin.upstream.git import cache
from skillpin_models import Hold, Skill, Source


@dataclass(frozen=True)
class SourceView:
    """A source with its settings and its health."""

    id: int
    name: str
    url: str
    ref: str
    """For a source that follows releases, this only describes them, as in `releases ^1.2`."""
    release: str | None
    """The tag that it follows now."""
    newer_release: str | None
    """The highest release, if that lies outside its range."""
    release_range: str
    tag_prefix: str
    prereleases: bool
    subpath: str
    prefix: str
    commit: str | None
    error: Fault | None
    warning: str | None
    provider: str
    base_url: str | None
    forge_id: int | None
    paused: bool
    include: list[str]
    exclude: list[str]
    allow_large: bool
    interval_seconds: int | None
    required_checks: list[str]
    cooldown_seconds: int | None
    first_import: str
    reviewers: int
    danger_reviewers: int
    self_review: bool
    owner: str | None
    codeowners: bool
    credential: str | None
    host_key: str | None
    """The fingerprint of the pinned host key, if it is read over SSH."""
    skills: int
    last_attempt_at: datetime | None
    last_success_at: datetime | None
    next_sync_at: datetime | None

    @property
    def review_rule(self) -> ReviewRule:
        """What it asks of a review itself. The policy may ask more."""
        return ReviewRule(self.reviewers, self.danger_reviewers, self.self_review)

    @property
    def suggested_prefix(self) -> str:
        """A prefix that would set its skills apart from others of the same names."""
        return suggested_prefix(self.name)

    @property
    def release_notice(self) -> str | None:
        """A sentence on the newer release that it does not follow, if there is one."""
        return self.newer_release and f"The release {self.newer_release} lies outside the range {self.release_range}."


@dataclass(frozen=True, kw_only=True)
class Disconnected(SourceView):
    """A source as it was before it was disconnected."""

    lost: list[str]
    """A phrase for each setting or secret that went with it."""


def list_sources(
    workspace: Workspace, actor: Actor, text: str | None = None, failing: bool | None = None, window: Window = ALL_ROWS
) -> Page[SourceView]:
    """List sources by name. `text` is a part of the name or the address."""
    require_person(actor)
    skills = select(func.count()).where(Skill.source_id == Source.id).scalar_subquery()
    query = select(Source, skills, Hold.until).outerjoin(Hold, HOLDS_SOURCE).options(joinedload(Source.credential))
    if text:
        query = query.where(Source.name.icontains(text, autoescape=True) | Source.url.icontains(text, autoescape=True))
    if failing is not None:
        query = query.where(Source.error_code.is_not(None) == failing)
    with workspace.db.read() as session:
        return read_page(session, query, [Source.name], window, _view)


def source_name(workspace: Workspace, actor: Actor, source_id: int) -> str:
    """Return the name of the source with this id."""
    require_person(actor)
    with workspace.db.read() as session:
        return name_of(session, Source, source_id, "disconnected")


def get_source(workspace: Workspace, actor: Actor, name: str) -> SourceView:
    """Return one source."""
    require_person(actor)
    with workspace.db.read() as session:
        return view_of(session, find(session, Source, name))


def show_source(workspace: Workspace, actor: Actor, name: str) -> tuple[SourceView, Report]:
    """Return a source and its last complete report."""
    require_person(actor)
    with workspace.db.read() as session:
        source = find(session, Source, name)
        return view_of(session, source), last_scan.last_report(session, source)


def lost_on_disconnect(workspace: Workspace, actor: Actor, name: str) -> list[str]:
    """Return a phrase for each setting or secret that disconnecting a source would lose."""
    require_person(actor)
    with workspace.db.read() as session:
        return former.losses(session, find(session, Source, name))


def disconnect(workspace: Workspace, actor: Actor, name: str, reason: str | None = None) -> Disconnected:
    """Remove a source. Its skills stay pinned, as `detached`."""
    from skillpin.services.credentials import store

    require_admin(actor, "disconnect a source")
    with workspace.db.write() as session:
        source = find(session, Source, name, lock=True)
        view = Disconnected(**vars(view_of(session, source)), lost=former.losses(session, source))
        credential = source.credential
        former.remember(session, source)
        own = Skill.source_id == source.id
        skill_ids = session.scalars(select(Skill.id).where(own).order_by(Skill.id).with_for_update()).all()
        keep_skills_of(session, actor, source)
        without_patch = set(skill_ids) - waiting_patches(session).keys()
        withdrawn = Standing(SkillState.DETACHED, UpdateState.WITHDRAWN)
        pins.apply_standings(session, dict.fromkeys(sorted(without_patch), withdrawn), None)
        session.execute(update(Skill).where(own).values(source_id=None, state=SkillState.DETACHED.value, upstream=None))
        audit.note(session, actor, "disconnect", source=name, before=describe(source), reason=reason)
        session.delete(source)
        store.release(session, actor, credential)
    discard_unused_cache(workspace, source)
    return view


def discard_unused_cache(workspace: Workspace, source: Source) -> None:
    """Drop what was fetched for `source`, unless a connected source fetches the same."""
    same = (Source.repository == source.repository) & (Source.ref == source.ref)
    with workspace.db.read() as session:
        if session.scalar(select(Source.id).where(same).limit(1)) is None:
            cache.discard(workspace.settings.cache, source.repository, source.ref)


def describe(source: Source) -> str:
    """Say in one line what a source covers, for the audit trail."""
    return f"{source.url} at {source.ref}" + (f", in {source.subpath}" if source.subpath else "")


def view_of(session: Session, source: Source) -> SourceView:
    """Turn a source's row into its view."""
    skills = session.scalar(select(func.count()).where(Skill.source_id == source.id)) or 0
    return _view(source, skills, session.scalar(select(Hold.until).where(HOLDS_SOURCE, Source.id == source.id)))


def view_of_draft(source: Source) -> SourceView:
    """Return the view of a source that is not stored. Only its settings have a meaning."""
    return _view(source, 0, None)


def _next_sync_at(source: Source, rate_limited_until: datetime | None) -> datetime | None:
    if source.paused or not source.next_sync_at:
        return None
    return max(source.next_sync_at, rate_limited_until or source.next_sync_at)


def _view(source: Source, skills: int, held: datetime | None) -> SourceView:
    derived: dict[str, Any] = {
        "error": Fault(source.error_code, source.error_message or "") if source.error_code else None,
        "credential": source.credential.name if source.credential else None,
        "warning": expiry_warning(source.credential),
        "url": ssh_url(source.ssh_origin, address_of(source)) if source.ssh_origin else source.url,
        "host_key": host_key_of(source),
        "skills": skills,
        "next_sync_at": _next_sync_at(source, held),
    }
    stored = {name: getattr(source, name) for name in SourceView.__dataclass_fields__ if name not in derived}
    return SourceView(**(stored | derived))


def source_names(workspace: Workspace, actor: Actor, names: Sequence[str]) -> list[str]:
    """Return `names` without repeats, and refuse one that is unknown. With no names, return every source's."""
    require_person(actor)
    with workspace.db.read() as session:
        if names:
            return [find(session, Source, name).name for name in dict.fromkeys(names)]
        return sorted(session.scalars(select(Source.name)))
