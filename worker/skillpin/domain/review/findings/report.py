"""Apply every rule to an update, and keep the answer short enough to be read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillpin.domain.common.text import storable
from skillpin.domain.common.units import counted
from skillpin.domain.review.findings.finding import SEVERITIES, Finding, line_hash
from skillpin.domain.review.findings.novelty import MOST_MATCHES, Hit
from skillpin.domain.review.findings.rules import RULES, Rule
from skillpin.domain.review.findings.update import Update
from skillpin.domain.review.powers.evidence import MEANINGS, shown

MOST_PER_RULE_AND_FILE = 10
MOST_FINDINGS = 200


def report(update: Update, rules: Sequence[Rule] = RULES) -> list[Finding]:
    findings = sorted((finding for rule in rules for finding in _apply(rule, update)), key=_worst_first)
    if len(findings) <= MOST_FINDINGS:
        return findings
    return [*findings[: MOST_FINDINGS - 1], _the_rest(findings[MOST_FINDINGS - 1 :])]


def _worst_first(finding: Finding) -> tuple[int, str, int]:
    return -SEVERITIES.index(finding.severity), finding.path, finding.line or 0


def _apply(rule: Rule, update: Update) -> Iterator[Finding]:
    by_path: dict[str, set[Hit]] = defaultdict(set)
    for hit in rule.check(update):
        by_path[hit.document.file.path].add(hit)
    for hits in by_path.values():
        ordered = sorted(
            hits,
            key=lambda hit: (
                -SEVERITIES.index(hit.severity or rule.severity),
                hit.line or 0,
                hit.detail,
                hit.target or "",
            ),
        )
        *listed, last = (_finding(rule, hit) for hit in ordered[:MOST_PER_RULE_AND_FILE])
        unlisted = len(hits) - MOST_PER_RULE_AND_FILE
        if unlisted > 0:
            message = f"{last.message} The file has {unlisted:,} more of this kind, not listed."
            # It stands for other lines and targets too, so what is said of its own must not cover it.
            last = replace(last, message=message, target=None, line_hash=ordered[0].document.file.sha256)
        yield from (*listed, last)


def _finding(rule: Rule, hit: Hit) -> Finding:
    if hit.is_overflow:
        message = f"This file matches the rule over {MOST_MATCHES:,} times, too often to tell what is new."
    else:
        message = rule.message.format(detail=shown(hit.detail))
    file = hit.document.file
    return Finding(
        rule.id,
        hit.severity or rule.severity,
        storable(file.path),
        hit.line,
        message,
        power=MEANINGS[rule.id].kind if rule.id in MEANINGS else None,
        target=shown(hit.target) if hit.target else None,
        line_hash=line_hash(hit.document.written.line(hit.line)) if hit.line else file.sha256,
    )


def _the_rest(left_out: list[Finding]) -> Finding:
    """Return one finding that stands for those past the limit, and is as severe as the worst of them."""
    rules = ", ".join(dict.fromkeys(finding.rule for finding in left_out))
    message = f"The list stops here, {counted(len(left_out), 'finding')} short. They come from these rules: {rules}."
    first = left_out[0]
    return Finding("more_findings", first.severity, first.path, first.line, message)
