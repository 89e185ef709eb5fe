"""The processes under test: PostgreSQL, Redis, two workers, two schedulers and the web process."""

import threading
from contextlib import ExitStack, closing, suppress

import psutil
import redis

from tests.support.app import App
from tests.support.clocks import command_with_clock
from tests.support.cluster import Cluster, Service
from tests.support.postgres import Postgres
from tests.support.waiting import is_alive, until

HTTP_TIMEOUT = 3
_CLOCK_ERRORS = {"worker-b": 30, "scheduler-a": 20, "scheduler-b": -30, "web": -10}
"""In days, by machine."""


class Machine:
    """One service and its home, which outlasts a restart."""

    def __init__(self, app, name, *args):
        self.name, self.home, self._app, self._args = name, app.home.with_name(name), app, args
        self.service, self.url, self._orphans = None, None, []

    def start(self):
        command = command_with_clock(_CLOCK_ERRORS.get(self.name, 0))
        env = {"SKILLPIN_HOME": str(self.home)}
        self.service = Service(self._app, *self._args, env=env, quiet=True, command=command)

    def ready(self):
        self.service.ready()
        self.url = self.service.url if self._args[0] == "serve" else None

    def require_alive(self):
        assert self.service.process.poll() is None, f"{self.name} ended by itself"

    def kill(self, with_pool):
        """Returns once all that it started has ended too."""
        self.require_alive()
        self.url, self._orphans = None, self.service.family()
        self.service.close() if with_pool else self.service.process.kill()
        self.service.process.wait()
        until(lambda: not any(map(is_alive, self._orphans)), f"the children of {self.name} to end")

    def arguments(self):
        """The command lines of its descendants."""
        lines = []
        with suppress(psutil.Error):
            for process in self.service.family():
                with suppress(psutil.Error):
                    lines.append(" ".join(process.cmdline()))
        return lines

    def close(self):
        if self.service:
            self.service.close()
        for process in self._orphans:
            with suppress(psutil.Error):
                process.kill()


class Installation:
    """Whatever it writes or says ends up in `folder`, where the checker looks for tokens."""

    def __init__(self, folder):
        self.folder, self._closed, self._lock = folder, threading.Event(), threading.Lock()
        (folder / "tmp").mkdir(parents=True)
        with ExitStack() as stack:
            self.postgres = stack.enter_context(closing(Postgres()))
            self.database_url = self.postgres.url(self.postgres.create())
            self.app = app = stack.enter_context(closing(App(folder / "operator", self.database_url)))
            self.redis = stack.enter_context(closing(Cluster(app))).redis
            app.env |= {
                "SKILLPIN_HTTP_TIMEOUT": f"{HTTP_TIMEOUT}s",
                "SKILLPIN_LOG_LEVEL": "debug",
                "TMPDIR": str(folder / "tmp"),
            }
            app("migrate")
            self.workers = [Machine(app, f"worker-{letter}", "worker") for letter in "ab"]
            self.schedulers = [Machine(app, f"scheduler-{letter}", "scheduler") for letter in "ab"]
            self.web = Machine(app, "web", "serve", "--web-only", "--port", "0")
            self.machines = [*self.workers, *self.schedulers, self.web]
            for machine in self.machines:
                stack.callback(machine.close)
            self._stack = stack.pop_all()
        self._listener = threading.Thread(target=self._listen_to_redis, daemon=True)
        self._listener.start()

    def start(self):
        for machine in self.machines:
            machine.start()
        for machine in self.machines:
            machine.ready()

    def stop(self):
        codes = {machine.name: machine.service.stop() for machine in self.machines}
        assert set(codes.values()) == {0}, f"SIGTERM gave the exit codes {codes}"

    def overhear(self, channel, *lines):
        with self._lock, (self.folder / f"{channel}.txt").open("a") as file:
            file.writelines(f"{line}\n" for line in lines)

    def _listen_to_redis(self):
        while not self._closed.wait(0.05):
            with (
                suppress(redis.RedisError),
                redis.Redis("127.0.0.1", self.redis.port, retry=None, socket_timeout=None) as client,
                client.monitor() as monitor,
            ):
                for command in monitor.listen():
                    self.overhear("redis", command["command"])

    def close(self):
        self._closed.set()
        self._stack.close()
        self._listener.join()
