"""Named, encrypted tokens, each for one host."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select, text, update
from sqlalchemy.orm import Session

from skillpin.domain.address import Login, parse_host
from skillpin.errors import Refusal, UsageError
from skillpin.services import audit
from skillpin.services.database import now
from skillpin.services.keyring import Keyring, renew_key_file, wrong_key
from skillpin.services.lookup import clean_label, find, free_name
from skillpin.services.workspace import Actor, Workspace
from skillpin.settings import Settings
from skillpin_models import Credential, Source

_SECRETS_LOCK = 0x736B696C6C6B6579


@dataclass(frozen=True)
class CredentialView:
    id: int
    name: str
    host: str
    username: str | None
    key_id: str
    sources: list[str]
    updated_at: datetime


@dataclass(frozen=True)
class Rotation:
    key_id: str
    credentials: int


def list_credentials(workspace: Workspace) -> list[CredentialView]:
    with workspace.db.read() as session:
        return [_view(session, row) for row in session.scalars(select(Credential).order_by(Credential.name))]


def set_credential(workspace: Workspace, actor: Actor, name: str, login: Login, host: str | None) -> CredentialView:
    """Store a new credential, or replace the token of one that exists."""
    with workspace.db.write() as session:
        _lock_secrets(session)
        credential = session.scalar(select(Credential).where(Credential.name == name))
        if not credential:
            if not host:
                raise UsageError(f"There is no credential {name} yet. Say with --host which host it is for.")
            return _view(session, create(session, workspace.settings, actor, login, parse_host(host), name))
        if host:
            require_host(credential, parse_host(host))
        credential.username = login.username or credential.username
        credential.updated_at = now()
        _seal(credential, login.token, Keyring.for_sealing(workspace.settings))
        # A refused login holds the schedule back for long; a new token deserves a try at once.
        scheduled = (Source.credential_id == credential.id) & Source.next_sync_at.is_not(None)
        session.execute(update(Source).where(scheduled).values(next_sync_at=now()))
        audit.note(session, actor, "credential.replace", after=name)
        return _view(session, credential)


def remove_credential(workspace: Workspace, actor: Actor, name: str) -> CredentialView:
    with workspace.db.write() as session:
        credential = find(session, Credential, name, lock=True)
        view = _view(session, credential)
        if view.sources:
            raise Refusal(
                "credential_in_use",
                f"{name} is used by {', '.join(view.sources)}. "
                "First run `skillpin edit SOURCE` with --credential or --no-credential.",
            )
        _remove(session, actor, credential)
        return view


def rotate_key(workspace: Workspace, actor: Actor) -> Rotation:
    """Re-encrypt every credential: under a new embedded key, or under SKILLPIN_SECRET_KEY."""
    settings = workspace.settings
    with workspace.db.write() as session:
        _lock_secrets(session)
        credentials = session.scalars(select(Credential).with_for_update()).all()
        tokens = [login_of(credential, settings).token for credential in credentials]
        in_use = {credential.key_id for credential in credentials}
        if not settings.secret_key:
            renew_key_file(settings, keep=in_use)
        keyring = Keyring.load(settings)
        if settings.secret_key and len(keyring.keys) == 1:
            raise Refusal(
                "no_new_key",
                "The key comes from SKILLPIN_SECRET_KEY, which skillpin cannot change. Put the new key there "
                "and the present one in SKILLPIN_OLD_SECRET_KEY, then run `skillpin key rotate` again.",
            )
        for credential, token in zip(credentials, tokens, strict=True):
            _seal(credential, token, keyring)
        audit.note(session, actor, "key.rotate", before=", ".join(sorted(in_use)) or None, after=keyring.ids[0])
    return Rotation(keyring.ids[0], len(credentials))


def create(
    session: Session, settings: Settings, actor: Actor, login: Login, host: str, name: str, named: bool = True
) -> Credential:
    """With `named` false, `name` is only a suggestion, and the credential goes with its last source."""
    _lock_secrets(session)
    in_use = set(session.scalars(select(Credential.key_id).distinct()))
    if in_use and in_use.isdisjoint(Keyring.load(settings).ids):
        raise wrong_key("Every stored credential", min(in_use))
    credential = Credential(
        name=clean_label(name, "a credential") if named else free_name(session, Credential, name),
        host=host,
        username=login.username,
        named=named,
        updated_at=now(),
    )
    _seal(credential, login.token, Keyring.for_sealing(settings))
    session.add(credential)
    session.flush()
    audit.note(session, actor, "credential.add", after=credential.name)
    return credential


def login_of(credential: Credential, settings: Settings) -> Login:
    what = f"The credential {credential.name}"
    token = Keyring.load(settings).unseal(credential.key_id, credential.ciphertext, credential.host, what)
    return Login(token, credential.username)


def require_host(credential: Credential, host: str) -> None:
    if credential.host != host:
        raise Refusal(
            "wrong_host",
            f"The credential {credential.name} is for {credential.host}, and is never sent to "
            f"{host or 'a local path'}. Use another credential.",
        )


def release(session: Session, actor: Actor, credential: Credential | None) -> None:
    """A source has stopped using `credential`: remove it, unless it is shared or was named."""
    session.flush()
    if credential and not credential.named and not _view(session, credential).sources:
        _remove(session, actor, credential)


def _remove(session: Session, actor: Actor, credential: Credential) -> None:
    session.delete(credential)
    audit.note(session, actor, "credential.remove", before=credential.name)


def _seal(credential: Credential, token: str, keyring: Keyring) -> None:
    credential.key_id, credential.ciphertext = keyring.seal(token, credential.host)


def _lock_secrets(session: Session) -> None:
    """Nothing may be sealed while the key changes. On SQLite, the write lock sees to that."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _SECRETS_LOCK})


def _view(session: Session, row: Credential) -> CredentialView:
    sources = session.scalars(select(Source.name).where(Source.credential_id == row.id).order_by(Source.name))
    return CredentialView(row.id, row.name, row.host, row.username, row.key_id, list(sources), row.updated_at)
