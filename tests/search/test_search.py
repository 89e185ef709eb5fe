"""Searching the pins, and keeping the index."""

from datetime import timedelta

import pytest
from sqlalchemy import event, func, literal, select, update

from skillpin.services.core.database import now
from skillpin.services.search import indexing
from skillpin.services.search.documents import EVERY_PIN, Key
from skillpin.services.search.hits import search_scope
from skillpin.services.search.upkeep import Indexer
from skillpin_models import MentionCandidates, SearchBucket, SearchDocument, SearchSegment, Skill
from tests.support.generated import many_skills
from tests.support.repos import Executable, skill
from tests.support.web import OPENS_A_TRANSACTION


def found(app, *query):
    return [hit["skill"] for hit in app("search", *query)["hits"]]


def count(app, table):
    with app.workspace() as workspace, workspace.db.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def change(app, **values):
    with app.workspace() as workspace, workspace.db.write() as session:
        session.execute(update(SearchDocument).values(**values))


def run_indexer(app):
    with app.workspace() as workspace:
        indexer = Indexer(workspace)
        for _ in range(5):
            indexer.step()


def adopt(app, repo, *changes):
    repo.push(*changes)
    app.sync()
    app.adopt_all()


def test_a_hit_names_skill_path_and_line(app, server):
    files = {
        "skills/bake/references/ovens.md": "Ovens\r\n\r\nPreheating takes ten minutes.\r\n",
        "skills/bake/scripts/run.sh": Executable("#!/bin/sh\necho preheat oven\n"),
        "skills/bake/photo.bin": b"\0\1\2 preheat zucchini",
    }
    app("connect", server.repo("acme/skills", skill("bake"), skill("boil"), files).url)
    (hit,) = app("search", "preheated", "minute")["hits"]
    assert hit.pop("score") > 0
    assert hit == {
        "skill": "bake",
        "description": "Use for bake.",
        "digest": app.pins()["bake"],
        "fragments": [
            {"path": "references/ovens.md", "line": 3, "text": "Preheating takes ten minutes."},
            {"path": "scripts/run.sh", "line": 2, "text": "echo preheat oven"},
        ],
    }
    assert found(app, "zucchini") == []
    assert "references/ovens.md:3  Preheating" in app.text("search", "preheat").out
    assert "No skill matches" in app.text("search", "zucchini").err


def test_name_description_tags_and_trigger_outweigh_instructions_and_those_other_files(app, server):
    skills = [
        skill("walrus", description="An animal."),
        skill("described", description="Feed a walrus."),
        skill("tagged", extra="tags: [walrus]\n"),
        skill("triggered", extra="metadata:\n  trigger: a walrus appears\n"),
        skill("b-body", "The walrus, the walrus."),
        skill("a-file") | {"skills/a-file/notes.txt": "walrus"},
    ]
    app("connect", server.repo("acme/skills", *skills).url)
    names = found(app, "walrus")
    assert (set(names[:4]), names[4:]) == ({"walrus", "described", "tagged", "triggered"}, ["b-body", "a-file"])
    assert found(app, "walrus", "--limit", 2) == names[:2]
    assert app.refused("search", "walrus", "--limit", 0, code=2)["code"] == "usage"


def test_a_rare_word_outweighs_a_common_one_and_ties_go_by_name(app, server):
    app("connect", server.repo("acme/skills", *(skill(n, "Apple.") for n in "kjhg"), skill("z", "Quince.")).url)
    assert found(app, "apple quince", "--limit", 3) == ["z", "g", "h"]


def test_results_follow_the_pin_at_once(connected, repo):
    app, first = connected, connected.pins()["a"]
    repo.push(skill("a", "Juggle."))
    app.sync()
    assert (found(app, "juggle"), found(app, "work")) == ([], ["a", "b"])
    app.adopt_all()
    assert (found(app, "juggle"), found(app, "work")) == (["a"], ["b"])
    app("rollback", "a", "--digest", first)
    assert (found(app, "juggle"), found(app, "work")) == ([], ["a", "b"])
    app("delete", "a")
    assert found(app, "work") == ["b"]


def test_an_unapproved_skill_is_not_found_even_when_indexed(connected, repo):
    app = connected
    repo.push(skill("c", "Juggle."), skill("d", "Juggle."))
    app.sync()
    run_indexer(app)
    assert (count(app, SearchDocument), found(app, "juggle")) == (4, [])
    app("adopt", "d", "--digest", app.pins()["d"])
    assert found(app, "juggle") == ["d"]
    with app.workspace() as workspace:
        assert [hit.skill for hit in search_scope(workspace, "juggle", scope=EVERY_PIN)] == ["d"]


def test_a_scope_may_hold_a_former_pin_but_not_a_pending_revision(connected, repo):
    former = connected.pins()["a"]
    adopt(connected, repo, skill("a", "Juggle."))
    repo.push(skill("a", "Work in secret."))
    connected.sync()

    def digests(digest):
        scope = select(Skill.id, Skill.name, literal(digest)).where(Skill.name == "a")
        with connected.workspace() as workspace:
            return [hit.digest for hit in search_scope(workspace, "work", scope=scope)]

    assert (digests(former), digests(connected.pending()["a"])) == ([former], [])


