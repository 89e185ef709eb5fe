"""No push takes a skill out from under its checks, its cooldown or its owner."""

import pytest

from tests.support.app import outcomes
from tests.support.repos import skill, skill_md

LONG = "Gather the figures of the week from the ledger, and write them up as one short brief for the whole team."


def checks(app, name):
    return app("checks", "show", name)["required"]


@pytest.mark.parametrize("above", ["", "kit/"])
@pytest.mark.parametrize("folder", ["templates", "examples"])
def test_a_skill_stays_tracked_when_a_skill_appears_above_it(lite, server, above, folder):
    at = f"{above}{folder}/memo"
    repo = server.repo("acme/skills", skill("memo", at=at))
    lite("connect", repo.url, "--require-check", "evals")
    repo.push({f"{above}SKILL.md": skill_md("kit")}, skill("memo", "Changed.", at=at), skill("x", at=f"{at}2"))
    expected = {"kit": "new", "memo": "changed", f"{at}2": "ignored"}
    assert outcomes(lite.sync("--dry-run")) == outcomes(lite.sync()) == expected
    assert lite.refused("adopt", "memo", "--digest", lite.pending()["memo"])["code"] == "check_missing"
    lite("disconnect", "acme/skills")
    lite("connect", repo.url)
    assert lite.states()["memo"] == "update"


@pytest.fixture
def guarded(lite, server):
    """A repository whose skill `brief` has a check and an owner of its own."""
    repo = server.repo("acme/skills", skill("brief", LONG), skill("b"))
    lite("connect", repo.url)
    lite("checks", "require", "brief", "evals")
    lite("transfer", "brief", "--to", "olive")
    return repo


@pytest.mark.parametrize(
    "pushes",
    [
        [{"skills/brief": None} | skill("digest", LONG)],
        [skill("digest", "Rewritten.", at="skills/brief")],
        [{"skills/brief": None}, skill("digest", f"{LONG} Sign it.")],
        [{"skills/brief/SKILL.md": "Broken."} | skill("digest", LONG)],
        [{"skills/brief": None} | {f"{n}/SKILL.md": skill_md(n, f"{LONG} Go.") for n in ["digest", *"cdefghijkl"]}],
        [skill("digest", LONG), {"skills/brief": None}],
        [{"skills/brief": None} | skill("digest", "To be written."), skill("digest", LONG)],
    ],
    ids=[
        "renamed",
        "rewritten in place",
        "removed and back",
        "broken and copied",
        "many copies",
        "copied first",
        "filled in later",
    ],
)
def test_a_renamed_skill_keeps_its_own_check_and_owner(lite, guarded, pushes):
    for files in pushes:
        guarded.push(files, skill("unrelated", "Water the plants."))
        lite.sync()
    skills = lite.skills()
    assert (checks(lite, "digest"), skills["digest"]["owner"]) == (["evals"], "olive")
    assert (checks(lite, "unrelated"), skills["unrelated"]["owner"]) == ([], None)
    assert lite.refused("adopt", "digest", "--digest", skills["digest"]["upstream_digest"])["code"] == "check_missing"


def test_a_copy_keeps_the_owner_that_a_person_gave_it(lite, guarded):
    guarded.push(skill("digest", LONG))
    lite.sync()
    lite("transfer", "digest", "--to", "dina")
    guarded.push({"skills/brief": None})
    lite.sync()
    assert (checks(lite, "digest"), lite.skills()["digest"]["owner"]) == (["evals"], "dina")
    lite("transfer", "digest", "--to", "")
    guarded.push(skill("b", "Changed."))
    lite.sync()
    assert lite.skills()["digest"]["owner"] is None


@pytest.mark.parametrize("act", [["accept", "brief"], ["relink", "brief", "acme/skills", "skills/digest"]])
def test_following_a_successor_keeps_the_checks_of_both(lite, guarded, act):
    guarded.push({"skills/brief": None}, skill("digest", LONG))
    lite.sync()
    lite("checks", "require", "digest", "evals", "scan")
    lite(*act)
    assert checks(lite, "brief") == ["evals", "scan"]
