"""The `findings` part of the policy: hosts, severities and rules of the installation's own."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from skillpin.domain.review.findings.finding import SEVERITIES, Severity
from skillpin.domain.review.findings.names import BUILT_IN_RULES, DENIED_HOST, FIXED_RULES
from skillpin.domain.review.policy.nodes import Node, quoted

_MOST_RULES = 200
_LONGEST_MESSAGE = 300
_HOST = re.compile(r"(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\]")
_RULE_ID = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True)
class OwnRule:
    """A rule that reports each new line on which its pattern matches."""

    id: str
    pattern: str
    severity: Severity = "warning"
    message: str = ""


@dataclass(frozen=True)
class FindingsPolicy:
    """How the installation changes what is found."""

    allow_hosts: tuple[str, ...] = ()
    """Naming or reaching one of these is no news."""
    deny_hosts: tuple[str, ...] = ()
    """Naming one of these is a danger, even if it is also allowed."""
    severity: Mapping[str, Severity] = field(default_factory=dict, hash=False)
    rules: tuple[OwnRule, ...] = ()

    @property
    def danger_rules(self) -> set[str]:
        """The rules that this policy itself declares to be dangers."""
        declared = {rule.id: rule.severity for rule in self.rules}
        if self.deny_hosts:
            declared[DENIED_HOST] = "danger"
        return {rule for rule, severity in {**declared, **self.severity}.items() if severity == "danger"}


def covers(patterns: Collection[str], host: str) -> bool:
    """Tell whether a host is among `patterns`. `*.acme.example` stands for acme.example and every name below it."""
    name = host.lower().rstrip(".")
    labels = name.rsplit(".", 127)
    return name in patterns or any("*." + ".".join(labels[start:]) in patterns for start in range(len(labels)))


@lru_cache(maxsize=2 * _MOST_RULES)
def searcher(pattern: str) -> Callable[[bytes], object]:
    """Compile a pattern with RE2, which searches in linear time. Raise ValueError if it is malformed."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        search: Callable[[bytes], object] = re2.compile(pattern.encode(), options).search
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(cause.decode(errors="replace") if isinstance(cause, bytes) else cause) from None
    return search


def read_findings(node: Node) -> FindingsPolicy:
    """Read the `findings` part."""
    fields = node.fields(("allow_hosts", "deny_hosts", "severity", "rules"))
    nothing = Node(None, "")
    rules = _read_rules(fields.get("rules", nothing))
    adjustable = [*BUILT_IN_RULES, *(rule.id for rule in rules)]
    return FindingsPolicy(
        allow_hosts=tuple(map(_read_host, fields.get("allow_hosts", nothing).items())),
        deny_hosts=tuple(map(_read_host, fields.get("deny_hosts", nothing).items())),
        severity={
            rule.choice(adjustable, "rule whose severity can be set"): level.choice(SEVERITIES, "severity")
            for rule, level in fields.get("severity", nothing).entries()
        },
        rules=rules,
    )


def _read_host(node: Node) -> str:
    host = node.text().strip().lower().removesuffix(".")
    if not _HOST.fullmatch(host):
        raise node.mistake(
            f'{quoted(host)} is no host. Write "api.acme.example" or "*.acme.example", with no scheme, port or path.'
        )
    return host


def _read_rules(node: Node) -> tuple[OwnRule, ...]:
    items = node.items()
    if len(items) > _MOST_RULES:
        raise node.mistake(f"there are over {_MOST_RULES} rules. Join some patterns with |.")
    rules: dict[str, OwnRule] = {}
    for item in items:
        rule = _read_rule(item)
        if rule.id in (*rules, *BUILT_IN_RULES, *FIXED_RULES):
            raise item.mistake(f"a rule is named {rule.id} already. Choose another id.")
        rules[rule.id] = rule
    return tuple(rules.values())


def _read_rule(node: Node) -> OwnRule:
    fields = node.fields(("id", "pattern", "severity", "message"))
    for key in ("id", "pattern"):
        if key not in fields:
            raise node.mistake(f"this rule has no {key}. Every rule needs an id and a pattern.")
    rule_id = fields["id"].text().strip()
    if not _RULE_ID.fullmatch(rule_id):
        raise fields["id"].mistake(f"{quoted(rule_id)} is no id. Use a letter, then letters, digits, _ and -.")
    severity = fields["severity"].choice(SEVERITIES, "severity") if "severity" in fields else OwnRule.severity
    message = f"This line matches the policy's rule {rule_id}."
    if "message" in fields:
        message = " ".join(fields["message"].text().split())
        if len(message) > _LONGEST_MESSAGE:
            raise fields["message"].mistake(f"the message is over {_LONGEST_MESSAGE} characters. Shorten it.")
    return OwnRule(rule_id, _read_pattern(fields["pattern"]), severity, message)


def _read_pattern(node: Node) -> str:
    pattern = node.text().rstrip("\n")
    if "\n" in pattern or "\b" in pattern:
        raise node.mistake("the pattern holds a line break or a backspace. Write it on one line, in single quotes.")
    if pattern[0] in "‘“" and pattern[-1] in "’”":  # noqa: RUF001
        raise node.mistake("the pattern stands in typographic quotes. Put it in plain single quotes.")
    try:
        search = searcher(pattern)
    except ValueError as error:
        advice = "Patterns use RE2's syntax, which has no look-around and no back-references."
        raise node.mistake(f"the pattern cannot be used: {quoted(str(error))}. {advice}") from None
    if search(b"") and search(b"any line"):
        raise node.mistake("the pattern matches every line. Look for a stray | or *.")
    return pattern
