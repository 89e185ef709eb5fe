"""The faults. Each returns only once it has struck. Recovering is left to skillpin."""

import shutil
import signal
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import psutil

from tests.soak.installation import HTTP_TIMEOUT
from tests.support.git_server import is_fetch, is_resolve
from tests.support.http_server import Response
from tests.support.waiting import is_alive, until

ROUND = {
    "kill_worker": 3,
    "kill_pool_process": 3,
    "kill_scheduler": 2,
    "kill_web": 2,
    "freeze_process": 5,
    "flush_redis": 4,
    "restart_redis": 2,
    "freeze_redis": 1,
    "restart_database": 2,
    "stall_fetch": 4,
    "cut_fetch": 5,
    "echo_token": 2,
    "rate_limit": 4,
    "force_push": 8,
    "damage_cache": 7,
}
"""How often each strikes in one round."""
PATIENCE = 300
_LONGEST_FREEZE = 8  # Past the lease.


class Faults:
    """The first worker and scheduler are never killed, or a leak in them could not show."""

    def __init__(self, installation, forge, projects):
        self._on, self._forge, self._projects = installation, forge, projects
        self._turns = defaultdict(threading.Lock)

    def kill_worker(self, chance):
        with self._turns[worker := self._on.workers[1]]:
            _aim(worker, chance)
            _restart(worker, with_pool=chance.random() < 0.5)

    def kill_pool_process(self, chance):
        with self._turns[worker := self._on.workers[1]]:
            _aim(worker, chance)
            until(lambda: _kill_busiest_child(psutil.Process(worker.service.process.pid)), "a pool")

    def kill_scheduler(self, chance):
        with self._turns[scheduler := self._on.schedulers[1]]:
            _restart(scheduler)

    def kill_web(self, chance):
        with self._turns[self._on.web]:
            _restart(self._on.web)

    def freeze_process(self, chance):
        with self._turns[machine := chance.choice(self._on.machines + self._on.workers)]:
            if machine in self._on.workers:
                _aim(machine, chance)
            _freeze(machine.service.signal, chance.uniform(1, _LONGEST_FREEZE))

    def flush_redis(self, chance):
        with self._turns["redis"]:
            self._on.redis.client.connection_pool.disconnect()
            self._on.redis.client.flushall()

    def restart_redis(self, chance):
        with self._turns["redis"]:
            _interrupt(self._on.redis, chance)

    def freeze_redis(self, chance):
        with self._turns["redis"]:
            _freeze(self._on.redis.process.send_signal, chance.uniform(1, 4))

    def restart_database(self, chance):
        """With no clean shutdown. A process refuses to start without its database, so no restart overlaps this."""
        with self._turns[self._on.workers[1]], self._turns[self._on.schedulers[1]], self._turns[self._on.web]:
            _interrupt(self._on.postgres, chance)

    def stall_fetch(self, chance):
        self._mistreat(is_fetch, lambda request: time.sleep(5 * HTTP_TIMEOUT) or Response(504))

    def cut_fetch(self, chance):
        def cut(request):
            response = self._forge.answer(request)
            return replace(response, cut_at=int(len(response.body) * chance.random()))

        self._mistreat(is_fetch, cut)

    def echo_token(self, chance):
        def echo(request):
            line = f"ERR {self._forge.login_of(request)[1]} {request.headers['Authorization']}".encode()
            headers = {"Content-Type": "application/x-git-upload-pack-result"}
            return Response(200, b"%04x%s" % (len(line) + 4, line), headers)

        def echo_twice(request):
            """A sync tries once more, and only the second error is stored and logged."""
            self._forge.trap(lambda again: is_fetch(again) and again.path == request.path, echo)
            return echo(request)

        self._mistreat(is_fetch, echo_twice)

    def rate_limit(self, chance):
        self._mistreat(is_resolve, lambda request: Response(429, headers={"Retry-After": chance.randint(1, 2)}))

    def force_push(self, chance):
        chance.choice(self._projects).force_push()

    def damage_cache(self, chance):
        """Only the second worker's, so that the first's can show whether it grows."""

        def damaged():
            caches = sorted(self._on.workers[1].home.glob("cache/*/git"))
            with suppress(OSError, IndexError):  # The worker is changing it too.
                chance.choice(_DAMAGE)(chance.choice(caches), chance)
                return True

        until(damaged, "a cache to damage", PATIENCE)

    def _mistreat(self, matches, respond):
        assert self._forge.trap(matches, respond).wait(PATIENCE), "no worker asked the forge for anything"


def _aim(worker, chance):
    """Wait a little for it to run Git, so that most blows land inside a sync."""
    deadline = time.monotonic() + 1.5
    until(lambda: time.monotonic() > deadline or any("git" in line.split() for line in worker.arguments()))
    time.sleep(chance.uniform(0, 0.3))


def _kill_busiest_child(parent):
    with suppress(psutil.NoSuchProcess):
        if pool := list(filter(is_alive, parent.children())):
            max(pool, key=lambda child: len(child.children())).kill()
            return True
    return False


def _restart(machine, with_pool=True):
    machine.kill(with_pool)
    machine.start()
    machine.ready()


def _freeze(send, seconds):
    send(signal.SIGSTOP)
    time.sleep(seconds)
    send(signal.SIGCONT)


def _interrupt(server, chance):
    server.stop()
    time.sleep(chance.uniform(0, 1))
    server.start()


def _some_file(cache, chance):
    return chance.choice(sorted(path for path in cache.rglob("*") if path.is_file()))


def _flip_a_byte(cache, chance):
    path = chance.choice(sorted(cache.glob("objects/pack/*.pack")) + sorted(cache.glob("objects/pack/*.idx")))
    data = bytearray(path.read_bytes())
    data[int(chance.random() * len(data))] ^= 0xFF
    _replace(path, data)


def _truncate(cache, chance):
    path = _some_file(cache, chance)
    _replace(path, path.read_bytes()[: path.stat().st_size // 2])


def _replace(path, data):
    path.chmod(0o600)
    path.write_bytes(data)


_DAMAGE = [
    _flip_a_byte,
    _flip_a_byte,
    _truncate,
    lambda cache, chance: _some_file(cache, chance).unlink(),
    lambda cache, chance: _replace(cache / chance.choice(["HEAD", "config", "shallow"]), chance.randbytes(40)),
    lambda cache, chance: (cache / chance.choice(["shallow.lock", "refs/tracked.lock"])).touch(),
    lambda cache, chance: shutil.rmtree(cache.parent),
]
