"""Addresses, refs and the guard on destinations, as pure functions: nothing here is contacted."""

import pytest

from skillpin.domain.sources.address import (
    Provider,
    check_destination,
    is_local_path,
    is_same_host,
    parse_address,
    without_login,
)
from skillpin.domain.sources.refs import Refs, choose, clean_ref
from skillpin.errors import Refusal


@pytest.mark.parametrize(
    "text",
    [
        "acme/skills",
        "acme/skills.git",
        " https://github.com/acme/skills\n",
        "https://github.com/acme/skills/",
        "https://github.com/acme/skills.git/",
        "https://WWW.GitHub.com:443/Acme/Skills?tab=readme#top",
        "github.com/acme/skills",
        "https://github.com\u3002/acme/skills",
        "git@github.com:acme/skills.git",
        "ssh://git@github.com:22/acme/skills",
        "git+https://github.com/acme/skills.git",
        "https://github.com/acme/skills/tree/main/skills",
        "https://github.com/acme/skills/blob/main/skills/a/SKILL.md",
        "https://github.com/acme/skills/pulls",
    ],
)
def test_these_spellings_are_one_repository(text):
    address = parse_address(text)
    assert (address.key, address.provider, address.login) == ("github.com/acme/skills", "github", None)
    assert address.url.lower() == "https://github.com/acme/skills.git"


@pytest.mark.parametrize(
    ("text", "url", "browsed"),
    [
        ("gitlab.com/a/b/c/d", "https://gitlab.com/a/b/c/d.git", ""),
        ("https://gitlab.com/a/b/c/-/tree/fix/x/skills?ref_type=heads", "https://gitlab.com/a/b/c.git", "fix/x/skills"),
        ("https://gitlab.com/a/b/-/issues/4", "https://gitlab.com/a/b.git", ""),
        ("https://github.com/a/tree/tree/main/my%20skills", "https://github.com/a/tree.git", "main/my skills"),
        ("https://github.com/a/tree", "https://github.com/a/tree.git", ""),
        ("https://github.com/a/b/blob/v1/x/SKILL.md", "https://github.com/a/b.git", "v1/x"),
        ("https://github.com/a/b/blob/main/skills/a", "https://github.com/a/b.git", "main/skills/a"),
        ("https://github.com/a/b/releases/tag/v1", "https://github.com/a/b.git", "v1"),
        ("https://gitlab.com/a/releases/b/-/commit/abc", "https://gitlab.com/a/releases/b.git", "abc"),
        ("https://gitlab.com/a/b/releases/c", "https://gitlab.com/a/b/releases/c.git", ""),
        ("https://git.example/a/b/tree/c.git", "https://git.example/a/b/tree/c.git", ""),
        ("http://[::1]:8080/repo", "http://[::1]:8080/repo.git", ""),
        ("localhost:3000/a/b", "https://localhost:3000/a/b.git", ""),
    ],
)
def test_repository_and_browser_part(text, url, browsed):
    assert (parse_address(text).url, parse_address(text).browsed) == (url, browsed)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a/b#fix/x", {"ref": "fix/x"}),
        ("a/b@v1", {"ref": "v1"}),
        ("a/b/skills/x", {"subpath": "skills/x"}),
        ("git@h.example:a/b.git#dev:skills", {"ref": "dev", "subpath": "skills"}),
        ("git+https://h.example/a/b.git@fix/x#subdirectory=skills", {"ref": "fix/x", "subpath": "skills"}),
        ("https://h.example/a/b#dev&path:/skills", {"ref": "dev", "subpath": "skills"}),
        ("https://h.example/a/b.git//skills?ref=v1%2B2", {"ref": "v1+2", "subpath": "skills"}),
        ("https://h.example/a/b#tag=v1", {"browsed": "v1", "ref_type": "tags"}),
        ("https://h.example/a/b/src/tag/v1/x/SKILL.md#usage", {"browsed": "v1/x", "ref_type": "tags"}),
        ("https://h.example/a/b/raw/branch/dev/x/SKILL.md", {"browsed": "dev/x", "ref_type": "heads"}),
        ("https://h.example/a/b/src/dev/v1.2?at=dev", {"browsed": "dev/v1.2"}),
        ("https://h.example/a/b/+/refs/heads/dev/x", {"browsed": "refs/heads/dev/x"}),
        ("https://h.example/a/b/-/blame/dev/x/SKILL.md?plain=1#L3", {"browsed": "dev/x"}),
        ("https://h.example/a/b/-/archive/dev/b-dev.zip?path=x", {"browsed": "dev", "subpath": "x"}),
        ("https://h.example/a/b/-/tags/v1", {"browsed": "v1"}),
        ("https://github.com/a/b/archive/refs/tags/v1.tar.gz", {"browsed": "refs/tags/v1"}),
        ("https://raw.githubusercontent.com/a/b/dev/x/SKILL.md", {"browsed": "dev/x"}),
        ("https://github.com/a/b?utm_source=mail#readme", {}),
        (
            "https://h.example/o/_git/b?version=GTv1&_a=contents",
            {"path": "o/_git/b.git", "browsed": "v1", "ref_type": "tags"},
        ),
        ("https://h.example/o/_git/b?path=%2Fx%2FSKILL.md", {"path": "o/_git/b.git", "subpath": "x"}),
        ("https://h.example/projects/A/repos/b/browse/x?at=dev", {"path": "scm/a/b.git", "ref": "dev", "subpath": "x"}),
        ("file:///a/b.git#dev", {"ref": "dev"}),
    ],
)
def test_the_ref_and_the_folder_in_an_address(text, expected):
    nothing = {"path": "a/b.git", "ref": "", "subpath": "", "browsed": "", "ref_type": ""}
    address = parse_address(text)
    assert {name: getattr(address, name) for name in nothing} == nothing | expected
    assert parse_address(without_login(text)) == address, "a queued job reads it the same way"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("https://h.example/a/b?h=dev", '"h"'),
        ("https://h.example/a/b.git#egg=b", '"egg"'),
        ("https://h.example/a/b?private_token=hunter2", '"private_token"'),
        ("https://h.example/a/b?hunter2", "parameter"),
        ("https://h.example/o/_git/b?version=dev", '"version"'),
        ("https://h.example/o/_git/b/pullrequest/4", '"pullrequest"'),
        ("https://gitlab.com/a/b/-/merge_requests/4", '"merge_requests"'),
        ("https://github.com/a/b/pull/4", '"pull"'),
        ("https://github.com/a/b/compare/main...dev", '"compare"'),
        ("https://github.com/a/b/tree/main#dev", "second ref"),
        ("https://h.example/a/b?path=x#:y", "two folders"),
    ],
)
def test_a_part_that_is_not_understood_is_refused(text, named):
    with pytest.raises(Refusal, match=named) as refusal:
        parse_address(text)
    assert (refusal.value.code, "hunter" in refusal.value.message) == ("invalid_address", False)


