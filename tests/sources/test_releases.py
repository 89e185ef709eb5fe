"""Sources that follow the highest tag in a range of versions."""

from contextlib import closing

import pytest

from skillpin.domain.sources.refs import Refs
from skillpin.domain.sources.releases import ReleaseRange, clean_range
from skillpin.errors import SyncFailure, UsageError
from tests.support.crank import Crank
from tests.support.repos import skill
from tests.support.web import Web, text_of

TAGS = "v0.9.0 1.2.0 v1.9.0 v1.10.0 v1.11.0-rc.2 v1.11.0-rc.10 v2.0.0-beta v2.0.0 v3.0.0-rc.1 v9 v9.1 v09.0.0 latest"


def release(repo, tag, *changes):
    commit = repo.push(*changes) if changes else "main"
    repo.git("tag", "--force", "--annotate", "--message", tag, tag, commit)


@pytest.mark.parametrize(
    ("text", "prereleases", "tag", "newer"),
    [
        ("^1.2", False, "v1.10.0", "v2.0.0"),
        ("^1.2", True, "v1.11.0-rc.10", "v3.0.0-rc.1"),
        ("~1.2", False, "1.2.0", "v2.0.0"),
        (">= 1.2, < 1.10", False, "v1.9.0", "v2.0.0"),
        ("v1.9.0", False, "v1.9.0", "v2.0.0"),
        ("=1.9.0", False, "v1.9.0", "v2.0.0"),
        ("0.x || 1.2.x", False, "1.2.0", "v2.0.0"),
        ("^1.11.0-rc.3", False, "v1.11.0-rc.10", "v2.0.0"),
        ("*", False, "v2.0.0", None),
        ("*", True, "v3.0.0-rc.1", None),
    ],
)
def test_the_highest_version_in_the_range_is_chosen(text, prereleases, tag, newer):
    refs = Refs({f"refs/tags/{name}": name for name in TAGS.split()} | {"refs/heads/v8.0.0": "a branch"})
    choice, chosen = ReleaseRange(clean_range(text), "", prereleases).choose(refs)
    assert (choice.commit, chosen.tag, chosen.newer) == (tag, tag, newer)


@pytest.mark.parametrize(
    "text", ["latest", "^", "1.2.3.4", "^1 ||", "=>1", "^\u0661", "1" * 300, "~1.2 x y", "~=1.2", "!=1.0.0"]
)
def test_what_is_no_range_is_refused(text):
    with pytest.raises(UsageError, match="is not a range of versions"):
        clean_range(text)


@pytest.mark.parametrize("tag", ["2024.01.15", "v1.2.3.4", "v01.2.3"])
def test_no_tag_prefix_is_advised_that_would_cut_into_a_version(tag):
    with pytest.raises(SyncFailure, match="No tag is named like") as failure:
        ReleaseRange("*").choose(Refs({f"refs/tags/{tag}": "a commit"}))
    assert "would need" not in failure.value.message


def test_a_source_follows_releases_and_calls_out_what_is_suspect(app, server, repo):
    release(repo, "v1.2.0")
    repo.push(skill("a", "Not released."))
    assert app("connect", repo.url, "--release", "^1.2")["release"] == "v1.2.0"
    pins = app.pins()

    release(repo, "v1.2.1-rc.1")
    release(repo, "v2.0.0", skill("a", "Two."))
    asked = len(server.requests)
    assert app.sync()["status"] == "unchanged"
    assert len(server.requests) == asked + 1
    assert "The release v2.0.0 lies outside the range ^1.2." in app.text("sources").err

    release(repo, "v1.10.0", skill("a", "Ten."))
    assert app.sync()["warnings"] == []
    assert app("diff", "a")["release"] == {"old": "v1.2.0", "new": "v1.10.0", "notes": None}

    release(repo, "v1.10.0", skill("a", "Swapped."))
    (moved,) = app.sync()["warnings"]
    assert "The tag v1.10.0 was moved" in moved
    release(repo, "v1.11.0", skill("a", "Eleven."))
    app.sync()
    assert app("diff", "a")["release_warnings"] == app("updates")["updates"][0]["release_warnings"] == [moved]
    assert app.pins() == pins

    app.adopt_all()
    repo.git("tag", "--delete", "v1.11.0")
    app.sync()
    shown = app.text("diff", "a").out
    assert "Release: v1.11.0 -> v1.10.0" in shown
    assert "went down, from v1.11.0 to v1.10.0" in shown
    assert "was moved" not in shown

    repo.git("tag", "--delete", "v1.10.0", "v1.2.0")
    assert "No release lies in the range ^1.2. The highest is v2.0.0." in app.sync(code=1)["error"]["message"]
    assert app.states() == {"a": "update", "b": "current"}

    (source,) = app("edit", "acme/skills", "--release", "")["sources"]
    assert (source["ref"], source["release"], source["newer_release"]) == ("main", None, None)


