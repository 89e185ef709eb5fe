"""Asking a source's forge in a way that cannot fail a sync."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TypeVar

from skillpin.domain.common import remedies
from skillpin.domain.sources.address import Address
from skillpin.errors import Refusal
from skillpin.services.core.addresses import address_of
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.logins import login_for
from skillpin.services.sync import rate_limits
from skillpin.upstream.forges.adapters import open_forge
from skillpin.upstream.forges.interface import Forge, ForgeFailure, ForgeSite
from skillpin_models import Source

T = TypeVar("T")
log = logging.getLogger(__name__)


class ForgeSession:
    """The forge's API during one sync. Once it is down, limited or refuses the login, it is not asked again."""

    def __init__(self, workspace: Workspace, source: Source, address: Address) -> None:
        self._workspace = workspace
        self._source = source
        self.site = ForgeSite(address, source.base_url, workspace.settings)
        self.unavailable = not address.has_forge
        self._forge: Forge | None = None
        if not self.unavailable:
            with workspace.db.read() as session:
                self.unavailable = rate_limits.is_held(session, source, "api")

    def ask(self, question: Callable[[Forge], T]) -> T | None:
        """Return the forge's answer, or None if it gives none."""
        if self.unavailable:
            return None
        try:
            with self.site.translating_errors():
                self._forge = self._forge or open_forge(self.site)
            return self.site.call(partial(question, self._forge))
        except ForgeFailure as failure:
            log.info("The forge gave no answer, and the sync goes on without. %s", failure.message)
            self.unavailable = failure.code != "not_found"
            if failure.code == "rate_limited":
                with self._workspace.db.write() as session:
                    rate_limits.place(session, self._source, "api", failure.retry_after)
            return None

    def switch_to(self, address: Address) -> None:
        """Address later questions to the repository's new address."""
        self.close()
        self.site = replace(self.site, address=address)

    def close(self) -> None:
        if self._forge:
            self._forge.close()
            self._forge = None


def ask_or_fail(workspace: Workspace, source: Source, question: Callable[[Forge], T]) -> T:
    """Ask the forge for a person's own request, where the forge's failure is the answer."""
    address = address_of(source)
    if not address.has_forge:
        raise Refusal("no_forge", f"{source.name} is plain Git, with no API.", remedies.SET_PROVIDER)
    login = login_for(workspace, source.credential, address, source.base_url)
    site = ForgeSite(replace(address, login=login), source.base_url, workspace.settings)
    with site.translating_errors(), closing(open_forge(site)) as forge:
        return site.call(partial(question, forge))
