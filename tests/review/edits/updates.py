"""An update in memory, with its diff and its edit."""

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.diff import compare
from skillpin.domain.review.edits.edit import lines_left
from skillpin.domain.review.edits.signing import read_edit
from skillpin.domain.review.findings import find
from skillpin.domain.review.hunks import read_patch
from tests.support.revisions import Shelf


class Update:
    """`before` and `after` are contents by path. The findings are the rules' own only if `with_rules` is set."""

    def __init__(self, before, after, name="alpha", findings=(), with_rules=False):
        shelf = Shelf()
        old = shelf.files(before)
        new = shelf.files(after)
        self.name = name
        self.findings = find(old, new, shelf.read, Limits()) if with_rules else findings
        self.files = compare(old, new, shelf.read, Limits(), full=True).files
        self.edit = read_edit(name, old, new, shelf.read, self.findings)
        self.changed_lines = sum(file.additions + file.deletions for file in self.files)
        self.lines_left = lines_left(self.changed_lines, self.edit.folds)

    def lines(self, sign, folded=None):
        """List the path, number and text of the lines that the patches add or remove: all, or those so folded."""
        side = "new" if sign == "+" else "old"
        hidden = {(fold.path, number) for fold in self.edit.folds if fold.side == side for number in fold.numbers}
        return [
            (file.path, getattr(line, side), line.text)
            for file in self.files
            for hunk in read_patch(file.patch)[1]
            for block in hunk.blocks
            for line in block.lines
            if line.sign == sign and folded in (None, (file.path, getattr(line, side)) in hidden)
        ]

    @property
    def shown(self):
        """The added lines that are not folded."""
        return [text for _, _, text in self.lines("+", folded=False)]
