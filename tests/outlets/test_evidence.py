"""The evidence for an audit."""

import csv
import io
import json

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from tests.support.repos import skill

FORMULA = '=HYPERLINK("x");+1'


def test_it_lists_every_served_skill_alike_in_both_formats(app, web, server):
    fetching = skill("a", "Run `curl https://stats.example/x`.", extra="license: mit\n")
    repo = server.repo("acme/skills", skill("a"), skill("bare"), skill("risky"))
    app("connect", repo.url)
    commit = repo.push(fetching, skill("unapproved"), skill("bare", "Only staged."))
    app("sync")
    digest = app.pending()["a"]
    admin = web.user("ada", "admin")
    admin.api("POST /skills/a/adopt", {"digest": digest, "reason": FORMULA})
    admin.api("POST /skills", {"name": "ours", "description": "Greet.", "instructions": "Say hello."})
    app("quarantine", "risky", "--reason", "Under study.")

    text = app("evidence")["document"]
    assert admin.send("GET", "/api/v1/evidence.csv").text == admin.page("/evidence.csv").text == text
    a, bare, ours = csv.DictReader(io.StringIO(text))
    assert (a["digest"], a["commit"], a["licence"], a["approved_by"]) == (digest, commit, "MIT", "ada")
    assert a["origin"].endswith("/acme/skills")
    assert "network stats.example" in a["powers"]
    assert a["reason"] == "'=HYPERLINK(\"x\");'+1"
    assert (bare["digest"], bare["licence"], bare["approval"]) == (app("show", "bare")["digest"], "unknown", "import")
    assert (ours["name"], ours["origin"]) == ("ours", "local")

    document = app.text("evidence", "--format", "cyclonedx").out
    validator = JsonStrictValidator(SchemaVersion.from_version(json.loads(document)["specVersion"]))
    assert validator.validate_str(document) is None
    components = json.loads(document)["components"]
    assert admin.api("GET /evidence.cdx.json")["components"] == components
    assert [each["name"] for each in components] == ["a", "bare", "ours"]
    assert [each["licenses"] for each in components[:2]] == [
        [{"expression": "MIT"}],
        [{"license": {"name": "unknown"}}],
    ]
    assert {"name": "skillpin:approved_at", "value": a["approved_at"]} in components[0]["properties"]
    assert {"name": "skillpin:reason", "value": FORMULA} in components[0]["properties"]
