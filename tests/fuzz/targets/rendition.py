"""What feeds serve to strict clients, for any SKILL.md that a scan accepts."""

import json
import re

import yaml

from skillpin.domain.common.limits import Limits
from skillpin.domain.outlets.rendition import render
from skillpin.domain.skill.frontmatter import read_frontmatter
from skillpin.domain.skill.manifest import read_manifest
from skillpin.domain.skill.revision import REGULAR, File
from tests.fuzz.targets import frontmatter

SEEDS = frontmatter.SEEDS
WORDS = [*frontmatter.WORDS, b"2024-13-45", b"0x1F", b"0o7", b".inf", b"1e999", b"null", b"="]
LIMITS = Limits()


def rendered(data):
    return render("pdf", [File("SKILL.md", REGULAR, "id", len(data))], {"id": data}, LIMITS)


def check(data):
    if any(problem.severity == "error" for problem in read_manifest(data, "pdf", "kit", LIMITS).problems):
        return
    rendition = rendered(data)
    served = rendition.files[0].content
    json.dumps(rendition.frontmatter, allow_nan=False)

    nothing, head, _ = re.split(r"(?m)^---\r?$", served.decode(), maxsplit=2)
    strict = yaml.safe_load(head)
    assert (nothing, strict["name"], strict["description"].strip()) == ("", "pdf", rendition.description)
    assert read_frontmatter(served, LIMITS).body == read_frontmatter(data, LIMITS).body, "the instructions stay"
    assert rendered(served).frontmatter == rendition.frontmatter, "the fields that are announced are the file's"
