"""A repository is known by the forge's permanent id: a rename is followed, and an impostor is not."""

from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from skillpin.domain.sources.address import Address
from skillpin.errors import SyncFailure
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.sync.forge_session import ForgeSession
from skillpin.services.sync.health import REPLACED
from skillpin_models import Skill, Source


@dataclass(frozen=True)
class Identity:
    forge_id: int
    address: Address


def identify(line: ForgeSession, source: Source) -> Identity | None:
    """None if the forge does not say. The sync then goes on: all that it can do is stage."""
    if source.replaced:
        raise replaced(source)
    found = line.ask(lambda forge: forge.repository())
    if not found:
        return None
    if source.forge_id not in (None, found.id):
        raise replaced(source, whereabouts(line, source))
    line.turn_to(line.site.address_of(found))
    return Identity(found.id, line.site.address)


def whereabouts(line: ForgeSession, source: Source) -> Address | None:
    """Where the source's own repository is now, if that is somewhere else."""
    found = line.ask(lambda forge: forge.repository(source.forge_id)) if source.forge_id else None
    address = line.site.address_of(found) if found else None
    return address if address and address.key != source.repository else None


def replaced(source: Source, original: Address | None = None) -> SyncFailure:
    follow = f" The original is now at {original.url}; follow it with --url." if original else ""
    return SyncFailure(
        REPLACED,
        f"Another repository has taken the address {source.url}, so the source is stopped. "
        f"If you trust it, run `skillpin edit {source.name} --confirm-repository`.{follow}",
    )


def keep(session: Session, actor: Actor, source: Source, identity: Identity) -> None:
    source.forge_id, address = identity.forge_id, identity.address
    twin = select(Source.id).filter_by(repository=address.key, ref=source.ref, subpath=source.subpath)
    if address.key != source.repository and session.scalar(twin) is None:
        audit.note(session, actor, "rename", source=source.name, before=source.url, after=address.url)
        session.execute(
            update(Skill)
            .where(Skill.repository == source.repository, Skill.source_id.is_(None) | (Skill.source_id == source.id))
            .values(repository=address.key)
        )
        source.url = source.resolved_url = address.url
        source.repository = address.key