@pytest.mark.parametrize("user", ["ann", "ann:", "christopher.anderson2", "ann%40acme.example", "ci-bot", "u1234567"])
def test_a_plain_user_name_is_no_token(user):
    assert parse_address(f"https://{user}@git.example/a/b").login is None


@pytest.mark.parametrize("token", ["glpat-abcdefghij", "0123456789abcdef" * 2, "AbCdEfGhIjKlMnOpQrSt", "a.b1" * 30])
def test_a_token_alone_is_still_a_token(token):
    assert parse_address(f"https://{token}@git.example/a/b").login.token == token


@pytest.mark.parametrize("path", ["a/b/src/c", "a/b/tree/c", "projects/a/repos/b", "a.git/b"])
def test_a_path_that_looks_like_a_page_is_also_tried_as_a_repository(path):
    assert parse_address(f"https://h.example/{path}").other_readings[-1].path == f"{path}.git"


def test_the_provider_comes_from_the_host_unless_given():
    assert parse_address("gitlab.com/a/b").provider == "gitlab"
    assert parse_address("git.example/a/b").provider == "git"
    assert parse_address("git.example/a/b", Provider.GITLAB).provider == "gitlab"


@pytest.mark.parametrize(
    ("userinfo", "username"), [("se%2Fcret", None), ("me:se%2Fcret", "me"), ("se%2Fcret:x-oauth-basic", None)]
)
def test_a_token_is_taken_out(userinfo, username):
    address = parse_address(f"https://{userinfo}@git.example/a/b")
    assert (address.login.token, address.login.username) == ("se/cret", username)
    assert "cret" not in address.url + repr(address)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "https://github.com",
        "https:///a/b",
        "https://git.example:port/a",
        "https://me:hunter/2x@git.example/a",
        "https://[nope/a",
        "https://-oProxyCommand=x/a",
        "https://git.example/a/../b",
        "https://git.example/a%0Ab",
        "ext::sh -c id",
        "git://git.example/a",
        "ftp://git.example/a",
    ],
)
def test_a_malformed_address_is_refused_without_being_repeated(text):
    with pytest.raises(Refusal) as refusal:
        parse_address(text)
    assert refusal.value.code == "invalid_address"
    assert "hunter" not in refusal.value.message


