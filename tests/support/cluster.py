"""skillpin's long-running processes, and a Redis server for them."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from itertools import count

import psutil
import redis
import urllib3

from tests.support.forking import ForkedCommand
from tests.support.waiting import PATIENCE, free_port, is_alive, until

_numbers = count()
_READY = {"serve": "Listening on", "worker": "worker is ready", "scheduler": "scheduler is running"}


def request(method, url, body=None, headers=None, **options):
    with urllib3.PoolManager() as pool:
        return pool.request(method, url, body=body, headers=headers, retries=False, timeout=PATIENCE, **options)


class Service:
    """`serve`, `worker` or `scheduler`. With `options`, which are Popen's, it always starts as a new program."""

    forks = False
    """Tests switch this on. Benchmarks and the soak measure a process's memory, and so start it as users do."""

    def __init__(self, app, *args, env=None, quiet=False, **options):
        self._role, self._quiet = args[0], quiet
        self._log = app.home.parent / f"{self._role}-{next(_numbers)}.log"
        environment = app.environment | (env or {})
        with self._log.open("w") as log:
            if self.forks and not options:
                self.process = app.end_at_close(ForkedCommand(args, environment, self._log))
            else:
                self.process = app.spawn(*args, stdout=log, stderr=log, env=environment, **options)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def url(self):
        return re.search(r"Listening on (http://[\d.]+:\d+)", self.log)[1]

    def ready(self):
        until(lambda: _READY[self._role] in self.log or self.process.poll() is not None, f"{self._role} to start")
        assert self.process.poll() is None, self.log
        return self

    def get(self, path):
        return request("GET", self.url + path)

    def post(self, path, body, headers, **options):
        return request("POST", self.url + path, body, headers, **options)

    def family(self):
        """Its descendants: the pool, and Git."""
        return psutil.Process(self.process.pid).children(recursive=True)

    def signal(self, number):
        """To the process and its pool."""
        os.killpg(self.process.pid, number)

    def stop(self):
        """By SIGTERM. Returns the exit code, once nothing that it started is left."""
        family = self.family()
        self.process.terminate()
        code = self.process.wait(PATIENCE)
        until(lambda: not any(map(is_alive, family)), "its processes to end")
        return code

    def close(self):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                self.signal(signal.SIGKILL)
            self.process.kill()  # A forked process may have no group of its own yet.
        self.process.wait()
        if not self._quiet:
            print(f"--- {self._log.name}\n{self.log[-6000:]}")  # Shown only for a test that fails.


class RedisServer:
    def __init__(self, command=("redis-server", "--save", ""), password=None):
        self.port, self._command = free_port(), command
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis("127.0.0.1", self.port, password=password, retry=None)
        self._folder = tempfile.TemporaryDirectory()
        self.start()

    def start(self):
        command = [*self._command, "--bind", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, cwd=self._folder.name, stdout=subprocess.DEVNULL)

        def answers():
            with suppress(redis.ConnectionError):
                return self.client.ping()

        until(answers, "Redis to start")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.stop()
        self.client.close()
        self._folder.cleanup()


class Cluster:
    def __init__(self, app, quiet=False):
        self.app, self.redis, self.services, self._quiet = app, RedisServer(), [], quiet
        app.env |= {
            "SKILLPIN_REDIS_URL": self.redis.url,
            "SKILLPIN_SECRET_KEY": "the key that all processes share",
            "SKILLPIN_LEASE": "5s",
            "SKILLPIN_CONCURRENCY": "2",
            "SKILLPIN_SHUTDOWN_GRACE": "2s",
        }

    def add(self, *args):
        """Each process has a home of its own, as on a machine of its own."""
        home = self.app.home.with_name(f"machine-{next(_numbers)}")
        self.services.append(service := Service(self.app, *args, env={"SKILLPIN_HOME": str(home)}, quiet=self._quiet))
        service.home = home
        return service

    def start(self, workers=2, schedulers=1, web=False):
        self.workers = [self.add("worker") for _ in range(workers)]
        self.schedulers = [self.add("scheduler") for _ in range(schedulers)]
        self.web = self.add("serve", "--web-only", "--port", "0") if web else None
        for service in self.services:
            service.ready()
        return self

    def worker_of(self, job):
        return next(worker for worker in self.workers if f":{worker.process.pid}:" in job["worker"])

    def close(self):
        for service in self.services:
            service.close()
        self.redis.close()
