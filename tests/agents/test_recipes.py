"""The first recipe of each page, run as it is written."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.repos import skill, skill_md
from tests.support.waiting import PATIENCE

DOCS = Path(__file__).parents[2] / "docs/guides"


def test_the_recipes_for_agents_pull_and_the_client_work(lite, server, serve, tmp_path):
    lite("connect", server.repo("acme/skills", skill("pdf"), skill("xlsx"), skill("other")).url)
    lite("user", "add", "dana")
    environment = lite.environment | {"SERVER": serve(lite).url}
    environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), environment["PATH"]])

    def follow(page):
        language, recipe = re.search(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL).groups()
        command = [sys.executable, "-c"] if language == "python" else ["sh", "-ec"]
        return subprocess.check_output([*command, recipe], env=environment, cwd=tmp_path, text=True, timeout=PATIENCE)

    environment["TOKEN"] = follow("agents.md").split()[-1]
    assert "2 skills as locked" in follow("pull.md")
    assert "pdf xlsx" in (tmp_path / "CLAUDE.md").read_text()
    assert skill_md("pdf") in follow("client.md")
    for folder in (".claude/skills", "skills", "sandbox/skills"):
        assert sorted(path.parent.name for path in (tmp_path / folder).glob("*/SKILL.md")) == ["pdf", "xlsx"]
