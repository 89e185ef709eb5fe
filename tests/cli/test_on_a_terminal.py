"""What happens only on a real terminal: colour, progress, questions."""

from contextlib import ExitStack, closing

import pexpect
import pytest

from tests.support.app import COMMAND
from tests.support.git_server import is_fetch
from tests.support.repos import skill
from tests.support.waiting import PATIENCE

GREEN = "\x1b[32m"
pytestmark = pytest.mark.filterwarnings("ignore:.*use of forkpty:DeprecationWarning")


@pytest.fixture
def terminal(lite):
    with ExitStack() as stack:

        def start(*args, **env):
            environment = lite.environment | {"TERM": "xterm"} | env
            child = pexpect.spawn(
                COMMAND[0], [*COMMAND[1:], *args], env=environment, encoding="utf-8", timeout=PATIENCE
            )
            return stack.enter_context(closing(child))

        yield start


def test_diffs_are_coloured_unless_no_color_is_set(lite, repo, terminal):
    lite("connect", repo.url)
    repo.push(skill("a", "Changed.\x1b[2J"))
    lite.sync()
    assert rf"{GREEN}+Changed.\x1b[2J" in terminal("diff", "a").read()
    assert "\x1b" not in terminal("diff", "a", NO_COLOR="1").read()


def test_long_work_shows_progress(server, repo, terminal):
    gate = server.hold(is_fetch)
    child = terminal("connect", repo.url)
    child.expect("fetching")
    gate.open()
    child.expect("2 new")


@pytest.mark.parametrize("command", [("delete", "a"), ("disconnect", "acme/skills")])
def test_destructive_acts_ask_first(lite, repo, terminal, command):
    lite("connect", repo.url)
    for answer, states in (("", {"current"}), ("y", {None, "detached"})):
        child = terminal(*command)
        child.expect_exact("[y/N]")
        child.sendline(answer)
        child.read()
        assert lite.states().get("a") in states


def test_a_token_is_asked_for_without_an_echo(lite, server, repo, terminal):
    server.tokens = {"typed-0123456789"}
    child = terminal("connect", repo.url, "--ask-token")
    child.expect("Token: ")
    child.sendline("typed-0123456789")
    assert "typed" not in child.read()
    assert lite.sync()["status"] == "unchanged"


def test_review_adopts_what_is_on_the_screen_or_nothing(lite, repo, terminal):
    lite("connect", repo.url)
    pins = lite.pins()
    repo.push(skill("a", "On the screen."))
    lite.sync()
    child = terminal("review")
    child.expect_exact("[a]dopt")
    repo.push(skill("a", "Pushed meanwhile."))
    lite.sync()
    child.sendline("a")
    child.expect("0 adopted")
    assert lite.pins() == pins


def test_review_asks_once_for_a_group(lite, repo, terminal):
    repo.push(skill("c"))
    lite("connect", repo.url)
    repo.push(*(skill(name, "Changed.") for name in "abc"))
    lite.sync()
    child = terminal("review")
    child.expect_exact("3 updates: [a]dopt")
    child.sendline("a")
    child.expect("3 adopted")
