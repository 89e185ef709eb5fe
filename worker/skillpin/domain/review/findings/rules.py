"""The table of rules. The manual's page on findings describes each, and how to add one."""

from collections.abc import Iterator
from typing import NamedTuple

from skillpin.domain.review.findings import committed_secrets, fields, files, hidden, hosts
from skillpin.domain.review.findings.finding import Severity
from skillpin.domain.review.findings.gained_powers import evidence, unread_code
from skillpin.domain.review.findings.novelty import Check, Hit, added, first_seen
from skillpin.domain.review.findings.update import Update


class Rule(NamedTuple):
    id: str
    severity: Severity
    check: Check
    message: str = "This {detail}."


def _either(*checks: Check) -> Check:
    def check(update: Update) -> Iterator[Hit]:
        for each in checks:
            yield from each(update)

    return check


def _each_time(rule: str, severity: Severity, why: str = "", **lower: Severity) -> Rule:
    """Make the rule for a power that is reported on every line that newly shows it."""
    return Rule(rule, severity, added(evidence(rule, **lower)), f"This {{detail}}. {why}".strip())


def _once(rule: str, severity: Severity, why: str = "", **lower: Severity) -> Rule:
    """Make the rule for a power that is reported where the skill first has it."""
    return Rule(rule, severity, first_seen(evidence(rule, **lower)), f"This {{detail}}. {why}".strip())


RULES = (
    Rule(
        "download_and_run",
        "danger",
        added(evidence("download_and_run")),
        "This downloads code and runs it. That code can change without a review.",
    ),
    _each_time("decode_and_run", "danger"),
    _each_time("remote_shell", "danger"),
    _each_time("sends_secrets", "danger"),
    _each_time("key_file", "danger"),
    _each_time("wipe", "danger"),
    _each_time("hook", "danger", "Agents run hooks without asking."),
    _each_time("agent_server", "danger", "Agents may start it without asking."),
    _each_time("command_on_load", "danger"),
    _once("changes_agent", "danger", in_documents="warning"),
    _each_time("ignore_rules", "danger"),
    _each_time("hide_from_user", "danger"),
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
        first_seen(committed_secrets.tokens),
        "This looks like a real token or private key. If it is one, have it revoked.",
    ),
    Rule("program", "danger", files.programs, "This is a compiled program, which cannot be reviewed by reading."),
    _once("plugin", "warning"),
    _once("sends_data", "warning"),
    _once("network_access", "warning", in_references="info"),
    _once("runs_command", "warning", in_documents="info"),
    _once("dynamic_code", "warning", in_references="info"),
    _each_time("reads_secrets", "warning"),
    _once("persists", "warning"),
    _once("gains_privilege", "warning"),
    _once("weakens_security", "warning"),
    _once("redirects_source", "warning"),
    _once("writes_outside", "warning"),
    _once("deletes_outside", "warning"),
    _each_time("destructive_command", "warning"),
    _once("install_step", "warning"),
    _once("new_dependency", "warning"),
    Rule("unread_code", "warning", unread_code, "This {detail}. It may do anything: read it yourself."),
    Rule("wider_tools", "warning", _either(fields.wider_tools, first_seen(evidence("wider_tools")))),
    Rule("agent_setup", "warning", _either(fields.lifted_limits, first_seen(evidence("agent_setup")))),
    _once("remote_instructions", "warning", "They can change without a review."),
    _each_time("asks_for_secrets", "warning"),
    _each_time("skips_confirmation", "warning"),
    _each_time("misleads_user", "warning"),
    _each_time("claims_precedence", "warning"),
    Rule("executable_bit", "warning", files.executable_bits, "This file is now executable."),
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
        "hidden_text",
        "warning",
        added(hidden.unrendered_text, hidden.text_out_of_view),
        "This line hides text {detail}.",
    ),
    Rule(
        "encoded_text",
        "warning",
        added(hidden.encoded_runs, hidden.encoded_messages),
        "This run of encoded text cannot be reviewed by reading.",
    ),
    Rule("password", "warning", first_seen(committed_secrets.passwords), "This looks like a real password or key."),
    Rule("opaque_binary", "warning", files.opaque_files, "This binary file cannot be reviewed by reading."),
    Rule("changed_licence", "warning", files.changed_licence, "The licence {detail}."),
    Rule("first_script", "info", files.first_scripts, "This is code, and the skill had none before."),
    Rule("changed_script", "info", files.changed_scripts, "This script is new or changed."),
    Rule("new_host", "info", first_seen(hosts.ordinary_hosts), "The host {detail} is new to this skill."),
    _once("secret_variable", "info"),
    _each_time("warned_against", "info"),
    Rule("media_file", "info", files.media_files, "This picture, font or recording is new or changed."),
    Rule(
        "changed_description",
        "info",
        fields.changed_description,
        "The description has changed, and it decides when agents pick the skill.",
    ),
)
