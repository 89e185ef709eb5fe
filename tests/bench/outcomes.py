"""`match`, the comparison of revisions and posting an outcome: at a million outcomes, and at a hundredth of that."""

import os
from contextlib import closing
from itertools import count

from sqlalchemy import func, select, text

from skillpin.services.core.database import now
from skillpin_models import Outcome
from tests.bench.measure import show, timed
from tests.support.app import App
from tests.support.repos import skill
from tests.support.web import Web

MOST = int(1_000_000 * float(os.environ.get("BENCH_SCALE", "1")))
AGENTS, SKILLS = 50, 10
_ADD_OUTCOMES = """
    WITH RECURSIVE runs(number) AS (SELECT :first UNION ALL SELECT number + 1 FROM runs WHERE number < :last)
    INSERT INTO outcomes (skill_id, check_name, key, digest, agent_name, passed, at)
    SELECT skill_id, 'quality', agents.name || '-' || number, digest, agents.name, number % 10 > 0, :at
    FROM worker_tallies JOIN agents ON agents.id = agent_id, runs
"""
_TALLY_WORKERS = """
    UPDATE worker_tallies SET passed = counted.passed, total = counted.total
    FROM (
        SELECT agents.id, skill_id, sum(passed) AS passed, count(*) AS total
        FROM outcomes JOIN agents ON agents.name = agent_name GROUP BY agents.id, skill_id
    ) AS counted
    WHERE agent_id = counted.id AND worker_tallies.skill_id = counted.skill_id
"""
_TALLY_REVISIONS = """
    UPDATE revision_tallies SET (passed, total) = (
        SELECT sum(passed), sum(total) FROM worker_tallies WHERE skill_id = revision_tallies.skill_id
    )
"""


def match_at_scale(server, folder):
    with closing(App(folder / "home")) as app, closing(Web(app)) as web:
        names = [f"skill-{number}" for number in range(SKILLS)]
        repo = server.repo("acme/skills", *(skill(name, extra=f"skill: {name}\nlevel: 4\n") for name in names))
        app("connect", repo.url)
        pins, keys = app.pins(), count()
        reader = web.user("ada", "admin", signed_in=False)
        evaluator = web.stranger(app("token", "create", "--check", "quality")["token"])

        def post(agent="agent-0", name=names[-1]):
            outcome = {"key": f"post-{next(keys)}", "agent": agent, "skill": name, "digest": pins[name], "passed": True}
            evaluator.api("POST /checks/quality/outcomes", outcome)

        def match():
            assert len(reader.api("GET /match?level=skill-0=4&level=skill-1=3")["workers"]) == AGENTS

        for number in range(AGENTS):
            app("agent", "create", f"agent-{number}")
            app("agent", "enable", f"agent-{number}", *names)
            for name in names:
                post(f"agent-{number}", name)
        app("policy", "set", "-", stdin="levels: {min_outcomes: 2}")
        requests = {"match": match, "compare": lambda: reader.api("GET /skills/skill-0/outcomes"), "post": post}
        medians, each = [], 1
        for wanted in (max(MOST // 100, 2 * AGENTS * SKILLS), MOST):
            total = _grow(web.workspace, each, wanted // (AGENTS * SKILLS) - 1)
            each = wanted // (AGENTS * SKILLS)
            medians.append({label: _measure(f"{label}, {total:,} outcomes", work) for label, work in requests.items()})
        for label in requests:
            print(f"  {label}: {medians[1][label] / medians[0][label]:.2f} times the smaller library's")
        assert medians[1]["match"] <= 3 * medians[0]["match"]


def _grow(workspace, first, last):
    """Give every agent the runs of these numbers with every skill, tally them, and return how many there are in all."""
    with workspace.db.write() as session:
        session.execute(text(_ADD_OUTCOMES), {"first": first, "last": last, "at": f"{now():%Y-%m-%d %H:%M:%S.%f}"})
        session.execute(text(_TALLY_WORKERS))
        session.execute(text(_TALLY_REVISIONS))
        return session.scalar(select(func.count()).select_from(Outcome))


def _measure(label, work):
    work()
    return show(label, [1000 * timed(work) for _ in range(30)], "ms")
