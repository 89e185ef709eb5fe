"""The settings file: applying it, exporting it, and its schema."""

import json
import os
import re
from contextlib import closing
from pathlib import Path
from unittest import mock

import jsonschema
import pytest
import yaml
from sqlalchemy import insert, select

from skillpin_models import Source
from tests.support.crank import Crank
from tests.support.drafts import write_folder
from tests.support.repos import skill
from tests.support.web import Web, text_of

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = json.loads((DOCS / "reference/settings-file.schema.json").read_text())
WHOLE = """
sources:
  main:
    url: {main}
    owner: '@Platform'
    cooldown: 72h
    credential: forge
    token_env: FORGE_TOKEN
  tools: {{url: '{tools}', release: ^1, prefix: t-, credential: forge, first_import: review, interval: manual}}
teams:
  platform: {{members: [OLIVE], aliases: ['@acme/platform']}}
channels:
  prod: {{owners: ['@platform'], cooldown: 1d, required_checks: [evals]}}
agents:
  aide: {{supervisor: bot, code_execution: true}}
  bot: {{editors: [olive], channel: prod, skills: [a], sources: [tools], tags: [Sales], patterns: ['b*']}}
policy:
  findings: {{rules: [{{id: prod_db, pattern: 'prod-db\\.'}}]}}
  sources: {{signed: false}}
"""
EVERY_SETTING = """
sources:
  kit: {url: SERVER/acme/skills.git, base_url: SERVER, release: '>=1.2 <2', tag_prefix: kit-, prereleases: true,
    subpath: skills, prefix: k-, include: ['*'], exclude: ['*-draft'], allow_large: true, interval: 90m, owner: olive,
    required_checks: [evals], cooldown: 36h, first_import: review, reviewers: 2, danger_reviewers: 3,
    self_review: false, codeowners: true}
teams:
  Platform: {members: [olive], aliases: ['@acme/platform']}
channels:
  prod: {owners: ['@Platform'], cooldown: 3d, required_checks: [evals], min_outcomes: '1000', min_pass_rate: 99.95%}
agents:
  'null': {code_execution: true, editors: [olive], channel: prod, skills: [terms], sources: [kit], tags: ['1.0', 'no'],
    patterns: ['*']}
  aide: {supervisor: 'null'}
policy:
  findings: {allow_hosts: ['*.acme.example'], deny_hosts: [paste.example], severity: {changed_licence: info},
    rules: [{id: prod_db, pattern: 'prod-db\\.', severity: danger, message: Names the database.}]}
  review: {reviewers: 2, self_review: false, first_import: dangers}
  sources: {allow: ['HOST'], signed: false}
  licences: {allow: [MIT]}
  levels: {min_outcomes: 5, min_pass_rate: 1.0}
  tags: [git]
"""


def apply(app, text, *flags, code=0):
    return app("apply", "-", *flags, stdin=text, code=code)


def told(applied):
    return [(each["kind"], each["name"], each["action"], each["status"]) for each in applied["changes"]]


