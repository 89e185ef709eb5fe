"""The servers that this user of the machine is logged in to. A token is kept with its server, and goes to no other."""

import json
import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit

from skillpin.client.connection import check_url
from skillpin.client.server import Server
from skillpin.domain.outlets.delivery import MALFORMED
from skillpin.errors import Refusal, UsageError

_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class StoredLogin:
    """A user's token for one server."""

    server: str
    user: str
    token: str = field(repr=False)


class LoggedInServer(Server):
    """A server that is asked with the token that is stored for it."""

    def __init__(self, login: StoredLogin, timeout: float, ca_file: Path | None, allow_http: bool) -> None:
        super().__init__(login.server, login.token, timeout, ca_file, allow_http)

    def _refusal(self, answer: HTTPError) -> Refusal:
        """Give the refusal that the command would give locally, or say how to mend a login that has ended."""
        refusal = super()._refusal(answer)
        if refusal.code == "usage":
            return UsageError(refusal.message)
        if refusal.code == "unauthenticated":
            cause = refusal.message.partition(". ")[0].removesuffix(".")
            return Refusal(refusal.code, f"{cause}. Log in again with `skillpin login {self._url}`.")
        return refusal


def server_address(typed: str) -> str:
    """Return the one spelling of a server's address under which its login is stored. A bare host means HTTPS."""
    url = typed.strip()
    if not re.match(r"\w+://", url):
        url = f"https://{url}"
    check_url(url, allow_http=True)
    parts = urlsplit(url)
    host = parts.netloc.lower().removesuffix(f":{_DEFAULT_PORTS[parts.scheme]}")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/api/v1')}"


def read_logins(file: Path) -> dict[str, StoredLogin]:
    """Return the stored logins by their servers' addresses."""
    if not os.path.exists(file):
        return {}
    try:
        entries = json.loads(file.read_bytes())["logins"]
        logins = [StoredLogin(str(entry["server"]), str(entry["user"]), str(entry["token"])) for entry in entries]
    except (OSError, *MALFORMED):
        raise Refusal("invalid_file", f"{file} cannot be read as logins. Delete it, and log in again.") from None
    return {login.server: login for login in logins}


def write_logins(file: Path, logins: Iterable[StoredLogin]) -> None:
    """Replace the stored logins in one step, with a file that only this user can ever read."""
    entries = [asdict(login) for login in logins]
    if not entries:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with open(descriptor, "w") as stream:
            json.dump({"logins": entries}, stream, indent=2)
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)
