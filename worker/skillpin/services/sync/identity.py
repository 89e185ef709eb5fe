"""A repository is known by the forge's permanent id: a rename is followed, and an impostor is not."""

from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.sources.address import Address
from skillpin.errors import SyncFailure
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.sync.forge_session import ForgeSession
from skillpin.services.sync.health import REPLACED
from skillpin_models import Skill, Source


@dataclass(frozen=True)
class Identity:
    """A repository's permanent id, and the address that it has now."""

    forge_id: int
    address: Address


def identify(forge: ForgeSession, source: Source) -> Identity | None:
    """Ask the forge which repository is at the source's address, and fail if that is another one than before.

    Returns None if the forge does not say. The sync then goes on, since all that it can do is stage updates.
    """
    if source.replaced:
        raise replaced_failure(source)
    found = forge.ask(lambda api: api.repository())
    if not found:
        return None
    if source.forge_id not in (None, found.id):
        raise replaced_failure(source, find_new_address(forge, source))
    forge.switch_to(forge.site.address_of(found))
    return Identity(found.id, forge.site.address)


def find_new_address(forge: ForgeSession, source: Source) -> Address | None:
    """Return the address of the source's own repository, if it has moved."""
    if not source.forge_id:
        return None
    found = forge.ask(lambda api: api.repository(source.forge_id))
    if not found:
        return None
    address = forge.site.address_of(found)
    return address if address.key != source.repository else None


def replaced_failure(source: Source, original: Address | None = None) -> SyncFailure:
    """Return the failure of a source whose address now belongs to another repository."""
    remedy = remedies.CONFIRM_REPOSITORY.about(source=source.name)
    if original:
        remedy = remedies.CONFIRM_OR_FOLLOW_REPOSITORY.about(source=source.name, url=original.url)
    cause = f"Another repository has taken the address {source.url}, so the source is stopped."
    return SyncFailure(REPLACED, cause, remedy=remedy)


def follow_repository(
    session: Session, actor: Actor, source: Source, resolved_url: str, identity: Identity | None
) -> None:
    """Store where the repository of a locked source was found, and follow it if it was renamed."""
    source.resolved_url = resolved_url
    if not identity:
        return
    source.forge_id = identity.forge_id
    address = identity.address
    if address.key == source.repository:
        return
    connected_there = select(Source.id).filter_by(repository=address.key, ref=source.ref, subpath=source.subpath)
    if session.scalar(connected_there) is not None:
        return
    audit.note(session, actor, "rename", source=source.name, before=source.url, after=address.url)
    own_or_detached = (Skill.source_id == source.id) | Skill.source_id.is_(None)
    skills = update(Skill).where(Skill.repository == source.repository, own_or_detached)
    session.execute(skills.values(repository=address.key))
    source.url = address.url
    source.resolved_url = address.url
    source.repository = address.key
