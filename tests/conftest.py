import shutil
from contextlib import ExitStack, closing
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from tests.support import speed
from tests.support.app import App
from tests.support.browser import Tab, chromium
from tests.support.cluster import Cluster, Service
from tests.support.corpus import CORPUS, HAS_CORPUS
from tests.support.databases import DATABASES, runs_in_short_suite
from tests.support.forges import FakeGitHub, FakeGitLab
from tests.support.git_server import GitServer
from tests.support.postgres import Postgres
from tests.support.quick import is_quick
from tests.support.receivers import MailServer, Receiver
from tests.support.repos import Executable, skill
from tests.support.ssh_server import SshServer
from tests.support.web import Web

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full-replay", action="store_true", help="Replay every commit of the corpus histories.")
    parser.addoption("--quick", action="store_true", help="Run only the tests that need no server or browser.")

    parser.addoption("--one-database", action="store_true", help="Run most tests on one of the two databases.")


def pytest_configure(config):
    speed.keep_bytecode(config.rootpath)
    speed.keep_temporary_files_in_memory()


def pytest_collection_modifyitems(config, items):
    for asked_for, stays in ((config.option.quick, is_quick), (config.option.one_database, runs_in_short_suite)):
        if asked_for:
            config.hook.pytest_deselected(items=[test for test in items if not stays(test)])
            items[:] = filter(stays, items)


def pytest_collection_finish():
    speed.collect_garbage_rarely()


def pytest_terminal_summary(terminalreporter, config):
    """Say so when a run that asked for the corpus tests went without them."""
    folder = config.rootpath / "tests" / "corpus"
    asked_for = any(folder.is_relative_to(config.invocation_params.dir / path) for path in config.args)
    if asked_for and not HAS_CORPUS and not config.option.quick:
        message = f"tests/corpus did NOT run: there is no corpus at {CORPUS}. SKILLPIN_TEST_CORPUS names its folder."
        terminalreporter.write_line(message, yellow=True, bold=True)


@pytest.fixture(scope="session", autouse=True)
def _shared_set_up():
    with speed.shared_compiled_sql(), speed.cheap_password_hashes(), speed.forked_services():
        yield


@pytest.fixture(scope="session")
def postgres(pytestconfig):
    if pytestconfig.option.quick:  # A test that asks for it only while it runs cannot be sorted out beforehand.
        pytest.skip("needs PostgreSQL")
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(scope="session")
def migrated_postgres(postgres, tmp_path_factory):
    """A database to copy, built through the migrations."""
    name = postgres.create()
    App(tmp_path_factory.mktemp("home"), postgres.url(name))("migrate")
    return name


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    App(home)("migrate")
    return home


@pytest.fixture
def new_app(request, tmp_path):
    numbers = count()
    with ExitStack() as stack:

        def make(database="sqlite"):
            home, url = tmp_path / f"home-{next(numbers)}", None
            if database == "sqlite":
                shutil.copytree(request.getfixturevalue("migrated_home"), home)
            else:
                postgres = request.getfixturevalue("postgres")
                name = postgres.create(request.getfixturevalue("migrated_postgres"))
                stack.callback(postgres.drop, name)
                url = postgres.url(name)
            return stack.enter_context(closing(App(home, url)))

        yield make


@pytest.fixture(params=DATABASES)
def database(request):
    return request.param


@pytest.fixture
def app(new_app, database):
    """Tests that take this run on both databases, or under --one-database on one of them."""
    return new_app(database)


@pytest.fixture
def lite(new_app):
    """For behaviour that no database has a part in."""
    return new_app()


@pytest.fixture
def server(tmp_path):
    with closing(GitServer(tmp_path / "served")) as server:
        yield server


@pytest.fixture
def sshd(tmp_path):
    with closing(SshServer(tmp_path / "sshd")) as server:
        yield server


@pytest.fixture
def repo(server):
    return server.repo("acme/skills", skill("a"), skill("b"))


@pytest.fixture
def connected(app, repo):
    """`app`, with the skills a and b of `repo`."""
    app("connect", repo.url)
    return app


@pytest.fixture
def out(tmp_path):
    """A project's folder of skills, not yet made."""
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
    """Pushes changes to `repo`, then syncs an app and adopts them."""

    def advance(app, *changes):
        repo.push(*changes)
        app.sync()
        app.adopt_all()

    return advance


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def forge(request, tmp_path):
    """Real Git and a fake API on one host. A request that the fake does not know fails the test."""
    with closing(request.param(tmp_path / "forge")) as forge:
        yield forge
    assert forge.unexpected == []


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def mail():
    with closing(MailServer()) as server:
        yield server


@pytest.fixture
def serve():
    """Starts `serve` for an app."""
    with ExitStack() as stack:
        yield lambda app, **options: stack.enter_context(
            closing(Service(app, "serve", "--port", "0", **options))
        ).ready()


@pytest.fixture
def cluster(new_app):
    """PostgreSQL and Redis, two prefork workers and a scheduler. It is started by `cluster.start()`."""
    with closing(Cluster(new_app("postgresql"))) as cluster:
        yield cluster


@pytest.fixture
def web(app):
    """The API and the pages of `app`, with no worker."""
    with closing(Web(app)) as web:
        yield web


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright's event loop would be in the way of other tests' own."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_tab(browser):
    """Opens a browser of its own on a running `serve`. A console error fails the test."""
    tabs = []

    def open_tab(service, **options):
        tabs.append(Tab(browser, service.url, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
