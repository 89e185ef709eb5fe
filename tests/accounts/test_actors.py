"""Every use case takes the actor, so that a rule about who may do what has one place to go."""

import ast
import importlib
import inspect
from pathlib import Path

import pytest

import skillpin
from skillpin.services.core.access import Actor, Forbidden
from skillpin.services.library.skills import list_skills
from skillpin.services.outlets.catalog import read_stored
from skillpin.services.review.diffs import diff
from skillpin.services.review.queue import list_waiting
from skillpin.services.search import search

PACKAGE = Path(skillpin.__file__).parent
# A function that is given none of these cannot reach the library.
LIBRARY_HANDLES = {"workspace", "session", "db", "settings"}

WITHOUT_ACTOR = {
    "A ticket, which only one browser can make, is the credential.": "claim store_answer find_answer",
    "They find out who the actor is.": "sign_in signed_in sign_out actor_of_token",
    "A terminal that logs in has no account yet, and then only its token.": "begin_login login_state end_login",
    "They come before the user's first sign-in.": "first_admin_link needs_first_admin read_link accept recover",
    "They are single sign-on, which finds out who the actor is.": "begin finish require_single_sign_on is_recent",
    "A feed's secret or a forge's signature is the credential.": "read_index read_archive answer_git receive",
    "Monitors have no account.": "read_figures require_current",
    "They must work without a usable database.": "migrate run_checks validate",
}


def use_cases_called_by(way_in):
    """Yield the functions of `services` that the modules of this folder import, or reach through a module."""
    for path in (PACKAGE / way_in).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        imported = {}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("skillpin.services"):
                for alias in node.names:
                    module = importlib.__import__(node.module, fromlist=[alias.name])
                    imported[alias.asname or alias.name] = getattr(module, alias.name)
        used = list(imported.values())
        for node in nodes:
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                used.append(getattr(imported.get(node.value.id), node.attr, None))
        for function in filter(inspect.isfunction, used):
            if function.__module__.startswith("skillpin.services") and LIBRARY_HANDLES & set(parameters(function)):
                yield function


def parameters(function):
    return list(inspect.signature(function).parameters)


def lacking_the_actor(way_in):
    use_cases = set(use_cases_called_by(way_in))
    assert use_cases, f"Nothing was found in {way_in}."
    return {function for function in use_cases if parameters(function)[:2] != ["workspace", "actor"]}


def test_what_people_and_agents_call_takes_the_workspace_and_the_actor():
    lacking = {function.__name__ for way_in in ("cli", "web", "mcp") for function in lacking_the_actor(way_in)}
    assert lacking == {name for names in WITHOUT_ACTOR.values() for name in names.split()}


def test_only_their_own_duties_do_workers_call_without_an_actor():
    """Nobody asks for these. A job acts as the person who queued it."""
    features = {function.__module__.split(".")[2] for function in lacking_the_actor("tasks")}
    assert features == {"jobs", "notices", "review", "admin", "core"}


@pytest.mark.parametrize("actor", [Actor.of_agent("helper"), Actor("(check evals)", check="evals"), Actor("")])
def test_reading_the_library_needs_a_person(lite, actor):
    with lite.workspace() as workspace:
        for read, *arguments in ([list_skills], [list_waiting], [diff, "a"]):
            with pytest.raises(Forbidden):
                read(workspace, actor, *arguments)


def test_an_outlet_keeps_an_agent_to_its_own_set(lite):
    with lite.workspace() as workspace:
        for read in (read_stored, search):
            with pytest.raises(Forbidden):
                read(workspace, Actor.of_agent("helper"), "a", agent="another")
