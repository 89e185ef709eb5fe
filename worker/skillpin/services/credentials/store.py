"""Named, encrypted tokens and GitHub App keys, each for one host."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from cryptography.exceptions import UnsupportedAlgorithm
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.sources.address import Login, parse_host
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import batches, now
from skillpin.services.core.lookup import clean_label, find, free_name, is_taken, name_of
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials import vault
from skillpin.services.credentials.expiry import expiry_warning
from skillpin.settings import Settings
from skillpin_models import Credential, Hold, Source


@dataclass(frozen=True)
class GitHubApp:
    """The ids and the private key with which a GitHub App gets installation tokens."""

    app_id: str
    installation_id: int
    private_key: str = field(repr=False)

    def __post_init__(self) -> None:
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        try:
            load_pem_private_key(self.private_key.encode(), password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            raise Refusal("invalid_token", "That is not a private key. Give the App's .pem file from GitHub.") from None


@dataclass(frozen=True)
class CredentialView:
    """A credential without its secret, and the sources that use it."""

    id: int
    name: str
    host: str
    username: str | None
    app_id: str | None
    installation_id: int | None
    key_id: str
    scopes: list[str]
    expires_at: datetime | None
    checked_at: datetime | None
    updated_at: datetime
    warning: str | None
    sources: list[str]


def secret_from(
    token: str | None, username: str | None, app_id: str | None, installation_id: int | None, private_key: str | None
) -> Login | GitHubApp:
    """Build a login or a GitHub App from the fields of a request. Refuse a mixture of the two."""
    if app_id and installation_id and private_key and not (token or username):
        return GitHubApp(app_id, installation_id, private_key)
    has_app_field = app_id or installation_id or private_key
    login = None if has_app_field else login_from(token, username)
    if not login:
        raise UsageError("Give a token, or else a GitHub App's id, installation id and private key.")
    return login


def credential_name(workspace: Workspace, actor: Actor, credential_id: int) -> str:
    """Return the name of the credential with this id."""
    require_admin(actor, "manage credentials", reading=True)
    with workspace.db.read() as session:
        return name_of(session, Credential, credential_id)


def list_credentials(workspace: Workspace, actor: Actor, window: Window = ALL_ROWS) -> Page[CredentialView]:
    """List the credentials by name."""
    require_admin(actor, "manage credentials", reading=True)
    with workspace.db.read() as session:
        rows = read_page(session, select(Credential), [Credential.name], window, lambda row: row)
        return Page(_views(session, rows), rows.next_cursor)


def add_credential(
    workspace: Workspace, actor: Actor, name: str, secret: Login | GitHubApp, host: str
) -> CredentialView:
    """Store a new credential. Refuse a name that is taken, since sources may depend on that one's secret."""
    require_admin(actor, "manage credentials")
    with workspace.db.write() as session:
        if is_taken(session, Credential, name):
            raise Refusal("name_taken", f"A credential is named {name} already. Choose another name, or replace it.")
        return view_of(session, create(session, workspace.settings, actor, secret, parse_host(host), name))


def set_credential(
    workspace: Workspace, actor: Actor, name: str, secret: Login | GitHubApp, host: str | None
) -> CredentialView:
    """Store a new credential, or replace the secret of one that exists."""
    require_admin(actor, "manage credentials")
    with workspace.db.write() as session:
        credential = session.scalar(select(Credential).where(Credential.name == name))
        if not credential:
            if not host:
                raise UsageError(f"There is no credential {name} yet.", remedies.NAME_HOST)
            return view_of(session, create(session, workspace.settings, actor, secret, parse_host(host), name))
        if host:
            require_host(credential, parse_host(host))
        _set_secret(session, workspace.settings, credential, secret)
        # A refused login holds the schedule back for long; a new token deserves a try at once.
        scheduled = (Source.credential_id == credential.id) & Source.next_sync_at.is_not(None)
        session.execute(update(Source).where(scheduled).values(next_sync_at=now()))
        session.execute(delete(Hold).where(Hold.credential_id == credential.id))
        audit.note(session, actor, "credential.replace", after=name)
        return view_of(session, credential)


def remove_credential(workspace: Workspace, actor: Actor, name: str) -> CredentialView:
    """Remove a credential. Refuse while a source uses it."""
    require_admin(actor, "manage credentials")
    with workspace.db.write() as session:
        credential = find(session, Credential, name, lock=True)
        view = view_of(session, credential)
        if view.sources:
            raise Refusal(
                "credential_in_use", f"{name} is used by {', '.join(view.sources)}.", remedies.STOP_USING_CREDENTIAL
            )
        _remove(session, actor, credential)
        return view


def create(
    session: Session,
    settings: Settings,
    actor: Actor,
    secret: Login | GitHubApp,
    host: str,
    name: str,
    named: bool = True,
) -> Credential:
    """Store a new credential. The caller checks the permission.

    If `named` is false, `name` is only a suggestion, and the credential is removed with its last source.
    """
    name = clean_label(name, "a credential") if named else free_name(session, Credential, name)
    credential = Credential(name=name, host=host, named=named)
    _set_secret(session, settings, credential, secret)
    session.add(credential)
    session.flush()
    audit.note(session, actor, "credential.add", after=credential.name)
    return credential


def require_host(credential: Credential, host: str) -> None:
    """Refuse to use a credential for any host but its own."""
    if credential.host != host:
        raise Refusal(
            "wrong_host",
            f"The credential {credential.name} is for {credential.host}, and is never sent to "
            f"{host or 'a local path'}. Use another credential.",
        )


def release(session: Session, actor: Actor, credential: Credential | None) -> None:
    """Remove a credential that a source has stopped using, unless a person named it or another source uses it."""
    session.flush()
    if credential and not credential.named and not view_of(session, credential).sources:
        _remove(session, actor, credential)


def view_of(session: Session, row: Credential) -> CredentialView:
    """Return the view of one credential."""
    return _views(session, [row])[0]


def _views(session: Session, rows: Sequence[Credential]) -> list[CredentialView]:
    sources = defaultdict(list)
    for batch in batches([row.id for row in rows]):
        users = select(Source.credential_id, Source.name).where(Source.credential_id.in_(batch))
        for credential_id, name in session.execute(users):
            sources[credential_id].append(name)
    stored = [name for name in CredentialView.__dataclass_fields__ if hasattr(Credential, name)]
    return [
        CredentialView(
            **{name: getattr(row, name) for name in stored},
            warning=expiry_warning(row),
            sources=sorted(sources[row.id]),
        )
        for row in rows
    ]


def _remove(session: Session, actor: Actor, credential: Credential) -> None:
    session.delete(credential)
    audit.note(session, actor, "credential.remove", before=credential.name)


def _set_secret(session: Session, settings: Settings, row: Credential, secret: Login | GitHubApp) -> None:
    """Encrypt `secret` into the row, and forget what was known about the previous one."""
    if isinstance(secret, GitHubApp):
        text = secret.private_key
        row.username = None
        row.app_id = secret.app_id
        row.installation_id = secret.installation_id
    else:
        text = secret.token
        row.username = secret.username or row.username
        row.app_id = None
        row.installation_id = None
    row.updated_at = now()
    row.scopes = []
    row.expires_at = None
    row.checked_at = None
    row.minted = None
    row.minted_until = None
    vault.seal(session, settings, row, text, replacing=bool(row.id))


def login_from(token: str | None, username: str | None) -> Login | None:
    """Build a login from the fields of a request. Return None if they are empty."""
    if token and token.strip():
        return Login(token.strip(), username or None)
    if username:
        raise UsageError("A user name goes with a token. Give the token too, or neither.")
    return None
