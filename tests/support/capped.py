"""The real command under the kernel's caps, which Git inherits. Past one it dies, however busy the machine is."""

import json
import resource
import sys

from tests.support.app import Output
from tests.support.waiting import PATIENCE

MEMORY = 512 << 20
CPU_SECONDS = 30
_PROGRAM = """
import resource, runpy
for kind, most in {caps}.items():
    resource.setrlimit(kind, (most, most))
runpy.run_module("skillpin", run_name="__main__")
"""


def capped_command(file_size=None):
    """A cap on the size of files stands in for a full disk."""
    caps = {resource.RLIMIT_DATA: MEMORY, resource.RLIMIT_CPU: CPU_SECONDS, resource.RLIMIT_CORE: 0}
    caps |= {resource.RLIMIT_FSIZE: file_size} if file_size else {}
    # Under a cap on files, Python would leave its compiled modules cut short.
    return [sys.executable, *(["-B"] if file_size else []), "-c", _PROGRAM.format(caps=caps)]


class Capped:
    def __init__(self, app):
        self._app = app

    def text(self, *args, code=0, file_size=None):
        process = self._app.spawn(*args, command=capped_command(file_size))
        out, err = process.communicate(timeout=2 * PATIENCE)
        assert process.returncode == code, (process.returncode, out[-2000:], err[-2000:])
        assert "Traceback" not in err, err
        return Output(code, out, err)

    def __call__(self, *args, **options):
        return json.loads(self.text(*args, "--json", **options).out)

    def sync(self, **options):
        """The reports of all sources, by name."""
        return {report["source"]: report for report in self("sync", **options)["reports"]}
