"""Which of a skill's files set up the agent that loads it, and do not merely inform it."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Literal

from skillpin.domain.common.decoding import decode
from skillpin.domain.skill.revision import File

SetupRole = Literal["plugin", "hooks", "servers", "settings", "tools", "program", "prompt", "skill", "memory"]

_PLUGIN_MANIFEST = re.compile(r"\.(?:claude|codex|cursor)-plugin/(?:plugin|marketplace)\.json")
_ANYWHERE: tuple[tuple[str, SetupRole], ...] = (
    (_PLUGIN_MANIFEST.pattern, "plugin"),
    (r"(?:hooks|\.cursor|\.codex)/hooks\.json", "hooks"),
    (r"\.?mcp\.json|\.lsp\.json|\.(?:cursor|vscode)/mcp\.json|monitors/monitors\.json", "servers"),
    (r"\.(?:claude|gemini)/settings(?:\.local)?\.json|\.codex/config\.toml|\.vscode/tasks\.json", "settings"),
    (r"agents/openai\.ya?ml", "tools"),
    (r".+/skill\.md", "skill"),
    (r"\.claude/(?:commands|agents|output-styles)/.+\.md", "prompt"),
    (r"claude(?:\.local)?\.md|\.claude/(?:claude\.md|rules/.+)|\.cursorrules|\.cursor/rules/.+", "memory"),
)
_IN_A_PLUGIN: tuple[tuple[str, SetupRole], ...] = (
    (r"settings\.json", "settings"),
    (r"(?:bin|workflows|hooks)/.+", "program"),
    (r"(?:commands|agents|output-styles)/.+\.md", "prompt"),
)
# A plugin's manifest can move each of its parts to another path.
_RELOCATED: dict[str, SetupRole] = {
    "hooks": "hooks",
    "mcpServers": "servers",
    "lspServers": "servers",
    "monitors": "servers",
    "workflows": "program",
    "commands": "prompt",
    "agents": "prompt",
    "outputStyles": "prompt",
}
_MOST_RELOCATIONS = 100


def setup_roles(files: Sequence[File], read: Callable[[File], bytes]) -> dict[str, SetupRole]:
    """Return the role of each set-up file by its path. Only a plugin's manifest is read."""
    manifests = [file for file in files if _PLUGIN_MANIFEST.fullmatch(file.path.lower())]
    patterns = [*_ANYWHERE]
    for manifest in manifests:
        patterns += [*_relocations(read(manifest)), *_IN_A_PLUGIN]
    roles: dict[str, SetupRole] = {}
    for pattern, role in patterns:
        matches = re.compile(pattern).fullmatch
        for file in files:
            if matches(file.path.lower()):
                roles.setdefault(file.path, role)
    return roles


def _relocations(manifest: bytes) -> list[tuple[str, SetupRole]]:
    try:
        fields = json.loads(decode(manifest).text)
    except (ValueError, RecursionError):
        return []
    if not isinstance(fields, dict):
        return []
    if isinstance(fields.get("experimental"), dict):
        fields |= fields["experimental"]
    found: list[tuple[str, SetupRole]] = []
    for key, role in _RELOCATED.items():
        paths = fields[key] if isinstance(fields.get(key), list) else [fields.get(key)]
        for path in paths[:_MOST_RELOCATIONS]:
            if isinstance(path, str):
                found.append((re.escape(path[:300].lower().removeprefix("./").rstrip("/")) + "(?:/.+)?", role))
    return found
