"""Reading and repairing a SKILL.md."""

import json
from contextlib import suppress

import yaml

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.names import library_name
from skillpin.domain.common.problems import Invalid
from skillpin.domain.common.text import storable
from skillpin.domain.skill.frontmatter import read_frontmatter
from skillpin.domain.skill.manifest import read_manifest
from skillpin.domain.skill.yaml_repair import repair

SEEDS = [
    b"---\nname: pdf\ndescription: Read.\n---\nBody\n",
    b"---\nname: pdf\ndescription: Use when: asked # twice\n  and `more`\nTags: a, b\n---\n",
    b"<!-- note -->\n---\r\nname: 'PDF Tools'\r\ndescription: >\r\n  Read\r\n  it.\r\n...\r\n",
    b'---\ndescription: "C:\\Users" too\nmetadata:\n  a: &x [1.10, no, {k: ~}]\n  b: *x\n  c:\n  - d: !t e\n---\n',
    b"---\nname: a\nname: b\ndescription: caf\xe9\nallowed-tools: Bash(git add, git rm) Read\n---\n",
    "---\nname: pdf\ndescription: {{text}}\n---\nBody".encode("utf-16"),
    '---\na: "b\u2028\u2028\x85\u2029c"\ndescription: d # e\n---'.encode(),
    b"---\nname: [never closed\n---\n",
]
WORDS = [
    *(b"---\n", b"...\n", b": ", b" #", b"\n  ", b"\n- ", b"? ", b"&a ", b"*a", b"!!str ", b"<<: ", b"|\n ", b"%YAML "),
    *(b"name", b"description", b"tags", b'"\\ud800"', b'"\\0"', b"\\U00110000", b"\t", b"\r"),
    *(char.encode() for char in "\x85\xa0\u2028\ufeff\U0001f600"),
]
LIMITS = Limits()


def fields_of(data):
    try:
        return read_frontmatter(data, LIMITS).fields
    except Invalid as invalid:
        return invalid.problem.code


def check(data):
    text = data.decode(errors="replace")
    assert repair(text)[0].count("\n") == text.count("\n"), "a repair moves no line"

    manifest = read_manifest(data, "folder", "repository", LIMITS)
    valid = all(problem.severity != "error" for problem in manifest.problems)
    assert not valid or (manifest.description and manifest.name == library_name(manifest.name))
    last_line = data.count(b"\n") + data.count(b"\r") + 1
    assert all(1 <= problem.line <= last_line for problem in manifest.problems), "a problem points into the file"

    fields = fields_of(data)
    if not data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe", b"\xef\xbb\xbf")) and b"\r" not in data:
        assert fields_of(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")) == fields, "a Windows editor changes nothing"
    if isinstance(fields, str):
        return
    stored = json.dumps(fields, ensure_ascii=False)
    assert storable(stored) == stored

    read = read_frontmatter(data, LIMITS)
    assert fields_of(f"---\n{read.source}---\n".encode()) == fields, "what was repaired reads the same again"
    if fields and not read.warnings and "\ufffd" not in stored:
        lists = dict.fromkeys(("tags", "allowed-tools"))
        with suppress(yaml.composer.ComposerError):  # YAML lets an anchor be set twice, and PyYAML does not.
            theirs = yaml.load(read.source, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
            assert fields | lists == theirs | lists, "without a warning, it is read as PyYAML reads it"
