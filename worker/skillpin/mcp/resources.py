"""The skills extension and its resources. Hosts parse SKILL.md strictly, so these serve renditions."""

from mcp import types
from mcp.extensions.skills import types as skills

from skillpin.domain.outlets.rendition import MANIFEST
from skillpin.errors import Refusal
from skillpin.mcp.files import contents_of, parse_uri, uri_of
from skillpin.mcp.reader import Reader
from skillpin.services.core.paging import Window
from skillpin.services.outlets import catalog

_PAGE_SIZE = 100


def list_skills(reader: Reader, params: skills.ListSkillsRequestParams) -> skills.ListSkillsResult:
    """List a page of the served skills, each with its frontmatter and files."""
    page = catalog.list_strict(
        reader.workspace, reader.actor, Window(_PAGE_SIZE, params.cursor), agent=reader.agent, channel=reader.channel
    )
    return skills.ListSkillsResult(skills=list(map(_entry, page)), next_cursor=page.next_cursor)


def get_skill(reader: Reader, params: skills.GetSkillRequestParams) -> skills.GetSkillResult:
    """Return the skill whose SKILL.md has the given URI."""
    name, _ = parse_uri(params.uri)
    if params.uri != uri_of(name, MANIFEST):
        raise Refusal("skill_not_found", f"That is not a skill's URI. Use skill://NAME/{MANIFEST}.")
    skill = catalog.get_strict(reader.workspace, reader.actor, name, agent=reader.agent, channel=reader.channel)
    return skills.GetSkillResult(skill=_entry(skill))


def list_resources(reader: Reader, params: types.PaginatedRequestParams | None) -> types.ListResourcesResult:
    """List each skill's SKILL.md. Its other files are named in its entry, and fit the URI template."""
    window = Window(_PAGE_SIZE, params.cursor if params else None)
    page = catalog.list_offers(reader.workspace, reader.actor, window, agent=reader.agent, channel=reader.channel)
    resources = [
        types.Resource(
            uri=uri_of(offer.name, MANIFEST), name=offer.name, description=offer.description, mime_type="text/markdown"
        )
        for offer in page
    ]
    return types.ListResourcesResult(resources=resources, next_cursor=page.next_cursor)


def list_templates(_reader: Reader, _params: types.PaginatedRequestParams | None) -> types.ListResourceTemplatesResult:
    """List the one URI template, which fits every file of every skill."""
    template = types.ResourceTemplate(uri_template="skill://{name}/{+path}", name="A file of a skill")
    return types.ListResourceTemplatesResult(resource_templates=[template])


def read_resource(reader: Reader, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    """Return the contents of the file that the URI names."""
    name, path = parse_uri(params.uri)
    data = catalog.read_strict(reader.workspace, reader.actor, name, path, agent=reader.agent, channel=reader.channel)
    return types.ReadResourceResult(contents=[contents_of(params.uri, path, data)])


def _entry(skill: catalog.StrictSkill) -> skills.Skill:
    resources = [
        skills.SkillResource(uri=uri_of(skill.name, file.path), digest=f"sha256:{file.sha256}", size=file.size)
        for file in skill.files
    ]
    return skills.Skill(uri=uri_of(skill.name, MANIFEST), frontmatter=skill.frontmatter, resources=resources)
