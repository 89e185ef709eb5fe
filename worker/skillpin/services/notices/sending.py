"""A destination's sealed address, and one attempt to reach it. Never call `check` or `send` inside a transaction."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from sqlalchemy.orm import Session

from skillpin import redaction
from skillpin.domain.common.json_values import plain
from skillpin.domain.common.notices import Data, DestinationKind, Event, message_of, with_links
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials import vault
from skillpin.settings import Settings
from skillpin.upstream.notify import apprise, webhook
from skillpin_models import Destination


@dataclass(frozen=True)
class Target:
    kind: DestinationKind
    url: str = field(repr=False)
    secret: str = field(repr=False)
    """A webhook's. Empty for Apprise."""

    def __post_init__(self) -> None:
        redaction.register(self.secret)

    @classmethod
    def of(cls, settings: Settings, row: Destination) -> Self:
        return cls(DestinationKind(row.kind), *json.loads(vault.unseal(settings, row)))

    def seal(self, session: Session, settings: Settings, row: Destination) -> None:
        row.kind = self.kind.value
        vault.seal(session, settings, row, json.dumps([self.url, self.secret]), replacing=bool(row.id))

    def check(self, settings: Settings) -> str:
        """Refuses an address that is malformed or unsafe. Returns what may be shown of it."""
        return (webhook.check if self.kind == DestinationKind.WEBHOOK else apprise.check)(self.url, settings)

    def send(self, workspace: Workspace, message_id: str, event: Event, data: Data, at: datetime) -> None:
        settings = workspace.settings
        linked = with_links(event, data, settings.public_url)
        if self.kind == DestinationKind.WEBHOOK:
            body = json.dumps({"type": event, "timestamp": plain(at), "data": linked}).encode()
            webhook.send(workspace.http, settings, self.url, self.secret, message_id, body)
        else:
            apprise.send(settings, self.url, message_of(event, linked))
