"""Making the world that the walks over routes and forms share."""

from contextlib import closing, contextmanager

from tests.support.app import App
from tests.support.git_server import GitServer
from tests.support.web import Web
from tests.web.access import TABLES
from tests.web.access.world import World


@contextmanager
def furnished_world(folder, *more_tables):
    with (
        closing(GitServer(folder / "served")) as server,
        closing(Web(App(folder / "home"))) as web,
        closing(World(web, server)) as world,
    ):
        for table in (*TABLES, *more_tables):
            table.furnish(world)
        world.csrf = {role: person.csrf for role, person in world.people.items()}
        world.save()
        yield world
