"""Setting a source's webhook up, and receiving it. A delivery is only a hint to look upstream."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.sources.refs import TAGS, full_names
from skillpin.domain.sources.webhooks import Hook, new_secret
from skillpin.domain.sync.jobs import Trigger
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.addresses import releases_of
from skillpin.services.core.database import now
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials import vault
from skillpin.services.jobs.requests import request_sync
from skillpin.services.sync.forge_session import ask_or_fail
from skillpin_models import Delivery, Source, Webhook

WEBHOOK = Actor("(webhook)")
_SHORTEST_SECRET = 16


@dataclass(frozen=True)
class WebhookView:
    """What an admin enters at the forge to set the webhook up."""

    source: str
    path: str
    url: str | None
    secret: str
    registered: bool


@dataclass(frozen=True)
class Receipt:
    """What became of a delivery."""

    status: Literal["queued", "duplicate", "ignored"]
    job: int | None = None


def set_up(
    workspace: Workspace,
    actor: Actor,
    name: str,
    *,
    rotate: bool = False,
    secret: str | None = None,
    register: bool = False,
) -> WebhookView:
    """Return a source's webhook address and secret. The secret is made on first need, and replaced only on request."""
    require_admin(actor, "set a webhook up")
    settings = workspace.settings
    if register and not settings.public_url:
        raise Refusal("no_public_url", "Set SKILLPIN_PUBLIC_URL to the address at which the forge reaches `serve`.")
    if secret is not None and len(secret) < _SHORTEST_SECRET:
        raise Refusal("invalid_token", f"A webhook's secret needs {_SHORTEST_SECRET} characters or more.")
    with workspace.db.read() as session:
        source = find(session, Source, name)
        hook = session.get(Webhook, source.id)
        _ = source.credential  # Loaded now, since it is needed after the session has closed.
    is_new = not hook or rotate or secret is not None
    secret = secret or new_secret()
    if hook and not is_new:
        secret = vault.unseal(settings, hook)
    view = _view(workspace, source, secret, register)
    if register:  # First, so that a refusal leaves the old secret working.
        ask_or_fail(workspace, source, lambda forge: forge.register_webhook(view.url or "", view.secret))
    with workspace.db.write() as session:
        if is_new:
            _store_secret(session, workspace, find(session, Source, name, lock=True), secret)
            audit.note(session, actor, "webhook.secret", source=name)
        if register:
            audit.note(session, actor, "webhook.register", source=name, after=view.url)
    return view


def get_webhook(workspace: Workspace, actor: Actor, name: str) -> WebhookView | None:
    """Return a source's webhook, or None if it was never set up."""
    require_admin(actor, "set a webhook up")
    with workspace.db.read() as session:
        return view_of(session, workspace, find(session, Source, name))


def view_of(session: Session, workspace: Workspace, source: Source) -> WebhookView | None:
    """Return the view of a source's webhook, if it has one."""
    hook = session.get(Webhook, source.id)
    return _view(workspace, source, vault.unseal(workspace.settings, hook), registered=False) if hook else None


def _view(workspace: Workspace, source: Source, secret: str, registered: bool) -> WebhookView:
    public_url = workspace.settings.public_url
    path = f"/webhooks/{source.id}"
    return WebhookView(source.name, path, public_url and public_url + path, secret, registered)


def _store_secret(session: Session, workspace: Workspace, source: Source, secret: str) -> None:
    existing = session.get(Webhook, source.id)
    hook = existing or Webhook(source_id=source.id)
    vault.seal(session, workspace.settings, hook, secret, replacing=existing is not None)
    session.add(hook)


def receive(workspace: Workspace, source_id: int, hook: Hook) -> Receipt:
    """Verify a delivery, and queue a sync if it is a push to the source's ref."""
    with workspace.db.read() as session:
        stored = session.get(Webhook, source_id)
    if not stored:
        raise no_such_hook()
    hook.verify(vault.unseal(workspace.settings, stored), now().timestamp())
    ref = hook.pushed_ref()
    with workspace.db.write() as session:
        source = session.get(Source, source_id, with_for_update=True)
        if not source:
            raise no_such_hook()
        if source.paused or not ref or not _follows(source, ref):
            return Receipt("ignored")
        if session.get(Delivery, (source_id, hook.identity)):
            return Receipt("duplicate")
        # Noted only with the job, so that a delivery which failed here can be sent again.
        session.add(Delivery(source_id=source_id, sha256=hook.identity, at=now()))
        return Receipt("queued", request_sync(session, WEBHOOK, source, Trigger.WEBHOOK).id)


def _follows(source: Source, ref: str) -> bool:
    """Tell whether a push to the ref with this full name concerns the source. Any release does, in its range or not."""
    releases = releases_of(source)
    if releases:
        return ref.startswith(TAGS) and releases.version_of(ref.removeprefix(TAGS)) is not None
    return ref in full_names(source.ref)


def no_such_hook() -> Refusal:
    """Return the refusal for an address at which there is no webhook."""
    return Refusal("hook_not_found", "No webhook has this address.", remedies.SHOW_WEBHOOK_ADDRESS)
