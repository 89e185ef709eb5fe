"""Gather the evidence of every reader, and list a revision's powers and hosts from it."""

import re
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from skillpin.domain.common.text import storable, visible
from skillpin.domain.review.powers import addresses, agent_setup, dependencies, prose, snippets
from skillpin.domain.review.powers.code import new_trace
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.evidence import MEANINGS, Evidence, describe, shown
from skillpin.domain.review.powers.power import NamedHost, Power

_LANGUAGES_BY_SUFFIX = {
    **dict.fromkeys(("py", "pyw"), "python"),
    **dict.fromkeys(("js", "mjs", "cjs", "jsx"), "javascript"),
    **dict.fromkeys(("ts", "mts", "cts"), "typescript"),
    "tsx": "tsx",
    **dict.fromkeys(("sh", "bash", "zsh", "ksh", "command", "envrc"), "shell"),
    **dict.fromkeys(("ps1", "psm1"), "powershell"),
}
_LANGUAGES_BY_INTERPRETER = {
    "python": r"python|\buv\b",
    "typescript": r"\b(?:deno|bun|tsx|ts-node)\b",
    "javascript": r"\bnode\b",
    "powershell": r"\bpwsh\b",
    "shell": r"\b(?:ba|z|da|k|a)?sh\b",
}
_DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".txt", ".csv", ".xml", ".xsd", ".html", ".css", ".svg", ".lock")
_HOST_RULES = (
    "download_and_run",
    "remote_instructions",
    "remote_shell",
    "sends_secrets",
    "sends_data",
    "network_access",
)
_MOST_HOSTS_IN_A_FILE = 2000
_MOST_POWERS = 1000
_RULE_ORDER = {rule: position for position, rule in enumerate(MEANINGS)}

_evidence_by_document: WeakKeyDictionary[Document, list[Evidence]] = WeakKeyDictionary()


def evidence_of(document: Document) -> list[Evidence]:
    """Return what every reader finds in a file. It is worked out once, and kept as long as the document is."""
    if document not in _evidence_by_document:
        _evidence_by_document[document] = _without_vaguer_copies(_read(document))
    return _evidence_by_document[document]


def _read(document: Document) -> list[Evidence]:
    found = list(agent_setup.read(document))
    if document.is_binary or not document.written.content.strip():
        return found
    language = _language_of(document)
    is_code = document.is_script and not document.is_markdown and not document.name.endswith(_DATA_SUFFIXES)
    trace = new_trace(len(document.written.content), is_runnable=bool(language) or is_code)
    if language:
        source = document.written.content.removeprefix("\ufeff").replace("\0", "").replace("\r\n", "\n")
        trace.read_source(language, source, 1)
    elif is_code:
        trace.note_gap("its language is not one that is read")
    if trace.gap or not (language or document.role in agent_setup.STRUCTURED_ROLES):
        snippets.read(document, trace)
    found += [*trace.evidence, *prose.read(document, is_code=trace.is_runnable), *dependencies.read(document)]
    return [*found, trace.gap] if trace.gap else found


def _language_of(document: Document) -> str | None:
    first_line = document.written.content[:200].partition("\n")[0]
    if first_line.startswith("#!"):
        for language, interpreter in _LANGUAGES_BY_INTERPRETER.items():
            if re.search(interpreter, first_line):
                return language
    if "." not in document.name and not first_line.startswith("#!") and document.is_script:
        # The system gives a script without a first line of `#!` to the shell.
        return "shell"
    return _LANGUAGES_BY_SUFFIX.get(document.name.rpartition(".")[2]) if "." in document.name else None


def _without_vaguer_copies(found: list[Evidence]) -> list[Evidence]:
    """Drop what its line says better: the same with a target, or what it does with a host that it reaches."""
    graver = {(each.line, each.target) for each in found if each.rule in _HOST_RULES and each.rule != "network_access"}
    found = [each for each in found if each.rule != "network_access" or (each.line, each.target) not in graver]
    precise = {(evidence.rule, evidence.line) for evidence in found if evidence.target}
    precise |= {("misleads_user", each.line) for each in found if each.rule == "hide_from_user"}
    kept = [each for each in found if each.target or (each.rule, each.line) not in precise]
    return sorted(dict.fromkeys(kept), key=lambda evidence: evidence.line)


def list_powers(documents: Sequence[Document]) -> list[Power]:
    placed = [(evidence, document.file.path) for document in documents for evidence in evidence_of(document)]
    placed += [
        (evidence._replace(rule="network_access"), path) for evidence, path in placed if evidence.rule in _HOST_RULES
    ]
    # A script shows a power better than an example in a document does.
    placed.sort(key=lambda each: (_RULE_ORDER[each[0].rule], not each[0].is_runnable))
    powers: dict[object, Power] = {}
    for evidence, path in placed:
        kind = MEANINGS[evidence.rule].kind
        if kind:
            safe_path = visible(storable(path))
            # Each file that cannot be read may do something else.
            target = safe_path if kind == "unknown" else evidence.target and shown(evidence.target)
            power = Power(kind, target or None, storable(path), evidence.line, describe(evidence))
            powers.setdefault(power.identity, power)
    listed = list(powers.values())
    if len(listed) > _MOST_POWERS:
        first_left_out = listed[_MOST_POWERS - 1]
        rest = Power("unknown", None, first_left_out.path, first_left_out.line, "has more powers than are listed")
        return [*listed[: _MOST_POWERS - 1], rest]
    return listed


def named_hosts(document: Document) -> dict[str, int]:
    """Return the first line on which a file names each host. A look-alike letter makes another host."""
    lines: dict[str, int] = {}
    for offset, host in addresses.hosts_of_urls(document.written.content):
        if host not in lines:
            lines[host] = document.written.line_at(offset)
    for evidence in evidence_of(document):
        if evidence.rule in _HOST_RULES and evidence.target:
            lines.setdefault(evidence.target, evidence.line)
    return lines


def list_hosts(documents: Sequence[Document]) -> list[NamedHost]:
    hosts: dict[str, NamedHost] = {}
    for document in documents:
        for host, line in list(named_hosts(document).items())[:_MOST_HOSTS_IN_A_FILE]:
            if "." in host or ":" in host:
                hosts.setdefault(host, NamedHost(storable(host), storable(document.file.path), line))
    return [hosts[host] for host in sorted(hosts)]
