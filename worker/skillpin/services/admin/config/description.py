"""What a settings file may hold. The reader and the JSON Schema are both made from these classes.

A field that is None was left out of the file.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from skillpin.domain.review.policy import Policy
from skillpin.services.sources.options import Help, SourceSettings, Texts


@dataclass(frozen=True)
class SourceEntry(SourceSettings):
    """A source. Its key in the file is its name."""

    url: Annotated[str, Help("The repository's address, with no token in it.")] = field()
    name: str | None = field(default=None, init=False)
    token_env: Annotated[str | None, Help("The name of a variable that holds its token.")] = None
    username: Annotated[str | None, Help("The user of that token, where it matters.")] = None
    ssh_key_env: Annotated[str | None, Help("The name of a variable that holds its private deploy key.")] = None


@dataclass(frozen=True)
class TeamEntry:
    """A team. Its key in the file is its name."""

    members: Annotated[Texts | None, Help("Users who have an account.")] = None
    aliases: Annotated[Texts | None, Help("The handles that stand for it in CODEOWNERS files.")] = None


@dataclass(frozen=True)
class ChannelEntry:
    """A channel, without its pins. Its key in the file is its name."""

    owners: Annotated[Texts | None, Help("Who promotes to it. Default: each skill's owner.")] = None
    cooldown: Annotated[str | None, Help("How long a revision must have been in the library: 3d or none.")] = None
    required_checks: Annotated[Texts | None, Help("A promotion needs a pass from these checks.")] = None
    min_outcomes: Annotated[str | None, Help("How many outcomes a revision must have first: 50 or none.")] = None
    min_pass_rate: Annotated[str | None, Help("The share of them that must have passed: 90% or none.")] = None


@dataclass(frozen=True)
class AgentEntry:
    """An agent with its set. Its key in the file is its name."""

    supervisor: Annotated[str | None, Help("Makes it a subagent, with that agent's set, editors and channel.")] = None
    code_execution: Annotated[bool | None, Help("Whether it can run scripts. Default: no.")] = None
    editors: Annotated[Texts | None, Help("The users and @teams who may change it, besides admins.")] = None
    channel: Annotated[str | None, Help("The channel that it follows. Default: the library.")] = None
    skills: Annotated[Texts | None, Help("Single skills. Only approved ones are enabled.")] = None
    sources: Annotated[Texts | None, Help("Rules: all approved skills of these sources.")] = None
    tags: Annotated[Texts | None, Help("Rules: all approved skills with one of these tags.")] = None
    patterns: Annotated[Texts | None, Help("Rules: all approved skills whose names match, such as pdf-*.")] = None


@dataclass(frozen=True)
class SettingsFile:
    """The settings of a skillpin library. A part that is left out is neither changed nor pruned."""

    sources: Mapping[str, SourceEntry] | None = None
    teams: Mapping[str, TeamEntry] | None = None
    channels: Mapping[str, ChannelEntry] | None = None
    agents: Mapping[str, AgentEntry] | None = None
    policy: Policy | None = None
