"""Everything that reaches the terminal. All of it is escaped here, so no repository can repaint it."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, TextIO

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.text import visible
from skillpin.errors import Refusal

if TYPE_CHECKING:
    from rich.console import Console

Part = str | tuple[str, str]
"""Text, or text and its style."""
Line = Sequence[Part]

_NARROWEST_LAST_COLUMN = 20


def _split(part: Part) -> tuple[str, str]:
    return (part, "") if isinstance(part, str) else part


def _console(file: TextIO) -> "Console":
    from rich.console import Console

    return Console(file=file, color_system=None if os.environ.get("NO_COLOR") else "auto")


class Terminal:
    """Prints a command's output and asks its questions. With `json` set, standard output gets only one object."""

    def __init__(self) -> None:
        self.json = False

    @cached_property
    def _out(self) -> "Console":
        return _console(sys.stdout)

    @cached_property
    def _err(self) -> "Console":
        return _console(sys.stderr)

    @property
    def interactive(self) -> bool:
        """Whether standard input is a terminal, so that a person can be asked."""
        return sys.stdin is not None and sys.stdin.isatty()

    def emit(self, result: Any) -> bool:
        """Print `result` as JSON if that was asked for, and return whether it was printed."""
        if self.json:
            print(json.dumps(plain(result), indent=2 if sys.stdout.isatty() else None), flush=True)
        return self.json

    def say(self, *parts: Part) -> None:
        """Print one line."""
        self.lines([parts])

    def lines(self, lines: Iterable[Line], to_stderr: bool = False) -> None:
        """Print lines, with their invisible characters spelled out."""
        from rich.segment import Segment, Segments
        from rich.style import Style

        segments = []
        for line in lines:
            for text, style in map(_split, line):
                segments.append(Segment(visible(text, keep="\t"), Style.parse(style) if style else None))
            segments.append(Segment.line())
        console = self._err if to_stderr or self.json else self._out
        console.print(Segments(segments), crop=False, end="")

    def table(self, headings: Sequence[str], rows: Sequence[Line], indent: str = "") -> None:
        """Print aligned columns. Only the last is ever shortened, and only on a terminal: names get copied."""
        from rich.cells import cell_len, set_cell_size

        head = [[(heading, "bold dim") for heading in headings]] if headings else []
        cells = [[(visible(text), style) for text, style in map(_split, row)] for row in [*head, *rows]]
        widths = [max(cell_len(text) for text, _ in column) + 2 for column in zip(*cells, strict=True)][:-1]
        room = max(self._out.width - len(indent) - sum(widths), _NARROWEST_LAST_COLUMN)
        lines: list[Line] = []
        for *others, (last, style) in cells:
            if headings and self._out.is_terminal and cell_len(last) > room:
                last = set_cell_size(last, room - 1) + "…"
            padded = [(set_cell_size(text, width), style) for (text, style), width in zip(others, widths, strict=True)]
            lines.append([indent, *padded, (last, style)])
        self.lines(lines)

    def hint(self, text: str, command: str = "") -> None:
        """Suggest a next step on standard error, with the command that takes it."""
        self.lines([[(f"{text} " if command else text, "dim"), (command, "cyan")]], to_stderr=True)

    def warn(self, text: str) -> None:
        """Print a warning on standard error."""
        self.lines([[("Warning: ", "bold yellow"), text]], to_stderr=True)

    def error(self, text: str) -> None:
        """Print an error on standard error."""
        self.lines([[("Error: ", "bold red"), text]], to_stderr=True)

    def ask(self, question: str) -> str:
        """Ask a question and return the answer. Raise EOFError if the input has ended."""
        print(visible(question), end=" ", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
        if not answer:
            raise EOFError
        return answer.strip()

    def confirm(self, question: str, yes: bool) -> None:
        """Ask for confirmation, and cancel the command without it. `yes`, or having no terminal, confirms."""
        if not yes and self.interactive and self.ask(f"{question} [y/N]").lower() not in ("y", "yes"):
            raise Refusal("cancelled", "Cancelled. Nothing changed.")

    @contextmanager
    def progress(self, subject: str) -> Iterator[Callable[[str], None]]:
        """Show a spinner on a terminal while the block runs. The block gets a function to name each step."""
        if not sys.stderr.isatty():
            yield lambda _step: None
            return
        from rich.text import Text

        with self._err.status(Text(visible(subject))) as status:
            yield lambda step: status.update(Text(visible(f"{subject}: {step}")))
