"""Every secret in the database: tokens, destinations, webhook secrets and the tokens of waiting jobs."""

from dataclasses import dataclass

from sqlalchemy import select, union, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import advisory_lock
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.keyring import Keyring, renew_key_file, wrong_key
from skillpin.settings import Settings
from skillpin_models import Credential, Destination, Job, Webhook

Sealed = Credential | Destination | Webhook | Job
_TABLES = (Credential, Destination, Webhook, Job)
_NAMES = {Destination: "A destination's address", Webhook: "A webhook's secret", Job: "A queued job's token"}


@dataclass(frozen=True)
class Rotation:
    """The id of the new key, and how many secrets were encrypted with it."""

    key_id: str
    credentials: int
    other_secrets: int


def seal(session: Session, settings: Settings, row: Sealed, secret: str, replacing: bool = False) -> None:
    """Encrypt `secret` into the row.

    A new secret is refused if the present keys decrypt none of the stored ones. Replacing a secret is still allowed,
    because that is how an installation recovers from a lost key.
    """
    with session.no_autoflush:
        advisory_lock(session, "secrets")
        in_use = keys_in_use(session)
    if not replacing and in_use and in_use.isdisjoint(Keyring.load(settings).ids):
        raise wrong_key("Every stored secret", min(in_use))
    row.key_id, row.ciphertext = Keyring.for_sealing(settings).seal(secret, row.purpose)


def unseal(settings: Settings, row: Sealed) -> str:
    """Decrypt the secret of a row."""
    what = f"The credential {row.name}" if isinstance(row, Credential) else _NAMES[type(row)]
    return Keyring.load(settings).unseal(row.key_id or "", row.ciphertext or b"", row.purpose, what)


def keys_in_use(session: Session) -> set[str]:
    """Return the ids of the keys that stored secrets are encrypted with."""
    return set(session.scalars(union(*(select(table.key_id).where(table.key_id.is_not(None)) for table in _TABLES))))


def rotate_key(workspace: Workspace, actor: Actor) -> Rotation:
    """Re-encrypt every secret: under a new embedded key, or under SKILLPIN_SECRET_KEY."""
    require_admin(actor, "rotate the key")
    settings = workspace.settings
    with workspace.db.write() as session:
        advisory_lock(session, "secrets")
        rows: list[Sealed] = []
        for table in _TABLES:
            rows += session.scalars(select(table).where(table.key_id.is_not(None)).with_for_update())
        secrets = [unseal(settings, row) for row in rows]
        in_use = keys_in_use(session)
        if not settings.secret_key:
            renew_key_file(settings, keep=in_use)
        keyring = Keyring.load(settings)
        if settings.secret_key and len(keyring.keys) == 1:
            raise Refusal(
                "no_new_key",
                "The key comes from SKILLPIN_SECRET_KEY, which skillpin cannot change.",
                remedies.SET_NEW_KEY,
            )
        for row, secret in zip(rows, secrets, strict=True):
            row.key_id, row.ciphertext = keyring.seal(secret, row.purpose)
        session.execute(update(Credential).values(minted=None, minted_until=None))
        audit.note(session, actor, "key.rotate", before=", ".join(sorted(in_use)) or None, after=keyring.ids[0])
    credentials = sum(isinstance(row, Credential) for row in rows)
    return Rotation(keyring.ids[0], credentials, len(rows) - credentials)
