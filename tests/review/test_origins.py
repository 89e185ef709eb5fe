"""The policy on where skills come from, and under which licences."""

import pytest
from identify.vendor.licenses import LICENSES

from skillpin.domain.review.policy import parse_policy
from skillpin.domain.skill.licence_texts import licence_of_text
from skillpin.domain.skill.licences import own_licence
from skillpin.domain.skill.spdx import expression_of, is_satisfied
from skillpin.domain.sources.allowed import place_of
from skillpin.errors import Refusal
from tests.review.renames.test_offers import BODY
from tests.support.repos import skill
from tests.support.web import text_of

TEXTS = dict(LICENSES)
MIT = TEXTS["MIT"].replace("[year] [fullname]", "2024 Acme, Inc.")
ONLY_MIT = "licences: {allow: [mit]}"


def set_policy(app, text):
    return app("policy", "set", "-", stdin=text)


def allow(server, path):
    return f"sources: {{allow: ['{place_of(server.url)}/{path}']}}"


def licensed(name, licence, body="Do the work."):
    return skill(name, body, extra=f"license: {licence}\n")


def approved(app):
    return {each["name"] for each in app("skills")["skills"] if each["approved"]}


def blocks(app, name):
    return [block["code"] for block in app("diff", name)["blocks"]]


def breaches(answer):
    return [(each["skill"] or each["source"], each["code"]) for each in answer["out_of_line"]]


def test_every_known_text_is_recognized():
    assert {id: licence_of_text(text.encode()) for id, text in LICENSES} == {id: expression_of(id) for id in TEXTS}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (MIT.replace("\n", "\r\n").encode("utf-16"), "MIT"),
        (MIT.replace("MIT License", "# The MIT License (MIT)").encode(), "MIT"),
        (TEXTS["Apache-2.0"].partition("APPENDIX")[0].encode(), "Apache-2.0"),
        (TEXTS["GPL-3.0"].encode()[:9000], "unknown"),
        (f"{MIT}\nNo commercial use.".encode(), "unknown"),
        (f"{MIT}\n禁止商用".encode(), "unknown"),
        (MIT.replace("Inc.", "Inc. No commercial use.").encode(), "unknown"),
        (MIT.replace("and/or sell", "").encode(), "unknown"),
        (b"", "unknown"),
    ],
    ids=range(9),
)
def test_a_text_with_other_terms_is_not_the_licence(data, expected):
    assert licence_of_text(data) == expected


@pytest.mark.parametrize(
    ("declared", "of_files", "expected"),
    [
        ("mit or apache-2.0", ["MIT", "Apache-2.0"], "MIT OR Apache-2.0"),
        ("Apache License, Version 2.0", [], "Apache-2.0"),
        ("GPL-3.0+", [], "GPL-3.0-or-later"),
        ("Complete terms in LICENSE.txt", ["Apache-2.0"], "Apache-2.0"),
        ("Proprietary. See LICENSE.txt", ["MIT"], "unknown"),
        ("MIT", ["GPL-3.0-only"], "GPL-3.0-only AND MIT"),
        ("MIT", ["unknown"], "unknown"),
        *((broken, [], "unknown") for broken in ("MIT OR", "MIT; see file", "(MIT", "()", ["MIT"], "(" * 199)),
    ],
)
def test_the_frontmatter_and_the_files_together_give_the_licence(declared, of_files, expected):
    assert own_licence(declared, of_files).spdx == expected


