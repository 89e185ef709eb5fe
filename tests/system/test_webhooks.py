"""Deliveries to a running `serve`."""

from contextlib import closing

import pytest

from tests.support.cluster import Service
from tests.support.forges import FakeGitHub, FakeGitLab
from tests.support.repos import skill
from tests.support.waiting import free_port, until

OTHER_SECRET = "whsec_" + "A" * 43 + "="


def test_a_push_and_its_hook_become_a_pending_update(app, forge, serve):
    repo = forge.repo("acme/skills", skill("a"))
    app("connect", repo.url, *forge.connect_flags(), "--interval", "manual")
    service = serve(app)
    app.env["SKILLPIN_PUBLIC_URL"] = service.url
    app("webhook", "acme/skills", "--register")
    ((url, secret),) = forge.registered()

    head = repo.push(skill("a", "Changed."))
    assert service.post(url.removeprefix(service.url), *forge.delivery(secret)).status == 202
    (job,) = until(lambda: app.jobs("--state", "succeeded"))
    # The hook named another commit, and was not believed.
    assert (job["trigger"], app("updates")["updates"][0]["commit"]) == ("webhook", head)


@pytest.fixture
def hooked(app, repo, server, web_alone):
    app("connect", repo.url, "--interval", "manual")
    app("connect", server.repo("other/kit", skill("c")).url, "--interval", "manual")
    return app("webhook", "acme/skills"), web_alone


@pytest.fixture
def web_alone(app):
    """No worker and no Redis behind it, so that whatever is queued stays there to be counted."""
    env = {"SKILLPIN_REDIS_URL": f"redis://127.0.0.1:{free_port()}", "SKILLPIN_MAX_WEBHOOK_BYTES": "4KiB"}
    with closing(Service(app, "serve", "--web-only", "--port", "0", env=env)) as service:
        yield service.ready()


def changed(delivery, body=None, **headers):
    merged = delivery[1] | {name.replace("_", "-"): value for name, value in headers.items()}
    return body or delivery[0], {name: value for name, value in merged.items() if value is not None}


def test_deliveries_that_must_queue_nothing(app, hooked):
    hook, web = hooked
    secret, github, gitlab = hook["secret"], FakeGitHub.delivery, FakeGitLab.delivery
    cases = {
        "forged signature": (401, github(OTHER_SECRET)),
        "forged form": (401, github(OTHER_SECRET, form=True)),
        "forged token": (401, gitlab(OTHER_SECRET)),
        "forged signing token": (401, gitlab(OTHER_SECRET, signed_ago=0)),
        "altered body": (401, changed(github(secret), b'{"ref": "refs/heads/main"} ')),
        "altered id": (401, changed(gitlab(secret, signed_ago=0), webhook_id="another")),
        "unsigned": (401, changed(github(secret), X_Hub_Signature_256=None)),
        "no token": (401, changed(gitlab(secret), X_Gitlab_Token=None)),
        "signature that is not ASCII": (401, changed(github(secret), X_Hub_Signature_256="sha256=é")),
        "replayed an hour later": (401, gitlab(secret, signed_ago=3600)),
        "odd timestamp": (401, changed(gitlab(secret, signed_ago=0), webhook_timestamp="9" * 400)),
        "oversized": (413, github(secret, ref="x" * 5000)),
        "not JSON": (400, github(secret, body=b"\xff{")),
        "no ref": (400, gitlab(secret, body=b"{}")),
        "not an object": (400, gitlab(secret, body=b"[" * 2000)),
        "ref that is no text": (400, github(secret, ref=["refs/heads/main"])),
        "no event": (400, changed(github(secret), X_GitHub_Event=None)),
        "ping": (200, github(secret, body=b'{"zen": ""}', event="ping")),
        "another event": (200, gitlab(secret, event="Note Hook")),
        "another branch": (200, github(secret, ref="refs/heads/feature/main")),
    }
    found = {name: web.post(hook["path"], *delivery).status for name, (_, delivery) in cases.items()}
    assert found == {name: status for name, (status, _) in cases.items()}
    body, headers = github(secret, ref="x" * 5000)
    assert web.post(hook["path"], iter([body]), headers, chunked=True).status == 413
    for path in ("/webhooks/2", "/webhooks/99", "/webhooks/x", f"/webhooks/{'9' * 30}"):
        assert web.post(path, *github(secret)).status == 404
    app("pause", "acme/skills")
    assert web.post(hook["path"], *github(secret)).json()["status"] == "ignored"
    assert app.jobs() == []
    assert (secret in web.log, "Traceback" in web.log) == (False, False)


def test_each_genuine_form_queues_once_even_with_redis_down(app, hooked):
    hook, web = hooked
    secret, github, gitlab = hook["secret"], FakeGitHub.delivery, FakeGitLab.delivery
    for delivery in (github(secret), github(secret, form=True), gitlab(secret), gitlab(secret, signed_ago=5)):
        answer = web.post(hook["path"], *delivery)
        assert (answer.status, [job["id"] for job in app.jobs("--state", "queued")]) == (202, [answer.json()["job"]])
        app("jobs", "cancel", answer.json()["job"])
        again = web.post(hook["path"], *delivery)
        assert (again.status, again.json()["status"], app.jobs("--state", "queued")) == (200, "duplicate", [])
    assert len({web.post(hook["path"], *github(secret)).json()["job"] for _ in range(3)}) == 1


def test_a_tracked_tag_and_a_secret_of_ones_own(app, repo, hooked):
    hook, web = hooked
    repo.git("tag", "v1")
    app("edit", "acme/skills", "--ref", "v1")
    app("webhook", "acme/skills", "--secret-file", "-", stdin=OTHER_SECRET)
    for secret, ref, status in (
        (hook["secret"], "tags/v1", 401),
        (OTHER_SECRET, "heads/main", 200),
        (OTHER_SECRET, "tags/v1", 202),
    ):
        assert (
            web.post(hook["path"], *FakeGitLab.delivery(secret, f"refs/{ref}", event="Tag Push Hook")).status == status
        )
