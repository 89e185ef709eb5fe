"""The queue page at 10,000 skills and 1,000 updates, beside the first release's on the same library."""

import compileall
import json
import os
import shutil
import statistics
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import httpx2

from tests.bench.measure import show, timed
from tests.support.app import COMMAND, App
from tests.support.cluster import RedisServer, Service
from tests.support.generated import busy_library, many_skills
from tests.support.web import Person

FIRST_RELEASE = "a333d6a"
SKILLS = 10_000
KILOBYTES = 0.4
ON_AN_AGENT = 260
TURNS = 100


class FirstRelease(App):
    """An installation whose commands are those of the first release, which is unpacked in `code`."""

    def __init__(self, home, code):
        super().__init__(home)
        self.env["PYTHONPATH"] = os.pathsep.join(str(code / root) for root in ("worker", "models"))

    def __call__(self, *args, code=0):
        done = subprocess.run([*COMMAND, *map(str, args), "--json"], env=self.environment, capture_output=True)
        assert done.returncode == code, done
        return json.loads(done.stdout)


def queue_beside_first_release(server, folder):
    with closing(FirstRelease(folder / "first", _unpack(folder / "code"))) as first:
        repo = busy_library(first, server, SKILLS, KILOBYTES)
        names = [f"skill-{number:05}" for number in range(SKILLS // 10)]
        first("agent", "create", "bot")
        first("agent", "enable", "bot", *names[-ON_AN_AGENT:])
        link = first("user", "add", "ada", "--role", "admin")["link"]["path"]
        _compare("are one group", first, folder / "one-group", link, groups=1)

        files = many_skills(SKILLS, KILOBYTES / 0.4)
        paths = [f"skills/{name}/SKILL.md" for name in names]
        repo.push({path: f"{files[path]}Line {number}.\n" for number, path in enumerate(paths)})
        first.sync()
        link = first("user", "add", "bea", "--role", "admin")["link"]["path"]
        _compare("all differ", first, folder / "all-differ", link, groups=len(names))


def _unpack(code):
    code.mkdir()
    archive = ["git", "-C", Path(__file__).parents[2], "archive", FIRST_RELEASE, "worker", "models"]
    subprocess.run(["tar", "-x", "-C", code], input=subprocess.check_output(archive), check=True)
    compileall.compile_dir(code, quiet=1)
    return code


def _compare(case, first, home, link, groups):
    """Serve the library with the first release, and an upgraded copy with this version. Ask both in turns."""
    print(f"The queue with {SKILLS:,} skills and {SKILLS // 10:,} updates that {case}, on SQLite")
    first("updates")  # So that neither server has summaries to work out.
    with ExitStack() as stack:
        upgraded = stack.enter_context(closing(App(shutil.copytree(first.home, home))))
        upgraded("migrate")
        assert len(upgraded("updates", "--groups")["groups"]) == groups
        admins = {"the first release": _admin(stack, first, link), "this version": _admin(stack, upgraded, link)}
        assert "The same edit" not in admins["the first release"].page("/").text
        assert ("The same edit in 1,000 skills" in admins["this version"].page("/").text) == (groups == 1)
        times = {version: [] for version in admins}
        for _ in range(TURNS):
            for version, admin in admins.items():
                times[version].append(1000 * timed(lambda admin=admin: admin.page("/")))
    before, now = (show(version, each, "ms") for version, each in times.items())
    in_turns = statistics.median(later / earlier for earlier, later in zip(*times.values(), strict=True))
    print(f"  Ratio of the medians: {now / before:.2f}. Median of each turn's ratio: {in_turns:.2f}")


def _admin(stack, app, link):
    """Serve the app with no worker, which would be busy with the search index, and sign in."""
    env = {"SKILLPIN_REDIS_URL": stack.enter_context(closing(RedisServer())).url}
    service = stack.enter_context(closing(Service(app, "serve", "--web-only", "--port", "0", env=env, quiet=True)))
    admin = Person(stack.enter_context(httpx2.Client(base_url=service.ready().url, trust_env=False, timeout=120)))
    admin.join(link)
    return admin
