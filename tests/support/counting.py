"""Counting what a piece of work costs, since tests take no times."""

import subprocess
from contextlib import contextmanager
from unittest import mock

from sqlalchemy import Engine, event


@contextmanager
def counting(server):
    """Count SQL statements, Git processes and requests to the Git server."""
    counts = {"statements": 0}
    server.requests.clear()

    def count(*_):
        counts["statements"] += 1

    event.listen(Engine, "before_cursor_execute", count)
    with mock.patch.object(subprocess.Popen, "__init__", autospec=True, side_effect=subprocess.Popen.__init__) as popen:
        try:
            yield counts
        finally:
            event.remove(Engine, "before_cursor_execute", count)
    counts["processes"] = sum(call.args[1][0] == "env" for call in popen.call_args_list)
    counts["requests"] = len(server.requests)
