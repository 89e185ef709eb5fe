"""Compute the unified diff of two texts in bounded time.

difflib's matcher takes minutes on text made to defeat it, so RapidFuzz finds the common lines.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

_CONTEXT_LINES = 3
# Comparing n lines with m costs n * m bits.
_MAX_CELLS = 400_000_000
_MAX_SPLITS = 12

Opcode = tuple[str, int, int, int, int]
"""As in difflib: a tag, then the start and end of a run of lines on the old side and on the new."""


def unified(old: str, new: str) -> Iterator[str]:
    """Yield the lines of the diff's hunks. Only a line feed ends a line, so a changed line ending shows."""
    before = split_lines(old)
    after = split_lines(new)
    for hunk in _Matcher(before, after).get_grouped_opcodes(_CONTEXT_LINES):
        _, old_first, _, new_first, _ = hunk[0]
        _, _, old_last, _, new_last = hunk[-1]
        yield f"@@ -{_line_range(old_first, old_last)} +{_line_range(new_first, new_last)} @@\n"
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                yield from _with_sign(" ", before[old_start:old_end])
            else:
                yield from _with_sign("-", before[old_start:old_end])
                yield from _with_sign("+", after[new_start:new_end])


def opcodes(before: list[str], after: list[str]) -> Sequence[Opcode]:
    """Return the runs of equal and of changed lines, exactly as `unified` has them."""
    return _Matcher(before, after).get_opcodes()


def split_lines(text: str) -> list[str]:
    """Split a text into lines, which keep their line feeds."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _line_range(start: int, end: int) -> str:
    """Write a range of lines as a hunk's header does. An empty range is named by the line before it."""
    length = end - start
    if length == 1:
        return str(end)
    first_line = start + 1 if length else start
    return f"{first_line},{length}"


def _with_sign(sign: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        if line.endswith("\n"):
            yield sign + line
        else:
            yield f"{sign}{line}\n"
            yield "\\ No newline at end of file\n"


class _Matcher(SequenceMatcher[str]):
    """Lends difflib's grouping into hunks to the matching blocks that RapidFuzz finds."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        numbers: dict[str, int] = {}
        old = [numbers.setdefault(line, len(numbers)) for line in before]
        new = [numbers.setdefault(line, len(numbers)) for line in after]
        self._blocks: list[Match] = []
        for block in _matching_blocks(old, new, 0, 0, _MAX_SPLITS):
            last = self._blocks[-1] if self._blocks else None
            if last and (last.a + last.size, last.b + last.size) == block[:2]:
                self._blocks[-1] = last._replace(size=last.size + block.size)
            elif block.size:
                self._blocks.append(block)
        self._blocks.append(Match(len(old), len(new), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def _matching_blocks(old: list[int], new: list[int], old_at: int, new_at: int, splits: int) -> Iterator[Match]:
    """Yield the runs of lines that both sides share. Sides that are too long to compare are split in two first."""
    from rapidfuzz.distance import Indel  # Listing the queue loads this module, and compares nothing.

    if len(old) * len(new) <= _MAX_CELLS:
        for block in Indel.editops(old, new).as_matching_blocks():
            yield Match(old_at + block.a, new_at + block.b, block.size)
        return
    anchor = _anchor(old, new) if splits else None
    if anchor is not None:
        old_split = old.index(anchor)
        new_split = new.index(anchor)
        yield from _matching_blocks(old[:old_split], new[:new_split], old_at, new_at, splits - 1)
        yield from _matching_blocks(
            old[old_split:], new[new_split:], old_at + old_split, new_at + new_split, splits - 1
        )
        return
    # There is nothing to split at. Whatever lies between the common ends shows as replaced.
    head = _common_prefix_length(old, new)
    tail = _common_prefix_length(old[head:][::-1], new[head:][::-1])
    yield Match(old_at, new_at, head)
    yield Match(old_at + len(old) - tail, new_at + len(new) - tail, tail)


def _anchor(old: list[int], new: list[int]) -> int | None:
    """Choose a line to split at: the middle one of the lines that each side has exactly once."""
    in_old = Counter(old)
    in_new = Counter(new)
    unique = [line for line in old if in_old[line] == 1 == in_new[line]]
    return unique[len(unique) // 2] if len(unique) > 1 else None


def _common_prefix_length(old: list[int], new: list[int]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))
