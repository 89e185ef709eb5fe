"""Requests that are slow, large or too many get a refusal that names the limit, and cost others nothing."""

import random
from contextlib import ExitStack, closing

import psutil
import pytest

from tests.support.stalls import RawClient
from tests.support.waiting import until

LARGE = 600_000


@pytest.fixture
def dial():
    with ExitStack() as stack:
        yield lambda service: stack.enter_context(closing(RawClient(service)))


def refusal(client, variable):
    status, body = client.answer()
    assert variable in body["error"]["message"]
    return status, body["error"]["code"]


def test_a_client_that_stalls_is_dropped(lite, repo, serve, dial):
    repo.push({"skills/a/noise": random.Random(0).randbytes(9_000_000)})
    lite("connect", repo.url)
    lite("user", "add", "ada")
    token = lite("token", "create", "ada")["token"]
    service = serve(lite, env={"SKILLPIN_REQUEST_TIMEOUT": "1s"})

    silent = dial(service)
    in_headers = dial(service).send(b"GET /readyz HTTP/1.1\r\nHo")
    in_body = dial(service).begin_post("/api/v1/snapshots", 100).send(b"{")
    in_second_request = dial(service).send(b"GET /readyz HTTP/1.1\r\nHost: x\r\n\r\n")
    assert in_second_request.answer()[0] == 200
    in_second_request.send(b"GET /rea")
    after_refusal = dial(service).begin_post("/api/v1/snapshots", 1 << 30)
    assert refusal(after_refusal, "SKILLPIN_MAX_BODY_BYTES") == (413, "too_large")
    after_refusal.send(b"more")
    download = f"GET /api/v1/skills/a/files/noise HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n\r\n"
    not_reading = dial(service).send(download.encode())
    assert not_reading.socket.recv(12) == b"HTTP/1.1 200"

    for client in (in_headers, in_body, in_second_request):
        assert refusal(client, "SKILLPIN_REQUEST_TIMEOUT") == (408, "too_slow")
    for client in (silent, in_headers, in_body, in_second_request, after_refusal):
        assert client.is_closed_by_server()
    process = psutil.Process(service.process.pid)
    until(lambda: [each.status for each in process.net_connections()] == ["LISTEN"], "the download to be dropped")
    assert "Traceback" not in service.log


def test_uploads_and_connections_past_their_limits_are_refused_until_there_is_room(lite, serve, dial):
    service = serve(lite, env={"SKILLPIN_MAX_IN_FLIGHT_BYTES": "1MiB", "SKILLPIN_MAX_CONNECTIONS": "6"})

    def upload(size):
        return service.post("/api/v1/snapshots", b"{}".ljust(size), {"Content-Type": "application/json"})

    assert upload(3 * LARGE).status == 401  # A body that is alone gets room.
    stalled = dial(service).begin_post("/api/v1/snapshots", LARGE, Expect="100-continue")
    assert b"100 Continue" in stalled.socket.recv(100)
    announced = dial(service).begin_post("/webhooks/1", LARGE)
    assert refusal(announced, "SKILLPIN_MAX_IN_FLIGHT_BYTES") == (503, "busy")
    announced.close()
    unannounced = service.post("/webhooks/1", iter([bytes(LARGE)]), {}, chunked=True)
    assert (unannounced.status, unannounced.headers["Retry-After"]) == (503, "5")
    assert upload(1000).status == 401
    stalled.close()
    until(lambda: upload(LARGE).status == 401, "the room to be given back")

    idle = [dial(service) for _ in range(6)]
    assert refusal(dial(service), "SKILLPIN_MAX_CONNECTIONS") == (503, "busy")
    for client in idle:
        client.close()
    until(lambda: service.get("/readyz").status == 200, "a connection to be let in")
    assert "Traceback" not in service.log
