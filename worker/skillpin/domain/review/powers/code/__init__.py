"""Read scripts as code, without running them.

A reader for each language walks a syntax tree and works out simple values. It looks up what each call and command
means in the tables of `powers.catalogue`, and the effects are recorded in a `Trace`.
"""

from skillpin.domain.review.powers.code.javascript import JavaScriptReader, TsxReader, TypeScriptReader
from skillpin.domain.review.powers.code.powershell import PowerShellReader
from skillpin.domain.review.powers.code.python import PythonReader
from skillpin.domain.review.powers.code.reader import Reader
from skillpin.domain.review.powers.code.shell import ShellReader
from skillpin.domain.review.powers.code.trace import Trace

READERS: dict[str, type[Reader]] = {
    "python": PythonReader,
    "javascript": JavaScriptReader,
    "typescript": TypeScriptReader,
    "tsx": TsxReader,
    "shell": ShellReader,
    "powershell": PowerShellReader,
}


def new_trace(size: int, is_runnable: bool) -> Trace:
    """Start the trace of one file of `size` characters."""
    return Trace(READERS, size, is_runnable)
