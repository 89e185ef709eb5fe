"""What a model is told about the library before it calls any tool."""

import pytest

from tests.support.mcp import over_stdio


@pytest.mark.parametrize(
    ("count", "description", "is_named"),
    [(10, "Use for tea. " * 40, True), (15, "\u8336" * 100, True), (100, "Use for tea.", False)],
    ids=["long descriptions", "three bytes a character", "many names"],
)
def test_the_description_fits_in_2_kb_and_leads_to_every_skill(lite, server, count, description, is_named):
    names = [f"brewing-guide-number-{number}" for number in range(count)]
    files = {f"{name}/SKILL.md": f"---\nname: {name}\ndescription: {description}\n---\n\nBrew.\n" for name in names}
    lite("connect", server.repo("acme/skills", files).url)
    with over_stdio(lite) as mcp:
        tools = {tool.name: tool for tool in mcp.list_tools().tools}
    assert max(len(tool.description.encode()) for tool in tools.values()) <= 2000
    for word in names if is_named else ["skill_search", "Without a name, this lists"]:
        assert word in tools["skill"].description
    assert tools["skill"].meta == tools["skill_search"].meta == {"anthropic/alwaysLoad": True}
