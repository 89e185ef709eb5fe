"""Print the changed files of a diff, the riskiest first, with what is not new folded."""

from collections.abc import Collection, Iterator, Sequence

from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.review.diff import FileDiff
from skillpin.domain.review.edits.folds import Fold
from skillpin.domain.review.hunks import Line as PatchLine
from skillpin.domain.review.risk import by_risk
from skillpin.domain.review.sections import read_file_diff, sections_of

LINE_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "yellow"}


def file_list(files: Sequence[FileDiff], viewed: Collection[str]) -> Iterator[Line]:
    """List the files with their sizes and their viewed marks."""
    for file in by_risk(files):
        mark = "[x]" if file.path in viewed else "[ ]"
        yield [f"{mark} {file.path}  ", (f"+{file.additions}", "green"), " ", (f"-{file.deletions}", "red")]


def whole_patch(file: FileDiff) -> Iterator[Line]:
    """Give a file's patch line for line."""
    yield _title(file)
    in_hunks = False
    for line in file.patch.removesuffix("\n").split("\n"):
        in_hunks = in_hunks or line.startswith("@@")
        if in_hunks:
            yield [(line, LINE_STYLES.get(line[:1], ""))]
        elif not line.startswith(("--- ", "+++ ")):
            yield [(line, "yellow")]


def folded_patch(file: FileDiff, folds: Sequence[Fold], is_viewed: bool = False) -> Iterator[Line]:
    """Give a file's patch with a label for each fold, and with the changed words marked."""
    if is_viewed:
        yield [*_title(file), ("  viewed", "dim")]
        return
    yield _title(file)
    notes, hunks = read_file_diff(file, folds)
    yield from ([(note, "yellow")] for note in notes)
    for hunk in hunks:
        yield [(hunk.header, LINE_STYLES["@"])]
        for section in sections_of(hunk):
            if section.label:
                yield [(f"~ {section.label}", "magenta")]
            else:
                yield from (row for block in section.blocks for line in block.lines for row in _rows(line))
    if file.truncated:
        where_it_is_cut = file.patch.removesuffix("\n").rpartition("\n")[2]
        yield [(where_it_is_cut, LINE_STYLES["\\"])]


def _title(file: FileDiff) -> Line:
    return [formats.status(file.change), " ", (file.path, "bold")]


def _rows(line: PatchLine) -> Iterator[Line]:
    style = LINE_STYLES.get(line.sign, "")
    pieces = [(text, f"reverse {style}" if changed else style) for text, changed in line.pieces]
    yield [(line.sign, style), *pieces] if pieces else [(line.sign + line.text, style)]
    if line.unended:
        yield [("\\ No newline at end of file", LINE_STYLES["\\"])]
