import re
from types import SimpleNamespace

import pytest


@pytest.fixture
def site(lite, serve, new_tab):
    """A running `serve` with its worker. `site.user(name, role)` opens a browser that is signed in."""
    service = serve(lite)

    def user(name, role="member"):
        return new_tab(service).join(lite("user", "add", name, "--role", role)["link"]["path"])

    setup = re.search(r"/join/\S+", service.log)[0]
    return SimpleNamespace(app=lite, service=service, user=user, setup=setup, new_tab=lambda: new_tab(service))
