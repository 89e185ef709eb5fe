"""Setting a source up for SSH, and pinning its host's key."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.sources.address import Address
from skillpin.domain.sources.ssh import fingerprint, origin_for, server_of
from skillpin.errors import SyncFailure
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.sync.health import schedule
from skillpin.settings import Settings
from skillpin.upstream.net.remote import host_keys_of
from skillpin_models import Source


def use_ssh(session: Session, source: Source, address: Address, old: Source | None) -> None:
    """Give a draft its origin, and the host key that is pinned for that server already, if one is."""
    if old and old.ssh_origin and old.host == address.host and not address.ssh_origin:
        source.ssh_origin = old.ssh_origin
    else:
        source.ssh_origin = origin_for(address)
    known = sorted(_on_same_server(session, source), key=lambda other: other.id == source.id)
    source.host_key = known[-1].host_key if known else None


def pin_host_key(settings: Settings, source: Source, wanted: str | None) -> None:
    """Give a draft the host's key with the fingerprint `wanted`. With none wanted, a pinned key stays."""
    if not source.ssh_origin or (source.host_key and wanted in (None, fingerprint(source.host_key))):
        return
    keys = {fingerprint(key): key for key in host_keys_of(source.ssh_origin, settings)}
    if wanted and wanted not in keys:
        cause = f"{source.host} has no host key {wanted}. It shows {', '.join(keys)}."
        raise SyncFailure("wrong_host_key", f"{cause} Check the fingerprint with whoever runs the server.")
    source.host_key = keys[wanted] if wanted else next(iter(keys.values()))


def replace_host_key(session: Session, actor: Actor, source: Source, draft: Source) -> None:
    """Give the host key that a person accepted in place of a source's to the server's other sources that had it."""
    if not draft.ssh_origin:
        return
    sharers = [other for other in _on_same_server(session, draft) if other.host_key == source.host_key]
    if source not in sharers:  # It has moved to another server.
        return
    change = {"before": f"host_key={host_key_of(source)}", "after": f"host_key={host_key_of(draft)}"}
    sharers.remove(source)
    for other in sharers:
        other.host_key = draft.host_key
        schedule(other, 0)
        audit.note(session, actor, "edit", source=other.name, **change)


def host_key_of(source: Source) -> str | None:
    """Return the fingerprint of a source's pinned host key, if it is read over SSH."""
    return source.host_key and fingerprint(source.host_key)


def _on_same_server(session: Session, source: Source) -> list[Source]:
    server = server_of(source.ssh_origin or "")
    on_host = select(Source).where(Source.host == source.host, Source.ssh_origin.is_not(None)).order_by(Source.id)
    return [other for other in session.scalars(on_host) if server_of(other.ssh_origin or "") == server]
