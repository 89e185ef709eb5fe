"""Write CSV whose cells stay text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

from skillpin.domain.common.text import visible

# Where a spreadsheet may take a cell to begin, whichever separator its locale expects.
_FORMULA = re.compile(r"(?:^|(?<=;))(?=[\s\"]{0,99}[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\s)")


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Format rows as CSV. A quote goes before anything that a spreadsheet would run as a formula."""
    cells = [[_FORMULA.sub("'", visible("" if cell is None else str(cell))) for cell in row] for row in rows]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(cells)
    return text.getvalue()
