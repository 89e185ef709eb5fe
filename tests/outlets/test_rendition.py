"""What strict clients are served."""

import hashlib
import io
import json
import zipfile

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skillpin.domain.common.limits import Limits
from skillpin.domain.outlets.archive import zip_of
from skillpin.domain.outlets.rendition import render
from skillpin.domain.skill.revision import EXECUTABLE, REGULAR, File

BODY = "\n# Title\n\n---\nText é"


def rendered(data, name="pdf", path="SKILL.md"):
    data = data.encode() if isinstance(data, str) else data
    files = [File(path, REGULAR, "m", len(data)), File("scripts/run", EXECUTABLE, "r", 1)]
    rendition = render(name, files, {"m": data, "r": b"\xff"}, Limits())
    manifest, script = rendition.files
    assert (manifest.path, script) == ("SKILL.md", ("scripts/run", EXECUTABLE, b"\xff"))
    json.dumps(rendition.frontmatter, allow_nan=False)
    return rendition, manifest.content


def strictly(content):
    nothing, head, body = content.decode().split("---", 2)
    assert nothing == ""
    return yaml.safe_load(head), body.removeprefix("\n")


@pytest.mark.parametrize(
    "head",
    [
        "---\nname: pdf\ndescription: Read.\n---\n",
        "---\r\nname: 'pdf'\r\n# Why\r\ndescription: >\r\n  Read.\r\n---\r\n",
        "---\ndescription: Read.\nname: pdf\ntags:\n- &a x\n- *a\nsince: 2026-03-05\n---\n",
    ],
)
def test_a_strict_file_is_served_untouched(head):
    rendition, content = rendered(head + BODY)
    assert (content, rendition.description) == ((head + BODY).encode(), "Read.")


@pytest.mark.parametrize(
    ("head", "fields"),
    [
        ("---\nname: PDF Tools\ndescription: Read.\n---\n", {}),
        ("---\ndescription: Read.\n---\n", {}),
        ("\ufeff---\nname: pdf\ndescription: Read.\n---\n", {}),
        ("<!-- Hi -->\n---\nname: pdf\ndescription: Read.\n---\n", {}),
        ("--- \nname: pdf\ndescription: Read.\n...\n", {}),
        ("---\nName: pdf\ndescription: Old.\ndescription: Read.\nTags: a, b\n---\n", {"tags": "a, b"}),
        (
            "---\nname: pdf\ndescription: Use when: x\nhidden: true\n---\n",
            {"description": "Use when: x", "hidden": True},
        ),
        ("---\nname: pdf\ndescription: Fix #1\n---\n", {"description": "Fix #1"}),
        ("---\nname: pdf\ndescription: no\n---\n", {"description": "no"}),
        ("---\nname: pdf\ndescription: 1e3\n---\n", {"description": "1e3"}),
        ('---\nname: pdf\ndescription: "a\nb"\n---\n', {"description": "a b"}),
        ("---\nname: pdf\ndescription: Read.\nsince: 2024-13-45\n---\n", {"since": "2024-13-45"}),
        ("---\nname: pdf\ndescription: Read.\nmost: .inf\n---\n", {"most": ".inf"}),
        ("---\nname: pdf\ndescription: Read.\nm: {a: 1, a: [2, ~], 3: no}\n---\n", {"m": {"a": [2, None], "3": "no"}}),
    ],
)
def test_any_other_gets_equivalent_strict_frontmatter(head, fields):
    rendition, content = rendered(head + BODY)
    expected = {"name": "pdf", "description": "Read."} | fields
    assert content != (head + BODY).encode()
    assert (strictly(content), rendition.frontmatter) == ((expected, BODY), expected)
    assert rendered(content)[1] == content


@pytest.mark.parametrize("name", ["pdf", "other"])
def test_a_comment_is_served_as_part_of_no_value(name):
    lines = f"name: {name} # short\ndescription: Read.\nallowed-tools: Read # never Bash\nhidden: true # by hand"
    rendition, content = rendered(f"---\n{lines}\n---\n")
    expected = {"name": "pdf", "description": "Read.", "allowed-tools": "Read", "hidden": True}
    assert strictly(content)[0] == rendition.frontmatter == expected


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_become_utf8(encoding):
    _, content = rendered(f"---\nname: pdf\ndescription: Café\n---\n{BODY}".encode(encoding))
    assert strictly(content) == ({"name": "pdf", "description": "Café"}, BODY)


def test_the_body_keeps_its_line_ends_and_a_number_its_spelling():
    _, content = rendered("---\r\nname: 1\r\ndescription: Read.\r\nv: 1.10\r\n---\r\nA\r\nB\n", "1", "skill.md")
    assert content == b'---\nname: "1"\ndescription: "Read."\nv: 1.10\n---\nA\r\nB\n'


@pytest.mark.parametrize(("text", "length"), [("x" * 1024, 1024), ("x" * 1025, 1024), ("😀" * 600, 512)])
def test_a_description_is_cut_to_what_clients_accept(text, length):
    rendition, content = rendered(f"---\nname: pdf\ndescription: {text}\n---\n")
    assert (len(rendition.description), strictly(content)[0]["description"]) == (length, rendition.description)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("-\n: #"), max_size=30))
def test_any_text_survives(text):
    quoted = "".join(f"\\U{ord(char):08x}" for char in text)
    _, content = rendered(f'---\nname: other\ndescription: Read.\nm:\n  "{quoted}": "-----{quoted}"\n---\n')
    assert strictly(content)[0]["m"] == {text: f"-----{text}"}


FILES = [("scripts/é.sh", EXECUTABLE, b"#!/bin/sh\n"), ("SKILL.md", REGULAR, b"Text\n"), ("empty", REGULAR, b"")]


def test_an_archive_holds_the_files_and_their_modes():
    with zipfile.ZipFile(io.BytesIO(zip_of(FILES))) as archive:
        held = [(each.filename, f"{each.external_attr >> 16:o}", archive.read(each)) for each in archive.infolist()]
    assert held == sorted(FILES)


def test_an_archive_never_changes():
    """Clients take a new hash for an update. Do not mend this test by changing the hash."""
    hashes = {hashlib.sha256(zip_of(files)).hexdigest() for files in (FILES, FILES[::-1])}
    assert hashes == {"1363f4929b90c8cbef725eb99c558790050d759fdc0f89bb137be8eb2c935680"}


@given(st.text("a1 :#-?[]{},&*!|>'\"%@`\\\t\xa0é", max_size=8))
def test_pyyaml_reads_what_is_served_even_where_libyaml_is_more_lenient(text):
    rendition, content = rendered(f"---\nname: pdf\ndescription: Read{text}\nother: a{text}\n---\n")
    if rendition.frontmatter.get("other"):
        assert yaml.safe_load(content.decode().split("\n---\n")[0])["description"].strip() == rendition.description
