"""The commits behind an update, on a host that has no API."""

import pytest

from skillpin.upstream.git import fetch
from tests.support.git_server import is_fetch
from tests.support.http_server import Response
from tests.support.repos import skill


def titles(app, name):
    return [commit["title"] for commit in app("diff", name)["commits"]]


def asks_for_history(request):
    return is_fetch(request) and b"000edeepen 100" in request.body


@pytest.fixture
def repo(lite, server):
    repo = server.repo("acme/skills", skill("a"), skill("ab"))
    lite("connect", repo.url)
    return repo


@pytest.mark.parametrize("filters", [True, False])
def test_an_update_lists_the_commits_that_changed_its_folder_since_the_pin(lite, server, repo, filters):
    server.filters = filters
    first = repo.push(skill("a", "Second."), message="Reword <a>\n\nThe body is left out.")
    repo.push(skill("ab", "Second."), {"README.md": "Hello"}, message="Change the other")
    repo.push({"skills/a/deep/er/é\n.md": "Notes"}, {"skills/a/deep/er/é\n.md": None}, message="Nothing")
    repo.push({"skills/a/deep/er/é.md": "Notes"}, message="Add notes: 二")
    lite.sync()
    assert titles(lite, "a") == ["Add notes: 二", "Reword <a>"]
    assert titles(lite, "ab") == ["Change the other"]
    oldest = lite("diff", "a")["commits"][-1]
    assert [oldest[key] for key in ("id", "author", "signature", "url")] == [first, "Test", "unknown", None]
    assert "Test: Reword <a>" in lite.text("diff", "a").out

    lite("adopt", "a", "--digest", lite.pending()["a"])
    for message in ("Third", "Fourth"):
        repo.push(skill("a", message), message=message)
        lite.sync()
    assert titles(lite, "a") == ["Fourth", "Third"]


def test_history_is_fetched_only_when_something_is_staged(lite, server, repo):
    repo.push({"README.md": "Hello"}, skill("new"))
    lite.sync()
    assert not any(map(asks_for_history, server.requests))
    repo.push(skill("a", "Second."))
    lite.sync()
    repo.push({"README.md": "Again"})
    lite.sync()
    assert sum(map(asks_for_history, server.requests)) == 1


def test_commits_past_the_depth_are_left_out(lite, repo, monkeypatch):
    monkeypatch.setattr(fetch, "DEPTH", 3)
    repo.push(skill("ab", "Second."), message="Too old")
    for number in range(4):
        repo.push(skill("a", f"Edition {number}."), message=f"Edition {number}")
    lite.sync()
    assert (titles(lite, "a"), titles(lite, "ab")) == (["Edition 3", "Edition 2"], [])


def test_a_merge_counts_only_for_what_it_changes_itself(lite, repo):
    base = repo.git("rev-parse", "main")
    side = repo.push(skill("a", "From the side."), message="On the side")
    tree = repo.git("rev-parse", f"{repo.push(skill('ab', 'Slipped in.'))}^{{tree}}")
    author = ("-c", "user.name=Mel", "-c", "user.email=mel@example.com")
    merge = repo.git(*author, "commit-tree", tree, "-p", base, "-p", side, "-m", "Merge")
    repo.git("update-ref", "refs/heads/main", merge)
    lite.sync()
    assert (titles(lite, "a"), titles(lite, "ab")) == (["On the side"], ["Merge"])


def test_a_sync_stands_without_its_history_and_a_later_one_makes_up_for_it(lite, server, repo):
    server.intercept = lambda request: Response(500) if asks_for_history(request) else None
    repo.push(skill("a", "Second."), message="Reword")
    assert (lite.sync()["status"], titles(lite, "a")) == ("ok", [])
    server.mend()
    repo.push({"README.md": "Hello"})
    lite.sync()
    assert titles(lite, "a") == ["Reword"]
