from contextlib import closing

import pytest

from tests.support.app import App
from tests.support.git_server import GitServer
from tests.support.web import Web
from tests.web.access import TABLES
from tests.web.access.world import World


@pytest.fixture(scope="session")
def furnished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    with (
        closing(GitServer(folder / "served")) as server,
        closing(Web(App(folder / "home"))) as web,
        closing(World(web, server)) as world,
    ):
        for table in TABLES:
            table.furnish(world)
        world.csrf = {role: person.csrf for role, person in world.people.items()}
        world.save()
        yield world


@pytest.fixture
def world(furnished):
    furnished.restore()
    return furnished
