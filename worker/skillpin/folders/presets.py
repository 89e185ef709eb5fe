"""Name the folders in which coding agents look for skills, below a project or a home folder."""

import os
from enum import StrEnum
from pathlib import Path


class Preset(StrEnum):
    """A coding agent whose folder of skills is known."""

    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    CURSOR = "cursor"
    AGENTS = "agents"


FOLDERS = {
    Preset.CLAUDE_CODE: ".claude/skills",
    Preset.CODEX: ".agents/skills",
    Preset.CURSOR: ".cursor/skills",
    Preset.AGENTS: ".agents/skills",
}


def skills_folder(preset: Preset, directory: Path) -> Path:
    """Return the folder in which an agent looks for the skills of `directory`, a project or the home folder."""
    config_folder = os.environ.get("CLAUDE_CONFIG_DIR")
    if preset == Preset.CLAUDE_CODE and config_folder and directory.resolve() == Path.home().resolve():
        return Path(os.path.expanduser(config_folder)) / "skills"
    return directory / FOLDERS[preset]
