"""The queue page at 10,000 skills: with one owner, and with 500 users in 100 teams."""

import statistics
from contextlib import closing

from skillpin.domain.common.roles import Role
from skillpin.services.accounts import teams, users
from skillpin.services.core.access import Actor
from skillpin.services.library.ownership import transfer
from tests.bench.measure import show, timed
from tests.support.app import App
from tests.support.generated import busy_library
from tests.support.web import Web

OPERATOR = Actor.at_the_command_line("operator")
PAGES = {"Mine": "/", "All": "/?who=all"}


def queue_with_teams(server, folder):
    with closing(App(folder / "home")) as app, closing(Web(app)) as web:
        busy_library(app, server, 10_000, 0.4)
        olive = web.user("olive")
        app("transfer", "--from", "", "--to", "olive")
        alone = _measure(olive, "one owner")
        _share_among_teams(app, web.workspace)
        shared = _measure(olive, "100 teams")
        app("edit", "acme/skills", "--reviewers", 2, "--no-self-review")
        strict = _measure(olive, "100 teams and two reviewers")
        for page in PAGES:
            print(f"  {page}: {shared[page] / alone[page]:.2f} and {strict[page] / alone[page]:.2f} times one owner's")


def _share_among_teams(app, workspace):
    """Each team has five members and a hundredth of the skills. Olive is in ten, so that her page stays full."""
    with workspace.db.write() as session:
        for number in range(500):
            users.create_user(session, OPERATOR, f"user-{number}", Role.MEMBER)
    names = sorted(app.skills())
    for number in range(100):
        members = [f"user-{5 * number + place}" for place in range(5)] + ["olive"] * (number % 10 == 0)
        team = teams.create_team(workspace, OPERATOR, f"team-{number}", members=members)
        transfer(workspace, OPERATOR, names[number::100], team.owner)


def _measure(person, label):
    medians = {}
    for page, path in PAGES.items():
        times = [1000 * timed(lambda path=path: person.page(path)) for _ in range(21)]
        show(f"queue, {page}: {label}", times[1:], "ms")
        medians[page] = statistics.median(times[1:])
    return medians
