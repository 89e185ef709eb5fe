"""MCP, through the SDK's own client."""

import base64
import json
import subprocess
from contextlib import closing

import pytest
import yaml
from mcp import MCPError

from tests.support.app import COMMAND
from tests.support.generated import many_skills
from tests.support.mcp import over_http, over_stdio
from tests.support.repos import skill
from tests.support.waiting import PATIENCE
from tests.support.web import Web

LOOSE = "---\nname: Loose Ends\ndescription: Use when: things dangle\nlicense: MIT\n---\n\nTie them.\n"
PHOTO = b"\x89PNG\r\n\x1a\n\0\0\xff"
FILES = skill("bake", "Preheat the oven.") | {
    "skills/bake/references/über 100% #1?.md": "Gas mark four.\r\n",
    "skills/bake/photo.png": PHOTO,
    "skills/bake/long.txt": "0123456789" * 7000,
    "skills/loose/SKILL.md": LOOSE,
    "outside.txt": "Not of any skill.",
}


@pytest.fixture
def library(lite, server):
    lite("connect", server.repo("acme/skills", FILES).url)
    return lite


def token_of(app, *flags):
    app("user", "add", "ann")
    return app("token", "create", "ann", *flags)["token"]


def inside(web, token, query="", **options):
    return over_http(f"http://127.0.0.1/mcp{query}", token, web.asgi, **options)


@pytest.fixture
def mcp(library):
    with closing(Web(library)) as web, inside(web, token_of(library)) as mcp:
        yield mcp


def error_of(call, *args, **options):
    with pytest.raises(MCPError) as caught:
        call(*args, **options)
    return caught.value.code


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_client_lists_searches_and_reads(library, serve, transport, mode):
    if transport == "stdio":
        connection = over_stdio(library, mode=mode)
    else:
        connection = over_http(f"{serve(library).url}/mcp", token_of(library), mode=mode)
    with connection as mcp:
        tools = {tool.name: tool for tool in mcp.list_tools().tools}
        assert list(tools) == ["skill", "skill_read", "skill_search", "skill_propose"]
        assert "- bake: Use for bake." in tools["skill"].description
        assert mcp.texts("skill") == ["- bake: Use for bake.\n- loose-ends: Use when: things dangle"]
        assert json.loads(*mcp.texts("skill_search", query="gas marks")) == library("search", "gas marks")
        assert mcp.found("gas marks") == ["bake"]
        instructions, files = mcp.texts("skill", name="bake")
        assert (instructions, "- photo.png (11 " in files) == (FILES["skills/bake/SKILL.md"], True)
        assert mcp.texts("skill_read", name="bake", path="references/über 100% #1?.md") == ["Gas mark four.\r\n"]
        first = mcp.list_resources().resources[0]
        assert (first.uri, mcp.read_resource(first.uri).contents[0].text) == ("skill://bake/SKILL.md", instructions)
        if mode == "auto":
            assert mcp.names() == ["bake", "loose-ends"]


def test_every_file_of_an_entry_passes_the_clients_check(mcp):
    entry = mcp.get_skill("skill://bake/SKILL.md").skill
    assert entry == mcp.list_skills().skills[0]
    stored = [value.encode() if isinstance(value, str) else value for key, value in FILES.items() if "bake/" in key]
    assert sorted(mcp.read_file(entry, file.uri).content for file in entry.resources) == sorted(stored)


def test_the_extension_serves_strict_frontmatter_and_the_tools_what_is_stored(mcp):
    entry = mcp.get_skill("skill://loose-ends/SKILL.md").skill
    _, head, body = mcp.read_file(entry).text.split("---\n")
    wanted = {"name": "loose-ends", "description": "Use when: things dangle", "license": "MIT"}
    assert (entry.frontmatter, yaml.safe_load(head), body) == (wanted, wanted, "\nTie them.\n")
    assert mcp.texts("skill", name="loose-ends") == [LOOSE]


def test_a_binary_file_comes_as_bytes_and_a_long_one_in_parts(mcp):
    (block,) = mcp.call_tool("skill_read", {"name": "bake", "path": "./photo.png"}).content
    assert (base64.b64decode(block.resource.blob), block.resource.mime_type) == (PHOTO, "image/png")
    first, advice = mcp.texts("skill_read", name="bake", path="long.txt")
    (rest,) = mcp.texts("skill_read", name="bake", path="long.txt", offset=len(first))
    assert (first + rest, f"offset {len(first)}" in advice) == (FILES["skills/bake/long.txt"], True)
    assert "smaller offset" in mcp.refused("skill_read", name="bake", path="long.txt", offset=70_001)


def test_no_path_leaves_a_skill(mcp):
    paths = ["../loose/SKILL.md", "../../outside.txt", "/outside.txt", "..%2Floose%2FSKILL.md", "references", "\0"]
    for path in paths:
        assert "has no file" in mcp.refused("skill_read", name="bake", path=path)
        assert error_of(mcp.read_resource, f"skill://bake/{path}") == -32602
    for uri in ("skill://bake", "skill://bake/references/SKILL.md", "other://bake/SKILL.md", "skill://x/SKILL.md"):
        assert (error_of(mcp.read_resource, uri), error_of(mcp.get_skill, uri)) == (-32602, -32602)


