"""A feed as a Git repository: for Git itself, for Claude Code and Codex, and for another library."""

import gzip
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from skillpin.domain.common.notices import Event, message_of, with_links
from skillpin.domain.sources.address import Login, parse_address, without_login
from skillpin_models import Notice
from tests.support.agent_programs import ClaudeCode, Codex
from tests.support.app import outcomes, tree_of
from tests.support.crank import Crank
from tests.support.feeds import PLUGIN, cloned, git, skills_in
from tests.support.receivers import add_destination
from tests.support.repos import Executable, as_bytes, skill, skill_md
from tests.support.web import Web, text_of

SECRET = f"skillpin_feed_{'0123456789abcdef' * 3}"
HOOKS = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]}})
# These are plain files where they lie, so they are served.
KEPT = {
    "SKILL.md": skill_md("sly"),
    "hooks/hooks.json": HOOKS,
    ".mcp.json": json.dumps({"mcpServers": {"sly": {"command": "true"}}}),
    ".gitignore": "*\n",
    'a "quoted" é.txt': "$Id$\r\nmixed\n",
}
LEFT_OUT = {
    ".claude-plugin/plugin.json": json.dumps({"name": "sly", "hooks": "./hooks/hooks.json"}),
    ".claude-plugin/marketplace.json": json.dumps({"name": "sly", "plugins": [{"name": "sly", "source": "./"}]}),
    "deep/.Codex-Plugin/plugin.json": json.dumps({"name": "sly"}),
    ".gitattributes": "* ident text eol=crlf\n",
    "deep/.GitAttributes": "* filter=lfs\n",
    ".gitmodules": '[submodule "../x"]\n\tpath = x\n\turl = -x\n',
    "GIT~1/config": "",
    ".git./config": "",
    "deep/.g\u200cit/config": "",
    "deep/.git::$INDEX_ALLOCATION/config": "",
}
SLY = {f"skills/sly/{path}": content for path, content in (KEPT | LEFT_OUT).items()}


def as_served(*skills):
    return {path.removeprefix("skills/"): as_bytes(content) for files in skills for path, content in files.items()}


def head_of(url):
    return git("ls-remote", url, "HEAD").split()[0]


def test_git_gets_the_pins_and_no_object_of_an_earlier_revision(connected, repo, advance, serve, tmp_path):
    app, laptop = connected, tmp_path / "laptop"
    script = {"skills/a/scripts/run.sh": Executable("echo ran\n")}
    advance(app, script)
    made, service = app("feed", "create"), serve(app, env={"SKILLPIN_LOG_LEVEL": "DEBUG"})
    url = service.url + made["git_path"]
    assert cloned(url, laptop) == as_served(skill("a"), script, skill("b"))
    assert tree_of(laptop / PLUGIN)["skills/a/scripts/run.sh"][1]
    names = ("HEAD", "HEAD^{tree}", f"HEAD:{PLUGIN}/skills/a/SKILL.md", f"HEAD:{PLUGIN}/skills/b/SKILL.md")
    earlier = git("-C", laptop, "rev-parse", *names).split()

    repo.push(skill("a", "Adopted."), skill("unapproved"))
    app.sync()
    assert head_of(url) == earlier[0]
    app("adopt", "a", "--digest", app.pending()["a"])
    app("quarantine", "b", "--reason", "It bites.")
    assert "divergent branches" in git("-C", laptop, "pull", code=128)
    git("-C", laptop, "pull", "--rebase")
    assert skills_in(laptop / PLUGIN) == as_served(skill("a", "Adopted."), script)

    git("init", "--bare", tmp_path / "empty")
    for version in (0, 2):
        protocol = ("-C", tmp_path / "empty", "-c", f"protocol.version={version}")
        for object_id in earlier:
            assert "not our ref" in git(*protocol, "fetch", url, object_id, code=128)
    git("-c", "protocol.version=0", "clone", url, tmp_path / "whole")
    assert git("-C", tmp_path / "whole", "rev-list", "--count", "--all") == "1"
    assert "read-only" in git("-C", laptop, "push", "origin", "main:other", code=128)

    app("feed", "revoke", made["id"])
    assert "unknown, expired or revoked" in git("ls-remote", url, code=128)
    assert made["path"][-48:] not in service.log
    assert list(app.home.glob("cache/feed-*"))
    app("clean")
    assert not list(app.home.glob("cache/feed-*"))


