"""Following a repository's releases over SSH, under a prefix, set up in Chromium."""

from tests.support.repos import skill


def test_releases_are_followed_over_ssh_under_a_prefix(site, repo, sshd):
    site.app("connect", repo.url)
    theirs = sshd.repo("kit", skill("a", "Theirs."), skill("c"))
    theirs.git("tag", "v1.0.0", "main")
    admin = site.user("ada", "admin").go("/credentials").fill("Name", "deploy").fill("Host", "127.0.0.1")
    admin.click("A deploy key for SSH instead").field("Generate a new key").check()
    admin.click("Store").sees("DEPLOY KEY").inspect()
    sshd.authorize(admin.field("Public key of deploy").input_value())

    admin.go("/connect").fill("Address", theirs.url).field("Stored credential").select_option("deploy")
    admin.click("More settings").fill("Releases", "^1").fill("Source name", "other/kit")
    admin.click("Preview").sees(sshd.fingerprint, "v1.0.0", "Some of its names are taken").inspect()
    admin.click("Connect").sees("Folders", sshd.fingerprint).click("Prefix its names…").inspect()
    admin.click("Rename and sync").sees("other-a", "other-c")

    theirs.git("tag", "--force", "v1.0.0", theirs.push(skill("c", "Swapped.")))
    site.app.sync("other/kit")
    admin.go("/review/other-c").sees("release v1.0.0 → v1.0.0", "The tag v1.0.0 was moved").inspect()
