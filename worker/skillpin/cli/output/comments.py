"""Print comments."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line

if TYPE_CHECKING:
    from skillpin.services.library.comments import CommentView


def comment_lines(comments: Iterable["CommentView"]) -> Iterator[Line]:
    """Give each comment a heading, and set its text off so that it cannot pass for other output."""
    for comment in comments:
        when = f", {formats.relative_time(comment.at)}, on "
        yield [(comment.author, "bold"), when, formats.digest(comment.digest), f" {comment.place}".rstrip()]
        if comment.quote:
            yield [(f"  > {comment.quote}", "dim")]
        yield from ([f"  | {line}"] for line in comment.text.split("\n"))
