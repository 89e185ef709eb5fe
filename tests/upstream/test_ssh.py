"""Sources that are read over SSH, from a real sshd."""

from contextlib import closing

import pytest

from skillpin.domain.sources.address import check_destination, parse_address, without_login
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.domain.sources.ssh import origin_for, server_url, ssh_url
from skillpin.errors import Refusal
from tests.support.app import outcomes
from tests.support.crank import Crank
from tests.support.repos import skill
from tests.support.ssh_server import make_key
from tests.support.web import Web, text_of


def test_a_source_syncs_over_ssh_until_its_host_key_changes(lite, sshd, new_app, tmp_path):
    repo, other = sshd.repo("skills", skill("a")), sshd.repo("tools", skill("b"))
    other.git("tag", "v1.0.0", "main")
    first = sshd.fingerprint
    output = lite.text("connect", repo.url, "--ssh-key-file", sshd.deploy_key(), "--name", "one", "--credential", "key")
    assert f"The host's key is {first}" in output.out
    assert (lite.source()["url"], lite.source()["host_key"]) == (repo.url, first)
    lite("connect", other.url, "--credential", "key", "--name", "two", "--release", "^1")
    lite("key", "rotate")
    repo.push(skill("a", "Changed."), message="Change a")
    assert outcomes(lite.sync("one")) == {"a": "changed"}
    assert [commit["title"] for commit in lite("diff", "a")["commits"]] == ["Change a"]
    assert lite("preview", f"{repo.url}-not.git", "--credential", "key", code=1)["error"]["code"] == "not_found"

    sshd.start_with_new_host_key()
    before = lite.pins(), lite.pending()
    for command in (("sync", "one"), ("preview", other.url, "--credential", "key")):
        failed = lite.text(*command)
        assert failed.code == 1
        assert f"has changed from {first} to {sshd.fingerprint}" in " ".join(failed.err.split())
    assert lite.refused("edit", "one", "--host-key", "SHA256:" + "A" * 43)["code"] == "wrong_host_key"
    assert lite("edit", "one", "--host-key", sshd.fingerprint)["report"]["host_key"] == sshd.fingerprint
    assert (lite.pins(), lite.pending()) == before

    lite("backup", tmp_path / "backup")
    restored = new_app()
    restored.env["SKILLPIN_SECRET_KEY"] = (lite.home / "secret.key").read_text().split()[0]
    restored("restore", tmp_path / "backup")
    assert restored.sync("two")["status"] == "unchanged"
    sshd.close()
    assert restored.sync("two", code=1)["error"]["code"] == "unreachable"


def test_the_app_generates_a_deploy_key_and_connects_what_it_previewed(lite, sshd):
    repo = sshd.repo("skills", skill("a"))
    with closing(Web(lite)) as web:
        admin, crank = web.user("ada", "admin"), Crank(web.workspace)
        page = admin.submit("/credentials", name="key", host=f"127.0.0.1:{sshd.port}", generate_ssh_key="1")
        (credential,) = admin.api("GET /credentials")["credentials"]
        assert credential["public_key"] in page.text

        def result(**form):
            job = admin.submit("/connect", url=repo.url, credential="key", **form).url.path
            crank.drain()
            return text_of(admin.page(job))

        assert f"deploy keys: {credential['public_key']}" in result()
        sshd.authorize(credential["public_key"])
        assert f"The host's key is {sshd.fingerprint}" in result()
        assert "has no host key" in result(commit="", previewed_host_key="SHA256:" + "A" * 43)
        assert "Done: 1 new" in result(commit="", previewed_host_key=sshd.fingerprint)
        assert sshd.fingerprint in text_of(admin.page("/sources/1"))
        admin.submit("/credentials/1/check")
        assert admin.refused("POST /credentials", {"name": "key", "token": "t" * 20})["code"] == "credential_in_use"

        admin.api("PATCH /sources/1", {"ssh_key": sshd.deploy_key().read_text()}, 202)
        crank.drain()
        assert lite.source()["credential"] not in ("key", None)


@pytest.mark.parametrize("options", [(), ("-t", "ecdsa", "-m", "PEM"), ("-t", "rsa", "-b", "2048", "-m", "PKCS8")])
def test_a_key_is_read_however_it_was_saved(tmp_path, options):
    file = make_key(tmp_path / "key", *options)
    text, public_key = file.read_text(), file.with_suffix(".pub").read_text()
    for variant in (text, text.replace("\n", "\r\n"), text.strip(), "\n  " + text.replace("\n", " \n  ")):
        assert public_key.startswith(DeployKey.read(variant).public_key + " ")


def test_what_is_no_usable_key_is_refused_with_its_cause(lite, tmp_path):
    locked = make_key(tmp_path / "locked", "-N", "a passphrase")
    (tmp_path / "cut").write_text(make_key(tmp_path / "whole").read_text()[:200])
    for file, cause in ((locked, "passphrase"), ("locked.pub", "public half"), ("cut", "to its END line")):
        error = lite.refused("credential", "set", "key", "--host", "127.0.0.1", "--ssh-key-file", tmp_path / file)
        assert cause in error["message"]
    assert lite("credential", "list")["credentials"] == []


@pytest.mark.parametrize(
    ("pasted", "over_ssh", "without_a_key"),
    [
        ("git@git.example:acme/skills.git", "git@git.example:acme/skills.git", "acme/skills.git"),
        ("deploy@Git.Example:/srv/skills", "deploy@git.example:/srv/skills.git", "srv/skills.git"),
        ("git+ssh://me:pw@git.example:2222/a b.git#dev", "ssh://me@git.example:2222/a%20b.git", "a%20b.git"),
        ("https://git.example/acme/skills", "git@git.example:acme/skills.git", "acme/skills.git"),
    ],
)
def test_an_address_is_read_as_ssh_only_with_a_key(pasted, over_ssh, without_a_key):
    for text in (pasted, without_login(pasted)):
        address = parse_address(text)
        assert ssh_url(origin_for(address), address) == over_ssh
        assert address.url == f"https://git.example/{without_a_key}"


@pytest.mark.parametrize("pasted", ["-oProxyCommand@git.example:a/b", "ssh://$(id)@git.example/a/b"])
def test_a_user_that_is_no_plain_name_is_refused(pasted):
    with pytest.raises(Refusal, match="malformed"):
        origin_for(parse_address(pasted))


@pytest.mark.parametrize("origin", ["git@git.example:", "git@git.example:/", "ssh://git@git.example:2222/"])
def test_the_address_guard_holds_for_ssh(origin):
    check_destination(server_url(origin), ["10.0.0.5"], allow_http=False)
    for refused in ("169.254.1.1", "fe80::1", "::ffff:169.254.1.1", "0.0.0.0"):
        with pytest.raises(Refusal, match=r"^git\.example is .* never contacts"):
            check_destination(server_url(origin), ["10.0.0.5", refused], allow_http=False)
