"""Nothing public is removed."""

import json

import pytest

from tests.compatibility.surface import PRESENT, SNAPSHOTS, lost


@pytest.mark.parametrize("name", PRESENT)
def test_all_of_the_snapshot_is_still_there(name):
    assert (snapshot := (SNAPSHOTS / name).read_text())
    assert lost(name, snapshot, PRESENT[name]()) == []


def test_a_loss_is_noticed_and_an_addition_is_not():
    whole = (SNAPSHOTS / "openapi.json").read_text()
    document = json.loads(whole)
    del document["paths"]["/api/v1/audit"]
    del document["components"]["schemas"]["SkillView"]["properties"]["approved"]
    gone = lost("openapi.json", whole, less := json.dumps(document))
    assert {"GET /api/v1/audit", "GET /api/v1/skills 200 application/json .skills[].approved: boolean"} <= set(gone)
    assert lost("openapi.json", less, whole) == []
    assert lost("commands.txt", "sync\nsync --force\n", "pull\nsync\n") == ["sync --force"]