def test_one_side_of_an_or_is_enough_but_not_of_an_and():
    assert is_satisfied("MIT AND (Zlib OR ISC)", ["MIT", "ISC"])
    assert is_satisfied("Zlib AND ISC OR MIT", ["MIT"])
    assert not is_satisfied("(MIT OR ISC) AND Zlib", ["MIT", "ISC"])


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://forge.example:443/ACME/skills.git", True),
        ("https://git.corp.example/a/b/c", True),
        ("https://forge.example/solo/kit.git", True),
        ("https://forge.example/solo/kit-evil.git", False),
        ("https://forge.example/acme-evil/skills", False),
        ("https://forge.example/acme/%2e%2e/evil/skills", False),
        ("https://forge.example/acme/%252e%252e/evil/skills", False),
        ("https://forge.example.evil.example/acme/skills", False),
        ("https://forge.example@evil.example/acme/skills", False),
        ("https://forge.example:8443/acme/skills", False),
        ("https://evil.example/git.corp.example/skills", False),
        ("https://evilcorp.example/a/b", False),
        ("file:///forge.example/acme/skills", False),
    ],
)
def test_only_whole_names_match(url, is_allowed):
    policy = parse_policy("sources: {allow: ['forge.example/acme/*', forge.example/solo/kit, '*.corp.example']}")
    assert policy.sources.allows(place_of(url)) == is_allowed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sources:\n  allow: [https://forge.example/acme]", "no scheme"),
        ("sources:\n  allow: ['forge.example*']", "no host or organisation"),
        ("sources:\n  allow: []", "all or nothing"),
        ("sources:\n  signed: maybe", "true or false"),
        ("licences:\n  allow: [MIT OR]", "no SPDX licence id"),
        ("licences:\n  allow: [MIT OR ISC]", "one in each item"),
        ("review:\n  first_import: danger", "Did you mean dangers?"),
        ("\nlicenses: {}", "Did you mean licences?"),
    ],
)
def test_a_mistake_is_refused_with_its_line(text, words):
    with pytest.raises(Refusal, match="Line 2") as refused:
        parse_policy(text)
    assert words in refused.value.message


def test_tightening_moves_no_pin_and_lists_what_is_out_of_line(app, server, web):
    repo = server.repo("acme/skills", {"LICENSE": MIT}, skill("a"), licensed("b", "GPL-3.0"), licensed("c", "Ours"))
    app("connect", repo.url, "--subpath", "skills")
    assert [app("show", name)["licence"] for name in "abc"] == ["MIT", "GPL-3.0-only", "unknown"]
    before = app("skills")
    expected = [("b", "licence_not_allowed"), ("c", "licence_unknown")]
    assert breaches(set_policy(app, ONLY_MIT)) == expected
    admin = web.user("ada", "admin")
    admin.submit("/policy", status=409, text="licences: {allow: [MTI]}")
    assert breaches(admin.api("GET /policy/out-of-line")) == breaches(app("policy", "check")) == expected
    assert "Its licence is GPL-3.0-only" in text_of(admin.page("/policy/out-of-line"))
    assert breaches(set_policy(app, allow(server, "other/*")))[0] == ("acme/skills", "source_not_allowed")
    rule = "findings: {rules: [{id: ours, pattern: Ours, severity: danger}]}"
    assert breaches(set_policy(app, rule)) == [("c", "policy_danger")]
    assert app("skills") == before


def test_a_licence_is_a_gate_on_every_way_to_a_pin(lite, server):
    repo = server.repo("acme/skills", licensed("a", "ISC"))
    lite("connect", repo.url)
    first = lite("show", "a")["digest"]
    set_policy(lite, ONLY_MIT)
    repo.push(licensed("a", "MIT"))
    lite("sync")
    lite("adopt", "a", "--digest", lite.pending()["a"])
    assert lite("rollback", "a", "--digest", first, code=1)["error"]["code"] == "licence_not_allowed"

    kit = server.repo("acme/kit", skill("a", "Another."), skill("bare"), licensed("free", "MIT"))
    assert lite("connect", kit.url)["held"] == ["bare"]
    assert not lite("import", "acme/kit", "skills/a", "--as", "other")["approved"]
    lite("agent", "create", "bot")
    assert lite("agent", "enable", "bot", "bare", code=1)["error"]["code"] == "licence_unknown"
    lite("adopt", "other", "--digest", lite("show", "other")["digest"], "--override", "--reason", "Asked the author.")
    kit.push({"LICENSE": MIT, "skills/LICENSE": "All ours."})
    lite("sync")
    assert blocks(lite, "bare") == ["licence_unknown"]
    kit.push({"skills/LICENSE": None})
    lite("sync")
    lite("agent", "enable", "bot", "bare")
    assert approved(lite) == {"a", "free", "other", "bare"}