def test_a_skill_is_found_by_its_library_name(connected):
    connected("delete", "a")
    connected("import", "acme/skills", "skills/a", "--as", "kestrel")
    assert found(connected, "kestrel") == ["kestrel"]


def test_any_query_is_safe(connected):
    for query in (
        "",
        " ",
        "'; DROP TABLE skills; --",
        '"',
        "%_\\",
        "zz* (NEAR",
        "\0",
        "\udcff",
        "\u202e",
        "z" * 99_999,
    ):
        assert found(connected, query) == []
    assert found(connected, "work", *map(str, range(5000))) == ["a", "b"]


@pytest.mark.parametrize(
    ("query", "name"), [("C++", "plus"), ("c#", "sharp"), ("RESUME", "french"), ("数据", "chinese"), ("dies", "french")]
)
def test_words_that_are_not_plain_english(lite, server, query, name):
    bodies = {"plus": "In C++.", "sharp": "In C#.", "bare": "In C.", "french": "Résumé, dying", "chinese": "分析数据库"}
    lite("connect", server.repo("acme/skills", *(skill(*each) for each in bodies.items())).url)
    (hit,) = lite("search", query)["hits"]
    assert (hit["skill"], hit["fragments"][0]["text"]) == (name, bodies[name])


def test_a_long_line_is_cut_around_the_word(lite, server):
    lite("connect", server.repo("acme/skills", skill("a", "hay " * 500 + "needle" + " hay" * 500)).url)
    text = lite("search", "needle")["hits"][0]["fragments"][0]["text"]
    assert ("needle" in text, text[0], text[-1], len(text)) == (True, "…", "…", 242)


def test_both_databases_agree_however_the_index_grew(new_app, server):
    files = many_skills(300, kilobytes=1)
    url, apps = server.repo("acme/skills", files).url, [new_app("sqlite"), new_app("postgresql")]
    for app in apps:
        app("connect", url)
    with apps[0].workspace() as workspace:
        indexing.index_one_segment(workspace, EVERY_PIN.where(Skill.name > "skill-00200"), 7)
    for number in range(0, 300, 60):
        query = files[f"skills/skill-{number:05}/references/api.md"][:60]
        lite, postgres = (app("search", query)["hits"] for app in apps)
        assert (lite, len(lite)) == (postgres, 10)


def test_concurrent_searches_index_each_skill_once(app, server):
    app("connect", server.repo("acme/skills", many_skills(300, kilobytes=1)).url)
    results = [app.result(process) for process in [app.spawn("search", "skill 00007", "--json") for _ in range(3)]]
    assert results == [results[0]] * 3
    assert (results[0]["hits"][0]["skill"], count(app, SearchDocument)) == ("skill-00007", 300)


def test_indexing_what_another_has_just_indexed_adds_only_the_rest(connected):
    keys = [Key(*pin) for pin in connected.pins().items()]
    with connected.workspace() as workspace:
        for some in (keys[:1], keys, keys):
            indexing.add_segment(workspace, some)
    assert (count(connected, SearchSegment), found(connected, "work")) == (2, ["a", "b"])


def test_the_scheduler_indexes_what_a_sync_does_not_and_idles_on_one_statement(connected, repo):
    assert count(connected, SearchDocument) == 0
    with connected.workspace() as workspace:
        indexer, statements = Indexer(workspace), []
        indexer.step()
        indexer.step()
        assert count(connected, SearchDocument) == 2
        event.listen(workspace.db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
        indexer.step()
        assert len([each for each in statements if each != "BEGIN" and not OPENS_A_TRANSACTION.search(each)]) == 1
        adopt(connected, repo, skill("a", "Juggle."))
        indexer.step()
    assert count(connected, SearchDocument) == 3


def test_entries_that_nothing_needs_are_dropped(connected, repo):
    run_indexer(connected)
    adopt(connected, repo, skill("a", "Juggle."))
    change(connected, indexed_at=now() - timedelta(days=1))
    run_indexer(connected)
    assert (count(connected, SearchDocument), found(connected, "juggle work")) == (2, ["a", "b"])
    for name in "ab":
        connected("delete", name)
    change(connected, indexed_at=now() - timedelta(days=1))
    run_indexer(connected)
    assert {count(connected, table) for table in (SearchDocument, SearchSegment, SearchBucket, MentionCandidates)} == {
        0
    }


def test_small_segments_are_merged_without_a_scheduler(app, server):
    app("connect", server.repo("acme/skills", *(skill(f"s{number}") for number in range(10))).url)
    with app.workspace() as workspace:
        for _ in range(9):
            indexing.index_one_segment(workspace, EVERY_PIN, 1)
    assert (len(found(app, "work")), count(app, SearchSegment)) == (10, 1)


def test_an_index_from_another_release_is_replaced(connected):
    run_indexer(connected)
    change(connected, version="0", indexed_at=now() - timedelta(days=1))
    assert (found(connected, "work"), count(connected, SearchDocument)) == (["a", "b"], 2)
