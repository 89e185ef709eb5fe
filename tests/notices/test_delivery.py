"""Delivery by real workers, through outages and crashes."""

import signal

from tests.support.receivers import add_destination
from tests.support.repos import skill
from tests.support.waiting import until


def notices(app):
    return app("notices")["notices"][::-1]


def all_sent(app):
    return all(notice["state"] == "sent" for notice in notices(app))


def test_serve_loses_nothing_while_receivers_are_down(lite, repo, serve, receiver, mail):
    lite("connect", repo.url)
    receiver.subscribe(lite).status = 503
    add_destination(lite, "mail", mail.url)
    mail.close()
    service = serve(lite)
    for name in ("first", "second"):
        repo.push(skill(name))
        assert lite.sync("--queue", "--wait")["status"] == "ok"
    until(lambda: all(notice["error"] for notice in notices(lite)[:2]), "both to be tried")
    assert [notice["attempts"] for notice in notices(lite)[2:]] == [0, 0]
    assert b'skillpin_unsent_notices{destination="hook"} 2' in service.get("/metrics").data
    receiver.status = 200
    mail.start()
    until(lambda: all_sent(lite))
    assert [event["data"]["skills"][0]["skill"] for event in receiver.events] == ["first", "second"]
    assert [letter["Subject"] for letter in mail.mails] == ["skillpin: acme/skills: 1 new skill to review"] * 2
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 2
    assert receiver.PATH not in service.log


def test_a_notice_outlives_a_killed_serve(lite, repo, serve, receiver):
    lite.env["SKILLPIN_LEASE"] = "3s"
    lite("connect", repo.url)
    gate = receiver.subscribe(lite).hold(lambda request: True)
    repo.push(skill("a", "Anew."))
    lite.sync()
    service = serve(lite)
    gate.wait()
    service.signal(signal.SIGKILL)
    serve(lite)
    until(lambda: all_sent(lite))
    first, second = receiver.taken
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)


def test_a_notice_outlives_a_killed_worker_and_a_flushed_redis(cluster, repo, receiver, mail):
    app = cluster.app
    app("connect", repo.url)
    gate = receiver.subscribe(app).hold(lambda request: True)
    repo.push(skill("a", "Anew."))
    app.sync()
    cluster.start(workers=1, schedulers=2)
    gate.wait()
    cluster.workers[0].signal(signal.SIGKILL)
    cluster.redis.client.flushall()
    add_destination(app, "mail", mail.url)
    repo.push(skill("b", "Anew."))
    app.sync()
    cluster.add("worker").ready()
    until(lambda: all_sent(app))
    assert [event["data"]["skills"][0]["skill"] for event in receiver.events] == ["a", "a", "b"]
    assert len(mail.mails) == 1


def test_stalled_receivers_hold_up_no_sync(lite, repo, serve, receiver):
    lite.env |= {"SKILLPIN_CONCURRENCY": "2", "SKILLPIN_HTTP_TIMEOUT": "1h"}
    lite("connect", repo.url)
    receiver.subscribe(lite, "one").subscribe(lite, "two").stall()
    repo.push(skill("a", "Anew."))
    lite.sync()
    serve(lite)
    until(lambda: receiver.requests)
    repo.push(skill("b", "Anew."))
    assert lite.sync("--queue", "--wait")["status"] == "ok"
    assert len(receiver.requests) == 1