def test_a_file_is_applied_exported_and_pruned(app, server, new_app, tmp_path):
    main, tools = server.repo("acme/skills", skill("a"), skill("b")), server.repo("acme/tools", skill("lint"))
    tools.git("tag", "v1.0.0", "main")
    server.tokens = {"first-token"}
    app.env["FORGE_TOKEN"] = "first-token"
    app("user", "add", "olive")
    text = WHOLE.format(main=main.url, tools=tools.url)
    jsonschema.validate(yaml.safe_load(text), SCHEMA)
    empty = app.dump()
    planned = apply(app, text, "--dry-run")
    assert (app.dump(), server.requests) == (empty, [])
    assert told(apply(app, text)) == [(*each[:3], "done") for each in told(planned)]
    bot = app("agent", "show", "bot")
    assert ([each["name"] for each in bot["skills"]], bot["channel"], bot["subagents"]) == (
        ["a", "b"],
        "prod",
        ["aide"],
    )
    assert (app.skills()["a"]["owner"], app.skills()["t-lint"]["approved"]) == ("@platform", False)

    main.push(skill("a", "Changed."))
    app.sync("main")
    app("config", "export", tmp_path / "exported.yaml")
    exported = (tmp_path / "exported.yaml").read_text()
    jsonschema.validate(yaml.safe_load(exported), SCHEMA)
    assert "first-token" not in exported
    before, asked = app.dump(), len(server.requests)
    for same in (text, exported, text.replace("\n", "\r\n"), text.replace(main.url, main.url.removesuffix(".git"))):
        again = apply(app, same, "--prune")
        assert (again["changes"], again["kept"]) == ([], [])
    assert (app.dump(), len(server.requests)) == (before, asked)

    other = new_app()
    other.env["FORGE_TOKEN"] = "first-token"
    other("user", "add", "olive")
    other("credential", "set", "forge", "--host", server.url, "--token-env", "FORGE_TOKEN")
    apply(other, exported)
    assert other("config", "export", "-")["text"] == exported

    server.tokens = {"second-token"}
    app.env["FORGE_TOKEN"] = "second-token"
    assert told(apply(app, text)) == [("credential", "forge", "edit", "done")]
    assert app.sync("main")["status"] == "unchanged"

    pins = app.pins(), app.dump()["channel_pins"], app.pending()
    less = f"sources:\n  renamed: {{url: '{main.url}', credential: forge}}\nteams:\nagents:\n  bot: {{skills: [b]}}"
    kept = apply(app, less)
    assert told(kept) == [("source", "renamed", "edit", "done"), ("agent", "bot", "enable", "done")]
    assert {"the source tools", "the team platform", "cooldown of the source renamed"} < set(kept["kept"])
    apply(app, less, "--prune")
    left = yaml.safe_load(app("config", "export", "-")["text"])
    assert left["sources"] == {"renamed": {"url": main.url, "ref": "main", "credential": "forge"}}
    assert (left["teams"], left["agents"], list(left["channels"])) == ({}, {"bot": {"skills": ["b"]}}, ["prod"])
    assert left["policy"]["sources"] == {"signed": False}
    assert (app.pins(), app.dump()["channel_pins"], app.pending()) == pins


def test_a_key_of_the_policy_that_the_file_lacks_stays_until_it_is_pruned(lite):
    lite("policy", "set", "-", stdin="review: {reviewers: 2, self_review: false}\ntags: [git]")
    text = "policy: {review: {reviewers: 3}}"
    applied = apply(lite, text)
    assert applied["changes"][0]["details"] == ["review.reviewers: 2 -> 3"]
    assert applied["kept"] == ["policy.review.self_review", "policy.tags"]
    assert lite("policy", "show")["policy"] == {"review": {"reviewers": 3, "self_review": False}, "tags": ["git"]}
    assert apply(lite, text)["changes"] == apply(lite, "policy: {}")["changes"] == []
    apply(lite, text, "--prune")
    assert lite("policy", "show")["policy"] == {"review": {"reviewers": 3}}
    apply(lite, "policy: {}", "--prune")
    assert lite("policy", "show")["policy"] == {}


def test_every_setting_is_applied_and_exported_as_it_was_written(lite, server, tmp_path):
    repo = server.repo("acme/skills", skill("a"))
    repo.git("tag", "kit-1.2.0", "main")
    lite("user", "add", "olive")
    lite("create", "terms", "--from", write_folder(tmp_path / "terms", skill("terms")))
    text = EVERY_SETTING.replace("SERVER", server.url).replace("HOST", server.host)
    written = yaml.safe_load(text)
    jsonschema.validate(written, SCHEMA)
    # A branch, SSH and the secrets exclude some of these, and have tests of their own.
    elsewhere = {"ref", "provider", "host_key", "credential", "token_env", "username", "ssh_key_env"}
    for part in ("sources", "teams", "channels", "agents"):
        keys = SCHEMA["properties"][part]["additionalProperties"]["properties"]
        assert {key for entry in written[part].values() for key in entry} == set(keys) - elsewhere
    assert set(written["policy"]) == set(SCHEMA["properties"]["policy"]["properties"])
    apply(lite, text)
    exported = lite("config", "export", "-")["text"]
    assert yaml.safe_load(exported) == written
    assert apply(lite, exported, "--prune")["changes"] == []
    removal = apply(lite, "agents: {}", "--prune", "--dry-run")["changes"][0]
    assert removal["details"] == ["its tokens, feeds, snapshots and notes are deleted"]


