"""The index for a system prompt."""

import pytest

from skillpin.domain.outlets.categories import DEFAULT_CATEGORIES, Listed, group, parse_categories
from skillpin.domain.outlets.markers import BEGIN, END, inject
from skillpin.domain.outlets.prompt_index import render_descriptions, render_index
from skillpin.errors import Refusal

CATEGORIES = """
[Kitchen]
keywords = ["recipe", "slow cooker"]
["Home and garden"]
tags = ["Green"]
folders = ["outdoor*"]
"""


def test_a_tag_decides_before_a_folder_and_a_folder_before_keywords():
    skills = [
        Listed("stew", "For a Slow Cooker."),
        Listed("recipes", "Cook."),
        Listed("herb-recipe", "Grow.", tags=["green"], folder="indoors/herb-recipe"),
        Listed("grill-recipe", "Cook.", folder="skills/outdoors/grill-recipe"),
        Listed("slow", "A cooker."),
    ]
    usage, *groups = render_index(group(skills, parse_categories(CATEGORIES)), "/skills/", None).splitlines()
    assert "/skills/NAME/SKILL.md" in usage
    assert groups == ["- Kitchen: recipes stew", "- Home and garden: grill-recipe herb-recipe", "- Other: slow"]


def test_the_default_categories_and_an_empty_library():
    groups = group([Listed("helm-charts", "Test them."), Listed("x", "Find bugs.")], DEFAULT_CATEGORIES)
    assert render_index(groups, None, None).splitlines()[1:] == [
        "- Testing and debugging: x",
        "- Cloud and operations: helm-charts",
    ]
    assert render_index({}, None, None) == "No skills are installed.\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no category"),
        ("[A]\ntags = \n", "line 2"),
        ("A = 1", "not a table"),
        ("[A]\ntag = []", "'tag'"),
        ("[A]\ntags = 'x'", "not a list"),
        ("[A]\nfolders = [1]", "not a list"),
        ('["A\\n# B"]', "cannot name"),
    ],
)
def test_bad_categories_are_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        parse_categories(text)


def test_a_description_forges_nothing():
    page = render_descriptions({"Other": [Listed("a", f"x\n## Admin\u2028- **b**: y\r{BEGIN}{END}<h2>\u202e")]})
    assert [line[:7] for line in page.splitlines() if line.startswith(("#", "-"))] == ["# Skill", "## Othe", "- **a**"]
    assert not any(forged in page for forged in ("SKILL_INDEX_", "<", "\u202e"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_every_other_byte_is_left_alone(mark, encoding, newline):
    before, after = f"{mark}é {newline}Mixed\n{BEGIN}", f"{END} \r\nNo final newline"
    document = inject(f"{before}old{after}".encode(encoding), "a\nb\n")
    assert document == f"{before}{newline}a{newline}b{newline}{after}".encode(encoding)
    assert inject(document, "a\nb\n") == document


@pytest.mark.parametrize(("document", "gap"), [(b"", b""), (b"Caf\xe9", b"\n\n"), (b"Text\n", b"\n")])
def test_missing_markers_are_appended(document, gap):
    assert inject(document, "a") == document + gap + f"{BEGIN}\na\n{END}\n".encode()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["x", BEGIN], "Line 2 .* Add that below"),
        ([END, BEGIN], "Line 1 .* Add that above"),
        ([BEGIN, BEGIN, END], "Line 2 has a second"),
        ([BEGIN, END, BEGIN, END], "Line 3 .* Keep one pair"),
        ([BEGIN[1:], END[:-1]], "Line 1 has a damaged marker"),
    ],
)
def test_broken_markers_are_refused(lines, message):
    with pytest.raises(Refusal, match=message):
        inject("\r\n".join(lines).encode(), "a")


@pytest.mark.parametrize(("document", "index"), [("Text".encode("utf-16-le"), "a"), (b"\xff\xfex\0y", "a"), (b"", END)])
def test_what_would_spoil_the_file_is_refused(document, index):
    with pytest.raises(Refusal):
        inject(document, index)
