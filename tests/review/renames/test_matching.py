"""Which new skill is offered as a gone one's successor."""

import random

import pytest

from skillpin.domain.review.renames import sketch, successors
from tests.support.repos import skill_md
from tests.support.revisions import Shelf


def prose(seed, words=200):
    return " ".join(f"w{number}" for number in random.Random(seed).choices(range(5000), k=words))


def offered(gone, newcomers):
    """Each side maps a name to its instructions, or to them, a description and other files."""

    def sketched(name, body, description="Does the work.", others=None):
        shelf = Shelf()
        return sketch(shelf.files({"SKILL.md": skill_md(name, body, description), **(others or {})}), shelf.read)

    return successors(
        *(
            {name: sketched(name, *(parts if isinstance(parts, tuple) else (parts,))) for name, parts in side.items()}
            for side in (gone, newcomers)
        )
    )


@pytest.mark.parametrize(
    "rewritten",
    [
        prose(1),
        prose(1).upper().replace(" ", "\r\n"),
        prose(1, 150) + " " + prose(2, 50),
        prose(1) + " " + prose(2, 150),
    ],
    ids=["same", "reformatted", "a quarter rewritten", "grown"],
)
def test_much_the_same_content_is_offered(rewritten):
    assert offered({"old": prose(1)}, {"other": prose(3), "fresh": rewritten}) == {"old": "fresh"}


@pytest.mark.parametrize("body", [prose(2), prose(1, 60) + " " + prose(2, 140)], ids=["unrelated", "mostly rewritten"])
def test_other_content_is_not_offered_whatever_its_name(body):
    assert offered({"review": prose(1)}, {"review-2": body}) == {}


def test_a_skill_that_names_itself_throughout_is_followed():
    def body(name):
        return f" {name} ".join(prose(number, 2) for number in range(40))

    assert offered({"alpha": body("alpha")}, {"omega": body("omega")}) == {"alpha": "omega"}


def test_a_long_skill_is_judged_by_a_sample():
    kept, other = prose(1, 16_000) + " " + prose(2, 4000), prose(1, 4000) + " " + prose(3, 16_000)
    assert offered({"old": prose(1, 20_000)}, {"kept": kept}) == {"old": "kept"}
    assert offered({"old": prose(1, 20_000)}, {"other": other}) == {}


def test_other_files_count_but_a_licence_does_not():
    scripts = {f"scripts/{number}.py": prose(number) for number in range(30)}
    assert offered({"a": ("Run them.", "Tools.", scripts)}, {"b": ("Use these.", "Tools.", scripts)}) == {"a": "b"}
    licences = {f"{number}/LICENSE": prose(number) for number in range(30)}
    assert offered({"a": ("Run them.", "Tools.", licences)}, {"b": ("Use these.", "Tools.", licences)}) == {}


def test_stubs_are_not_offered():
    assert offered({"a": "To be written."}, {"b": "To be written."}) == {}


def test_two_skills_from_one_template_are_not_one():
    gone = {"invoices": (f"{prose(1)} Bill them.", "Send invoices to customers.")}
    assert offered(gone, {"weather": (f"{prose(1)} Look up.", "Forecast rain and wind.")}) == {}
    assert offered(gone, {"billing": (f"{prose(1)} Bill now.", "Send an invoice.")}) == {"invoices": "billing"}


def test_a_newcomer_succeeds_only_its_best_match():
    near = prose(1, 150) + " " + prose(2, 50)
    assert offered({"near": near, "same": prose(1)}, {"fresh": prose(1)}) == {"same": "fresh"}


def test_between_equal_copies_the_name_decides_or_none_is_offered():
    assert offered({"deploy": prose(1)}, {"zip": prose(1), "deploy-app": prose(1)}) == {"deploy": "deploy-app"}
    assert offered({"deploy": prose(1)}, {"zip": prose(1), "unit": prose(1)}) == {}


def test_a_mass_rename_with_shared_boilerplate_pairs_each_with_its_own():
    bodies = [f"{prose('shared', 150)} {prose(number, 60)}" for number in range(300)]
    gone = {f"old-{number}": body for number, body in enumerate(bodies[:200])}
    newcomers = {f"new-{number}": body for number, body in enumerate(bodies) if number >= 50}
    assert offered(gone, newcomers) == {f"old-{number}": f"new-{number}" for number in range(50, 200)}


def test_a_revision_without_readable_text_is_no_match():
    shelf = Shelf()
    sketches = [sketch(shelf.files(files), shelf.read) for files in ({}, {"SKILL.md": b"\xff\0---"})]
    assert successors(dict(enumerate(sketches)), dict(enumerate(sketches))) == {}
