"""Skills that are written here."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.local_skill import Wording
from tests.support.app import outcomes
from tests.support.repos import skill

GREET = {"name": "greet", "description": "Use for greeting.", "instructions": "Say hello."}
TEXT = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0") | st.sampled_from("-:#\n"), max_size=40
)


@pytest.fixture
def editor(web):
    return web.user("edna", "editor", signed_in=False)


@settings(max_examples=300)
@given(TEXT.filter(str.strip), TEXT.filter(str.strip))
def test_any_wording_reads_back_also_in_strict_yaml(description, instructions):
    wording = Wording("no", description, instructions).tidied()
    data = wording.as_file(Limits())
    assert Wording.read("no", data, Limits()) == wording
    assert yaml.safe_load(data.split(b"\n---\n")[0]) == {"name": "no", "description": wording.description}


def test_a_stale_save_is_refused_and_history_can_be_rolled_back(app, editor, tmp_path):
    first = editor.api("POST /skills", GREET)["digest"]
    second = app("save", "greet", "--base", first, "--instructions", "-", stdin="Wave.")["digest"]
    assert editor.refused("PATCH /skills/greet", {"base": first, "instructions": "Bow."})["code"] == "stale_edit"
    assert app.pins() == {"greet": second}
    editor.api("POST /skills/greet/rollback", {"digest": first})
    assert [pin["action"] for pin in app("history", "greet")["pins"]] == ["create", "save", "rollback"]
    app("export", tmp_path / "out")
    written = "---\nname: greet\ndescription: Use for greeting.\n---\n\nSay hello.\n"
    assert (tmp_path / "out/greet/SKILL.md").read_text() == written


def test_local_and_sourced_skills_share_the_names(connected, repo, editor):
    assert editor.refused("POST /skills", GREET | {"name": "a"})["code"] == "name_taken"
    digest = editor.api("POST /skills", GREET)["digest"]
    repo.push(skill("greet"))
    assert outcomes(connected.sync())["greet"] == "collision"
    assert editor.refused("PATCH /skills/greet", {"base": digest, "name": "b"})["code"] == "name_taken"
    editor.api("PATCH /skills/greet", {"base": digest, "name": "welcome"})
    assert outcomes(connected.sync())["greet"] == "new"


def test_a_sourced_skill_is_read_only(connected):
    refusal = connected.refused("save", "a", "--base", connected.pins()["a"], "--description", "Mine.")
    assert refusal["code"] == "read_only_skill"


@pytest.mark.parametrize(
    "change", [{"name": "Not A Name"}, {"description": " "}, {"description": "x" * 1025}, {"instructions": "\0"}]
)
def test_bad_wording_stores_nothing(app, editor, change):
    editor.refused("POST /skills", GREET | change, 422)
    assert app.skills() == {}
