"""Render diffs and source text as table rows. A template would take ten times as long for each row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from skillpin.domain.common.text import visible
from skillpin.domain.common.units import counted
from skillpin.domain.review.diff import FileDiff
from skillpin.domain.review.edits.folds import Fold
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.findings.reviewed import ReviewedFinding
from skillpin.domain.review.hunks import Block, Hunk, Line, Piece, changed_words
from skillpin.domain.review.risk import by_risk
from skillpin.domain.review.sections import read_file_diff, sections_of
from skillpin.services.library.comments import CommentView

# Past this, a page names the remaining files and loads each when it is asked for.
_MOST_LINES = 12_000
_MOST_CHARACTERS = 2_000_000
# Past this, or the characters above, a file is not shown even by itself.
_MOST_LINES_OF_A_FILE = 100_000
_CLASSES = {"+": "add", "-": "del", " ": "same"}
_NO_LINE_BREAK = '<span class="odd">no line break</span>'


NumberedFinding = tuple[int, Finding]
"""A finding, with its position in the page's list of findings."""
Remarks = dict[tuple[bool, int | None], str]
"""The HTML of the comments on each line, by whether the line is the pin's and by its number."""


@dataclass(frozen=True)
class Patch:
    """One file's diff, ready for a template."""

    file: FileDiff
    notes: list[str]
    rows: Markup | None
    """None if the page has no room for it."""
    findings: Markup
    """The findings that belong to none of the rows."""

    @property
    def is_whole(self) -> bool:
        """Whether the rows show the whole diff."""
        return self.rows is not None and not self.file.truncated

    @property
    def excess(self) -> str | None:
        """The limit that makes this diff too large for any page, in words, or None."""
        return _exceeded_limit(self.file)


def _exceeded_limit(file: FileDiff) -> str | None:
    """Name the limit that makes this diff too large for any page, or return None."""
    if len(file.patch) > _MOST_CHARACTERS:
        return counted(_MOST_CHARACTERS, "character")
    return counted(_MOST_LINES_OF_A_FILE, "line") if file.patch.count("\n") > _MOST_LINES_OF_A_FILE else None


def render_patches(
    files: Sequence[FileDiff],
    findings: Sequence[Finding],
    split: bool,
    folds: Sequence[Fold] = (),
    comments: Sequence[CommentView] = (),
) -> list[Patch]:
    """Render each file's diff with its findings, folds and comments, the riskiest first, while the page has room."""
    by_place: dict[str, dict[int, list[NumberedFinding]]] = defaultdict(lambda: defaultdict(list))
    for number, finding in enumerate(findings):
        by_place[finding.path][finding.line or 0].append((number, finding))
    shown = []
    lines = 0
    characters = 0
    for file in by_risk(files):
        unplaced = by_place[file.path]
        notes: list[str] = []
        rows = None
        if lines <= _MOST_LINES and characters <= _MOST_CHARACTERS and not _exceeded_limit(file):
            lines += file.patch.count("\n")
            characters += len(file.patch)
            notes, hunks = read_file_diff(file, folds)
            remarks = _comments_by_line(comments, file.path)
            rows = Markup("".join(row for hunk in hunks for row in _rows(hunk, unplaced, remarks, split)))
        shown.append(Patch(file, notes, rows, Markup("".join(map(_findings_html, unplaced.values())))))
    return shown


def source_rows(text: str) -> Markup:
    """Render a file's text as numbered rows."""
    lines = enumerate(text.removesuffix("\n").split("\n"), 1)
    row = '<tr id="L{0}"><td class="n">{0}<td class="text">{1}'
    return Markup("".join(row.format(number, _text(line.removesuffix("\r"))) for number, line in lines))


def marked_pair(old: str, new: str) -> tuple[Markup, Markup]:
    """Render both texts, with the words that differ marked."""
    before, after = changed_words(old, new)
    return Markup(_marked(old, before)), Markup(_marked(new, after))


def _rows(hunk: Hunk, unplaced: dict[int, list[NumberedFinding]], remarks: Remarks, split: bool) -> Iterator[str]:
    """Render a hunk's rows. A fold is one row, which holds its lines in a table that opens without script."""
    across = _cell_across(split)
    columns = f'<colgroup><col class="n">{"<col>" if split else ""}<col class="n"><col></colgroup>'
    yield f'<tr class="hunk">{across}{escape(hunk.header)}'
    for section in sections_of(hunk):
        if section.label:
            yield f'<tr class="fold">{across}<details><summary>{_text(section.label)}</summary>'
            yield f'<table class="lines">{columns}'
        yield from _block_rows(section.blocks, unplaced, remarks, split)
        if section.label:
            yield "</table></details>"


def _cell_across(split: bool) -> str:
    return f'<td colspan="{4 if split else 3}">'


def _block_rows(
    blocks: list[Block], unplaced: dict[int, list[NumberedFinding]], remarks: Remarks, split: bool
) -> Iterator[str]:
    """Render the rows of some blocks. Each finding follows its line, and is taken out of `unplaced`."""
    across = _cell_across(split)
    for block in blocks:
        for old, new in block.pairs if split else ((None, line) for line in block.lines):
            old_cells = _line_cells(old, old.old if old else None)
            left = _number_cell(new, new.old) if new and not split else old_cells
            yield f"<tr>{left}{_line_cells(new, new.new if new else None)}"
            if new and new.new and new.new in unplaced:
                yield f"<tr>{across}{_findings_html(unplaced.pop(new.new))}"
            if remarks:
                yield from _remark_rows(remarks, old if split else new, new, across)


def _remark_rows(remarks: Remarks, left: Line | None, right: Line | None, across: str) -> Iterator[str]:
    """Render the comments on the lines of one row."""
    for place in ((True, left.old if left else None), (False, right.new if right else None)):
        if place in remarks:
            yield f"<tr>{across}{remarks[place]}"


def _comments_by_line(comments: Sequence[CommentView], path: str) -> Remarks:
    remarks: Remarks = defaultdict(str)
    for comment in comments:
        if comment.path == path and comment.line:
            text = "<br>".join(map(_text, comment.text.split("\n")))
            author = _text(comment.author)
            remarks[comment.removed, comment.line] += f'<p class="remark said"><b>{author}</b> {text}</p>'
    return remarks


def _findings_html(findings: list[NumberedFinding]) -> str:
    return "".join(
        f'<p class="remark {one.severity}" id="finding-{number}">'
        f'<span class="badge {one.severity}">{one.severity.upper()}</span> {_text(one.message + _provenance(one))}</p>'
        for number, one in findings
    )


def _provenance(finding: Finding) -> str:
    """Say which check reported a finding, and who expects it."""
    if not isinstance(finding, ReviewedFinding):
        return ""
    origin = f" From the check {finding.origin}." if finding.origin else ""
    return f"{origin} Expected, says {finding.expected.by}." if finding.expected else origin


def _number_cell(line: Line, number: int | None) -> str:
    return f'<td class="n {_CLASSES[line.sign]}">{number or ""}'


def _line_cells(line: Line | None, number: int | None) -> str:
    if not line:
        return '<td class="n none"><td class="none">'
    text = _marked(line.text, line.pieces) + (_NO_LINE_BREAK if line.unended else "")
    return f'{_number_cell(line, number)}<td class="text {_CLASSES[line.sign]}">{text}'


def _marked(text: str, pieces: list[Piece]) -> str:
    return "".join(
        f"<mark>{_text(part)}</mark>" if changed else _text(part) for part, changed in pieces or [(text, False)]
    )


def _text(text: str) -> str:
    return visible(escape(text, quote=False), keep="\t", wrap='<span class="odd">{}</span>')
