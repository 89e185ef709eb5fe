"""The real npm `skills` client, in a project and a home of its own."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.app import tree_of
from tests.support.repos import GIT_ENV
from tests.support.waiting import PATIENCE

_TOOLS = Path(__file__).parents[3] / ".tools"
_CLIENT = _TOOLS / "skills/node_modules/skills/bin/cli.mjs"


class SkillsClient:
    def __init__(self, folder, with_git=False):
        self._node = shutil.which("node", path=f"{_TOOLS / 'node/bin'}{os.pathsep}{os.environ['PATH']}")
        assert _CLIENT.exists(), "The skills client is missing: scripts/ensure-npm-tools.sh installs it."
        self.project, home = folder / "project", folder / "person"
        for path in (self.project, home):
            path.mkdir()
        guard = Path(__file__).with_name("loopback.mjs").as_uri()
        # With nothing on its path, it cannot hand an address to Git either.
        self._env = {"HOME": str(home), "PATH": str(home), "DO_NOT_TRACK": "1", "NODE_OPTIONS": f"--import={guard}"}
        if with_git:  # For loopback, which is plain HTTP. The forges' HTTPS and SSH stay out of reach.
            self._env |= GIT_ENV | {"GIT_ALLOW_PROTOCOL": "http"}

    def __call__(self, *args, code=0):
        done = subprocess.run(
            [self._node, _CLIENT, *args],
            cwd=self.project,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def add(self, url, code=0):
        return self("add", url, "--yes", "--agent", "codex", code=code)

    def update(self):
        return self("update", "--project", "--yes")

    @property
    def installed(self):
        """Content by path. The client keeps no modes."""
        return {path: content for path, (content, _) in tree_of(self.project / ".agents/skills").items()}
