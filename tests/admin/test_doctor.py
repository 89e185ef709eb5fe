"""`doctor` names what is wrong, and the fix."""

import pytest

from tests.support.app import App
from tests.support.waiting import free_port


def checks(app, code=0):
    return {check["name"]: (check["status"], check["message"]) for check in app("doctor", code=code)["checks"]}


def test_a_fresh_installation_lacks_only_serve(tmp_path):
    found = {name: check for name, check in checks(App(tmp_path / "home")).items() if check[0] != "ok"}
    assert {name: (status, "skillpin serve" in message) for name, (status, message) in found.items()} == dict.fromkeys(
        ("workers", "scheduler"), ("warning", True)
    )


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("git", "Install Git"),
        ("cache", "permissions"),
        ("database", "SKILLPIN_DATABASE_URL"),
        ("migrations", "skillpin migrate"),
        ("redis", "SKILLPIN_REDIS_URL"),
        ("key", "SKILLPIN_SECRET_KEY"),
    ],
)
def test_each_fault_is_named_with_its_fix(lite, tmp_path, name, fix):
    lite("credential", "set", "work", "--host", "git.example", "--token-file", "-", stdin="token-0123456789")
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.20.1\n")
    (tmp_path / "git").chmod(0o755)
    if name == "cache":
        (lite.home / "cache").touch()
    lite.env |= {
        "git": {"PATH": f"{tmp_path}:{lite.environment['PATH']}"},
        "database": {"SKILLPIN_DATABASE_URL": f"postgresql://me@127.0.0.1:{free_port()}/db"},
        "migrations": {"SKILLPIN_DATABASE_URL": f"sqlite:///{tmp_path}/other.db"},
        "redis": {"SKILLPIN_REDIS_URL": f"redis://:hunter2-secret@127.0.0.1:{free_port()}"},
        "key": {"SKILLPIN_SECRET_KEY": "not the key that it was stored with"},
    }.get(name, {})
    found = checks(lite, code=1)
    assert (found[name][0], fix in found[name][1], "hunter2" in str(found)) == ("failed", True, False)
    assert next(other for other, (status, _) in found.items() if status == "failed") == name