def test_a_tag_prefix_picks_one_thing_of_several_from_any_kind_of_server(lite, server, repo):
    for tag in ("pdf/v1.0.0", "pdf/v1.1.0", "pdf/extra-v7.0.0", "xlsx/v5.0.0"):
        release(repo, tag, skill("a", tag))
    wanted = ("--release", "*", "--tag-prefix", "pdf/")
    server.protocol_v2 = False
    assert lite("preview", repo.path, *wanted)["release"] == "pdf/v1.1.0"
    lite("connect", f"{server.url}/acme/skills/tree/main/skills", *wanted)
    assert (lite.source()["release"], lite.source()["subpath"]) == ("pdf/v1.1.0", "skills")
    repo.git("tag", "pdf/v1.1.1", "pdf/v1.1.0^{}")
    assert (lite.sync()["status"], lite.source()["release"]) == ("unchanged", "pdf/v1.1.1")

    forgotten = lite("preview", repo.url, "--release", "*", code=1)["error"]["message"]
    assert "or v1.2.3. The tag pdf/extra-v7.0.0 would need the tag prefix 'pdf/extra-'" in forgotten
    for flags in (
        ("--ref", "main", "--release", "*"),
        ("--tag-prefix", "pdf/"),
        ("--release", "*", "--tag-prefix", "*"),
    ):
        assert lite.refused("preview", repo.url, *flags, code=2)["code"] == "usage"


def test_the_app_shows_a_release_with_its_notes_after_the_forges_webhook(lite, forge):
    repo = forge.repo("acme/skills", skill("a"), skill("b"))
    release(repo, "pdf/v1.0.0")
    with closing(Web(lite)) as web:
        admin, crank = web.user("ada", "admin"), Crank(web.workspace)
        admin.submit("/connect", url=repo.url, provider=forge.provider, release="1.x", tag_prefix="pdf/", commit="")
        crank.drain()
        release(repo, "pdf/v1.1.0", skill("a", "Changed."))
        forge.notes["pdf/v1.1.0"] = "Reads <b>tables</b>."
        hook = lite("webhook", "acme/skills")
        for ref, status in (("refs/heads/main", 200), ("refs/tags/v3.0.0", 200), ("refs/tags/pdf/v1.1.0", 202)):
            body, headers = forge.delivery(hook["secret"], ref)
            assert web.stranger().send("POST", hook["path"], content=body, headers=headers).status_code == status
        crank.drain()
        page = text_of(admin.page("/review/a"))
        assert "release pdf/v1.0.0 → pdf/v1.1.0" in page
        assert "Reads <b>tables</b>." in page

        release(repo, "pdf/v1.1.0", skill("a", "Swapped."), skill("b", "Swapped."))
        release(repo, "pdf/v2.0.0")
        admin.api("PATCH /sources/1", {"release": "^1.1"}, 202)
        crank.drain()
        (group,) = lite("updates", "--groups")["groups"]
        for path in ("/review/a", f"/groups/{group['id']}", "/?who=all"):
            assert "The tag pdf/v1.1.0 was moved" in text_of(admin.page(path))
        assert "pdf/v2.0.0 lies outside the range ^1.1" in text_of(admin.page("/sources/1"))
