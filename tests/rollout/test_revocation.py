"""A revoked revision has no way back but an admin's. `tests/test_promises.py` looks for it in every outlet."""

from tests.support.repos import skill
from tests.support.web import text_of

WHY = ("--reason", "It leaks")
OVERRIDE = ("--override", "--acknowledge", "--reason", "Please")


def places(found):
    return [(place["skill"], place["channel"]) for place in found]


def test_nothing_pins_a_revoked_revision_again_until_an_admin_lifts_it(app, repo, server, adopt, out):
    app("connect", repo.url)
    good = app.pins()["a"]
    app("channel", "create", "prod")
    harmful = adopt(app, "a", "Harmful.")
    app("promote", "a", "--digest", harmful, "--to", "prod")
    revoked = app("revoke", "a", "--digest", harmful[:16], *WHY)
    assert (revoked["revoked"], revoked["digest"]) == (True, harmful)
    assert places(revoked["withheld_in"]) == [("a", None), ("a", "prod")]
    assert app("export", out)["revoked"] == ["a"]
    assert "It leaks" in app.refused("export", out, "a")["message"]
    assert app.refused("revoke", "a", "--digest", harmful, *WHY)["code"] == "already_revoked"

    app("rollback", "a", "--digest", good)
    app("channel", "rollback", "prod", "a", "--digest", good)
    assert [block["code"] for block in app("diff", "a", "--digest", harmful)["blocks"]] == ["revoked"]
    for act in (
        ("adopt", "a"),
        ("rollback", "a"),
        ("promote", "a", "--to", "prod"),
        ("channel", "rollback", "prod", "a"),
    ):
        assert app.refused(*act, "--digest", harmful, "--override", *WHY)["code"] == "revoked", act
    app.sync("--force")
    assert app.pending() == {}

    app("delete", "a")
    app("clean")
    app("connect", server.repo("fork/skills", skill("a", "Harmful.")).url)
    app("import", "acme/skills", "skills/a", "--as", "again")
    for name in ("a", "again"):
        assert (app.pins()[name], app.skills()[name]["approved"]) == (harmful, False)
        assert app.refused("adopt", name, "--digest", harmful, *OVERRIDE)["code"] == "revoked"
    app("agent", "create", "bot")
    assert app.refused("agent", "enable", "bot", "a")["code"] == "revoked"

    assert [each["skill"] for each in app("revocation", "list")["revocations"]] == ["a"]
    app("revocation", "lift", harmful[:16], "--reason", "A false alarm")
    assert app.refused("revocation", "lift", harmful, *WHY)["code"] == "revocation_not_found"
    assert app("adopt", "a", "--digest", harmful)["approved"]


def test_the_replacement_is_pinned_in_the_same_act_wherever_it_may_be(lite, repo, adopt, site):
    olive = site.user("olive")
    lite("connect", repo.url, "--owner", "olive")
    harmful = adopt(lite, "a", "Harmful.")
    for name, *flags in (("open",), ("owned", "--owner", "rita"), ("slow", "--cooldown", "3d")):
        lite("channel", "create", name, *flags)
    repo.push(skill("a", "Mended."))
    lite.sync()
    mended = lite.pending()["a"]
    lite("checks", "require", "a", "evals")
    revoking = {"digest": harmful, "pin": mended, "reason": "It leaks"}
    refusal = olive.refused("POST /skills/a/revoke", revoking)
    assert (refusal["code"], refusal["message"][:19]) == ("check_missing", "Nothing was revoked")
    assert lite("revocation", "list")["revocations"] == []

    lite("checks", "require", "a", "")
    assert "the update that waits" in text_of(olive.page("/skills/a/history"))
    outcome = olive.api("POST /skills/a/revoke", revoking)
    assert (outcome["digest"], outcome["revoked"]) == (mended, False)
    assert places(outcome["replaced_in"]) == [("a", None), ("a", "open")]
    owned, slow = outcome["withheld_in"]
    assert ("rita" in owned["refusal"], "cooldown" in slow["refusal"]) == (True, True)
    assert "Its pin here is revoked" in text_of(olive.page("/channels/slow"))
    assert "Revoked by olive" in text_of(olive.page("/skills/a/history"))
    repo.push(skill("a", "Harmful."))
    lite.sync()
    review = text_of(site.user("ada", "admin").page("/review/a"))
    assert ("It cannot be adopted. olive revoked" in review, "Adopt this revision" in review) == (True, False)
    olive.refused(f"POST /revocations/{harmful}/lift", {"reason": "Mine"}, 403)


def test_a_revoked_update_leaves_the_queue_and_a_lifted_pin_is_served_again(lite, repo, out):
    lite("connect", repo.url)
    pins = lite.pins()
    repo.push(skill("a", "Harmful."))
    lite.sync()
    harmful = lite.pending()["a"]
    assert lite.refused("revoke", "a", "--digest", harmful, "--pin", pins["a"], *WHY)["code"] == "not_pinned"
    assert "needs a reason" in lite.refused("revoke", "a", "--digest", harmful, "--reason", " ", code=2)["message"]
    assert lite("revoke", "a", "--digest", harmful, *WHY)["withheld_in"] == []
    assert (lite.pending(), lite.states()["a"]) == ({}, "behind")

    lite("pull", out)
    lite("channel", "create", "prod")
    said = " ".join(lite.text("revoke", "b", "--digest", pins["b"], *WHY).err.split())
    for words in ("withheld in the library", "channel rollback prod b", f"where b --digest {pins['b'][7:19]}"):
        assert words in said
    (out / "b/SKILL.md").write_text("An edit on top.")
    assert lite("pull", out)["removed"] == ["b"]
    assert not (out / "b").exists()
    lite("revocation", "lift", pins["b"], "--reason", "A false alarm")
    assert [each["name"] for each in lite("pull", out)["skills"]] == ["a", "b"]


def test_a_local_skill_cannot_be_saved_back_to_a_revoked_text(lite, site):
    ada = site.user("ada", "admin", signed_in=False)
    harmful = ada.api("POST /skills", {"name": "mine", "description": "Mine.", "instructions": "Harm."})["digest"]
    lite("revoke", "mine", "--digest", harmful, *WHY)
    mended = ada.api("PATCH /skills/mine", {"base": harmful, "instructions": "Help."})
    assert not mended["revoked"]
    assert ada.refused("PATCH /skills/mine", {"base": mended["digest"], "instructions": "Harm."})["code"] == "revoked"


def test_an_update_of_a_revoked_pin_says_so_and_hides_in_no_group(lite, repo, site):
    repo.push(skill("a", "Harm."))
    lite("connect", repo.url)
    lite("revoke", "a", "--digest", lite.pins()["a"], *WHY)
    repo.push(skill("a", "Harm.\nA footer."), skill("b", "Do the work.\nA footer."))
    lite.sync()
    groups = lite("updates", "--groups")["groups"]
    assert [[member["skill"] for member in group["members"]] for group in groups] == [["a"], ["b"]]
    assert lite("diff", "b")["revocation_note"] is None
    note = lite("diff", "a")["revocation_note"]
    assert "It leaks" in note
    ada = site.user("ada", "admin")
    pages = [text_of(ada.send("GET", path)) for path in ("/", "/review/a")]
    for shown in (lite.text("updates").out, lite.text("diff", "a").out, *pages):
        assert note in " ".join(shown.split())
