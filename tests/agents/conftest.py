import pytest

from tests.support.repos import Executable


@pytest.fixture
def out(tmp_path):
    return tmp_path / "project" / "skills"


@pytest.fixture
def equip(repo):
    """Gives an app the skills a and b, and the agent `bot` with a. Returns the agent's token."""

    def equip(app):
        repo.push({"skills/a/scripts/run.sh": Executable("echo ran"), "skills/a/data/logo.png": b"\0\r\n\xff"})
        app("connect", repo.url)
        app("agent", "create", "bot")
        app("agent", "enable", "bot", "a")
        return app("token", "create", "--agent", "bot", "--read-only")["token"]

    return equip


@pytest.fixture
def advance(repo):
    def advance(app, *changes):
        repo.push(*changes)
        app.sync()
        app.adopt_all()

    return advance
