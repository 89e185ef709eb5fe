"""Planning the policy, the teams and the channels of a settings file."""

import json
from functools import partial
from typing import Any

from skillpin.domain.common.names import check_names
from skillpin.domain.review.outcomes.rates import parse_outcome_count, parse_rate
from skillpin.domain.review.policy import Policy, parse_policy
from skillpin.services.accounts import teams
from skillpin.services.admin.config.description import ChannelEntry, TeamEntry
from skillpin.services.admin.config.plan import REASON, Change, Plan, Step, differences
from skillpin.services.admin.config.present import as_yaml, describe_cooldown, describe_pass_rate
from skillpin.services.core.aliases import clean_aliases, owners_by_handle
from skillpin.services.core.user_names import clean_team_name, find_user
from skillpin.services.library.skills import THE_ADMINS
from skillpin.services.rollout import channels
from skillpin.services.sources.compliance import set_and_check
from skillpin.services.sources.options import parse_cooldown


def plan_policy(plan: Plan) -> Policy:
    """Plan the policy, and return the one that will be in force. A key that the file lacks stays, unless pruned."""
    wanted = plan.file.settings.policy
    present = plan.present.policy
    if wanted is None:
        return present
    before = _by_key(present)
    after = _by_key(wanted)
    after |= {key: value for key, value in before.items() if key not in after if not plan.prunes(f"policy.{key}")}
    if after == before:
        return present
    text = _policy_text(after)
    with plan.file.checking("policy"):
        policy = parse_policy(text)  # It may be too long.
    details = [
        f"{key}: {_policy_value(before.get(key))} -> {_policy_value(after.get(key))}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    run = partial(set_and_check, plan.workspace, plan.actor, text, REASON)
    plan.steps.append(Step(Change("policy", "policy", "edit", details), run))
    return policy


def _by_key(policy: Policy) -> dict[str, Any]:
    """Return the values that a policy sets, under keys such as `review.reviewers`."""
    values: dict[str, Any] = {}
    for part, value in policy.as_json().items():
        values |= {f"{part}.{key}": each for key, each in value.items()} if isinstance(value, dict) else {part: value}
    return values


def _policy_text(values: dict[str, Any]) -> str:
    document: dict[str, Any] = {}
    for path, value in values.items():
        part, _, key = path.partition(".")
        document[part] = document.get(part, {}) | {key: value} if key else value
    return as_yaml(document) if document else ""


def _policy_value(value: object) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def plan_teams(plan: Plan) -> None:
    """Plan the teams. Their names match in any letter case, with or without the @."""
    listed = plan.file.settings.teams
    spellings = {name.lower(): name for name in plan.present.teams}
    names: dict[str, str] = {}
    alias_holders: dict[str, str] = {}
    for key, entry in (listed or {}).items():
        with plan.file.checking("teams", key):
            written = clean_team_name(key).removeprefix("@")
        name = spellings.setdefault(written.lower(), written)
        if names.setdefault(name, key) != key:
            raise plan.file.mistake(("teams", key), f"the team {name} is given twice. Keep one.")
        _plan_team(plan, key, name, entry, alias_holders)
    remove = partial(teams.delete_team, plan.workspace, plan.actor)
    plan.settle_names("team", None if listed is None else names, plan.present.teams, remove)


def _plan_team(plan: Plan, key: str, name: str, entry: TeamEntry, alias_holders: dict[str, str]) -> None:
    present = plan.present.teams.get(name)
    before = present or TeamEntry((), ())
    wanted = []
    for member in entry.members or ():
        with plan.file.checking("teams", key, "members", member):
            wanted.append(find_user(plan.session, member).name)
    with plan.file.checking("teams", key, "aliases"):
        aliases = clean_aliases(entry.aliases or ())
    holders = owners_by_handle(plan.session, aliases.values())
    for alias_key, handle in aliases.items():
        holder = alias_holders.setdefault(alias_key, holders.get(handle, f"@{name}"))
        if holder != f"@{name}":
            message = f"{handle} is an alias of {holder} already. Take it from them first."
            raise plan.file.mistake(("teams", key, "aliases", handle), message)
    # The file's spelling of an alias replaces the stored one.
    former = [handle for alias_key, handle in clean_aliases(before.aliases or ()).items() if alias_key not in aliases]
    members = plan.merged(f"members of the team {name}", before.members, wanted)
    handles = plan.merged(f"aliases of the team {name}", former, aliases.values())
    details = differences(vars(present) if present else {}, {"members": members, "aliases": handles})
    if not present:
        create = partial(teams.create_team, plan.workspace, plan.actor, name, handles, members)
        plan.steps.append(Step(Change("team", name, "create", details), create))
    elif details:
        leaving = sorted(set(present.members or ()) - set(members))
        edit = partial(teams.edit_team, plan.workspace, plan.actor, name, members, leaving, handles)
        plan.steps.append(Step(Change("team", name, "edit", details), edit))


def plan_channels(plan: Plan) -> None:
    """Plan the channels' owners and gates. No pin of a channel moves."""
    listed = plan.file.settings.channels
    for name, entry in (listed or {}).items():
        with plan.file.checking("channels", name):
            channels.require_channel_name(name)
        _plan_channel(plan, name, entry)
    remove = partial(channels.delete_channel, plan.workspace, plan.actor, reason=REASON)
    plan.settle_names("channel", listed, plan.present.channels, remove)
    if len({*plan.present.channels, *(listed or ())}) > channels.MOST_CHANNELS:
        raise plan.file.mistake(("channels",), f"that makes over {channels.MOST_CHANNELS} channels. Delete some first.")


def _plan_channel(plan: Plan, name: str, entry: ChannelEntry) -> None:
    present = plan.present.channels.get(name)
    before = present or ChannelEntry()
    wanted = []
    for owner in entry.owners or ():
        with plan.file.checking("channels", name, "owners", owner):
            wanted.append(owner if owner == THE_ADMINS else plan.person(owner, needs_account=False))
    owners = plan.merged(f"owners of the channel {name}", before.owners, wanted)
    # The admins may always promote, so they are named only where nobody else is.
    owners = [owner for owner in owners if owner != THE_ADMINS] or owners
    with plan.file.checking("channels", name, "cooldown"):
        cooldown = plan.value(f"cooldown of the channel {name}", before.cooldown or "", entry.cooldown, "")
        cooldown = describe_cooldown(parse_cooldown(cooldown))
    with plan.file.checking("channels", name, "required_checks"):
        what = f"required_checks of the channel {name}"
        checks = check_names(plan.value(what, before.required_checks or (), entry.required_checks, ()))
    with plan.file.checking("channels", name, "min_outcomes"):
        outcomes = plan.value(f"min_outcomes of the channel {name}", before.min_outcomes or "", entry.min_outcomes, "")
        outcomes = str(parse_outcome_count(outcomes) or "")
    with plan.file.checking("channels", name, "min_pass_rate"):
        rate = plan.value(f"min_pass_rate of the channel {name}", before.min_pass_rate or "", entry.min_pass_rate, "")
        rate = describe_pass_rate(parse_rate(rate))
    settings = channels.ChannelSettings(owners, cooldown, checks, outcomes, rate)
    details = differences(vars(present) if present else {}, vars(settings))
    if not present:
        create = partial(channels.create_channel, plan.workspace, plan.actor, name, settings)
        plan.steps.append(Step(Change("channel", name, "create", details), create))
    elif details:
        edit = partial(channels.edit_channel, plan.workspace, plan.actor, name, settings)
        plan.steps.append(Step(Change("channel", name, "edit", details), edit))
