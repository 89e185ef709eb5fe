"""Apply every rule to an update, and keep the answer short enough to be read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from skillpin.domain.common.text import storable, visible
from skillpin.domain.common.units import counted
from skillpin.domain.review.findings.committed_secrets import masked
from skillpin.domain.review.findings.finding import SEVERITIES, Finding
from skillpin.domain.review.findings.novelty import MOST_SIGHTINGS, Hit
from skillpin.domain.review.findings.rules import RULES, Rule
from skillpin.domain.review.findings.update import Update

MOST_PER_RULE_AND_FILE = 10
MOST_FINDINGS = 200
_LONGEST_DETAIL = 200


def search(update: Update) -> list[Finding]:
    findings = sorted((finding for rule in RULES for finding in _apply(rule, update)), key=_order)
    if len(findings) <= MOST_FINDINGS:
        return findings
    return [*findings[: MOST_FINDINGS - 1], _summary(findings[MOST_FINDINGS - 1 :])]


def _order(finding: Finding) -> tuple[int, str, int]:
    return -SEVERITIES.index(finding.severity), finding.path, finding.line or 0


def _apply(rule: Rule, update: Update) -> Iterator[Finding]:
    by_path: dict[str, set[Hit]] = defaultdict(set)
    for hit in rule.look(update):
        by_path[hit.path].add(hit)
    for hits in by_path.values():
        ordered = sorted(hits, key=lambda hit: (hit.line or 0, hit.detail))
        *shown, last = (_finding(rule, hit) for hit in ordered[:MOST_PER_RULE_AND_FILE])
        if (more := len(hits) - MOST_PER_RULE_AND_FILE) > 0:
            last = replace(last, message=f"{last.message} The file has {more:,} more of this kind, not listed.")
        yield from (*shown, last)


def _finding(rule: Rule, hit: Hit) -> Finding:
    if hit.overflow:
        message = f"This file matches the rule over {MOST_SIGHTINGS:,} times, too often to tell what is new."
    else:
        message = rule.sentence.format(detail=_shown(hit.detail))
    return Finding(rule.id, rule.severity, storable(hit.path), hit.line, message)


def _shown(detail: str) -> str:
    # Masked before it is cut, or the head of a token could pass for a word.
    text = visible(storable(masked(detail[: 2 * _LONGEST_DETAIL])))
    return text if len(text) <= _LONGEST_DETAIL else f"{text[:_LONGEST_DETAIL]} and more"


def _summary(left_out: list[Finding]) -> Finding:
    """It is as severe as the worst that it stands for."""
    rules = ", ".join(dict.fromkeys(finding.rule for finding in left_out))
    message = f"The list stops here, {counted(len(left_out), 'finding')} short. They come from these rules: {rules}."
    return replace(left_out[0], rule="more_findings", message=message)
