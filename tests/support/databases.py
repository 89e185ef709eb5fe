"""Which database `make test` gives a test that can take either."""

import re
import zlib

DATABASES = ["sqlite", "postgresql"]
_ON_BOTH = (
    "tests/test_promises.py",
    "tests/compatibility/",
    "tests/admin/test_schema.py",
    "tests/admin/test_backup.py::test_every_row",
    "tests/sync/test_races.py",
)
"""The tests of the promises, of what users stored, and of locks."""
_NAMES = re.compile("|".join(DATABASES))


def runs_in_short_suite(test):
    """Tell whether this run of a test stays, when each test takes one database.

    A hash of its name decides, so that the tests of a feature are spread over both.
    """
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    if "database" not in parameters or test.nodeid.startswith(_ON_BOTH):
        return True
    chosen_by_the_test = any("database" in mark.args[0] for mark in test.iter_markers("parametrize"))
    name = _NAMES.sub("", test.name)
    return chosen_by_the_test or parameters["database"] == DATABASES[zlib.crc32(name.encode()) >> 8 & 1]