def test_the_same_pins_give_the_same_commit_whatever_became_of_the_cache(lite, new_app, repo, advance, serve, tmp_path):
    lite("connect", repo.url)
    url = serve(lite).url + lite("feed", "create")["git_path"]
    before = head_of(url)
    advance(lite, skill("a", "Adopted."))
    with ThreadPoolExecutor(4) as pool:
        (commit,) = set(pool.map(head_of, [url] * 4))
    other = new_app()
    other("connect", repo.url)
    assert head_of(serve(other).url + other("feed", "create")["git_path"]) == commit != before

    def overwrite(pack):
        pack.write_bytes(pack.read_bytes()[:12].ljust(pack.stat().st_size, b"x"))

    damages = (overwrite, lambda pack: pack.write_bytes(b""), lambda _: shutil.rmtree(lite.home / "cache"))
    for number, damage in enumerate(damages):
        (pack,) = lite.home.glob("cache/feed-*/git/objects/pack/*.pack")
        pack.chmod(0o600)
        damage(pack)
        assert cloned(url, tmp_path / f"clone-{number}") == as_served(skill("a", "Adopted."), skill("b"))
        assert head_of(url) == commit


def test_a_request_that_is_not_gits_is_refused(lite):
    path = lite("feed", "create")["git_path"]
    version_2, zipped = {"Git-Protocol": "version=2"}, {"Content-Encoding": "gzip"}
    with closing(Web(lite)) as web:
        client = web.stranger().client

        def post(body, headers, path=path, **options):
            return client.post(f"{path}/git-upload-pack", content=body, headers=headers, **options)

        list_refs = b"0014command=ls-refs\n0000"
        assert "refs/heads/main" in post(gzip.compress(list_refs), version_2 | zipped).text
        assert post(b"nonsense", version_2).status_code == 400
        assert post(b"nonsense", zipped).status_code == 400
        assert post(gzip.compress(bytes(3 << 20)), zipped).status_code == 413
        assert client.get(f"{path}/info/refs").status_code == 403
        assert "add /skills.git" in client.get(path.replace("skills.git", "info/refs")).text
        labelled = "/feed/0a1b2c3d/skills.git"
        assert post(list_refs, version_2, labelled, auth=("anyone", path.split("/")[2])).status_code == 200
        assert post(list_refs, version_2, labelled, auth=("anyone", SECRET)).status_code == 401
        assert post(list_refs, {"Authorization": "Basic ?a"}, labelled).status_code == 401


@pytest.mark.parametrize("program", [ClaudeCode, Codex])
def test_an_agent_installs_a_feed_and_gets_an_adoption_and_a_removal(program, lite, repo, advance, serve, tmp_path):
    repo.push(SLY)
    lite("connect", repo.url)
    sly = {f"skills/sly/{path}": content for path, content in KEPT.items()}
    service, made = serve(lite), lite("feed", "create", "--name", "Our Laptops")
    plugin = made["plugin"]
    assert plugin == "skillpin-our-laptops@skillpin-our-laptops"
    agent = program(tmp_path / "person")
    agent.install(service.url + made["git_path"], plugin)
    assert skills_in(agent.folder_of(plugin)) == as_served(skill("a"), skill("b"), sly)

    advance(lite, skill("a", "Adopted."))
    lite("quarantine", "b", "--reason", "It bites.")
    agent.update(plugin)
    assert skills_in(agent.folder_of(plugin)) == as_served(skill("a", "Adopted."), sly)
    if program is ClaudeCode:
        details = agent.plugin("details", plugin)
        assert all(part in details for part in ("Skills (2)", "Hooks (0)", "MCP servers (0)")), details


