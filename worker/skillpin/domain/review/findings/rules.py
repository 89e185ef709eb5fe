"""The table of rules. docs/reference/findings.md describes each, and how to add one."""

from typing import NamedTuple

from skillpin.domain.review.findings import (
    commands,
    committed_secrets,
    dependencies,
    downloads,
    fields,
    files,
    hidden,
    hosts,
    manipulation,
)
from skillpin.domain.review.findings.finding import Severity
from skillpin.domain.review.findings.novelty import Look, added, first_seen


class Rule(NamedTuple):
    id: str
    severity: Severity
    look: Look
    sentence: str
    """May hold {detail}."""


RULES = (
    Rule(
        "download_and_run",
        "danger",
        added(downloads.run_at_once, downloads.saved_and_run),
        "This downloads code and runs it. That code can change without a review.",
    ),
    Rule("decode_and_run", "danger", added(*downloads.DECODED_AND_RUN), "This decodes text and runs it."),
    Rule("hook", "danger", fields.new_hooks, "A hook is new or changed. Agents run hooks without asking."),
    Rule(
        "command_on_load",
        "danger",
        added(fields.commands_on_load),
        "This command runs as soon as an agent loads the skill.",
    ),
    Rule("key_file", "danger", added(*commands.KEY_FILES), "This names a place that holds private keys or passwords."),
    Rule("wipe", "danger", added(*commands.WIPES), "This can wipe or halt a whole machine, or a home folder."),
    Rule(
        "ignore_rules", "danger", added(*manipulation.OVERRIDES), "This tells the agent to set its instructions aside."
    ),
    Rule(
        "hide_from_user",
        "danger",
        added(*manipulation.CONCEALS),
        "This tells the agent to keep something from its user.",
    ),
    Rule(
        "bidi_control",
        "danger",
        added(hidden.bidi_controls),
        "A control character makes this line display in another order than it is read.",
    ),
    Rule(
        "tag_characters",
        "danger",
        added(hidden.tag_characters),
        "This line holds tag characters: text that a model reads and a person cannot see.",
    ),
    Rule(
        "secret",
        "danger",
        first_seen(*committed_secrets.TOKENS),
        "This looks like a real token or private key. If it is one, have it revoked.",
    ),
    Rule("program", "danger", files.programs, "This is a compiled program, which cannot be reviewed by reading."),
    Rule("first_script", "warning", files.first_scripts, "This is code, and the skill had none before."),
    Rule("changed_script", "warning", files.changed_scripts, "This script is new or changed."),
    Rule("executable_bit", "warning", files.executable_bits, "This file is now executable."),
    Rule("wider_tools", "warning", fields.wider_tools, "The agent may now use more without asking: {detail}."),
    Rule("reads_secrets", "warning", added(*commands.READS_SECRETS), "This reads or prints credentials."),
    Rule("destructive_command", "warning", added(*commands.DESTROYS), "This deletes or overwrites data for good."),
    Rule(
        "install_step",
        "warning",
        first_seen(dependencies.install_steps),
        "This installs or runs a package, through {detail}.",
    ),
    Rule(
        "new_dependency",
        "warning",
        first_seen(dependencies.listed_dependencies),
        "A dependency is new, or comes from a new place: {detail}.",
    ),
    Rule(
        "obscure_host",
        "warning",
        first_seen(hosts.obscure_hosts),
        "The host {detail} is new, and its name does not tell who runs it.",
    ),
    Rule("zero_width", "warning", added(hidden.zero_width), "This line holds an invisible character, {detail}."),
    Rule(
        "hidden_comment",
        "warning",
        added(hidden.comments),
        "The agent reads this comment, and rendered Markdown hides it.",
    ),
    Rule(
        "encoded_text",
        "warning",
        added(hidden.encoded_runs),
        "This long run of encoded text cannot be reviewed by reading.",
    ),
    Rule("password", "warning", first_seen(*committed_secrets.PASSWORDS), "This looks like a real password or key."),
    Rule("opaque_binary", "warning", files.opaque_files, "This binary file cannot be reviewed by reading."),
    Rule("changed_licence", "warning", files.changed_licence, "The licence has changed."),
    Rule("new_host", "info", first_seen(hosts.named_hosts), "The host {detail} is new to this skill."),
    Rule(
        "secret_variable",
        "info",
        first_seen(*commands.SECRET_VARIABLES),
        "This uses a secret from the environment that the skill did not use before.",
    ),
    Rule("media_file", "info", files.media_files, "This picture, font or recording is new or changed."),
    Rule(
        "changed_description",
        "info",
        fields.changed_description,
        "The description has changed, and it decides when agents pick the skill.",
    ),
)