def test_what_fails_is_reported_and_the_rest_is_applied(lite, server, repo):
    held = server.repo("acme/held", skill("c"))
    text = f"""
        sources:
          lost: {{url: '{server.url}/acme/lost.git'}}
          good: {{url: '{repo.url}'}}
          held: {{url: '{held.url}', first_import: review}}
        agents:
          bot: {{skills: [a, c], sources: [lost]}}
    """
    applied = apply(lite, text, code=1)
    failed = [(each["name"], each["error"]["code"]) for each in applied["changes"] if each["error"]]
    assert failed == [("lost", "not_found"), ("bot", "not_approved"), ("bot", "source_not_found")]
    assert [each["name"] for each in lite("agent", "show", "bot")["skills"]] == ["a"]
    assert not lite.skills()["c"]["approved"]
    assert "--token-env is token_env" in lite.text("apply", "-", stdin=text).err
    server.repo("acme/lost", skill("d"))
    lite("adopt", "c", "--digest", lite.pins()["c"])
    assert told(apply(lite, text)) == [("source", "lost", "create", "done"), ("agent", "bot", "enable", "done")]
    prefixed = text.replace(f"'{repo.url}'", f"'{repo.url}', prefix: x-").replace("[a, c]", "[x-a, c]")
    assert told(apply(lite, prefixed, "--prune")) == [("source", "good", "edit", "done")]

    # A former name in the file is an error, and no cause to prune the skill: as it is renamed, or later.
    outdated = prefixed.replace("prefix: x-", "prefix: y-")
    for stale in (outdated, outdated.replace("prefix: y-", "prefix: y-, exclude: [none]")):
        errors = [
            each["error"]["message"] for each in apply(lite, stale, "--prune", code=1)["changes"] if each["error"]
        ]
        assert errors == ["The skill x-a was renamed to y-a. Use that name."]
        assert "y-a" in [each["name"] for each in lite("agent", "show", "bot")["skills"]]


def test_a_mistake_is_refused_with_its_line_before_anything_changes(lite, server, repo):
    source = f"sources:\n  one:\n    url: {repo.url}\n"
    mistakes = [
        (source + "    intervall: 5m", 5, "Did you mean interval?"),
        (source + "    ref: main\n    interval: soon", 6, "not a duration"),
        (source + "    ref:\xa0dev\n    prefix: a-", 5, "Line 5 holds a no-break space"),
        (source + "    reviewers: 99", 5, "whole number"),
        (source + "    allow_large: yes", 5, "true or false"),
        (source + "    owner: @first", 5, "single quotes"),
        (source + "    owner: '@frist'", 5, "Did you mean first?"),
        (source + "    credential: none", 5, "no credential none"),
        (source + "    token_env: ghp_pasted", 5, "not set"),
        (source + "    token: ghp_pasted", 5, "token_env"),
        (source + f"  two: {{url: '{repo.url}'}}", 5, "same repository"),
        (source + "policy: {sources: {allow: [git.acme.example]}}", 4, "policy"),
        (source.replace("://", "://ann:ghp_pasted@"), 4, "holds a secret"),
        ("sources:\n  one:\n  url: x", 3, "no url"),
        ("agents:\n  bot:\n    skills:\n      - nope", 5, "no skill nope"),
        ("agents:\n  bot:\n    channel: prod", 4, "no channel prod"),
        ("agents:\n  bot:\n    editors: [nobody]", 4, "no user nobody"),
        ("agents:\n  bot:\n    patterns: [a_b]", 4, "no pattern"),
        ("agents:\n  bot:\n  aide:\n    supervisor: bot\n    tags: [a]", 6, "Move this to bot"),
        ("channels: {prod: }\nagents:\n  bot: {channel: PROD}", 4, "Did you mean prod?"),
        ("channels:\n  library:", 3, "no channel has that name"),
        ("policy:\n  review:\n    reviewers: many", 4, "whole number"),
    ]
    lite("user", "add", "olive")
    before = lite.dump()
    for text, line, cause in mistakes:
        error = apply(lite, "teams: {first: {members: [olive]}}\n" + text, code=1)["error"]
        assert error["code"] == "invalid_settings", text
        assert error["message"].startswith(f"Line {line} of the settings file"), error
        assert cause in error["message"]
        assert "ghp_pasted" not in error["message"]
    assert "Markdown fence" in apply(lite, "```yaml\nagents:\n```", code=1)["error"]["message"]
    assert "is empty" in apply(lite, "# Nothing", "--prune", code=1)["error"]["message"]
    assert "over 4 MiB" in apply(lite, "#" * (5 << 20), code=1)["error"]["message"]
    assert (lite.dump(), server.requests) == (before, [])


