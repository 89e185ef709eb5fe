"""Named, encrypted tokens, deploy keys and GitHub App keys, each for one host."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from cryptography.exceptions import UnsupportedAlgorithm
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.sources.address import Login, parse_host
from skillpin.domain.sources.deploy_keys import DeployKey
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


Secret = Login | DeployKey | GitHubApp


@dataclass(frozen=True)
class CredentialView:
    """A credential without its secret, and the sources that use it."""

    id: int
    name: str
    host: str
    username: str | None
    app_id: str | None
    installation_id: int | None
    public_key: str | None
    """Of a deploy key: the half that the forge is given."""
    key_id: str
    scopes: list[str]
    expires_at: datetime | None
    checked_at: datetime | None
    updated_at: datetime
    warning: str | None
    sources: list[str]


def secret_from(
    token: str | None,
    username: str | None,
    app_id: str | None,
    installation_id: int | None,
    private_key: str | None,
    ssh_key: str | None = None,
    generate_ssh_key: bool = False,
) -> Secret:
    """Build a login, a deploy key or a GitHub App from the fields of a request. Refuse a mixture."""
    if ssh_key or generate_ssh_key:
        if any((token, username, app_id, installation_id, private_key, ssh_key and generate_ssh_key)):
            raise UsageError("A deploy key is either given or generated, and goes with no token or GitHub App.")
        return DeployKey.read(ssh_key) if ssh_key else DeployKey.generate()
    if app_id and installation_id and private_key and not (token or username):
        return GitHubApp(app_id, installation_id, private_key)
    has_app_field = app_id or installation_id or private_key
    login = None if has_app_field else login_from(token, username)
    if not login:
        raise UsageError("Give a token, a deploy key, or else a GitHub App's id, installation id and private key.")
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


def add_credential(workspace: Workspace, actor: Actor, name: str, secret: Secret, host: str) -> CredentialView:
    """Store a new credential. Refuse a name that is taken, since sources may depend on that one's secret."""
    require_admin(actor, "manage credentials")
    with workspace.db.write() as session:
        if is_taken(session, Credential, name):
            raise Refusal("name_taken", f"A credential is named {name} already. Choose another name, or replace it.")
        return view_of(session, create(session, workspace.settings, actor, secret, _host_for(secret, host), name))


def set_credential(workspace: Workspace, actor: Actor, name: str, secret: Secret, host: str | None) -> CredentialView:
    """Store a new credential, or replace the secret of one that exists."""
    require_admin(actor, "manage credentials")
    with workspace.db.write() as session:
        credential = session.scalar(select(Credential).where(Credential.name == name))
        if not credential:
            if not host:
                raise UsageError(f"There is no credential {name} yet.", remedies.NAME_HOST)
            return view_of(session, create(session, workspace.settings, actor, secret, _host_for(secret, host), name))
        if host:
            require_host(credential, _host_for(secret, host))
        _require_same_protocol(session, credential, secret)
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
    secret: Secret,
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


def _host_for(secret: Secret, text: str) -> str:
    """Return the host that a secret is for. A deploy key serves its host on any port, as an SSH address names it."""
    host = parse_host(text)
    return parse_host(f"ssh://{host}") if isinstance(secret, DeployKey) else host


def _require_same_protocol(session: Session, credential: Credential, secret: Secret) -> None:
    """Refuse to turn a token into a deploy key or the reverse, since its sources are read by what it is."""
    if isinstance(secret, DeployKey) != bool(credential.public_key) and view_of(session, credential).sources:
        kind = "a deploy key" if credential.public_key else "no deploy key"
        cause = f"{credential.name} is {kind}, and sources use it. Store the new secret under another name."
        raise Refusal("credential_in_use", cause)


def _remove(session: Session, actor: Actor, credential: Credential) -> None:
    session.delete(credential)
    audit.note(session, actor, "credential.remove", before=credential.name)


def _set_secret(session: Session, settings: Settings, row: Credential, secret: Secret) -> None:
    """Encrypt `secret` into the row, and forget what was known about the previous one."""
    row.public_key = secret.public_key if isinstance(secret, DeployKey) else None
    if isinstance(secret, DeployKey):
        text = secret.private_key
        row.username = None
        row.app_id = None
        row.installation_id = None
    elif isinstance(secret, GitHubApp):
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


def holds(settings: Settings, credential: Credential, secret: Login | DeployKey) -> bool:
    """Tell whether a stored credential has this very secret."""
    if isinstance(secret, DeployKey):
        return credential.public_key == secret.public_key
    return vault.unseal(settings, credential) == secret.token


def login_or_key_from(token: str | None, username: str | None, ssh_key: str | None) -> Login | DeployKey | None:
    """Build a login or a deploy key from the fields of a request about a source. Return None if they are empty."""
    login = login_from(token, username)
    if not ssh_key or not ssh_key.strip():
        return login
    if login:
        raise UsageError("Give a token or a deploy key, not both.")
    return DeployKey.read(ssh_key)


def login_from(token: str | None, username: str | None) -> Login | None:
    """Build a login from the fields of a request. Return None if they are empty."""
    if token and token.strip():
        return Login(token.strip(), username or None)
    if username:
        raise UsageError("A user name goes with a token. Give the token too, or neither.")
    return None
