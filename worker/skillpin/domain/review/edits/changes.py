"""The changed files of an update, each as the blocks of lines that its diff removes and adds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from skillpin.domain.common.decoding import decode
from skillpin.domain.common.markdown import TooIntricate
from skillpin.domain.review.diff import as_text
from skillpin.domain.review.edits.folds import Side
from skillpin.domain.review.edits.lines import Language, SourceLine, language_of, read_lines
from skillpin.domain.review.patch import Opcode, opcodes, split_lines
from skillpin.domain.skill.revision import File, is_code

SIDES: tuple[Side, Side] = ("old", "new")
# Past these, a file is not read line by line. Nothing in it is folded, and it counts as a binary file does.
MAX_BYTES_OF_A_FILE = 250_000
_MAX_LINES_OF_A_FILE = 10_000
_MAX_BYTES_OF_AN_UPDATE = 2_000_000

Block = dict[Side, range]
"""The indexes of some removed lines, and of the added lines that replace them."""


@dataclass
class ChangedFile:
    """A file that an update adds, removes or changes. It has no blocks if it is binary, too large or too intricate."""

    path: str
    old: File | None
    new: File | None
    languages: dict[Side, Language] = field(default_factory=dict)
    encodings: tuple[str, str] | None = None
    """The old and the new encoding, if they differ."""
    lines: dict[Side, list[SourceLine]] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    displaced: list[SourceLine] = field(default_factory=list)
    """Unchanged lines that something else encloses now, as when the end of a code fence has moved."""


def changed_files(old: Sequence[File], new: Sequence[File], read: Callable[[File], bytes]) -> list[ChangedFile]:
    """List the files that differ between two revisions, in path order."""
    before = {file.path: file for file in old}
    after = {file.path: file for file in new}
    room = _MAX_BYTES_OF_AN_UPDATE
    changed = []
    for path in sorted(before.keys() | after.keys()):
        file = ChangedFile(path, before.get(path), after.get(path))
        if file.old == file.new:
            continue
        changed.append(file)
        sizes = [side.size for side in (file.old, file.new) if side]
        if max(sizes) <= MAX_BYTES_OF_A_FILE and sum(sizes) <= room:
            room -= sum(sizes)
            _compare_lines(file, read(file.old) if file.old else b"", read(file.new) if file.new else b"")
    return changed


def _compare_lines(file: ChangedFile, old_data: bytes, new_data: bytes) -> None:
    runnable = any(is_code(side) for side in (file.old, file.new) if side)
    old_text = as_text(file.path, old_data, runnable)
    new_text = as_text(file.path, new_data, runnable)
    if old_text is None or new_text is None or old_text == new_text:
        return
    old_lines = split_lines(old_text)
    new_lines = split_lines(new_text)
    if max(len(old_lines), len(new_lines)) > _MAX_LINES_OF_A_FILE:
        return
    file.languages["old"] = language_of(file.path, old_text, runnable)
    file.languages["new"] = language_of(file.path, new_text, runnable)
    try:
        file.lines["old"] = read_lines(old_lines, file.languages["old"])
        file.lines["new"] = read_lines(new_lines, file.languages["new"])
    except TooIntricate:
        return
    encodings = (_encoding(old_data), _encoding(new_data))
    if encodings[0] != encodings[1]:
        file.encodings = encodings
    for opcode in opcodes(old_lines, new_lines):
        _note(file, opcode)


def _encoding(data: bytes) -> str:
    return "utf-8" if data.isascii() else decode(data).encoding


def _note(file: ChangedFile, opcode: Opcode) -> None:
    tag, old_start, old_end, new_start, new_end = opcode
    if tag != "equal":
        file.blocks.append({"old": range(old_start, old_end), "new": range(new_start, new_end)})
        return
    kept = zip(file.lines["old"][old_start:old_end], file.lines["new"][new_start:new_end], strict=True)
    file.displaced += [new for old, new in kept if old.enclosure != new.enclosure and new.text.strip("`~ \t\r\n")]