def test_an_unchanged_file_of_500_sources_makes_no_request(lite, server, repo):
    lite("connect", repo.url)
    with lite.workspace() as workspace, workspace.db.write() as session:
        first = dict(session.execute(select(Source.__table__)).mappings().one())
        copies = [
            first | {key: first[key].replace("skills", f"kit-{number}") for key in ("name", "url", "repository")}
            for number in range(499)
        ]
        session.execute(insert(Source.__table__), [copy | {"id": None} for copy in copies])
    text = lite("config", "export", "-")["text"]
    assert len(yaml.safe_load(text)["sources"]) == 500
    server.requests.clear()
    assert apply(lite, text, "--prune")["changes"] == []
    assert len(apply(lite, text.replace("ref: main", "cooldown: 1d", 3))["changes"]) == 3
    assert server.requests == []


def test_a_source_is_read_over_ssh_with_the_key_in_a_variable(lite, sshd):
    repo = sshd.repo("skills", skill("a"))
    lite.env["DEPLOY_KEY"] = Path(sshd.deploy_key()).read_text()
    text = f"sources:\n  one: {{url: '{repo.url}', ssh_key_env: DEPLOY_KEY, host_key: '{sshd.fingerprint}'}}"
    assert told(apply(lite, text)) == [("source", "one", "create", "done")]
    exported = lite("config", "export", "-")["text"]
    assert (sshd.fingerprint in exported, "PRIVATE" in exported) == (True, False)
    assert apply(lite, text, "--prune")["changes"] == apply(lite, exported, "--prune")["changes"] == []


def test_the_server_queues_sources_and_reads_no_variable(lite, server, repo):
    text = f"sources:\n  one: {{url: '{repo.url}'}}\nagents:\n  bot: {{skills: [a]}}"
    with closing(Web(lite)) as web, mock.patch.dict(os.environ, FORGE_TOKEN="the-servers-own"):
        admin = web.user("ada", "admin")
        refusals = [
            admin.send("POST", "/api/v1/config/apply", json={"text": text.replace("'}", f"', token_env: {name}}}")})
            for name in ("FORGE_TOKEN", "NOT_SET")
        ]
        assert refusals[0].text == refusals[1].text
        assert "only the command line reads variables" in refusals[0].text

        first = admin.api("POST /config/apply", {"text": text})
        assert [each["status"] for each in first["changes"]] == ["queued", "done", "waiting"]
        assert admin.api("POST /config/apply", {"text": text})["changes"][0] == first["changes"][0]
        assert server.requests == []
        Crank(web.workspace).drain()

        page = admin.submit("/config", text=text)
        assert "Agent bot: enable a" in text_of(page).replace(" :", ":")
        plan = re.search(r'name="plan" value="(\w+)"', page.text)[1]
        stale = {"text": text.replace("[a]", "[b]"), "plan": plan}
        assert admin.refused("POST /config/apply", stale)["code"] == "stale_plan"
        assert "The result" in text_of(admin.submit("/config", text=text, plan=plan))
        assert admin.api("POST /config/apply", {"text": text, "prune": True})["changes"] == []
        assert admin.page("/config/skillpin.yaml").text == admin.api("GET /config")["text"]
        assert admin.api("GET /config/schema") == SCHEMA


def test_the_published_schema_is_that_of_the_reader(lite):
    assert lite("config", "schema") == SCHEMA, "Write it anew: skillpin config schema"
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    example = re.search("```yaml\n(.*?)```", (DOCS / "guides/settings-file.md").read_text(), re.DOTALL)[1]
    jsonschema.validate(yaml.safe_load(example), SCHEMA)
    for wrong in ("sources: {a: {}}", "agents: {a: {skill: []}}", "policy: {review: {first_import: some}}"):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(yaml.safe_load(wrong), SCHEMA)
        assert apply(lite, wrong, code=1)["error"]["code"] == "invalid_settings"
