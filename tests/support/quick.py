"""Which tests `make quick` runs. A test sorts itself, by its folder and its fixtures."""

_SLOW_FOLDERS = {"bench", "browser", "corpus", "fuzz", "limits", "soak", "system"}
_SERVER_FIXTURES = {
    "browser",
    "cluster",
    "forge",
    "furnished",
    "mail",
    "postgres",
    "receiver",
    "serve",
    "server",
    "sshd",
}


def is_quick(test):
    """Tell whether a test lies outside the slow folders and needs no server, not even through another fixture."""
    folder = test.path.relative_to(test.config.rootpath / "tests").parts[0]
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    needs_server = parameters.get("database") == "postgresql" or not _SERVER_FIXTURES.isdisjoint(test.fixturenames)
    return folder not in _SLOW_FOLDERS and not needs_server
