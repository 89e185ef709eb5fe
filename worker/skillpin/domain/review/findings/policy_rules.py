"""The rules that a policy adds, and the changes that it makes to what the others find."""

import re
from collections.abc import Iterator

from skillpin.domain.review.findings.finding import Finding
from skillpin.domain.review.findings.names import DENIED_HOST
from skillpin.domain.review.findings.novelty import Hit, Match, Matcher, added
from skillpin.domain.review.findings.report import report
from skillpin.domain.review.findings.rules import RULES, Rule
from skillpin.domain.review.findings.update import Update
from skillpin.domain.review.policy.findings import FindingsPolicy, OwnRule, covers, searcher
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.inventory import named_hosts
from skillpin.domain.review.powers.text import Text

# To send data to an allowed host, or to run its code, is more than to name it, and is still reported.
_SILENT_FOR_ALLOWED_HOSTS = ("new_host", "obscure_host", "network_access")
_DOTTED_NAME = re.compile(r"(?<![\w-])[\w-]++(?:\.[\w-]++)++")


def rules_under(policy: FindingsPolicy) -> list[Rule]:
    """Return the built-in rules and the policy's own, with its severities and its allowed hosts applied."""
    rules = [*RULES, *map(_own_rule, policy.rules)]
    if policy.deny_hosts:
        check = added(_denied_hosts(frozenset(policy.deny_hosts)))
        rules.append(Rule(DENIED_HOST, "danger", check, "The policy denies the host {detail}."))
    return [_adjusted(rule, policy) for rule in rules]


def _adjusted(rule: Rule, policy: FindingsPolicy) -> Rule:
    severity = policy.severity.get(rule.id)
    allowed = frozenset(policy.allow_hosts if rule.id in _SILENT_FOR_ALLOWED_HOSTS else ())

    def check(update: Update) -> Iterator[Hit]:
        for hit in rule.check(update):
            if not (hit.target and covers(allowed, hit.target)):
                yield hit._replace(severity=severity or hit.severity)

    return rule._replace(check=check) if severity or allowed else rule


def _own_rule(rule: OwnRule) -> Rule:
    search = searcher(rule.pattern)

    def matcher(document: Document) -> Iterator[Match]:
        numbers = set()
        for text in _spellings(document):
            offset = 0
            for line in text.content.split("\n"):
                if line and search(line.removesuffix("\r").encode(errors="replace")):
                    number = text.line_at(offset)
                    if number not in numbers:
                        numbers.add(number)
                        yield Match(line.strip(), number)
                offset += len(line) + 1

    literal_message = rule.message.replace("{", "{{").replace("}", "}}")
    return Rule(rule.id, rule.severity, added(matcher), literal_message)


def _denied_hosts(denied: frozenset[str]) -> Matcher:
    """Match a denied host wherever it stands: in a URL, in prose, or in an address that code puts together."""

    def matcher(document: Document) -> Iterator[Match]:
        places = {(host, line) for host, line in named_hosts(document).items() if covers(denied, host)}
        text = document.plain
        for found in _DOTTED_NAME.finditer(text.content):
            if covers(denied, found[0]):
                places.add((found[0].lower(), text.line_at(found.start())))
        return (Match(host, line, host, host) for host, line in sorted(places))

    return matcher


def _spellings(document: Document) -> list[Text]:
    """Return a file's text as it is written and, if that differs, without the tricks that would defeat a pattern."""
    if document.plain.content == document.written.content:
        return [document.written]
    return [document.written, document.plain]


def find_under(policy: FindingsPolicy, update: Update) -> list[Finding]:
    """Return an update's findings under a policy, worst first."""
    return report(update, rules_under(policy))


def policy_dangers(policy: FindingsPolicy, update: Update) -> list[Finding]:
    """Return only the dangers that the policy itself declares."""
    declared = policy.danger_rules
    return report(update, [rule for rule in rules_under(policy) if rule.id in declared])
