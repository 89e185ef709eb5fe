"""The policy's `tags` part: the vocabulary from which skills take their tags."""

from skillpin.domain.review.policy.nodes import Node, quoted


def read_tags(node: Node) -> tuple[str, ...]:
    """Read the `tags` part."""
    tags = []
    for item in node.items():
        tag = item.text().strip()
        if "," in tag or not tag.isprintable():
            raise item.mistake(f"{quoted(tag)} holds a comma or a line break. Give each tag as an item of its own.")
        tags.append(tag)
    return tuple(dict.fromkeys(tags))
