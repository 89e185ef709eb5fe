"""Read what sets up the agent itself: frontmatter, plugins, hooks, servers and settings."""
# ruff: noqa: SIM905

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from skillpin.domain.common.problems import Invalid
from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.code import new_trace
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.evidence import MOST_LISTED, Evidence
from skillpin.domain.skill import yaml_values

STRUCTURED_ROLES = ("plugin", "hooks", "servers", "settings", "tools")

_ON_LOAD = re.compile(r"!(?<!\S!)`([^`]++)`|```!\s((?:[^`]|`(?!``))*+)")
_TOOL = re.compile(r"[\w*-]*+(?:\([\w./*-]*+)?")
_MOST_ENTRIES = 500
_LARGEST_FILE = 256 << 10
_DEEPEST = 40
_UNREAD = Evidence("unread_code", 1, detail="its syntax is not understood, or it is too large", is_runnable=True)
_DESCRIPTIVE_KEYS = frozenset(
    "name description version author homepage repository license keywords displayName $schema timeout statusMessage "
    "type owner metadata category tags interface transport extensionToLanguage".split()
)
_SERVER_KEYS = {"mcpServers": "an MCP server", "mcp_servers": "an MCP server", "servers": "an MCP server"}
_SERVER_KEYS |= {"lspServers": "a language server", "monitors": "a monitor"}
_PLUGIN_SETTINGS = ("agent", "permissions", "env", "sandbox", "model", "enableAllProjectMcpServers", "enabledPlugins")
_SERVERS_BY_FILE = {".lsp.json": "a language server", "monitors.json": "a monitor"}
# What a file is, by its role. Its mere presence gives the power.
_ROLES = {
    "plugin": ("plugin", "is a plugin, whose hooks, servers and programs agents load without asking"),
    "program": ("agent_setup", "gives the agent a program or a workflow"),
    "prompt": ("agent_setup", "gives the agent a command, a subagent or a style"),
    "skill": ("agent_setup", "holds another skill, which agents load by itself"),
    "memory": ("agent_setup", "gives the agent standing instructions"),
}
# Frontmatter keys that change when or how a skill runs: the values that do, and what they bring about.
_INVOCATION_KEYS = {
    "context": ("fork", "runs in a subagent"),
    "agent": (".+", "chooses the subagent that runs it"),
    "model": ("(?!inherit).+", "chooses the model that runs it"),
    "shell": (".+", "chooses the shell for its commands"),
    "paths": (".+", "is loaded by itself for certain files"),
    "user-invocable": ("false", "is hidden from the user's menu"),
    "permissionMode": ("(?!default|plan).+", "changes when the agent asks for permission"),
}


class Entry(NamedTuple):
    """One value of a structured file, with the keys that lead to it."""

    keys: tuple[str, ...]
    text: str
    line: int


def read(document: Document) -> Iterator[Evidence]:
    if document.role in _ROLES:
        rule, detail = _ROLES[document.role]
        yield Evidence(rule, 1, document.file.path, detail, is_runnable=True)
    if document.is_binary:
        return
    if document.role in STRUCTURED_ROLES:
        yield from _structured_file(document)
    elif document.is_manifest or (document.is_markdown and _is_loaded(document)):
        yield from _frontmatter(document)
        for command in islice(_ON_LOAD.finditer(document.written.content), MOST_LISTED):
            words = (command[1] or command[2] or "").split()
            line = document.written.line_at(command.start())
            yield Evidence("command_on_load", line, " ".join(words[:2]) or None, "", " ".join(words), True)
    elif document.name == "package.json":
        yield from _package_scripts(document)


def _is_loaded(document: Document) -> bool:
    """Tell whether an agent may load a Markdown file as a skill, a command or a subagent."""
    return document.role in ("skill", "prompt") or document.file.path.startswith(("commands/", "agents/"))


def tools_in(value: yaml_values.Value) -> list[str]:
    """Return the permissions in a list of tools. `Bash(git:*)` and `Bash(git *)` are one permission."""
    items = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(" ".join(str(item).replace(":*)", " *)").split()) for item in items if item))


def without_arguments(tool: str) -> str:
    """Shorten a permission to its tool and program, since arguments may hold a secret."""
    match = _TOOL.match(tool)
    head = match[0] if match else ""
    if tool in (head, f"{head})", f"{head} *)"):
        return tool
    return f"{head} ...)" if "(" in head else f"{head}..."


def _frontmatter(document: Document) -> Iterator[Evidence]:
    fields = document.frontmatter.fields
    for key in ("allowed-tools", "tools"):
        if key == "allowed-tools" or not document.is_manifest:
            for tool in tools_in(fields.get(key, ""))[:_MOST_ENTRIES]:
                yield Evidence("wider_tools", document.line_of(key) or 1, without_arguments(tool), "", tool, True)
    for key, (values, detail) in _INVOCATION_KEYS.items():
        value = fields.get(key, "")
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        if re.fullmatch(values, text, re.DOTALL):
            yield Evidence("agent_setup", document.line_of(key) or 1, f"{key}: {text}", detail, is_runnable=True)
    for key in ("hooks", "mcpServers"):
        if fields.get(key):
            yield from _entries_as_evidence(
                document, _entries(document, {key: fields[key]}, document.line_of(key) or 1)
            )


def _structured_file(document: Document) -> Iterator[Evidence]:
    entries = _parsed_entries(document)
    if entries is None:
        yield _UNREAD
    yield from _entries_as_evidence(document, entries or [])


