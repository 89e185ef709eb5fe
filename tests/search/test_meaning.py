"""Search by meaning, and the similar skills that the same vectors find."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from skillpin.services.search import search
from tests.support.actors import ADMIN
from tests.support.embeddings import HUB_MODEL, FakeEmbeddings
from tests.support.generated import many_skills
from tests.support.http_server import HttpServer, Response
from tests.support.mcp import over_http
from tests.support.repos import skill
from tests.support.waiting import PATIENCE, until
from tests.support.web import Web, text_of

SKILLS = (
    skill("garage", "Mend the car.", description="Mend a car."),
    skill("bakery", "Bake the bread.", description="Bake bread."),
    skill("kennel", "Walk the dog.", description="Walk a dog."),
)


@pytest.fixture
def model():
    with closing(FakeEmbeddings()) as model:
        yield model


@pytest.fixture
def repo(server):
    return server.repo("acme/skills", *SKILLS)


def found(app, *query):
    return [hit["skill"] for hit in app("search", *query)["hits"]]


def doctor(app):
    (check,) = app("doctor", "search")["checks"]
    return f"{check['status']}: {check['message']}"


def test_a_skill_is_found_by_meaning_and_embedded_once(lite, repo, model):
    lite("connect", repo.url)
    assert (found(lite, "automobile"), doctor(lite).startswith("ok: By words only")) == ([], True)
    lite.env |= model.settings
    assert "3 revisions still to embed" in doctor(lite)
    assert (found(lite, "automobile"), found(lite, "zeppelin")) == (["garage"], [])
    both, by_meaning = lite("search", "bake", "automobile", "vehicle")["hits"]
    assert (both["skill"], bool(both["fragments"])) == ("bakery", True)
    assert (by_meaning["skill"], by_meaning["fragments"]) == ("garage", [])
    assert found(lite, "automobile \udcff\0" + " vehicle" * 5000) == ["garage"]
    assert (model.texts.count("garage: Mend a car."), doctor(lite)) == (1, "ok: By words and by meaning, with counter.")

    model.length = 300  # Another model now answers to the name.
    assert (found(lite, "loaf"), model.texts.count("garage: Mend a car.")) == (["bakery"], 2)


def test_only_what_is_served_is_found(app, repo, model):
    app.env |= model.settings
    app("connect", repo.url)
    app("channel", "create", "prod")
    app("agent", "create", "bot", "--channel", "prod")
    app("agent", "enable", "bot", "garage", "kennel")
    first = app.pins()["garage"]
    repo.push(skill("garage", "Sell the bread.", description="Sell bread."))
    app.sync()
    with closing(Web(app)) as web:
        bot = web.stranger(app("token", "create", "--agent", "bot")["token"])

        def answers(query):
            """What the library and the agent find, in one process that keeps its vectors in memory."""
            in_library = sorted(hit.skill for hit in search(web.workspace, ADMIN, query))
            return in_library, [hit["skill"] for hit in bot.api(f"GET /search?q={query}")["hits"]]

        assert (answers("vehicle"), answers("loaf")) == ((["garage"], ["garage"]), (["bakery"], []))
        app.adopt_all()
        assert (answers("vehicle"), answers("loaf")) == (([], ["garage"]), (["bakery", "garage"], []))
        app("revoke", "garage", "--digest", first, "--reason", "It leaked.")
        app("quarantine", "kennel", "--reason", "Under study.")
        assert (answers("vehicle"), answers("hound")) == (([], []), ([], []))


def test_a_revision_that_is_revoked_during_a_search_is_not_found(lite, repo, model):
    lite.env |= model.settings
    lite("connect", repo.url)
    assert found(lite, "vehicle") == ["garage"]
    gate = model.hold(lambda request: b"automobile" in request.body)
    digest = lite.pins()["garage"]
    searching = lite.spawn("search", "automobile", "--json")
    gate.wait()
    lite("revoke", "garage", "--digest", digest, "--reason", "It leaked.")
    gate.open()
    assert lite.result(searching) == {"hits": []}


def test_the_worker_embeds_for_every_outlet(lite, repo, model, serve):
    repo.push(many_skills(35, kilobytes=1))
    lite("connect", repo.url)
    by_words = lite("search", "mend", "loaf")["hits"]
    lite.env |= model.settings
    with lite.workspace() as workspace:  # A request does not embed a whole library.
        assert [hit.score for hit in search(workspace, ADMIN, "mend loaf")] == [hit["score"] for hit in by_words]
    lite("agent", "create", "bot")
    lite("agent", "enable", "bot", "garage", "bakery")
    token = lite("token", "create", "--agent", "bot")["token"]
    service = serve(lite)
    until(lambda: doctor(lite).startswith("ok"), "the worker to embed")
    with over_http(f"{service.url}/mcp", token) as mcp:
        assert (mcp.found("automobile"), mcp.found("hound")) == (["garage"], [])
    with closing(Web(lite)) as web:
        assert "kennel" in text_of(web.user("paul").page("/search?q=hound"))
    assert model.texts.count("garage: Mend a car.") == 1


def test_without_its_model_search_is_as_it_was(lite, repo, model, tmp_path):
    lite("connect", repo.url)
    by_words = lite("search", "mend", "loaf")
    (tmp_path / "broken").mkdir()
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / "broken" / name).write_text("Not this.")
    local = {"SKILLPIN_EMBEDDING_URL": ""}
    faults = [
        ({"SKILLPIN_EMBEDDING_KEY": "a-wrong-key"}, None, "HTTP 401"),
        ({}, b"<html>", "one vector for each text"),
        ({}, b'{"data": [{"embedding": [NaN]}]}', "one vector for each text"),
        ({}, b'{"data": [{"embedding": [1, 2]}]}', "one vector for each text"),
        (local | {"SKILLPIN_EMBEDDING_MODEL": str(tmp_path / "absent")}, None, "does not hold tokenizer.json"),
        (local | {"SKILLPIN_EMBEDDING_MODEL": str(tmp_path / "broken")}, None, "cannot be loaded"),
        (local | {"SKILLPIN_EMBEDDING_MODEL": "not a/name/at all"}, None, "neither a folder nor a name"),
    ]
    for settings, reply, cause in faults:
        lite.env |= model.settings | settings
        model.intercept = lambda _request, reply=reply: reply and Response(200, reply)
        assert (lite("search", "mend", "loaf"), cause in lite.text("search", "mend").err) == (by_words, True)
    assert doctor(lite).startswith("warning: By words only. not a/name")

    lite.env |= model.settings
    model.intercept = lambda _request: Response(503)
    model.requests.clear()
    with lite.workspace() as workspace:
        assert [[hit.skill for hit in search(workspace, ADMIN, "mend loaf")] for _ in range(3)] == [["garage"]] * 3
    assert len(model.requests) == 1

    lite.env["SKILLPIN_EMBEDDING_MODEL"] = ""
    assert "name the model" in lite.refused("search", "mend")["message"]


def test_a_proposal_and_an_arrival_show_their_near_duplicates(lite, repo, model):
    lite("connect", repo.url)
    repo.push(skill("workshop", "Mend the vehicle.", description="Mend a vehicle."))
    lite.sync()
    with closing(Web(lite)) as web:
        wording = {"name": "loaf", "description": "Use for a loaf.", "instructions": "A loaf."}
        number = web.user("edna", "editor", signed_in=False).api("POST /proposals", wording)["id"]

    def similar():
        shown = (lite("proposal", "show", number), lite("diff", "workshop"))
        return [[one["skill"] for one in each["similar"]] for each in shown]

    assert similar() == [[], []]
    lite.env |= model.settings
    assert similar() == [["bakery"], ["garage"]]
    assert "Similar skills: garage" in lite.text("diff", "workshop").out
    with closing(Web(lite)) as web:
        assert "similar to garage" in text_of(web.user("paul").page("/review/workshop"))


def test_a_model_that_the_hub_lacks_leaves_search_as_it_was(lite, repo, tmp_path):
    lite("connect", repo.url)
    by_words = lite("search", "mend", "loaf")
    with closing(HttpServer()) as hub:
        lite.env |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hub"), "SKILLPIN_EMBEDDING_MODEL": "acme/none"}
        out, err = lite.spawn("search", "mend", "loaf", "--json").communicate(timeout=PATIENCE)
    assert (json.loads(out), len(hub.requests)) == (by_words, 1)
    assert "acme/none cannot be downloaded" in " ".join(err.split())


def test_a_real_model_from_the_hub_or_from_a_folder(lite, repo):
    lite("connect", repo.url)
    lite.env["SKILLPIN_EMBEDDING_MODEL"] = HUB_MODEL
    hits = lite("search", "my automobile broke down")["hits"]
    assert ([hit["skill"] for hit in hits], doctor(lite)[:2]) == (["garage"], "ok")
    lite.env["SKILLPIN_EMBEDDING_MODEL"] = str(Path(try_to_load_from_cache(HUB_MODEL, "tokenizer.json")).parent)
    assert lite("search", "my automobile broke down")["hits"] == hits
