"""The tools. Each is the model of its arguments, and its docstring is what the agent reads."""

import inspect
import json
from abc import abstractmethod
from typing import Annotated, Any, ClassVar

from mcp import types
from pydantic import BaseModel, ConfigDict, Field

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.units import format_size
from skillpin.domain.review.diff import as_text
from skillpin.domain.skill.local_skill import Wording
from skillpin.domain.skill.revision import is_code
from skillpin.mcp.files import contents_of, uri_of
from skillpin.mcp.reader import Reader
from skillpin.services.core.paging import Page, Window
from skillpin.services.outlets import catalog
from skillpin.services.proposals.making import propose
from skillpin.services.search import MOST_HITS, search

_MAX_READ_CHARACTERS = 60_000
# Claude Code cuts a tool's description at 2 KB.
_MAX_DESCRIPTION_BYTES = 2000
_MAX_NAMES_LISTED = 400
_SHORT_DESCRIPTION = 80
_PAGE_SIZE = 100

SkillName = Annotated[str, Field(description="The skill's name.")]


class Tool(BaseModel):
    """The base of all tools. A subclass declares its arguments as fields, and does its work in `run`."""

    model_config = ConfigDict(extra="forbid")

    tool_name: ClassVar[str]
    writes: ClassVar[bool] = False
    always_loaded: ClassVar[bool] = False
    """Whether Claude Code is asked to show the tool from the start. It hides the others until they are searched for."""

    @classmethod
    def describe(cls, reader: Reader) -> str:
        """Return the description that the agent reads: the docstring, on one line."""
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split())

    @abstractmethod
    def run(self, reader: Reader) -> types.CallToolResult:
        """Carry out the call with the validated arguments."""


class LoadSkill(Tool):
    """Load a skill: its SKILL.md and the list of its other files. When a skill fits the task, load it first and
    follow it. Without a name, this lists the skills."""

    tool_name = "skill"
    always_loaded = True
    name: SkillName = ""
    cursor: Annotated[str, Field(description="To go on with a list, the cursor that it ended with.")] = ""

    @classmethod
    def describe(cls, reader: Reader) -> str:
        """Add as full a list of the skills as fits. If not even their names do, say how to reach them all."""
        introduction = super().describe(reader)
        page = catalog.list_offers(
            reader.workspace, reader.actor, Window(_MAX_NAMES_LISTED), agent=reader.agent, channel=reader.channel
        )
        if page and not page.next_cursor:
            for listing in (_listing(page), _listing(page, _SHORT_DESCRIPTION), " ".join(offer.name for offer in page)):
                description = f"{introduction}\n\nSkills:\n{listing}"
                if len(description.encode()) <= _MAX_DESCRIPTION_BYTES:
                    return description
        return f"{introduction} Before a task, find the skills for it with skill_search, which covers them all."

    def run(self, reader: Reader) -> types.CallToolResult:
        """Return the named skill's SKILL.md and its other files' names, or a page of the list of skills."""
        if not self.name:
            page = catalog.list_offers(
                reader.workspace,
                reader.actor,
                Window(_PAGE_SIZE, self.cursor),
                agent=reader.agent,
                channel=reader.channel,
            )
            more = [f"There are more. Call skill with the cursor {page.next_cursor}"] if page.next_cursor else []
            return text_result(_listing(page) or "No skill is served here yet.", *more)
        reading = catalog.read_stored(
            reader.workspace, reader.actor, self.name, agent=reader.agent, channel=reader.channel
        )
        result = _file_result(self.name, reading, 0)
        others = [f"- {file.path} ({format_size(file.size)})" for file in reading.files if file != reading.file]
        if others:
            result.content += text_result("\n".join([f"Other files of {self.name}, for skill_read:", *others])).content
        return result


class ReadFile(Tool):
    """Read one file of a skill, such as a reference or a script that its instructions point to."""

    tool_name = "skill_read"
    name: SkillName
    path: Annotated[str, Field(description="Relative to the skill's folder, such as references/api.md.")]
    offset: Annotated[int, Field(ge=0, description="The character to begin at, in a long file.")] = 0

    def run(self, reader: Reader) -> types.CallToolResult:
        """Return the file, or the part of it that begins at the offset."""
        reading = catalog.read_stored(
            reader.workspace, reader.actor, self.name, self.path, agent=reader.agent, channel=reader.channel
        )
        return _file_result(self.name, reading, self.offset)


class Search(Tool):
    """Find the skills for a task, by searching their instructions and files. The best come first, each with
    fragments that give a path and a line."""

    tool_name = "skill_search"
    always_loaded = True
    query: Annotated[str, Field(description="Words, or the task in a sentence.")]
    limit: Annotated[int, Field(ge=1, le=MOST_HITS)] = 5

    def run(self, reader: Reader) -> types.CallToolResult:
        """Return the best hits among the skills that the reader is served."""
        hits = search(reader.workspace, reader.actor, self.query, self.limit, reader.agent, reader.channel)
        return json_result({"hits": hits})


class Propose(Tool):
    """Propose a new skill, or a change to one that was written in this library. A person reviews it, and no agent
    gets it before that."""

    tool_name = "skill_propose"
    writes = True
    name: Annotated[str, Field(max_length=200, description="Lower-case letters, digits and single hyphens.")]
    description: Annotated[str, Field(description="What it does and when to use it, in up to 1,024 characters.")]
    instructions: Annotated[str, Field(description="All of its Markdown, without frontmatter.")]
    reason: Annotated[str, Field(max_length=2000, description="Why, for the reviewer.")] = ""
    base: Annotated[str, Field(max_length=71, description="For a change: the skill's digest, from skill_search.")] = ""

    def run(self, reader: Reader) -> types.CallToolResult:
        """Put the proposal in the review queue, and return it."""
        wording = Wording(self.name, self.description, self.instructions)
        return json_result(propose(reader.workspace, reader.actor, wording, self.base or None, self.reason or None))


TOOLS: list[type[Tool]] = [LoadSkill, ReadFile, Search, Propose]


def text_result(*texts: str, is_error: bool = False) -> types.CallToolResult:
    """Build a tool's result with one block for each text."""
    return types.CallToolResult(content=[types.TextContent(text=text) for text in texts], is_error=is_error)


def json_result(value: Any) -> types.CallToolResult:
    """Build a tool's result that holds `value` both as structured content and as JSON text."""
    result = text_result(json.dumps(plain(value), ensure_ascii=False))
    result.structured_content = plain(value)
    return result


def _listing(page: Page[catalog.Offer], width: int | None = None) -> str:
    """List the skills, one a line. Each description is shortened to `width` characters, if that is given."""
    lines = []
    for offer in page:
        description = " ".join(offer.description.split())
        if width and len(description) > width:
            description = f"{description[:width]}..."
        lines.append(f"- {offer.name}: {description}")
    return "\n".join(lines)


def _file_result(name: str, reading: catalog.StoredFile, offset: int) -> types.CallToolResult:
    """Return a binary file whole, or a part of a text file that begins at `offset`."""
    path = reading.file.path
    text = as_text(path, reading.content, is_code(reading.file))
    if text is None:
        embedded = types.EmbeddedResource(resource=contents_of(uri_of(name, path), path, reading.content))
        return types.CallToolResult(content=[embedded])
    if offset > len(text):
        return text_result(f"{path} has only {len(text)} characters. Give a smaller offset.", is_error=True)
    end = offset + _MAX_READ_CHARACTERS
    if end >= len(text):
        return text_result(text[offset:])
    return text_result(
        text[offset:end], f"{path} has {len(text)} characters. Go on with skill_read and the offset {end}."
    )
