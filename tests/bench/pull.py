"""Pulling a library into a folder, and opening snapshots."""

from contextlib import closing

from skillpin.client import Client
from tests.bench.connect import clone, thousand
from tests.bench.measure import run, show, timed
from tests.support.app import COMMAND, App
from tests.support.cluster import Service

_RUNS = 3


def pull_and_snapshot(server, folder):
    print("Pulling 1,000 skills, and snapshots of 50")
    with closing(App(folder / "home")) as app:
        repo = thousand(server, "acme/skills")
        app("connect", repo.url)
        app("user", "add", "reader")
        app("agent", "create", "bot")
        app("agent", "enable", "bot", *list(app.pins())[:50])
        app.env["TOKEN"] = app("token", "create", "reader")["token"]
        with closing(Service(app, "serve", "--port", "0", quiet=True)) as service:
            remote = ["--server", service.ready().url, "--token-env", "TOKEN"]
            cloned = show("git clone --depth 1", [clone(repo, folder / "clone", 1000).seconds for _ in range(_RUNS)])
            for origin, flags in (("database", []), ("server", remote)):
                pulls = [[*COMMAND, "pull", folder / f"{origin}-{number}", *flags] for number in range(_RUNS)]
                for label in ("first pull", "pull with nothing new"):
                    times = [run(pull, app.environment).seconds for pull in pulls]
                    print(f"  Ratio to the clone: {show(f'{label}, from the {origin}', times) / cloned:.2f}")
            checks = [run([*COMMAND, "verify", folder / "server-0"], app.environment) for _ in range(_RUNS)]
            assert all("1,000 skills as locked" in check.output for check in checks)
            show("verify", [check.seconds for check in checks])
            client = Client(service.url, app("token", "create", "--agent", "bot")["token"])
            assert len(client.snapshot("warm").skills) == 50
            times = [1000 * timed(lambda key=key: client.snapshot(f"run-{key}")) for key in range(20)]
            show("a new snapshot, through the client", times, "ms")