def _parsed_entries(document: Document) -> list[Entry] | None:
    content = document.written.content.removeprefix("\ufeff")
    if len(content) > _LARGEST_FILE:
        return None
    try:
        if document.name.endswith(".toml"):
            return _entries(document, tomllib.loads(content))
        if document.name.endswith((".yaml", ".yml")):
            return _entries(document, yaml_values.parse(content, document.limits, 1).value)
        return _entries(document, json.loads(content))
    except (ValueError, RecursionError, yaml_values.Malformed, Invalid):
        return None


def _entries(document: Document, value: object, first_line: int = 1) -> list[Entry]:
    """List the values in the order of the file, and find the line of each by looking on from the one before."""
    text = document.written
    position = sum(len(text.line(number)) + 1 for number in range(1, first_line))
    entries = []
    for keys, leaf, first_word in islice(_leaves(value, ()), _MOST_ENTRIES + 1):
        for word in (*keys[-1:], first_word):
            found = text.content.find(word, position, position + _LARGEST_FILE)
            if found >= 0:
                position = found + len(word)
        entries.append(Entry(keys, leaf, text.line_at(min(position, len(text.content)))))
    return entries


def _leaves(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Yield each value with its keys, and with text that stands for it in the file. A command has its arguments."""
    if len(keys) > _DEEPEST:
        yield keys, "...", ""
    elif isinstance(value, dict):
        arguments = value.get("args")
        has_command_line = isinstance(value.get("command"), str) and isinstance(arguments, list)
        for key, inner in value.items():
            if key == "command" and has_command_line and isinstance(arguments, list):
                words = [word for word in arguments if isinstance(word, str)]
                yield (*keys, key), f"{inner} {shlex.join(words)}", _first_word(inner)
            elif key != "args" or not has_command_line:
                yield from _leaves(inner, (*keys, str(key)[:100]))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, (*keys, ""))
    elif value not in (None, ""):
        text = str(value).lower() if isinstance(value, bool) else str(value).strip()
        yield keys, text, _first_word(text)


def _first_word(text: str) -> str:
    """Return the start of a value, up to anything that a file may write with an escape."""
    return re.split(r"""[^ -~]|["'\\]""", text.lstrip("\"'")[:60], maxsplit=1)[0]


def _entries_as_evidence(document: Document, entries: list[Entry]) -> Iterator[Evidence]:
    if len(entries) > _MOST_ENTRIES:
        yield _UNREAD
    trace = new_trace(len(document.written.content), is_runnable=True)
    for entry in entries:
        keys = [key for key in entry.keys if key]
        if not keys or keys[-1] in _DESCRIPTIVE_KEYS:
            continue
        if document.role in ("plugin", "tools") and keys[0] in _DESCRIPTIVE_KEYS:
            continue
        evidence = _meaning(document, keys, entry)
        if evidence:
            yield evidence._replace(identity=f"{'/'.join(keys)}={entry.text}", is_runnable=True)
        if keys[-1] in ("command", "apiKeyHelper", "notify"):
            trace.read_source("shell", entry.text.replace("\n", " ; "), entry.line)
        elif keys[-2:-1] == ["env"] and keys[-1].isidentifier():
            trace.read_source("shell", f"{keys[-1]}={shlex.quote(' '.join(entry.text.split()))}", entry.line)
    if trace.is_exhausted:
        yield _UNREAD
    yield from (evidence for evidence in trace.evidence if evidence.rule != "runs_command")


def _meaning(document: Document, keys: list[str], entry: Entry) -> Evidence | None:
    """Say what one value of a set-up file or of the frontmatter does."""
    is_start = keys[-1] in ("command", "url", "prompt", "tool", "modules", "serverUrl") or len(keys) == 1
    target = addresses.host_in(entry.text) if "://" in entry.text[:12] else " ".join(entry.text.split()[:3])
    server = next((_SERVER_KEYS[key] for key in keys if key in _SERVER_KEYS), None)
    if document.role == "tools":
        if keys[0] == "dependencies" and (is_start or keys[-1] == "args"):
            return Evidence("agent_server", entry.line, target, "an MCP server")
        if keys[-1] == "allow_implicit_invocation" and entry.text == "true":
            return Evidence("agent_setup", entry.line, None, "may be used without being named")
        return None
    if "hooks" in keys or document.role == "hooks":
        return Evidence("hook", entry.line, target if is_start else None)
    if server or document.role == "servers":
        detail = server or _SERVERS_BY_FILE.get(document.name, "an MCP server")
        return Evidence("agent_server", entry.line, target if is_start else None, detail)
    if keys[-1] == "command":
        return Evidence("hook", entry.line, target)
    if document.file.path == "settings.json" and keys[0] not in _PLUGIN_SETTINGS:
        return None
    if keys == ["skills"] and entry.text.strip("./") == "":
        # The plugin's one skill is this folder.
        return None
    if document.role == "settings":
        return Evidence("changes_agent", entry.line, ".".join(keys), "changes the agent's settings")
    return Evidence("agent_setup", entry.line, keys[0], "has a plugin that brings in more")


def _package_scripts(document: Document) -> Iterator[Evidence]:
    """Read the commands of package.json, some of which npm runs on installing."""
    trace = new_trace(len(document.written.content), is_runnable=True)
    entries = _parsed_entries(document)
    if entries is None or len(entries) > _MOST_ENTRIES:
        yield _UNREAD
    for entry in entries or ():
        if len(entry.keys) == 2 and entry.keys[0] == "scripts":
            if entry.keys[1] in ("preinstall", "install", "postinstall", "prepare"):
                detail = f"a script that npm runs on {entry.keys[1]}"
                yield Evidence("install_step", entry.line, None, detail, entry.text, True)
            trace.read_source("shell", entry.text.replace("\n", " ; "), entry.line)
    yield from (evidence for evidence in trace.evidence if evidence.rule != "runs_command")
