"""What a long write and stalled uploads cost everyone else."""

import json
import select
import statistics
import time
from contextlib import ExitStack, closing, suppress

import httpx2
import psutil

from tests.bench.measure import timed
from tests.support.app import App
from tests.support.cluster import Service
from tests.support.generated import many_skills
from tests.support.stalls import RawClient, long_write
from tests.support.waiting import until

WRITERS = 100
UPLOADS = 20
UPLOAD_BYTES = 24 << 20
ROUNDS = 100


def reads_during_write(server, folder):
    print(f"Reads while SQLite's write lock is held and {WRITERS} snapshots wait for it")
    with ExitStack() as stack:
        app = stack.enter_context(closing(App(folder / "home")))
        app("connect", server.repo("bench/read", many_skills(20, 2)).url, "--interval", "manual")
        app("agent", "create", "bot")
        app("user", "add", "ada", "--role", "admin")
        app("search", "anything")
        tokens = [app("token", "create", "ada")["token"] for _ in range(2)]
        service = stack.enter_context(closing(Service(app, "serve", "--port", "0", quiet=True))).ready()
        client = stack.enter_context(httpx2.Client(base_url=service.url, trust_env=False, timeout=60))
        paths = ("/readyz", "/static/app.css", "/api/v1/skills", "/api/v1/search?q=eta")

        def measure(path, token):
            def get():
                client.get(path, headers={"Authorization": f"Bearer {token}"}).raise_for_status()

            return [1000 * timed(get) for _ in range(ROUNDS)]

        usual = {path: measure(path, tokens[0]) for path in paths}
        with long_write(app):
            writers = [stack.enter_context(closing(RawClient(service))) for _ in range(WRITERS)]
            for number, writer in enumerate(writers):
                body = json.dumps({"agent": "bot", "key": f"run-{number}"}).encode()
                writer.begin_post("/api/v1/snapshots", len(body), Authorization=f"Bearer {tokens[0]}").send(body)
            during = {path: measure(path, tokens[1]) for path in paths}  # This token's first use is to be noted.
        assert all(writer.answer()[0] == 200 for writer in writers)
    for path in paths:
        before, after = (statistics.quantiles(times[path], n=20)[-1] for times in (usual, during))
        ratio = f"{after / before:.1f} times its usual time"
        print(f"  {path:<24} 95th percentile {after:5.1f} ms, {ratio}; slowest {max(during[path]):.0f} ms")


def stalled_uploads(_server, folder):
    print(f"{UPLOADS} uploads of {UPLOAD_BYTES >> 20} MiB that stop before their last byte")
    with ExitStack() as stack:
        app = stack.enter_context(closing(App(folder / "home")))
        service = stack.enter_context(closing(Service(app, "serve", "--port", "0", quiet=True))).ready()
        process = psutil.Process(service.process.pid)
        until(lambda: "worker is ready" in service.log and service.get("/readyz").status == 200)
        before = process.memory_info().rss
        waits = []
        for _ in range(UPLOADS):
            client = stack.enter_context(closing(RawClient(service)))
            began = time.perf_counter()
            client.begin_post("/webhooks/1", UPLOAD_BYTES)
            if select.select([client.socket], [], [], 1)[0]:
                assert client.answer()[0] == 503
                waits.append(1000 * (time.perf_counter() - began))
            with suppress(ConnectionError):
                client.send(bytes(UPLOAD_BYTES - 1))
        assert service.get("/readyz").status == 200
        after = process.memory_info().rss
    print(f"  serve grows from {before / 1e6:.0f} to {after / 1e6:.0f} MB")
    print(f"  {len(waits)} are refused, in a median of {statistics.median(waits):.1f} ms")
