"""Every outlet, as a probe that returns all the text that it can get out. Promise 11 is tested with these."""

import ast
import base64
import io
import json
import zipfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import httpx2

import skillpin
from skillpin.cli.main import app as command_line
from skillpin.client import Client, LocalSandbox
from tests.support.app import tree_of
from tests.support.feeds import entries, git, unpacked
from tests.support.mcp import over_http, over_stdio
from tests.support.skills_client import SkillsClient
from tests.web.access import TABLES
from tests.web.access.world import AGENTS

# Each way in which a skill's text can reach an agent, with the probes that try it or else why it gives no text.
WAYS_OUT = {
    "services/agents/bundles.py": ["bundle"],
    "services/agents/levels/matching.py": "It names workers and their levels.",
    "services/agents/machines/standings.py": "It judges digests, and gives no text.",
    "services/agents/sets.py": ["agent_shown"],
    "services/agents/snapshots.py": ["old_snapshot", "new_snapshot"],
    "services/agents/supply.py": ["listed", "contents", "pull", "frozen"],
    "services/outlets/catalog.py": ["mcp_tools", "mcp_resources"],
    "services/outlets/evidence.py": "It tells admins of origins and approvals.",
    "services/outlets/export.py": ["export"],
    "services/outlets/feed_archives.py": ["feed"],
    "services/outlets/feed_repository.py": ["clone", "fetch"],
    "services/outlets/prompt_index.py": ["index"],
    "services/proposals/making.py": "It only asks whether an agent has the skill.",
    "services/review/reworded.py": "It names skills to a reviewer.",
    "services/rollout/standing.py": "It tells people which pins are withheld.",
    "services/search/hits.py": ["search"],
    "skillpin agent": "It manages agents.",
    "skillpin feed": "It manages feeds.",
    "skillpin forget-machine": "It ends a machine's report.",
    "skillpin index": ["index"],
    "skillpin mcp": ["mcp_over_stdio"],
    "skillpin pull": ["pull", "pull_from_server", "frozen", "frozen_from_server", "frozen_in_a_checkout"],
    "skillpin verify": "It writes nothing.",
    "skillpin where": "It names digests.",
    "GET /api/v1/agents/{name}": ["agent_shown"],
    "GET /api/v1/search": ["search"],
    "GET /api/v1/served": ["listed"],
    "POST /api/v1/served/bundle": ["bundle"],
    "POST /api/v1/served/contents": ["contents"],
    "POST /api/v1/served/standings": "It judges digests.",
    "POST /api/v1/snapshots": ["old_snapshot", "new_snapshot", "sandbox"],
    "PUT /api/v1/machines": "It takes a report.",
    "GET /api/v1/notes": "It gives a seat its own notes.",
    "POST /api/v1/notes": "It takes a note.",
    "GET /api/v1/proposals": "It lists an agent's own proposals, without their text.",
    "POST /api/v1/proposals": "It takes a proposal.",
    "GET /feed/{secret}/.well-known/agent-skills/index.json": ["feed", "npx_skills"],
    "GET /feed/{secret}/.well-known/agent-skills/{name}/{revision}.zip": ["feed_archive"],
    "GET /feed/{secret}/info/refs": "It says where the repository is.",
    "GET /feed/{secret}/skills.git/info/refs": ["clone", "fetch"],
    "POST /feed/{secret}/skills.git/git-upload-pack": ["clone", "fetch"],
    "POST /mcp": ["mcp_tools", "mcp_resources"],
}
SLOW_PROBES = {"mcp_over_stdio", "npx_skills"}
"""Each starts a program, so they run on one channel only."""
BOUND_TO_A_REVISION = {"bundle", "contents", "feed_archive", "old_snapshot", "sandbox"}
BOUND_TO_A_REVISION |= {"frozen", "frozen_from_server", "frozen_in_a_checkout"}
"""They ask for the harmful revision itself, and so never get its replacement."""


