"""Compare what the frontmatter of SKILL.md asks of the agent that loads it."""

from collections.abc import Iterator

from skillpin.domain.review.findings.novelty import Hit
from skillpin.domain.review.findings.update import Update
from skillpin.domain.review.powers.agent_setup import tools_in, without_arguments


def wider_tools(update: Update) -> Iterator[Hit]:
    before, after = (tools_in(value) for value in update.field("allowed-tools"))
    known = set(before)
    covered = tuple(prefix for tool in before for prefix in _covered_prefixes(tool))
    wider = [tool for tool in after if tool not in known and not tool.startswith(covered)]
    if wider:
        tools = ", ".join(dict.fromkeys(map(without_arguments, wider)))
        yield from _at_key(update, "allowed-tools", f"may use {tools} without asking")


def _covered_prefixes(tool: str) -> list[str]:
    """Return how the permissions begin that `tool` includes."""
    if tool.endswith(" *)"):
        return [tool.removesuffix("*)"), tool.removesuffix(" *)") + ")"]
    if tool.endswith(("*", "*)")):
        return [tool.removesuffix(")").rstrip("*")]
    return [f"{tool}("]


def lifted_limits(update: Update) -> Iterator[Hit]:
    """Report a limit that the skill had set on itself and no longer does."""
    before, after = update.field("disable-model-invocation")
    if str(before).lower() == "true" and str(after).lower() != "true":
        yield from _at_key(update, "disable-model-invocation", "lets the agent use the skill without being asked to")
    forbidden_before, forbidden_after = (
        set(" ".join(tools_in(value)).replace(",", " ").split()) for value in update.field("disallowed-tools")
    )
    if forbidden_before - forbidden_after:
        yield from _at_key(update, "disallowed-tools", "lets the agent use tools that the skill forbade")


def changed_description(update: Update) -> Iterator[Hit]:
    yield from changed_field(update, "description")
    yield from changed_field(update, "when_to_use")


def changed_field(update: Update, key: str) -> Iterator[Hit]:
    before, after = (str(value).lower().split() for value in update.field(key))
    if update.old and before != after:
        yield from _at_key(update, key, "has changed")


def _at_key(update: Update, key: str, detail: str = "") -> Iterator[Hit]:
    if update.manifest:
        yield Hit(update.manifest, update.manifest.line_of(key), detail)
