"""Routes for the credentials of private repositories."""

from typing import Annotated

from pydantic import Field

from skillpin.services.core.paging import Page
from skillpin.services.credentials import store
from skillpin.services.credentials.store import CredentialView
from skillpin.services.sync import forge_details
from skillpin.web.api.routing import Body, Call, Id, Label, Paging, Routes

routes = Routes("Credentials")


class Secret(Body):
    """A credential to store: a token, a deploy key, or a GitHub App's key."""

    name: Label
    host: Annotated[Label | None, Field(description="The one host that may receive it. A new one needs it.")] = None
    token: Label | None = None
    username: Label | None = None
    ssh_key: Annotated[str | None, Field(max_length=20_000, description="The private half of a deploy key.")] = None
    generate_ssh_key: Annotated[bool, Field(description="Make a deploy key. The answer has its public half.")] = False
    app_id: Annotated[Label | None, Field(description="For a GitHub App, with the next two and no token.")] = None
    installation_id: Annotated[int | None, Field(ge=1, le=2**53)] = None
    private_key: Annotated[str | None, Field(max_length=20_000)] = None


@routes("GET /credentials", key="credentials")
def list_credentials(call: Call, window: Paging) -> Page[CredentialView]:
    """List the credentials. Their secrets are never shown."""
    return store.list_credentials(call.workspace, call.actor, window)


@routes("POST /credentials")
def set_credential(call: Call, body: Secret) -> CredentialView:
    """Store a credential, or replace the secret of the one with that name."""
    secret = store.secret_from(**body.model_dump(exclude={"name", "host"}))
    return store.set_credential(call.workspace, call.actor, body.name, secret, body.host)


@routes("POST /credentials/{id}/check")
def check_credential(call: Call, id: Id) -> CredentialView:
    """Ask the forge now for a credential's scopes and expiry."""
    name = store.credential_name(call.workspace, call.actor, id)
    return forge_details.check_credential(call.workspace, call.actor, name)


@routes("DELETE /credentials/{id}")
def remove_credential(call: Call, id: Id) -> CredentialView:
    """Remove a credential that no source uses."""
    name = store.credential_name(call.workspace, call.actor, id)
    return store.remove_credential(call.workspace, call.actor, name)
