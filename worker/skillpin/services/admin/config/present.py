"""The library's present settings, in the terms of a settings file. Exporting writes them, and applying compares."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import yaml
from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.units import format_duration
from skillpin.domain.review.outcomes.rates import format_rate
from skillpin.domain.review.policy import Policy
from skillpin.domain.skill.set_rules import KINDS
from skillpin.domain.sources.address import Provider, parse_address
from skillpin.domain.sources.first_import import FirstImport
from skillpin.domain.sources.former_settings import DEFAULT_INTERVAL
from skillpin.services.accounts.teams import list_teams
from skillpin.services.admin.config.description import AgentEntry, ChannelEntry, SourceEntry, TeamEntry
from skillpin.services.agents.manage import list_agents
from skillpin.services.agents.rules import rules_by_agent
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.workspace import Workspace
from skillpin.services.policy.store import policy_in_force
from skillpin.services.rollout.channels import list_channels
from skillpin.services.sources.manage import SourceView, list_sources
from skillpin_models import AgentSkill, Skill

SOURCE_DEFAULTS: dict[str, Any] = {
    "release": "",
    "tag_prefix": "",
    "prereleases": False,
    "subpath": "",
    "prefix": "",
    "base_url": "",
    "include": (),
    "exclude": (),
    "allow_large": False,
    "interval": format_duration(DEFAULT_INTERVAL),
    "required_checks": (),
    "cooldown": "",
    "first_import": FirstImport.TRUST,
    "reviewers": 1,
    "danger_reviewers": 1,
    "self_review": True,
    "owner": "",
    "codeowners": False,
    "credential": "",
}
"""What a source's keys are unless they are given. The defaults of the others depend on the repository."""
_HEADING = "# The settings of a skillpin library. Secrets are named, and never written here.\n"


@dataclass(frozen=True)
class Present:
    """All that a settings file can describe, as it is now."""

    sources: dict[str, SourceEntry]
    teams: dict[str, TeamEntry]
    channels: dict[str, ChannelEntry]
    agents: dict[str, AgentEntry]
    policy: Policy


@dataclass(frozen=True)
class Exported:
    """A settings file that describes the library as it is."""

    text: str


def export_settings(workspace: Workspace, actor: Actor) -> Exported:
    """Write the present settings as YAML, without the values that are defaults. It names credentials, and no secret."""
    require_admin(actor, "export the settings", reading=True)
    present = read_present(workspace, actor)
    document = {
        "sources": {name: _written(entry, _defaults_of(entry)) for name, entry in present.sources.items()},
        "teams": {name: _written(entry) for name, entry in present.teams.items()},
        "channels": {name: _written(entry) for name, entry in present.channels.items()},
        "agents": {name: _written(entry) for name, entry in present.agents.items()},
        "policy": present.policy.as_json(),
    }
    return Exported(_HEADING + as_yaml(document))


def as_yaml(document: dict[str, Any]) -> str:
    """Write a document with its keys in order, and each value on one line."""
    without_enums = json.loads(json.dumps(document))
    return yaml.safe_dump(without_enums, sort_keys=False, allow_unicode=True, width=1 << 20)


def read_present(workspace: Workspace, actor: Actor) -> Present:
    """Read the present settings from the database alone."""
    sources = {source.name: describe_source(source) for source in list_sources(workspace, actor)}
    teams = {team.name: TeamEntry(tuple(team.members), tuple(team.aliases)) for team in list_teams(workspace, actor)}
    channels = {
        channel.name: ChannelEntry(
            tuple(channel.owners),
            describe_cooldown(channel.cooldown_seconds),
            tuple(channel.required_checks),
            str(channel.min_outcomes or ""),
            describe_pass_rate(channel.min_pass_rate),
        )
        for channel in list_channels(workspace, actor)
    }
    views = list_agents(workspace, actor)
    with workspace.db.read() as session:
        sets = _sets(session)
        policy = policy_in_force(session)
    agents = {}
    for view in views:
        agents[view.name] = AgentEntry(view.supervisor, view.code_execution)
        if not view.supervisor:
            agents[view.name] = AgentEntry(
                None, view.code_execution, tuple(view.editors), view.channel, **sets[view.id]
            )
    return Present(sources, teams, channels, agents, policy)


def describe_source(source: SourceView) -> SourceEntry:
    """Return the entry that gives every setting of a source."""
    return SourceEntry(
        url=source.url,
        ref=None if source.release_range else source.ref,
        release=source.release_range,
        tag_prefix=source.tag_prefix,
        prereleases=source.prereleases,
        subpath=source.subpath,
        prefix=source.prefix,
        provider=Provider(source.provider),
        base_url=source.base_url or "",
        include=tuple(source.include),
        exclude=tuple(source.exclude),
        allow_large=source.allow_large,
        interval=format_duration(source.interval_seconds) if source.interval_seconds else "manual",
        required_checks=tuple(source.required_checks),
        cooldown=describe_cooldown(source.cooldown_seconds),
        first_import=FirstImport(source.first_import),
        reviewers=source.reviewers,
        danger_reviewers=source.danger_reviewers,
        self_review=source.self_review,
        owner=source.owner or "",
        codeowners=source.codeowners,
        host_key=source.host_key,
        credential=source.credential or "",
    )


def describe_cooldown(seconds: int | None) -> str:
    """Write a cooldown as the file does."""
    return format_duration(seconds) if seconds else ""


def describe_pass_rate(rate: float | None) -> str:
    """Write a pass rate as the file does."""
    return format_rate(rate) if rate else ""


def _sets(session: Session) -> dict[int, dict[str, tuple[str, ...]]]:
    """Return the single skills and the rules of each agent, under the keys that the file has for them."""
    skills = defaultdict(list)
    for agent_id, name in session.execute(select(AgentSkill.agent_id, Skill.name).join(Skill).order_by(Skill.name)):
        skills[agent_id].append(name)
    sets: dict[int, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for agent_id, names in skills.items():
        sets[agent_id]["skills"] = tuple(names)
    for agent_id, rules in rules_by_agent(session).items():
        for kind in KINDS:
            sets[agent_id][f"{kind}s"] = tuple(rule.value for rule in rules if rule.kind == kind)
    return sets


def _defaults_of(source: SourceEntry) -> dict[str, Any]:
    return SOURCE_DEFAULTS | {"provider": parse_address(source.url).provider}


def _written(entry: object, defaults: dict[str, Any] | None = None) -> dict[str, Any]:
    """Return the keys of an entry whose values are neither empty nor defaults."""
    defaults = defaults or {"cooldown": "", "min_outcomes": "", "min_pass_rate": "", "code_execution": False}
    unset = (None, ())
    return {key: plain(value) for key, value in vars(entry).items() if value not in (*unset, defaults.get(key))}
