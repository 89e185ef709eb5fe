"""Unified diffs of two texts, in bounded time.

difflib's matcher takes minutes on text made to defeat it, so RapidFuzz finds the common lines.
"""

from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

from rapidfuzz.distance import Indel

_CONTEXT = 3
# Comparing n lines with m costs n * m bits.
_MOST_CELLS = 400_000_000
_MOST_SPLITS = 12


def unified(old: str, new: str) -> Iterator[str]:
    """Hunks, line by line. Only a line feed ends a line, so a changed line ending shows."""
    before, after = _lines(old), _lines(new)
    for hunk in _Matcher(before, after).get_grouped_opcodes(_CONTEXT):
        yield f"@@ -{_span(hunk[0][1], hunk[-1][2])} +{_span(hunk[0][3], hunk[-1][4])} @@\n"
        for tag, old_start, old_end, new_start, new_end in hunk:
            yield from _marked(" " if tag == "equal" else "-", before[old_start:old_end])
            if tag != "equal":
                yield from _marked("+", after[new_start:new_end])


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + 1 if end > start else start},{end - start}"


def _marked(sign: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        if line.endswith("\n"):
            yield sign + line
        else:
            yield f"{sign}{line}\n"
            yield "\\ No newline at end of file\n"


class _Matcher(SequenceMatcher[str]):
    """difflib's grouping into hunks, over matches that are found elsewhere."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        numbers: dict[str, int] = {}
        old, new = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (before, after))
        self._blocks: list[Match] = []
        for block in _common(old, new, 0, 0, _MOST_SPLITS):
            last = self._blocks[-1] if self._blocks else None
            if last and (last.a + last.size, last.b + last.size) == block[:2]:
                self._blocks[-1] = last._replace(size=last.size + block.size)
            elif block.size:
                self._blocks.append(block)
        self._blocks.append(Match(len(old), len(new), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def _common(old: list[int], new: list[int], old_at: int, new_at: int, splits: int) -> Iterator[Match]:
    if len(old) * len(new) <= _MOST_CELLS:
        for block in Indel.editops(old, new).as_matching_blocks():
            yield Match(old_at + block.a, new_at + block.b, block.size)
    elif splits and (anchor := _anchor(old, new)) is not None:
        i, j = old.index(anchor), new.index(anchor)
        yield from _common(old[:i], new[:j], old_at, new_at, splits - 1)
        yield from _common(old[i:], new[j:], old_at + i, new_at + j, splits - 1)
    else:
        # Nothing to split at. Whatever lies between the common ends shows as replaced.
        head = _shared_start(old, new)
        tail = _shared_start(old[head:][::-1], new[head:][::-1])
        yield Match(old_at, new_at, head)
        yield Match(old_at + len(old) - tail, new_at + len(new) - tail, tail)


def _anchor(old: list[int], new: list[int]) -> int | None:
    """The middle one of the lines that each side has exactly once."""
    in_old, in_new = Counter(old), Counter(new)
    unique = [line for line in old if in_old[line] == 1 == in_new[line]]
    return unique[len(unique) // 2] if len(unique) > 1 else None


def _shared_start(old: list[int], new: list[int]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))
