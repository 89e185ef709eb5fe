"""Turning a stored credential into the login that a server is given."""

from dataclasses import replace
from datetime import timedelta

from sqlalchemy import update

from skillpin.domain.sources.address import Address, Login, Provider
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.domain.sources.ssh import SshLogin
from skillpin.errors import SyncFailure
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials import store, vault
from skillpin.services.credentials.keyring import Keyring
from skillpin.upstream.forges.interface import ForgeFailure, ForgeSite
from skillpin_models import Credential, Source

_RENEW_AHEAD = timedelta(minutes=15)
_APP_USER = "x-access-token"


def login_for(
    workspace: Workspace, credential: Credential | None, address: Address, base_url: str | None
) -> Login | None:
    """Return the token that a credential gives for this address, if any. Refuse if it is for another host."""
    if not credential:
        return None
    store.require_host(credential, address.host)
    if credential.public_key:
        return None
    secret = vault.unseal(workspace.settings, credential)
    if not credential.app_id:
        return Login(secret, credential.username)
    site = ForgeSite(replace(address, provider=Provider.GITHUB, login=None), base_url, workspace.settings)
    return Login(_installation_token(workspace, credential, secret, site), _APP_USER)


def ssh_login_for(workspace: Workspace, source: Source, key: Credential | DeployKey | None) -> SshLogin | None:
    """Return what a source signs in with over SSH, or None if it is not read that way. `key` is stored or new."""
    if not key or not key.public_key or not source.ssh_origin or not source.host_key:
        return None
    if isinstance(key, Credential):
        key = DeployKey(vault.unseal(workspace.settings, key), key.public_key)
    return SshLogin(source.ssh_origin, key, source.host_key)


def _installation_token(workspace: Workspace, credential: Credential, private_key: str, site: ForgeSite) -> str:
    """Return a GitHub App's installation token: the stored one, or a new one if that expires soon.

    A token lasts an hour. Renewing it early lets a short outage of the API pass unnoticed.
    """
    keyring = Keyring.load(workspace.settings)
    purpose = f"installation {credential.host}"
    token = None
    if credential.minted and credential.minted_until and credential.minted_until > now():
        token = keyring.unseal(credential.key_id, credential.minted, purpose, f"The token of {credential.name}")
        if credential.minted_until > now() + _RENEW_AHEAD:
            return token
    from skillpin.upstream.forges.github import installation_token

    try:
        app_id = credential.app_id or ""
        installation_id = credential.installation_id or 0
        token, until = site.call(lambda: installation_token(site, app_id, private_key, installation_id))
    except ForgeFailure as failure:
        if token:
            return token
        code = "auth_failed" if failure.code == "not_found" else failure.code
        message = f"The GitHub App {credential.name} got no token; check its ids and key. {failure.message}"
        raise SyncFailure(code, message, failure.retry_after) from None
    key_id, sealed = keyring.seal(token, purpose)
    unchanged = (Credential.ciphertext == credential.ciphertext) & (Credential.key_id == key_id)
    with workspace.db.write() as session:
        session.execute(
            update(Credential)
            .where(Credential.id == credential.id, unchanged)
            .values(minted=sealed, minted_until=until)
        )
    return token
