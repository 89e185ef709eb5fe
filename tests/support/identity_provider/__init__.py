"""A real OpenID Connect provider on loopback: npm's `oidc-provider`."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from tests.support.cluster import request
from tests.support.daemons import daemon
from tests.support.waiting import free_port

CLIENT_ID = "skillpin"
CLIENT_SECRET = "a client's secret: 100% +/~"
_TOOLS = Path(__file__).parents[3] / ".tools"
_INSTALLED = _TOOLS / "identity-provider"


class IdentityProvider:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self._accounts = {}

    def account(self, subject, *groups, **claims):
        """Add or replace an account. Its claims come at userinfo, and its name is its subject unless one is given."""
        self._accounts[subject] = {"preferred_username": subject, "groups": groups} | claims
        self.behave()

    def behave(self, id_token=None, unsigned=False, down=None):
        """Put claims into each ID token, with or without signing it again, or hang up on the path `down`."""
        script = {"accounts": self._accounts, "idToken": id_token or {}, "unsigned": unsigned, "down": down}
        assert request("POST", f"{self.url}/script", json.dumps(script)).status == 204


@contextmanager
def identity_provider(redirect_uri):
    assert _INSTALLED.exists(), "oidc-provider is missing: scripts/ensure-npm-tools.sh installs it."
    node = shutil.which("node", path=f"{_TOOLS / 'node/bin'}{os.pathsep}{os.environ['PATH']}")
    client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "redirect_uris": [redirect_uri]}
    port = free_port()
    with daemon(node, Path(__file__).with_name("provider.mjs"), _INSTALLED, port, json.dumps(client), port=port):
        yield IdentityProvider(port)
