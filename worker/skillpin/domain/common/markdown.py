"""Parse Markdown with a bound on the work, since some short texts would take the parser minutes or gigabytes."""

from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_ALLOWANCE_FOR_ANY_TEXT = 2000
_BLOCK_STEPS_FOR_A_LINE = 10
_MOST_BLOCK_STEPS = 300_000
_INLINE_STEPS_FOR_A_CHARACTER = 3
_LINK_CHARACTERS_FOR_A_CHARACTER = 20
_BLOCKS_THAT_LOOK_AHEAD = ["paragraph", "reference", "blockquote", "list"]


class TooIntricate(Exception):
    """Parsing a text would take far more than its length warrants."""


@dataclass
class _Budget:
    """What is left for one text."""

    block_steps: int
    inline_steps: int
    most_tokens: int


class BoundedMarkdown(MarkdownIt):
    """A parser of CommonMark with tables. It takes HTML for prose."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False})
        self.enable("table")
        self.block.ruler.before("table", "count_step", _count_block_step, {"alt": _BLOCKS_THAT_LOOK_AHEAD})
        self.inline.ruler.before("text", "count_step", _count_inline_step)

    def parse(self, src: str, env: Any = None) -> list[Token]:
        """Return the tokens of a text, or raise `TooIntricate`."""
        block_steps = _ALLOWANCE_FOR_ANY_TEXT + _BLOCK_STEPS_FOR_A_LINE * src.count("\n")
        budget = _Budget(
            block_steps=min(block_steps, _MOST_BLOCK_STEPS),
            inline_steps=_ALLOWANCE_FOR_ANY_TEXT + _INLINE_STEPS_FOR_A_CHARACTER * len(src),
            most_tokens=_ALLOWANCE_FOR_ANY_TEXT + len(src),
        )
        tokens = super().parse(src, {**(env or {}), "budget": budget})
        # One long reference can be repeated by thousands of short links.
        if _length_of_links(tokens) > _ALLOWANCE_FOR_ANY_TEXT + _LINK_CHARACTERS_FOR_A_CHARACTER * len(src):
            raise TooIntricate
        return tokens


def _count_block_step(state: StateBlock, _line: int, _end: int, _silent: bool) -> bool:
    """Match nothing, but stop runs of quotations that are read again and again, and tables of cells never written."""
    budget: _Budget = state.env["budget"]
    budget.block_steps -= 1
    if budget.block_steps < 0 or len(state.tokens) > budget.most_tokens:
        raise TooIntricate
    return False


def _count_inline_step(state: StateInline, _silent: bool) -> bool:
    """Match nothing, but stop runs of brackets that are read again and again."""
    budget: _Budget = state.env["budget"]
    budget.inline_steps -= 1
    if budget.inline_steps < 0:
        raise TooIntricate
    return False


def _length_of_links(tokens: list[Token]) -> int:
    parts = (part for token in tokens for part in token.children or ())
    return sum(len(str(value)) for part in parts for value in part.attrs.values())
