"""skillpin with real Redis over TLS, Sentinel and nginx, and with servers that it must refuse."""

import re
import ssl
from contextlib import ExitStack, closing
from pathlib import Path

import httpx2
import pytest

from skillpin.web.proxies import proxy_warnings
from tests.support.app import outcomes
from tests.support.cluster import RedisServer, Service
from tests.support.daemons import certificates, daemon
from tests.support.waiting import PATIENCE, free_port
from tests.support.web import PASSWORD, Person

ROOT = Path(__file__).parents[2]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def tls_redis(stack, tmp_path):
    """Starts a Redis or a Sentinel that speaks only TLS, with a private authority's certificate. Returns its port."""
    ca_file, server_file = certificates(tmp_path)

    def start(settings, *flags):
        port = free_port()
        config = tmp_path / f"{port}.conf"
        config.write_text(
            f"bind 127.0.0.1\nport 0\ntls-port {port}\ntls-auth-clients no\ntls-replication yes\n"
            f"tls-cert-file {server_file}\ntls-key-file {server_file}\ntls-ca-cert-file {ca_file}\n{settings}\n"
        )
        stack.enter_context(daemon("redis-server", config, *flags, port=port, cwd=tmp_path))
        return port

    return start


def connect_through_a_worker(app, repo, stack):
    stack.enter_context(closing(Service(app, "worker", "--concurrency", "1"))).ready()
    assert outcomes(app("connect", repo.url, "--queue", "--wait")) == {"a": "new", "b": "new"}


def test_redis_over_tls_is_verified_whatever_options_its_address_has(lite, repo, tls_redis, stack, tmp_path):
    port = tls_redis('save ""')
    lite.env["SKILLPIN_REDIS_URL"] = f"rediss://127.0.0.1:{port}/0?connect_timeout=5&socket_timeout=5"
    assert "SKILLPIN_CA_FILE" in lite.result(lite.spawn("worker", "--json"))["error"]["message"]
    sender = lite.spawn("connect", repo.url, "--queue")
    assert "CERTIFICATE_VERIFY_FAILED" in sender.communicate(timeout=PATIENCE)[1]
    lite("jobs", "cancel", lite.jobs()[0]["id"])

    lite.env["SKILLPIN_CA_FILE"] = str(tmp_path / "ca.pem")
    connect_through_a_worker(lite, repo, stack)


def test_redis_is_found_through_sentinel(lite, repo, tls_redis, stack, tmp_path):
    master = tls_redis('save ""\nrequirepass redis-secret')
    watching = f"sentinel monitor queue 127.0.0.1 {master} 1\nsentinel auth-pass queue redis-secret"
    sentinel = tls_redis(f"{watching}\nrequirepass sentinel-secret", "--sentinel")
    options = f"master_name=queue&sentinel_password=sentinel-secret&ssl_ca_certs={tmp_path / 'ca.pem'}"
    stopped = f"sentinel://:redis-secret@127.0.0.1:{free_port()}"
    lite.env["SKILLPIN_REDIS_URL"] = f"{stopped};sentinel://127.0.0.1:{sentinel}/1?{options}"
    assert lite("doctor", "redis")["checks"][0]["status"] == "ok"
    connect_through_a_worker(lite, repo, stack)


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("rediss://h?ssl_cert_reqs=none", "SKILLPIN_CA_FILE"),
        ("rediss://h?ssl_check_hostname=false", "always checked"),
        ("rediss://h?ssl_ca_cert=ca.pem", "no option 'ssl_ca_cert'"),
        ("rediss://h?ssl_ca_certs=/no/such.pem", "no file"),
        ("redis://h?socket_timeout=soon", "needs a number"),
        ("sentinel://h", "master_name"),
        ("redis+cluster://h", "Redis Cluster"),
    ],
)
def test_a_redis_address_that_cannot_work_safely_is_refused(lite, url, named):
    lite.env["SKILLPIN_REDIS_URL"] = url
    error = lite.refused("skills")
    assert (error["code"], named in error["message"]) == ("invalid_setting", True)


def test_redis_cluster_is_refused_by_name_at_the_start(lite):
    command = ("redis-server", "--save", "", "--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    with closing(RedisServer(command)) as redis:
        for role, database in (("worker", 0), ("scheduler", 1)):
            lite.env["SKILLPIN_REDIS_URL"] = f"redis://127.0.0.1:{redis.port}/{database}"
            process = lite.spawn(role, "--json")
            assert "Redis Cluster" in lite.result(process)["error"]["message"]
            assert process.returncode == 1


@pytest.mark.parametrize(
    "command", [("worker", "--concurrency", "1"), ("serve", "--port", "0")], ids=["worker", "serve"]
)
def test_a_worker_that_cannot_run_exits_with_an_error(lite, command):
    with closing(RedisServer()) as redis:
        redis.client.set("skillpin.urgent", "Another program has put a text where the queue belongs.")
        lite.env["SKILLPIN_REDIS_URL"] = redis.url
        with closing(Service(lite, *command)) as service:
            assert service.process.wait(PATIENCE) == 1
            assert "The worker has stopped" in service.log


def test_the_app_behind_nginx_with_tls(lite, repo, serve, stack, tmp_path):
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    lite("connect", repo.url)
    link = lite("user", "add", "ann", "--role", "admin")["link"]["path"]
    ca_file, server_file = certificates(tmp_path)
    site = (ROOT / "deploy/nginx.conf").read_text()
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("http://127.0.0.1:8470", serve(lite).url)
    site = re.sub(r"/etc/ssl/skillpin/\w+\.pem", str(server_file), site)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = " ".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    config = tmp_path / "nginx.conf"
    config.write_text(f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ {folders}\n{site} }}")
    stack.enter_context(daemon("nginx", "-e", "stderr", "-c", config, port=port))

    # The visitor connects from an address of their own, and claims another.
    trusted = ssl.create_default_context(cafile=ca_file)
    transport = httpx2.HTTPTransport(verify=trusted, local_address="127.0.0.2")
    headers = {"X-Forwarded-For": "192.0.2.1", "Origin": url}
    client = stack.enter_context(httpx2.Client(base_url=url, transport=transport, headers=headers, timeout=PATIENCE))
    ann = Person(client)
    ann.submit(link, password=PASSWORD, again=PASSWORD)
    assert {cookie.secure for cookie in client.cookies.jar} == {True}
    assert [sign_in.address for sign_in in lite.dump()["sign_ins"]] == ["127.0.0.2"]
    assert f"{url}/" in ann.submit("/users", name="bob", role="member").text
    feed = lite("feed", "create")["path"]
    assert client.get(f"{feed}/.well-known/agent-skills/index.json").status_code == 200
    assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [404] * 3
    lite("webhook", "acme/skills")
    assert client.post("/webhooks/1", content=b" " * (3 << 20)).status_code == 401, "nginx lets a large push through"


def test_proxies_that_uvicorn_would_never_match_are_named():
    assert proxy_warnings("127.0.0.1, ::1,10.0.0.0/8,") == []
    warnings = proxy_warnings("nginx,10.0.0.1/8,*")
    assert [warning.split()[0] for warning in warnings] == ["nginx", "10.0.0.1/8", "FORWARDED_ALLOW_IPS=*"]
