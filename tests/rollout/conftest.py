from contextlib import closing

import pytest

from tests.support.repos import skill
from tests.support.web import Web


@pytest.fixture
def adopt(repo):
    """Push new text for a skill, adopt it, and return its digest."""

    def adopt(app, name, text):
        repo.push(skill(name, text))
        app.sync("acme/skills")
        digest = app("diff", name)["digest"]
        app("adopt", name, "--digest", digest)
        return digest

    return adopt


@pytest.fixture
def site(lite):
    with closing(Web(lite)) as web:
        yield web
