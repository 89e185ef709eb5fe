import pytest

from tests.support.app import outcomes
from tests.support.capped import Capped
from tests.support.repos import skill


@pytest.fixture
def capped(lite):
    return Capped(lite)


@pytest.fixture
def failed_sync(lite, server, repo, capped):
    """Connects `repo`. The function returns the error of its next sync, which a later source must outlive."""
    other = server.repo("other/kit", skill("c"))
    for source in (repo, other):
        lite("connect", source.url)
    repo.push(skill("a", "Changed."))
    other.push(skill("c", "Changed."))
    pins = lite.pins()

    def sync(**options):
        reports = capped.sync(code=1, **options)
        assert outcomes(reports["other/kit"]) == {"c": "changed"}
        assert (lite.states(), lite.pins()) == ({"a": "current", "b": "current", "c": "update"}, pins)
        return reports["acme/skills"]["error"]

    return sync
