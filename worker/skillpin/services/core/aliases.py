"""The handles by which a forge knows users and teams, such as `@acme/platform` or an e-mail address."""

from collections.abc import Iterable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.errors import Refusal, UsageError
from skillpin.services.core.database import advisory_lock, batches, insert_rows
from skillpin_models import Alias, Owner

_LONGEST_HANDLE = 200
_MOST_ALIASES = 50


def key_of(handle: str) -> str:
    """Return the form in which handles are compared: without letter case, and without one leading @."""
    return " ".join(handle.split()).removeprefix("@").lower()


def owners_by_handle(session: Session, handles: Iterable[str]) -> dict[str, str]:
    """Return the name of the user or team that each handle is an alias of. The other handles are left out."""
    keys = {handle: key_of(handle) for handle in handles}
    query = select(Alias.key, Owner.name).join(Owner)
    owners = {
        key: name
        for batch in batches(set(keys.values()))
        for key, name in session.execute(query.where(Alias.key.in_(batch)))
    }
    return {handle: owners[key] for handle, key in keys.items() if key in owners}


def replace_aliases(session: Session, owner: Owner, handles: Iterable[str]) -> None:
    """Make these the only aliases of a user or a team. Refuse a handle that stands for someone else."""
    wanted = clean_aliases(handles)
    advisory_lock(session, "aliases")
    for handle, holder in owners_by_handle(session, wanted.values()).items():
        if holder != owner.name:
            raise Refusal("alias_taken", f"{handle} is an alias of {holder} already. Take it from them first.")
    session.execute(delete(Alias).where(Alias.owner_id == owner.id))
    rows = [{"key": key, "handle": handle, "owner_id": owner.id} for key, handle in wanted.items()]
    insert_rows(session, Alias, rows)


def clean_aliases(handles: Iterable[str]) -> dict[str, str]:
    """Return the handles by the form in which they are compared. Refuse too many, or one that is not valid."""
    aliases = {key_of(handle): _clean_handle(handle) for handle in handles if handle.strip()}
    if len(aliases) > _MOST_ALIASES:
        raise UsageError(f"That is over {_MOST_ALIASES} aliases. Give fewer.")
    return aliases


def _clean_handle(text: str) -> str:
    handle = " ".join(text.split())
    if not handle.isprintable() or "," in handle or len(handle) > _LONGEST_HANDLE or not key_of(handle):
        raise UsageError(
            f"{text[:100]!r} cannot be an alias. Give one handle, such as @olive or @acme/platform, "
            "an e-mail address, or the name on someone's commits."
        )
    return handle
