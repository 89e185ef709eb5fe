"""The tokens and deploy keys that a settings file refers to, by a credential's name or a variable's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import select

from skillpin.domain.sources.address import Login
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.services.admin.config.description import SourceEntry
from skillpin.services.admin.config.plan import Change, Plan, Step
from skillpin.services.core.lookup import clean_label
from skillpin.services.credentials import store
from skillpin_models import Credential

Secret = Login | DeployKey


@dataclass
class Secrets:
    """Finds the secrets of sources, and plans to store those of named credentials."""

    plan: Plan
    variables: Mapping[str, str] | None
    """None on a server, whose own environment is no business of a file that is sent to it."""
    named: dict[str, Secret] = field(default_factory=dict)
    """What the file's variables give, by the name of the credential."""

    def stored(self, name: str | None) -> Credential | None:
        """Return the stored credential of this name, if there is one."""
        return self.plan.session.scalar(select(Credential).where(Credential.name == name)) if name else None

    def new_secret(self, name: str, entry: SourceEntry, host: str, in_use: Credential | None) -> Secret | None:
        """Return the secret in a source's variable, if that is not stored yet. `in_use` is its present credential."""
        stored = self.stored(entry.credential) if entry.credential else in_use
        if stored and not entry.credential and stored.host != host:
            stored = None
        secret = self._read(name, entry, is_needed=not stored and entry.credential not in self.named)
        if not secret:
            return None
        is_first = entry.credential not in self.named
        if entry.credential and self.named.setdefault(entry.credential, secret) != secret:
            message = "an earlier source gives this credential another secret. Name one variable, or two credentials."
            raise self.plan.file.mistake(("sources", name, "credential"), message)
        if stored and self._holds(stored, secret):
            return None
        if entry.credential and is_first:
            with self.plan.file.checking("sources", name, "credential"):
                clean_label(entry.credential, "a credential")
            change = Change("credential", entry.credential, "edit" if stored else "create", [describe(entry, host)])
            run = partial(store.set_credential, self.plan.workspace, self.plan.actor, entry.credential, secret, host)
            self.plan.steps.append(Step(change, run))
        return secret

    def _holds(self, stored: Credential, secret: Secret) -> bool:
        if isinstance(secret, Login) and secret.username not in (None, stored.username):
            return False
        return store.holds(self.plan.workspace.settings, stored, secret)

    def _read(self, name: str, entry: SourceEntry, is_needed: bool) -> Secret | None:
        """Read a source's variable. No message repeats its name, since people paste the secret itself there."""
        file = self.plan.file
        if entry.token_env and entry.ssh_key_env:
            raise file.mistake(("sources", name, "ssh_key_env"), "give token_env or ssh_key_env, not both.")
        if entry.username and not entry.token_env:
            raise file.mistake(("sources", name, "username"), "username goes with token_env. Give both, or neither.")
        variable = entry.token_env or entry.ssh_key_env
        if not variable:
            return None
        path = ("sources", name, "token_env" if entry.token_env else "ssh_key_env")
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", variable):
            raise file.mistake(path, "this must be a variable's name, without $, and never the secret itself.")
        value = (self.variables or {}).get(variable, "").strip()
        if value:
            with file.checking(*path):
                return Login(value, entry.username or None) if entry.token_env else DeployKey.read(value)
        if not is_needed:
            return None
        if self.variables is None:
            advice = "Store the secret as a credential, and give its name as `credential`."
            raise file.mistake(path, f"only the command line reads variables. {advice}")
        raise file.mistake(path, "this variable is empty or not set. Export it, or name a stored `credential`.")


def describe(entry: SourceEntry, host: str) -> str:
    """Say which variable a secret is taken from, and where it will be sent."""
    return f"secret: from the variable {entry.token_env or entry.ssh_key_env}, for {host}"