def test_a_renamed_skill_is_judged_by_the_licence_of_its_repository(lite, server):
    repo = server.repo("acme/skills", {"LICENSE": MIT}, skill("a", BODY))
    lite("connect", repo.url)
    repo.push({"skills/a/SKILL.md": None}, skill("b", BODY))
    lite("sync")
    accept = ("accept", "a", "--digest", lite("show", "b")["digest"])
    set_policy(lite, "licences: {allow: [ISC, unknown]}")
    assert lite(*accept, code=1)["error"]["code"] == "licence_not_allowed"
    set_policy(lite, ONLY_MIT)
    lite(*accept)
    assert lite("show", "a")["licence"] == "MIT"


def test_a_repository_outside_the_policy_is_neither_connected_nor_edited_in(lite, server):
    ours = server.repo("acme/skills", skill("a"))
    theirs = server.repo("acme-evil/skills", skill("a", "Theirs."))
    set_policy(lite, allow(server, "acme/*"))
    lite("connect", ours.url)
    for command in (("connect",), ("preview",), ("edit", "acme/skills", "--url")):
        assert lite(*command, theirs.url, code=1)["error"]["code"] == "source_not_allowed"
    assert not lite.pending()


def test_a_repository_that_moves_out_of_the_policy_is_followed_but_gated(lite, forge):
    repo = forge.repo("acme/skills", skill("a"))
    address = repo.url
    set_policy(lite, allow(forge, "acme"))
    lite("connect", address, *forge.connect_flags())
    repo.push(skill("a", "Second."))
    forge.rename("acme/skills", "evil/skills")
    lite("sync")
    assert blocks(lite, "a") == ["source_not_allowed"]
    assert breaches(lite("policy", "check"))[0] == ("acme/skills", "source_not_allowed")
    lite("disconnect", "acme/skills")
    assert lite("connect", address, *forge.connect_flags(), code=1)["error"]["code"] == "source_not_allowed"


def test_commits_must_be_signed_where_the_forge_can_tell(lite, forge, server):
    set_policy(lite, "sources: {signed: true}")
    assert lite("connect", server.repo("plain/kit", skill("plain")).url)["held"] == []
    repo = forge.repo("acme/skills", skill("a"))
    assert lite("connect", repo.url, *forge.connect_flags())["held"] == ["a"]
    assert blocks(lite, "a") == ["commit_not_signed"]
    forge.signatures[repo.push({"README.md": "Ours."})] = "verified"
    lite("sync")
    lite("adopt", "a", "--digest", lite("show", "a")["digest"])
    forge.signatures[repo.push(skill("a", "Signed."))] = "verified"
    lite("sync")
    assert blocks(lite, "a") == []
    repo.push(skill("a", "Not signed."))
    forge.signatures[repo.push({"README.md": "On top."})] = "verified"
    lite("sync")
    assert blocks(lite, "a") == ["commit_not_signed"]


def test_a_rename_says_that_its_commits_must_be_checked_first(lite, forge):
    repo = forge.repo("acme/skills", skill("a", BODY))
    lite("connect", repo.url, *forge.connect_flags())
    set_policy(lite, "sources: {signed: true}")
    forge.signatures[repo.push({"skills/a/SKILL.md": None}, skill("b", BODY))] = "verified"
    lite("sync")
    (rename,) = lite("renames", "a")["members"]
    (block,) = rename["diff"]["blocks"]
    refusal = lite.refused("accept", "a", "--digest", rename["digest"])
    assert refusal["code"] == block["code"] == "signature_unknown"
    assert all("Accept the rename first" in each["message"] for each in (block, refusal))
    lite("accept", "a")
    lite("sync")
    assert lite("adopt", "a", "--digest", rename["digest"])["digest"] == rename["digest"]