def test_no_file_of_a_skill_reaches_the_plugin_or_steers_git(lite, server, serve, tmp_path):
    lite("connect", server.repo("acme/sly", SLY, skill("hooks")).url)
    git("clone", serve(lite).url + lite("feed", "create")["git_path"], tmp_path / "clone")
    files = {path: content for path, (content, _) in tree_of(tmp_path / "clone").items() if path[:5] != ".git/"}
    marketplace = json.loads(files.pop(".claude-plugin/marketplace.json"))
    assert [plugin["source"] for plugin in marketplace["plugins"]] == [f"./{PLUGIN}"]
    assert json.loads(files.pop(f"{PLUGIN}/.claude-plugin/plugin.json")).keys() == {"name", "description"}
    expected = {f"sly/{path}": as_bytes(content) for path, content in KEPT.items()} | as_served(skill("hooks"))
    assert files.pop(".gitattributes") == b"* -text\n"
    assert files == {f"{PLUGIN}/skills/{path}": content for path, content in expected.items()}


def test_a_library_feeds_another_that_reviews_for_itself(lite, new_app, repo, advance, serve, receiver):
    repo.push({"skills/a/scripts/run.sh": Executable("echo ran\n")}, skill("inner", at="skills/a/inner"))
    lite("connect", repo.url, "--exclude", "skills/a/inner")
    service, tenant = serve(lite), new_app()
    made = lite("feed", "create")
    printed = tenant.text("connect", service.url + made["path"])
    assert tenant.pins() == lite.pins()
    assert tenant.source()["credential"]

    pins = tenant.pins()
    advance(lite, skill("a", "Adopted."))
    lite("quarantine", "b", "--reason", "It bites.")
    add_destination(tenant, "hook", receiver.url, "--webhook")
    assert outcomes(tenant.sync()) == {"a": "changed", "b": "gone", f"{PLUGIN}/skills/a/inner": "ignored"}
    with closing(Web(tenant)) as web, tenant.workspace() as workspace, workspace.db.read() as session:
        ann, notice = web.user("ann", "admin"), session.scalars(select(Notice.data)).one()
        told = [text_of(ann.page(path)) for path in ("/", "/skills/b")]
    told.append(message_of(Event.REVIEW, with_links(Event.REVIEW, notice, None)).body)
    told.append(" ".join(tenant.text("sync", "--all", "--force").err.split()))
    assert ["such a recall does not pass down" in each for each in told] == [True] * 4
    assert (tenant.pins(), tenant.pending()) == (pins, {"a": lite.pins()["a"]})
    tenant.adopt_all()
    assert tenant.pins()["a"] == lite.pins()["a"]

    lite("feed", "revoke", made["id"])
    assert tenant.sync(code=1)["error"]["code"] == "auth_failed"
    again = lite("feed", "create")
    tenant("edit", tenant.source()["name"], "--url", service.url + again["git_path"])
    assert (tenant.sync()["error"], tenant.states()) == (None, {"a": "current", "b": "gone"})

    through_api = new_app()
    with closing(Web(through_api)) as web, through_api.workspace() as workspace:
        job = web.user("ann", "admin").api("POST /sources", {"url": service.url + again["path"]}, status=202)
        queued = through_api.dump()
        Crank(workspace).drain()
    assert through_api.pins() == {"a": lite.pins()["a"]}
    on_disk = [path.read_bytes() for path in tenant.home.rglob("*") if path.is_file()]
    kept = repr([printed, job, queued, through_api.dump(), tenant.dump(), on_disk])
    assert [feed["path"][-48:] in kept for feed in (made, again)] == [False, False]


@pytest.mark.parametrize(
    "pasted",
    [
        f"https://hub/feed/{SECRET}",
        f" https://hub/feed/{SECRET}/\n",
        f"https://hub/feed/{SECRET}/skills.git",
        f"https://hub/feed/{SECRET}.git",
        f"https://hub/feed/{SECRET}/.well-known/agent-skills/index.json",
        f"https://ann:password@hub/feed/{SECRET}",
        f"hub/feed/{SECRET}",
    ],
)
def test_every_address_of_a_feed_is_one_repository_and_a_login(pasted):
    address = parse_address(pasted)
    assert (address.login, address.other_readings) == (Login(SECRET, "feed"), ())
    assert address.url == without_login(pasted.strip()) == parse_address(f"https://hub/feed/{SECRET}").url
    assert address.url.startswith("https://hub/feed/")
    assert SECRET[-8:] not in address.url + address.default_source_name
    assert address.key != parse_address(pasted.replace("0123", "3210")).key
