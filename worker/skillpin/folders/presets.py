"""Where coding agents look for skills, below a project or a home folder."""

from enum import StrEnum


class Preset(StrEnum):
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
