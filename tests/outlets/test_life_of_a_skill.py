"""One skill through every state, and its bytes at every outlet."""

from contextlib import ExitStack, closing
from itertools import count
from urllib.parse import unquote

import httpx2

from skillpin.client import Client, LocalSandbox
from tests.support.app import tree_of
from tests.support.feeds import cloned, entries, unpacked
from tests.support.mcp import over_http, over_stdio
from tests.support.repos import skill
from tests.support.skills_client import SkillsClient

WORDS = ("walrus", "heron", "newt")


def revision(name, word):
    """Content by path. The word is in the description and in both files."""
    manifest = f"---\nname: {name}\ndescription: About the {word}.\n---\n\nFeed the {word}.\n"
    return {f"{name}/SKILL.md": manifest.encode(), f"{name}/notes/{word}.txt": f"A {word}\r\n".encode()}


def upstream(files, instead_of=()):
    return {f"skills/{path}": content for path, content in (dict.fromkeys(instead_of) | files).items()}


def on_disk(folder):
    return {path: content for path, (content, _) in tree_of(folder).items() if "/" in path and path[0] != "."}


def in_memory(skills):
    paths = [path for each in skills.skills for path in (each.path, *each.files)]
    return {path.removeprefix(f"{skills.root}/"): skills.read_bytes(path) for path in paths}


class Outlets:
    """Folders and connections last from step to step, so whatever an outlet keeps must follow too."""

    def __init__(self, app, url, folder):
        self._app, self._url, self._folder, self._runs, self._stack = app, url, folder, count(), ExitStack()
        app.env["AGENT_TOKEN"] = token = app("token", "create", "--agent", "keeper")["token"]
        feeds = [app("feed", "create", *flags) for flags in ([], ["--agent", "keeper"])]
        self._feeds, self._git_url = [feed["path"] for feed in feeds], url + feeds[1]["git_path"]
        headers = {"Authorization": f"Bearer {token}"}
        self._http = self._stack.enter_context(httpx2.Client(base_url=url, headers=headers, trust_env=False))
        self._stdio = self._stack.enter_context(over_stdio(app))
        self._remote = self._stack.enter_context(over_http(f"{url}/mcp", token))
        self.client = Client(url, token)

    def close(self):
        self._stack.close()

    def files(self):
        run = self.client.snapshot(f"run {next(self._runs)}")
        run.place(LocalSandbox(self._folder / "sandbox"))
        remote = ("--server", self._url, "--token-env", "AGENT_TOKEN")
        return {
            "export": self._written("export", "exported"),
            "pull": self._written("pull", "pulled", "--inject", self._folder / "PULLED.md"),
            "pull from a server": self._written("pull", "fetched", *remote),
            "snapshot": in_memory(run),
            "sandbox": on_disk(self._folder / "sandbox/skills"),
            "the library's feed": self._feed(self._feeds[0]),
            "the agent's feed": self._feed(self._feeds[1]),
            "the feed's repository": cloned(self._git_url, self._folder / f"clone-{next(self._runs)}"),
            "npx skills": self._installed(),
            "MCP tools over stdio": self._through_tools(self._stdio),
            "MCP tools over HTTP": self._through_tools(self._remote),
            "MCP resources over stdio": self._through_resources(self._stdio),
            "MCP resources over HTTP": self._through_resources(self._remote),
        }

    def words(self):
        """For outlets that quote and describe: which of WORDS they give away."""
        query = " ".join(WORDS)
        self._app("index", "--inject", self._folder / "PROMPT.md")
        texts = {
            "search": self._app.text("search", query).out,
            "search in the API": self._http.get("/api/v1/search", params={"q": query}).text,
            "search in MCP": self._remote.texts("skill_search", query=query)[0],
            "the list in MCP": self._stdio.texts("skill")[0],
            "the client's listing": self.client.snapshot(f"run {next(self._runs)}").listing(),
            "index": (self._folder / "SKILLS_INDEX.md").read_text(),
            "the index of pull": (self._folder / "pulled/SKILLS_INDEX.md").read_text(),
        }
        return {outlet: [word for word in WORDS if word in text] for outlet, text in texts.items()}

    def prompts(self):
        return [(self._folder / name).read_text() for name in ("PROMPT.md", "PULLED.md")]

    def _written(self, command, name, *flags):
        self._app(command, self._folder / name, *flags)
        return on_disk(self._folder / name)

    def _feed(self, path):
        archives = {name: unpacked(self._http, entry) for name, entry in entries(self._http, path).items()}
        return {f"{name}/{path}": content for name, files in archives.items() for path, (content, _) in files.items()}

    def _installed(self):
        """Afresh: this client takes nothing away without asking."""
        (folder := self._folder / f"laptop-{next(self._runs)}").mkdir()
        (client := SkillsClient(folder)).add(self._url + self._feeds[0])
        return client.installed

    def _through_tools(self, mcp):
        """It asks for every file that ever was, not only those that are listed."""
        files = {}
        for path in {path for word in WORDS for path in revision("zoo-keeping", word)} | {"steady/SKILL.md"}:
            name, inside = path.split("/", 1)
            if not (result := mcp.call_tool("skill_read", {"name": name, "path": inside})).is_error:
                files[path] = result.content[0].text.encode()
        return files

    def _through_resources(self, mcp):
        return {
            unquote(file.uri.removeprefix("skill://")): mcp.read_file(entry, file.uri).content
            for entry in mcp.list_skills().skills
            for file in entry.resources
        }


def test_every_outlet_serves_the_pin_and_nothing_else(app, server, serve, tmp_path):
    name, steady = "zoo-keeping", {"steady/SKILL.md": skill("steady")["skills/steady/SKILL.md"].encode()}
    first, second, third = (revision(name, word) for word in WORDS)
    repo = server.repo("acme/skills", upstream(steady))
    app("connect", repo.url)
    app("agent", "create", "keeper")
    app("agent", "enable", "keeper", "steady")

    def push(files, instead_of=()):
        repo.push(upstream(files, instead_of))
        app.sync()

    def expect(state, word):
        assert app.states()[name] == state
        files, words = outlets.files(), outlets.words()
        assert files == dict.fromkeys(files, steady | (revision(name, word) if word else {}))
        assert words == dict.fromkeys(words, [word] if word else [])
        assert [name in prompt for prompt in outlets.prompts()] == [bool(word)] * 2

    def long_run():
        return in_memory(outlets.client.snapshot("a long run"))

    with closing(Outlets(app, serve(app).url, tmp_path)) as outlets:
        push(first)
        expect("current", None)  # It is new, and nobody has approved it.

        app("agent", "enable", "keeper", name)
        original = app.pins()[name]
        push(second, first)
        expect("update", "walrus")

        app.adopt_all()
        expect("current", "heron")
        assert long_run() == steady | second

        app("rollback", name, "--digest", original)
        expect("behind", "walrus")

        push(third, second)
        push({}, third)
        expect("gone", "walrus")

        app("disconnect", "acme/skills")
        expect("detached", "walrus")
        assert long_run() == steady | second

        app("quarantine", name, "--reason", "It bites.")
        expect("detached", None)
        assert long_run() == steady

        app("release", name)
        expect("detached", "walrus")
        assert long_run() == steady  # What it froze is not the pin that was released.
