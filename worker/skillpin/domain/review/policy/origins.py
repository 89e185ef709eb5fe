"""The policy's `sources` and `licences` parts: where a revision may come from, and under which terms."""

from dataclasses import dataclass

from skillpin.domain.review.policy.nodes import Node, quoted
from skillpin.domain.skill.spdx import UNKNOWN, expression_of, ids_in, is_satisfied
from skillpin.domain.sources.allowed import clean_pattern, is_allowed


@dataclass(frozen=True)
class SourcesPolicy:
    """Which repositories may be connected, and whether their commits must be signed."""

    allow: tuple[str, ...] = ()
    """Empty for all."""
    signed: bool | None = None

    def allows(self, place: str) -> bool:
        """Tell whether the repository with this host and path is allowed."""
        return not self.allow or is_allowed(place, self.allow)


@dataclass(frozen=True)
class LicencesPolicy:
    """The licences under which skills may be taken from repositories."""

    allow: tuple[str, ...] = ()
    """Empty for all."""

    def allows(self, expression: str) -> bool:
        """Tell whether this SPDX expression, or `unknown`, is allowed."""
        return not self.allow or is_satisfied(expression, self.allow)


def read_sources(node: Node) -> SourcesPolicy:
    """Read the `sources` part."""
    fields = node.fields(("allow", "signed"))
    patterns = tuple(map(_pattern, _allowed(fields.get("allow"))))
    if "signed" not in fields:
        return SourcesPolicy(patterns)
    word = fields["signed"].text().strip().lower()
    if word not in ("true", "false"):
        raise fields["signed"].mistake("sources.signed must be true or false.")
    return SourcesPolicy(patterns, word == "true")


def read_licences(node: Node) -> LicencesPolicy:
    """Read the `licences` part."""
    return LicencesPolicy(tuple(map(_licence, _allowed(node.fields(("allow",)).get("allow")))))


def _allowed(node: Node | None) -> list[Node]:
    if node is None:
        return []
    items = node.items()
    if not items:
        raise node.mistake("An empty `allow` could mean all or nothing. List what is allowed, or remove the key.")
    return items


def _pattern(node: Node) -> str:
    pattern = clean_pattern(node.text())
    if not pattern:
        advice = "Write it with no scheme, like github.com/acme/* or *.acme.example."
        raise node.mistake(f"{quoted(node.text())} is no host or organisation. {advice}")
    return pattern


def _licence(node: Node) -> str:
    if node.text().strip().lower() == UNKNOWN:
        return UNKNOWN
    expression = expression_of(node.text())
    if not expression or ids_in(expression) != {expression}:
        advice = f"Give one in each item, such as MIT or Apache-2.0, or the word {UNKNOWN}."
        raise node.mistake(f"{quoted(node.text())} is no SPDX licence id. {advice}")
    return expression
