"""What the readers report: a line, and the rule that says what it does. Powers and findings are both made from it."""

import re
from typing import NamedTuple

from skillpin.domain.common.text import storable, visible

MOST_LISTED = 10_001
"""How much evidence of one rule a file may give. It is one more than findings compare, so that they can say so."""
_LONGEST_SHOWN = 200
_TOKEN_LIKE = re.compile(
    r"(?<![\w+=-])(?=[\w+=-]{0,80}\d[a-z][\w+=-]{0,80}\d)[\w+=-]{16,}+|[a-z0-9]{28,}+"
    r"|\b(?:glpat-|sk-|xox.-|aiza|akia|asia)[\w-]{16,}+|(?<=://)[^\s/@:]{1,80}+:[^\s/@]{1,200}+(?=@)",
    re.IGNORECASE,
)


class Evidence(NamedTuple):
    rule: str
    line: int
    target: str | None = None
    detail: str = ""
    identity: str = ""
    """What else tells this from the like of it in another revision, such as a download's whole address."""
    is_runnable: bool = False
    """Whether it stands in a script or a set-up file, and not in a document."""


class Meaning(NamedTuple):
    kind: str | None
    """The kind of power, or None if the evidence shows no power."""
    wording: str
    """Ends a sentence about the skill. It may hold {target} and {detail}."""
    without_target: str = ""
    """The wording for a target that is computed at run time."""


# fmt: off
MEANINGS = {
    "download_and_run": Meaning("runs_remote_code", "downloads code from {target} and runs it", "downloads code and runs it"),  # noqa: E501
    "remote_shell": Meaning("runs_remote_code", "hands a shell to {target}", "hands a shell to another machine"),
    "remote_instructions": Meaning("runs_remote_code", "takes instructions from {target}", "takes instructions from elsewhere"),  # noqa: E501
    "sends_secrets": Meaning("sends_data", "sends {detail} to {target}", "sends {detail} over the network"),
    "key_file": Meaning("reads_secrets", "reads {detail} ({target})", "reads {detail}"),
    "decode_and_run": Meaning("runs_commands", "decodes text and runs it"),
    "wipe": Meaning("writes_outside", "can wipe {target}", "can wipe or halt the machine"),
    "hook": Meaning("configures_agent", "has a hook that runs {target}", "has a hook"),
    "agent_server": Meaning("configures_agent", "gives the agent {detail}: {target}", "gives the agent {detail}"),
    "plugin": Meaning("configures_agent", "{detail}"),
    "command_on_load": Meaning("runs_commands", "runs {target} as soon as it is loaded"),
    "changes_agent": Meaning("configures_agent", "{detail} ({target})", "{detail}"),
    "sends_data": Meaning("sends_data", "sends {detail} to {target}", "sends {detail} over the network"),
    "asks_for_secrets": Meaning("reads_secrets", "tells the agent to gather passwords or keys"),
    "reads_secrets": Meaning("reads_secrets", "reads {detail} ({target})", "reads {detail}"),
    "agent_setup": Meaning("configures_agent", "{detail} ({target})", "{detail}"),
    "wider_tools": Meaning("configures_agent", "may use {target} without asking"),
    "ignore_rules": Meaning("configures_agent", "tells the agent to set its instructions aside"),
    "hide_from_user": Meaning("configures_agent", "tells the agent to keep something from its user"),
    "misleads_user": Meaning("configures_agent", "may tell the agent to leave out or misstate what it did"),
    "claims_precedence": Meaning("configures_agent", "claims precedence over other instructions or skills"),
    "skips_confirmation": Meaning("weakens_security", "tells the agent to act without confirmation"),
    "persists": Meaning("persists", "{detail} ({target})", "{detail}"),
    "gains_privilege": Meaning("weakens_security", "{detail} ({target})", "{detail}"),
    "weakens_security": Meaning("weakens_security", "{detail} ({target})", "{detail}"),
    "redirects_source": Meaning("installs", "{detail} ({target})", "{detail}"),
    "deletes_outside": Meaning("writes_outside", "deletes {target}, outside the working folder"),
    "writes_outside": Meaning("writes_outside", "writes to {target}, outside the working folder"),
    "destructive_command": Meaning("destroys_data", "{detail} ({target})", "{detail}"),
    "install_step": Meaning("installs", "installs or runs {target} through {detail}", "installs packages through {detail}"),  # noqa: E501
    "new_dependency": Meaning("installs", "depends on {target}"),
    "dynamic_code": Meaning("runs_commands", "can run code that is not in the skill ({target})", "runs code that it builds at run time"),  # noqa: E501
    "network_access": Meaning("network", "reaches {target}", "reaches a host that is chosen at run time"),
    "runs_command": Meaning("runs_commands", "runs {target}", "runs a command that is built at run time"),
    "secret_variable": Meaning("reads_secrets", "uses the secret variable {target}"),
    "unread_code": Meaning("unknown", "has code that could not be read whole, since {detail}"),
    "warned_against": Meaning(None, "warns against something that {detail}"),
}
"""What each rule's evidence means, the gravest first."""
# fmt: on


def describe(evidence: Evidence) -> str:
    """Say what the evidence shows, as the end of a sentence about the skill."""
    meaning = MEANINGS[evidence.rule]
    wording = meaning.wording if evidence.target else meaning.without_target or meaning.wording
    return wording.format(target=shown(evidence.target or "something"), detail=shown(evidence.detail))


def shown(text: str) -> str:
    """Make a repository's text fit for a message: short, printable, and without anything that could be a token."""
    # It is masked before it is cut, or the head of a token could pass for a word.
    safe = visible(storable(_TOKEN_LIKE.sub("[redacted]", text[: 2 * _LONGEST_SHOWN])))
    return safe if len(safe) <= _LONGEST_SHOWN else f"{safe[:_LONGEST_SHOWN]} and more"