@pytest.mark.parametrize("path", [".git", "acme/..git", "acme/...git", "acme/...git/tree/main"])
def test_a_suffix_alone_names_no_repository(path):
    with pytest.raises(Refusal, match="names no repository"):
        parse_address(f"https://example.com/{path}")


def test_an_account_name_in_an_address_is_no_token():
    assert parse_address("https://acme-team@git.example/acme-team/skills.git").login is None


def test_what_counts_as_a_local_path():
    assert all(map(is_local_path, ["/srv/x", "./a/b", "../a", "~/a", ".", "skills.git"]))
    assert not any(map(is_local_path, ["a/b", "git@h:a", "https://h/a"]))


@pytest.mark.parametrize(
    ("url", "ips", "allow_http", "allowed"),
    [
        ("https://h/a", ["10.1.2.3", "192.168.0.1", "fd00::1"], False, True),
        ("http://h/a", ["127.0.0.1", "::1"], False, True),
        ("http://h/a", ["127.0.0.1", "10.1.2.3"], False, False),
        ("http://h/a", ["10.1.2.3"], True, True),
        ("https://h/a", ["10.1.2.3", "169.254.169.254"], True, False),
        ("https://h/a", ["::ffff:169.254.0.1"], True, False),
        ("https://h/a", ["fe80::1%eth0"], True, False),
        ("https://h/a", ["0.0.0.0"], True, False),
        ("http://h/a", [], False, False),
    ],
)
def test_the_guard_on_destinations(url, ips, allow_http, allowed):
    if allowed:
        assert check_destination(url, ips, allow_http) is None
    else:
        with pytest.raises(Refusal) as refusal:
            check_destination(url, ips, allow_http)
        assert refusal.value.code == "address_refused"


def test_which_redirects_stay_on_the_host():
    assert is_same_host("https://h.example/a", "https://H.example:443/b")
    assert is_same_host("http://h.example/a", "https://h.example/a")
    for other in ("http://h.example/a", "https://h.example:8443/a", "https://h.example.evil/a", "ssh://h.example/a"):
        assert not is_same_host("https://h.example/a", other)


REFS = Refs({"refs/heads/fix": "1", "refs/tags/fix/x": "2", "refs/heads/v1": "3", "refs/tags/v1": "4"})


@pytest.mark.parametrize(
    ("ref", "browsed", "ref_type", "expected"),
    [
        ("v1", "", "", ("v1", "3", "")),
        ("refs/tags/v1", "", "", ("refs/tags/v1", "4", "")),
        (None, "fix/x/skills", "", ("fix/x", "2", "skills")),
        (None, "fix/x/skills", "heads", ("fix", "1", "x/skills")),
        (None, "fix/x/skills", "tags", ("fix/x", "2", "skills")),
        (None, "v1/my skills", "tags", ("refs/tags/v1", "4", "my skills")),
        ("fix", "fix/x/skills", "", ("fix", "1", "x/skills")),
        ("v1", "fix/x/skills", "", ("v1", "3", "skills")),
        (None, f"{'a' * 40}/skills", "", ("a" * 40, "a" * 40, "skills")),
    ],
)
def test_choosing_a_ref(ref, browsed, ref_type, expected):
    choice = choose(REFS, ref, browsed, ref_type)
    assert (choice.ref, choice.commit, choice.subpath) == expected


@pytest.mark.parametrize(
    "default", ["refs/tags/v1", "trunk", "refs/heads/HEAD", "refs/heads/refs/tags/v1", "refs/heads/" + "a" * 40]
)
def test_a_default_branch_whose_name_would_later_mean_something_else_is_not_chosen(default):
    with pytest.raises(Refusal, match="use --ref"):
        choose(Refs({"HEAD": "1" * 40, default: "1" * 40}, default), None)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "refs/heads/refs/heads/a",
        "refs/heads/\xa0a",
        "--upload-pack=x",
        "a b",
        "a..b",
        "a:b",
        "a*",
        "a\nb",
        "a^{}",
        "a/",
        "x" * 300,
    ],
)
def test_a_malformed_ref_never_reaches_git(text):
    with pytest.raises(Refusal, match="is not a ref"):
        clean_ref(text)
