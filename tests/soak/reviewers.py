"""People who act through the API, and write down each act and its answer."""

import json
from dataclasses import dataclass
from itertools import count

import urllib3

from tests.support.cluster import request

CHANNEL = "prod"


@dataclass
class Act:
    actor: str
    action: str
    skill: str
    digest: str | None
    reason: str
    """Unique, so that it finds the act's audit entry."""
    acknowledges_danger: bool = False
    status: int | None = None
    """None if no answer came."""
    replacement: str | None = None
    """What a revocation pins in its place."""

    @property
    def outcome(self):
        return "unanswered" if not self.status or self.status >= 500 else "done" if self.status == 200 else "refused"


class Unanswered(Exception):
    pass


def post_hook(installation, path, body, headers):
    _send(installation, "POST", path, body, headers)


def _send(installation, method, path, body, headers):
    if not (url := installation.web.url):
        raise Unanswered
    try:
        response = request(method, url + path, body, headers)
    except urllib3.exceptions.HTTPError:
        raise Unanswered from None
    installation.overhear("answers", response.data.decode())
    assert response.status in (200, 202, 404, 409, 503), f"{method} {path}: {response.status} {response.data}"
    return response


class Reviewer:
    def __init__(self, installation, name, chance, acts):
        self.name, self._installation, self._chance, self._acts = name, installation, chance, acts
        installation.app("user", "add", name, "--role", "admin")
        self.token = installation.app("token", "create", name)["token"]
        self._reasons = (f"{name}-{number}" for number in count())

    def act(self):
        habits = [self._review] * 6 + [self._roll_back, self._roll_back, self._quarantine, self._delete, self._sync]
        habits += [self._promote, self._promote, self._revoke]
        self._chance.choice(habits)()

    def _review(self):
        queue = self._get("/updates")
        # Among the first few, so that reviewers get in each other's way.
        if waiting := queue["updates"][:3] + queue["new"][:1]:
            name = self._chance.choice(waiting)["skill"]
            diff = self._get(f"/skills/{name}/diff")
            if not diff["digest"]:
                return
            seen = {"digest": diff["digest"], "base": diff["base"]}
            if self._chance.random() < 0.25:
                self._do("reject", name, **seen)
            else:
                danger = any(finding["severity"] == "danger" for finding in diff["findings"])
                self._do("adopt", name, **seen, acknowledge=danger, superseded=self._chance.random() < 0.3)

    def _roll_back(self):
        if adopted := [act for act in self._acts if (act.action, act.outcome) == ("adopt", "done")]:
            name = self._chance.choice(adopted[-20:]).skill
            pins = self._get(f"/skills/{name}/history")["pins"]
            self._do("rollback", name, digest=self._chance.choice(pins)["digest"])

    def _promote(self):
        if behind := [skill for skill in self._get(f"/channels/{CHANNEL}?lacking=true")["skills"] if skill["behind"]]:
            skill = self._chance.choice(behind[:3])
            seen = {"skill": skill["name"], "digest": skill["library_digest"], "base": skill["digest"] or ""}
            act = self._note("promote", skill["name"], seen["digest"])
            body = {"skills": [seen], "reason": act.reason}
            act.status = self._call("POST", f"/channels/{CHANNEL}/promote", body).status

    def _revoke(self):
        """Nobody in the soak lifts a revocation, so from its answer on, nothing may serve the revision."""
        if moved := [act for act in self._acts if act.action in ("adopt", "promote") and act.outcome == "done"]:
            chosen = self._chance.choice(moved[-10:])
            pins = self._get(f"/skills/{chosen.skill}/history")["pins"]
            earlier = [pin["digest"] for pin in pins if pin["action"] != "arrive" and pin["digest"] != chosen.digest]
            act = self._note("revoke", chosen.skill, chosen.digest)
            act.replacement = self._chance.choice([None, *earlier[-1:]])
            body = {"digest": act.digest, "pin": act.replacement, "reason": act.reason}
            act.status = self._call("POST", f"/skills/{act.skill}/revoke", body).status
            for path in ("/served?whole=true", f"/served?whole=true&channel={CHANNEL}") if act.status == 200 else ():
                served = [skill["digest"] for skill in self._get(path)["skills"]]
                assert act.digest not in served, f"{path} still serves what {act} revoked"

    def _quarantine(self):
        skills = self._get("/skills?limit=1000")["skills"]
        skill = self._chance.choice([skill for skill in skills if skill["quarantined"]] or skills)
        self._do("release" if skill["quarantined"] else "quarantine", skill["name"])

    def _delete(self):
        if gone := [skill for skill in self._get("/skills?limit=1000")["skills"] if skill["state"] == "gone"]:
            self._do("delete", self._chance.choice(gone)["name"])

    def _sync(self):
        source = self._chance.choice(self._get("/sources")["sources"])
        self._call("POST", f"/sources/{source['id']}/sync", {"force": self._chance.random() < 0.3})

    def _do(self, action, name, **body):
        act = self._note(action, name, body.get("digest"), body.get("acknowledge", False))
        if action == "delete":
            act.status = self._call("DELETE", f"/skills/{name}?reason={act.reason}").status
        else:
            act.status = self._call("POST", f"/skills/{name}/{action}", body | {"reason": act.reason}).status

    def _note(self, action, name, digest, acknowledges_danger=False):
        act = Act(self.name, action, name, digest, next(self._reasons), acknowledges_danger)
        self._acts.append(act)
        return act

    def _get(self, path):
        if (response := self._call("GET", path)).status != 200:
            raise Unanswered
        return response.json()

    def _call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return _send(self._installation, method, f"/api/v1{path}", body and json.dumps(body), headers)
