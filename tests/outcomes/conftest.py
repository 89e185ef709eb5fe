"""A library whose skill `desk` claims a level, and an evaluator that grades work with it."""

from contextlib import closing
from itertools import count

import pytest

from tests.support.repos import skill
from tests.support.web import Web


class Desk:
    """The skill `desk` at level 4, the agent `bot` that has it, and the token of the check `quality`."""

    def __init__(self, web, server):
        self.app, self.web = web.app, web
        self.repo = server.repo("acme/desk", skill("desk", extra="skill: Service Orientation\nlevel: 4\n"))
        self.app("connect", self.repo.url, "--interval", "manual")
        self.app("agent", "create", "bot")
        self.app("agent", "enable", "bot", "desk")
        self.first = self.app.pins()["desk"]
        self.evaluator = web.stranger(self.app("token", "create", "--check", "quality")["token"])
        self._keys = count()

    def adopt(self, frontmatter):
        self.repo.push(skill("desk", extra=frontmatter))
        self.app.sync()
        return self.app.adopt_all()[0]["digest"]

    def grade(self, digest, passed=0, failed=0, **worker):
        for result in [True] * passed + [False] * failed:
            outcome = {"key": f"run-{next(self._keys)}", "skill": "desk", "digest": digest, "passed": result}
            self.evaluator.api("POST /checks/quality/outcomes", outcome | (worker or {"agent": "bot"}))

    def rates(self):
        return [(rate["passed"], rate["total"]) for rate in self.app("outcomes", "show", "desk")["revisions"]]

    def matches(self, *arguments):
        return [worker["name"] for worker in self.app("match", *arguments)["workers"]]


@pytest.fixture
def desk(lite, server):
    with closing(Web(lite)) as web:
        yield Desk(web, server)


@pytest.fixture
def desk_on_both(web, server):
    return Desk(web, server)