def test_mistakes_are_explained(mcp):
    assert "No skill 'bak'" in mcp.refused("skill", name="bak")
    assert "path: Field required" in mcp.refused("skill_read", name="bake")
    assert "limit: Input should be" in mcp.refused("skill_search", query="oven", limit=0)
    assert "cursor" in mcp.refused("skill", cursor="nonsense")
    assert (error_of(mcp.call_tool, "bake", {}), error_of(mcp.list_skills, cursor="nonsense")) == (-32602, -32602)


def test_an_agent_reads_only_its_own_set(connected, web):
    for agent, name in (("one", "a"), ("two", "b")):
        connected("agent", "create", agent)
        connected("agent", "enable", agent, name)
    token = connected("token", "create", "--agent", "one")["token"]
    for connection in (
        inside(web, token),
        inside(web, token_of(connected), "?agent=one"),
        over_stdio(connected, "--agent", "one"),
    ):
        with connection as mcp:
            assert (mcp.names(), mcp.found("work"), mcp.texts("skill")) == (["a"], ["a"], ["- a: Use for a."])
            assert [resource.name for resource in mcp.list_resources().resources] == ["a"]
            assert "Use for b" not in mcp.list_tools().model_dump_json()
            assert mcp.refused("skill", name="b") == mcp.refused("skill", name="z").replace("'z'", "'b'")
            assert "No skill" in mcp.refused("skill_read", name="b", path="SKILL.md")
            assert {error_of(call, "skill://b/SKILL.md") for call in (mcp.read_resource, mcp.get_skill)} == {-32602}
    assert web.stranger(token).send("POST", "/mcp?agent=two", json={}).status_code == 403


def test_a_proposal_is_served_only_once_a_person_applies_it(app, web):
    wording = {"name": "brew", "description": "For tea.", "instructions": "Steep it."}
    with inside(web, token_of(app)) as mcp:
        made = mcp.call_tool("skill_propose", wording | {"reason": "Asked twice."}).structured_content
        assert (made["state"], made["proposer"], made["reason"], mcp.names()) == ("pending", "ann", "Asked twice.", [])
        app("proposal", "apply", made["id"])
        assert "named brew already" in mcp.refused("skill_propose", **wording)
        assert "no instructions" in mcp.refused("skill_propose", name="pour", description="Pour.", instructions=" ")
        (hit,) = mcp.call_tool("skill_search", {"query": "steep"}).structured_content["hits"]
        change = mcp.call_tool("skill_propose", wording | {"instructions": "Wait.", "base": hit["digest"]})
        assert mcp.texts("skill", name="brew")[0].endswith("Steep it.\n")
        app("proposal", "apply", change.structured_content["id"])
        assert mcp.texts("skill", name="brew")[0].endswith("Wait.\n")


def test_an_agent_proposes_under_its_own_name_unless_it_may_only_read(lite):
    wording = {"name": "brew", "description": "For tea.", "instructions": "Steep it."}
    lite("agent", "create", "one")
    with over_stdio(lite, "--agent", "one", "--read-only") as mcp:
        assert "skill_propose" not in [tool.name for tool in mcp.list_tools().tools]
        assert "read-only" in mcp.refused("skill_propose", **wording)
    with over_stdio(lite, "--agent", "one") as mcp:
        assert mcp.call_tool("skill_propose", wording).structured_content["proposer"] == "(agent one)"


def test_a_large_library_is_paged_and_kept_out_of_the_prompt(app, web, server):
    app("connect", server.repo("acme/skills", many_skills(410, kilobytes=1)).url)
    with inside(web, token_of(app)) as mcp:
        with web.queries() as queries:
            assert mcp.names() == sorted(app.pins())
        assert len(queries) < 60
        assert len(mcp.list_tools().tools[0].description) < 500
        _, more = mcp.texts("skill")
        assert mcp.texts("skill", cursor=more.split()[-1])[0].startswith("- skill-00100: ")


def test_http_needs_a_token_that_still_stands(library):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    with closing(Web(library)) as web:
        person = web.stranger(token_of(library))
        assert person.send("POST", "/mcp", json=ping).json()["result"] == {}
        assert (
            person.send("POST", "/mcp", content=b"{", headers={"Content-Type": "application/json"}).status_code == 400
        )
        assert person.send("GET", "/mcp").status_code == 405
        library("token", "revoke", library("token", "list")["tokens"][0]["id"])
        for caller in (person, web.stranger()):
            response = caller.send("POST", "/mcp", json=ping)
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_stdio_refuses_an_unknown_agent_and_ends_with_its_input(lite):
    assert lite.refused("mcp", "--agent", "nobody")["code"] == "agent_not_found"
    done = subprocess.run([*COMMAND, "mcp"], env=lite.environment, input=b"", capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
