"""Sending one notice to a destination. `check` and `send` use the network, so never call them inside a transaction."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from sqlalchemy.orm import Session

from skillpin import redaction
from skillpin.domain.common.json_values import plain
from skillpin.domain.common.notices import Data, DestinationKind, Event, message_of, with_links
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials import vault
from skillpin.settings import Settings
from skillpin.upstream.notify import apprise, webhook
from skillpin_models import Destination


@dataclass(frozen=True)
class Target:
    """The decrypted address of a destination, with its signing secret."""

    kind: DestinationKind
    url: str = field(repr=False)
    secret: str = field(repr=False)
    """A webhook's. Empty for Apprise."""

    def __post_init__(self) -> None:
        redaction.register(self.secret)

    @classmethod
    def of(cls, settings: Settings, row: Destination) -> Self:
        """Decrypt the target that a destination's row holds."""
        return cls(DestinationKind(row.kind), *json.loads(vault.unseal(settings, row)))

    def seal(self, session: Session, settings: Settings, row: Destination) -> None:
        """Encrypt this target into a destination's row."""
        row.kind = self.kind.value
        vault.seal(session, settings, row, json.dumps([self.url, self.secret]), replacing=bool(row.id))

    def check(self, settings: Settings) -> str:
        """Refuse an address that is malformed or unsafe, and return the part of it that may be shown."""
        if self.kind == DestinationKind.WEBHOOK:
            return webhook.check(self.url, settings)
        return apprise.check(self.url, settings)

    def send(self, workspace: Workspace, message_id: str, event: Event, data: Data, at: datetime) -> None:
        """Make one attempt to deliver a notice, and raise a refusal if it fails."""
        settings = workspace.settings
        linked = with_links(event, data, settings.public_url)
        if self.kind == DestinationKind.WEBHOOK:
            body = json.dumps({"type": event, "timestamp": plain(at), "data": linked}).encode()
            webhook.send(workspace.http, settings, self.url, self.secret, message_id, body, now())
        else:
            apprise.send(settings, self.url, message_of(event, linked))