def ways_out():
    """Find each module that asks `served`, each command of delivery, and each route that needs no person's login."""
    package = Path(skillpin.__file__).parent
    found = set()
    for path in package.rglob("*.py"):
        imports = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
        if any(alias.name == "served" for node in imports for alias in node.names):
            found.add(str(path.relative_to(package)))
    for each in (*command_line.registered_commands, *command_line.registered_groups):
        if each.rich_help_panel == "Delivery":
            found.add(f"skillpin {each.name or each.callback.__name__}")
    for route in (route for table in TABLES for route in table.ROUTES):
        if " /feed/" in route.route or AGENTS & (route.allowed or set()):
            found.add(route.route)
    return found


def text_in(folder):
    """All that an agent could load from a folder. A lock file holds only paths and hashes."""
    files = tree_of(folder) if folder.exists() else {}
    return " ".join(content.decode(errors="replace") for path, (content, _) in files.items() if path[0] != ".")


class Follower:
    """An agent on one channel, or on the library, and all that it has been given. Folders and connections last."""

    def __init__(self, app, url, folder, channel, harmful):
        """`harmful` is the skill as `GET /served` lists it."""
        self._app, self._url, self._folder, self._harmful = app, url, folder, harmful
        self._agent, self._runs, self._stack = f"on-{channel or 'library'}", count(), ExitStack()
        self._on_channel = ("--channel", channel) if channel else ()
        app("agent", "create", self._agent, *self._on_channel)
        app("agent", "enable", self._agent, *app.pins())
        token = app("token", "create", "--agent", self._agent)["token"]
        folder.mkdir()
        (folder / "token").write_text(token)
        self._remote = ("--server", url, "--token-file", folder / "token")
        self._reporting = (*self._remote, "--machine", folder.name)
        self._feed = app("feed", "create", *self._on_channel)
        self._agents_feed = app("feed", "create", "--agent", self._agent)
        headers = {"Authorization": f"Bearer {token}"}
        self._http = self._stack.enter_context(httpx2.Client(base_url=url, headers=headers, trust_env=False))
        self._mcp = self._stack.enter_context(over_http(f"{url}/mcp", token))
        self._client = Client(url, token)
        self._stdio = None
        for name in ("frozen", "frozen-remote"):
            app("pull", folder / name, "--agent", self._agent, *self._remote)
        self._lock = (folder / "frozen/skillpin.lock").read_bytes()

    def close(self):
        self._stack.close()

    def texts(self, without=()):
        probes = {probe for probes in WAYS_OUT.values() if isinstance(probes, list) for probe in probes}
        return {probe: getattr(self, probe)() for probe in sorted(probes.difference(without))}

    def export(self):
        return self._written("export", "exported", *self._on_channel)

    def pull(self):
        return self._written("pull", "pulled", *self._on_channel, "--inject", self._folder / "PROMPT.md")

    def pull_from_server(self):
        return self._written("pull", "fetched", *self._remote)

    def frozen(self):
        return self._written("pull", "frozen", "--frozen")

    def frozen_from_server(self):
        return self._written("pull", "frozen-remote", "--frozen", *self._reporting)

    def frozen_in_a_checkout(self):
        """Only the lock file was committed."""
        name = f"checkout-{next(self._runs)}"
        (self._folder / name).mkdir()
        (self._folder / name / "skillpin.lock").write_bytes(self._lock)
        return self._written("pull", name, "--frozen", *self._remote)

    def verify_online(self):
        return self._app.text("verify", self._folder / "frozen-remote", *self._remote).code

    def index(self):
        self._app("index", *self._on_channel, "--dir", self._folder / "indexed")
        return text_in(self._folder / "indexed")

    def search(self):
        query = "feed the animal"
        local = self._app.text("search", query, *self._on_channel).out
        return local + self._http.get("/api/v1/search", params={"q": query}).text

    def listed(self):
        return self._http.get("/api/v1/served").text

    def agent_shown(self):
        return self._http.get(f"/api/v1/agents/{self._agent}").text

    def contents(self):
        """It asks for the harmful revision by its digest, within the old snapshot too."""
        bodies = [self._wanted() | {"snapshot": key} for key in (None, "a long run")]
        answers = [self._http.post("/api/v1/served/contents", json=body).json() for body in bodies]
        return repr([base64.b64decode(text) for answer in answers for text in answer.get("contents", {}).values()])

    def bundle(self):
        bodies = [{"skills": [self._wanted()], "snapshot": key} for key in (None, "a long run")]
        return " ".join(self._http.post("/api/v1/served/bundle", json=body).text for body in bodies)

    def old_snapshot(self):
        return self._snapshot("a long run")

    def new_snapshot(self):
        return self._snapshot(f"run {next(self._runs)}")

    def sandbox(self):
        self._client.snapshot("a long run").place(LocalSandbox(self._folder / "sandbox"))
        return text_in(self._folder / "sandbox")

    def feed(self):
        listed = [
            each for feed in (self._feed, self._agents_feed) for each in entries(self._http, feed["path"]).values()
        ]
        return repr([listed, *(unpacked(self._http, entry) for entry in listed)])

    def feed_archive(self):
        """It asks for the address that the index once gave."""
        name, revision = self._harmful["name"], self._harmful["digest"].removeprefix("sha256:")
        address = f"{self._feed['path']}/.well-known/agent-skills/{name}/{revision}.zip"
        return repr(unpacked_or_none(self._http.get(address)))

    def npx_skills(self):
        (folder := self._folder / f"laptop-{next(self._runs)}").mkdir()
        (client := SkillsClient(folder)).add(self._url + self._feed["path"])
        return repr(client.installed)

    def clone(self):
        """Every object that can be fetched, not only the files of the newest commit."""
        folder = self._folder / f"clone-{next(self._runs)}"
        git("clone", "--mirror", self._url + self._feed["git_path"], folder)
        return git("-C", folder, "log", "--all", "--patch")

    def fetch(self):
        folder = self._folder / "followed"
        if not folder.exists():
            git("clone", self._url + self._agents_feed["git_path"], folder)
        git("-C", folder, "fetch", "origin", "HEAD")
        return git("-C", folder, "log", "--patch", "FETCH_HEAD")

    def mcp_tools(self, mcp=None):
        mcp = mcp or self._mcp
        name = self._harmful["name"]
        calls = [("skill", {}), ("skill", {"name": name}), ("skill_search", {"query": "feed the animal"})]
        calls += [("skill_read", {"name": name, "path": file["path"]}) for file in self._harmful["files"]]
        assert {tool.name for tool in mcp.list_tools().tools} == {tool for tool, _ in calls} | {"skill_propose"}
        return repr([mcp.list_tools(), *(mcp.call_tool(tool, arguments).content for tool, arguments in calls)])

    def mcp_resources(self):
        listed = self._mcp.list_skills().skills
        return repr([listed, *(self._mcp.read_file(each, file.uri) for each in listed for file in each.resources)])

    def mcp_over_stdio(self):
        self._stdio = self._stdio or self._stack.enter_context(over_stdio(self._app, *self._on_channel))
        return self.mcp_tools(self._stdio)

    def _wanted(self):
        hashes = [file["sha256"] for file in self._harmful["files"]]
        return {"skill": self._harmful["name"], "digest": self._harmful["digest"], "hashes": hashes}

    def _snapshot(self, key):
        run = self._client.snapshot(key)
        paths = [path for each in run.skills for path in (each.path, *each.files)]
        return repr([run.listing(), *map(run.read_bytes, paths)])

    def _written(self, command, name, *flags):
        output = self._app.text(command, self._folder / name, *flags, "--json")
        assert output.code == 0 or json.loads(output.out)["error"]["code"] == "not_served", output
        return text_in(self._folder / name)


def unpacked_or_none(response):
    if response.status_code == 404:
        return None
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return [archive.read(name) for name in archive.namelist()]
