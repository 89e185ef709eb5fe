"""The real Claude Code and Codex. They run only plugin commands, in a home of their own and with no login."""

import json
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.repos import GIT_ENV
from tests.support.waiting import PATIENCE

_PACKAGES = Path(__file__).parents[3] / ".tools/agent-programs/node_modules"
_CODEX_SETTINGS = """check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
"""


class _Program:
    """Git may speak only plain HTTP, which leaves it loopback and none of the forges."""

    binary = ""

    def __init__(self, home, **variables):
        found = sorted(_PACKAGES.glob(self.binary), key=lambda path: len(str(path)))
        assert found, "Claude Code or Codex is missing: scripts/ensure-npm-tools.sh installs them."
        self._program = found[0]
        self.home = home
        home.mkdir()
        self._env = GIT_ENV | {"HOME": str(home), "GIT_ALLOW_PROTOCOL": "http", "DO_NOT_TRACK": "1"} | variables

    def plugin(self, *args):
        assert all(urlsplit(arg).hostname in (None, "127.0.0.1") for arg in args)
        done = subprocess.run(
            [self._program, "plugin", *args],
            cwd=self.home,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


class ClaudeCode(_Program):
    binary = "@anthropic-ai/claude-code-*/claude"

    def __init__(self, home):
        switches = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        super().__init__(home, **dict.fromkeys(switches, "1"))

    def install(self, url, plugin):
        self.plugin("marketplace", "add", url)
        self.plugin("install", plugin)

    def update(self, plugin):
        self.plugin("marketplace", "update", plugin.partition("@")[2])
        self.plugin("update", plugin)

    def folder_of(self, plugin):
        (entry,) = [each for each in json.loads(self.plugin("list", "--json")) if each["id"] == plugin]
        return Path(entry["installPath"])


class Codex(_Program):
    binary = "@openai/codex-*/vendor/*/*/codex"

    def __init__(self, home):
        super().__init__(home, CODEX_HOME=str(home / ".codex"))
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(_CODEX_SETTINGS)

    def install(self, url, plugin):
        self.plugin("marketplace", "add", url)
        self.plugin("add", plugin)

    def update(self, _plugin):
        self.plugin("marketplace", "upgrade")

    def folder_of(self, plugin):
        name, _, marketplace = plugin.partition("@")
        (folder,) = (self.home / ".codex/plugins/cache" / marketplace / name).iterdir()
        return folder
