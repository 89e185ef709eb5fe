"""A prefix before the names of a source's skills."""

from contextlib import closing

from tests.support.app import outcomes
from tests.support.crank import Crank
from tests.support.repos import skill
from tests.support.web import Web, text_of


def test_two_sources_have_a_skill_of_one_name(lite, server, repo, out):
    lite("connect", repo.url)
    long_name = "n" * 60
    other = server.repo("other/kit", skill("a", "Theirs."), skill("c"), skill(long_name))
    report = lite("connect", other.url, "--prefix", "other-")
    assert outcomes(report) == {"other-a": "new", "other-c": "new", long_name: "invalid"}
    other.push(skill("a", "Changed."))
    lite.sync("other/kit")
    assert list(lite.pending()) == ["other-a"]
    lite("export", out)
    assert "Theirs." in (out / "other-a" / "SKILL.md").read_text()

    lite("delete", "other-c")
    assert outcomes(lite.sync("other/kit"))["c"] == "ignored"
    lite("import", "other/kit", "skills/c")
    assert set(lite.pins()) == {"a", "b", "other-a", "other-c"}
    for wrong in ("Other-", "other_", "-other", "a--", "x" * 33):
        assert lite.refused("edit", "other/kit", f"--prefix={wrong}", code=2)["code"] == "usage"


def test_a_change_of_the_prefix_moves_no_pin_and_loses_no_skill(app, server, repo):
    repo.push(skill("x-a"), skill("gone"), skill("twice"), skill("twice", "Again.", at="skills/z"))
    app("connect", repo.url)
    app("import", "acme/skills", "skills/z", "--as", "chosen")
    app("connect", server.repo("other/kit", skill("y-b")).url)
    app("agent", "create", "bot")
    app("agent", "enable", "bot", "a", "--pattern", "b*", "--pattern", "x-t*")
    repo.push(skill("a", "Changed."), {"skills/gone/SKILL.md": None})
    app.sync("acme/skills")
    pins, states, staged = app.pins(), app.states(), app.pending()["a"]

    assert "Another skill is named y-b" in app.refused("edit", "acme/skills", "--prefix", "y-")["message"]
    warnings = app("edit", "acme/skills", "--prefix", "x-", "--dry-run")["report"]["warnings"]
    assert warnings == [
        "The prefix renames 5 skills, such as a to x-a. No pin moves.",
        "The pattern b* of the agent bot stops matching 1 skill, such as x-b.",
        "The pattern x-t* of the agent bot starts matching 1 skill, such as x-twice.",
    ]
    settings = f"sources: {{acme/skills: {{url: '{repo.url}', prefix: x-}}}}"
    assert app("apply", "-", "--dry-run", stdin=settings)["changes"][0]["notes"] == warnings
    assert app.pins() == pins

    for prefix in ("x-", "z-", "x-x-", ""):
        app("edit", "acme/skills", "--prefix", prefix)
        names = {name: name if name in ("chosen", "y-b") else prefix + name for name in pins}
        assert app.pins() == {names[name]: digest for name, digest in pins.items()}
        assert app.states() == {names[name]: state for name, state in states.items()}
        assert app.pending() == {f"{prefix}a": staged}
        assert f"{prefix}a " in app.text("agent", "show", "bot").out
    app("check")


def test_a_collision_offers_a_prefix(lite, server, repo):
    lite("connect", repo.url)
    other = server.repo("other/kit", skill("a", "Theirs."), skill("c"))
    output = lite.text("connect", other.url)
    assert "skillpin edit other/kit --prefix other-" in output.out + output.err
    with closing(Web(lite)) as web:
        admin = web.user("ada", "admin")
        assert "/sources/2#prefix" in admin.page("/?who=all").text
        assert 'name="prefix" value="other-"' in admin.page("/sources/2").text
        assert "cannot stand before" in text_of(admin.submit("/sources/2/prefix", status=422, prefix="Other "))
        job = admin.submit("/sources/2/prefix", prefix="other-").url.path
        Crank(web.workspace).drain()
        report = admin.page(job).text
        assert ("The prefix renames 1 skill" in report, "data-done" in report) == (True, False)
        assert "Prefix its names" not in admin.page("/sources/2").text
    approved = {name: each["approved"] for name, each in lite.skills().items()}
    assert approved == {"a": True, "b": True, "other-a": False, "other-c": True}
