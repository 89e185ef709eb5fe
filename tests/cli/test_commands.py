"""The command line's own conduct: exit codes, JSON, text for people, and what it loads."""

import json
import re
import subprocess
import sys

import pytest
import typer

from skillpin.cli.main import app as cli_app
from tests.support.app import COMMAND, App
from tests.support.repos import skill


def commands(group=None, path=()):
    group = group or typer.main.get_command(cli_app)
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def test_every_command_has_help_and_takes_json(lite):
    for path, command in commands():
        assert "--json" in {flag for parameter in command.params for flag in parameter.opts}, path
        assert command.help, path
        assert lite.text(*path, "--help").code == 0


def test_help_leads_a_newcomer_to_five_commands_and_lists_all_others(lite):
    shown = lite.text("--help").out
    listed = re.findall(r"^│ ([a-z][a-z-]*)  ", shown, re.MULTILINE)
    assert listed[:5] == ["connect", "sync", "review", "pull", "serve"]
    assert sorted(listed) == sorted({path[0] for path, _ in commands()})
    assert "skillpin connect" in shown.rpartition("╯")[2]


@pytest.mark.parametrize(
    "arguments",
    [
        ["nope"],
        ["skills", "--nope"],
        ["connect"],
        ["adopt", "a"],
        ["reject", "a"],
        ["skills", "--state", "odd"],
        ["connect", "./x", "--interval", "soon"],
        ["connect", "./x", "--interval", "0s"],
        ["connect", "./x", "--ref", "--upload-pack=x"],
        ["connect", "./x", "--subpath", "../up"],
        ["connect", "./x", "--provider", "svn"],
        ["connect", "./x", "--name", "a\nb"],
        ["connect", "./x", "--ask-token"],
        ["connect", "./x", "--token-env", "A", "--token-file", "b"],
        ["transfer", "--to", "x"],
    ],
    ids=" ".join,
)
def test_a_usage_error_exits_with_2(lite, arguments):
    assert lite.refused(*arguments, code=2)["code"] == "usage"
    output = lite.text(*arguments)
    assert (output.code, output.out, output.err[:7]) == (2, "", "Error: ")


@pytest.mark.parametrize("name", ["c", "\udcff", "a\0"])
def test_an_unknown_name_is_refused(connected, name):
    for command in ("show", "diff", "history", "delete", "review"):
        assert connected.refused(command, name)["code"] == "skill_not_found"
    for command in ("sync", "sources", "edit", "disconnect"):
        assert connected.refused(command, name)["code"] == "source_not_found"


def test_a_near_miss_gets_a_suggestion(connected):
    assert "Did you mean acme/skills?" in connected.refused("sync", "skills")["message"]


def test_skipped_skills_fail_only_under_strict(lite, repo):
    repo.push(skill("x", at="tests/x"))
    lite("connect", repo.url, "--strict")
    repo.push({"bad/SKILL.md": "Broken."})
    assert lite.sync()["status"] == "ok"
    assert lite.sync("--strict", code=1)["status"] == "ok"
    assert lite("preview", repo.url, "--strict", code=1)["error"] is None


def test_each_step_hints_at_the_next(lite, repo, tmp_path):
    assert "skillpin connect" in lite.text("skills").err
    assert "skillpin connect" in lite.text("preview", repo.url).err
    assert "skillpin skills" in lite.text("connect", repo.url).err
    repo.push(skill("a", "Changed."))
    assert "skillpin review" in lite.text("sync").err
    adopt = lite.text("diff", "a").err.split("skillpin ")[1].split()
    assert "skillpin export" in lite.text(*adopt).err
    rollback = lite.text("history", "a").err.split("skillpin ")[1].split()
    assert lite(*rollback)["state"] == "behind"
    back = lite.text("delete", "a").err.split("skillpin ")[1].split()
    assert lite(*back)["name"] == "a"


def test_tables_hold_what_the_json_holds(lite, repo):
    lite("connect", repo.url, "--interval", "2h")
    repo.push(skill("a", "Changed."))
    lite.sync()
    pin, staged = lite.pins()["a"][7:19], lite.pending()["a"][7:19]

    def first_row(*command):
        return lite.text(*command).out.splitlines()[1].split()

    assert first_row("skills") == ["a", "update", pin, "-", "acme/skills", "Use", "for", "a."]
    assert first_row("updates")[:5] == ["a", "update", "-", pin, staged]
    assert first_row("sources")[-2:] == ["2h", "ok"]
    assert first_row("audit")[3:5] == ["connect", "acme/skills"]
    assert "changed    a  skills/a" in lite.text("sources", "acme/skills").out


def test_show(lite, server):
    files = {"skills/a/notes.md": "Notes.\n", "skills/a/logo.png": b"\0\1"}
    lite("connect", server.repo("acme/skills", skill("a", extra="Odd-Key: 1.10\n"), files).url)
    shown = lite("show", "a")
    assert shown["frontmatter"] == {"name": "a", "description": "Use for a.", "Odd-Key": "1.10"}
    assert [file["path"] for file in shown["files"]] == ["SKILL.md", "logo.png", "notes.md"]
    assert "Do the work." in lite.text("show", "a").out
    assert lite.text("show", "a", "--file", "notes.md").out == "Notes.\n"
    assert lite("show", "a", "--file", "logo.png").items() >= {"size": 2, "text": None}.items()
    assert lite.refused("show", "a", "--file", "nope")["code"] == "file_not_found"


def test_review_walks_the_queue(lite, repo):
    lite("connect", repo.url)
    repo.push(skill("a", "Changed."), skill("b", "Changed."), skill("c"), skill("d"))
    lite.sync()
    tally = lite("review", stdin="what?\na\nr\nToo vague.\ns\n")
    assert tally == {"adopted": ["a"], "rejected": ["b"], "skipped": ["c", "d"]}
    assert lite("history", "b")["updates"][0]["reason"] == "Too vague."
    assert lite("review", "d", stdin="a\n")["adopted"] == ["d"]


def test_wrong_settings_are_all_named_at_the_start(tmp_path):
    app = App(tmp_path / "home")
    wrong = {
        "SKILLPIN_DATABASE_URL": "mysql://me:hunter2-secret@h/db",
        "SKILLPIN_SECRET_KEY": "short",
        "SKILLPIN_OLD_SECRET_KEY_FILE": "/nowhere",
        "SKILLPIN_ALLOW_HTTP": "maybe",
        "SKILLPIN_GIT_TIMEOUT": "-1",
        "SKILLPIN_MAX_SKILL_BYTES": "big",
    }
    app.env |= wrong
    error = app.refused("skills")
    assert error["code"] == "invalid_setting"
    assert [name for name in wrong if name not in error["message"]] == []
    assert ("hunter2" in error["message"], app.home.exists()) == (False, False)


@pytest.mark.parametrize(
    ("arguments", "allowed"),
    [
        (["--version"], set()),
        (["validate", "."], {"yaml"}),
        (["skills"], {"sqlalchemy"}),
        (["updates"], {"sqlalchemy"}),
        (["sync"], {"sqlalchemy", "urllib3", "yaml", "cryptography"}),
    ],
)
def test_heavy_libraries_load_only_where_they_are_needed(lite, repo, arguments, allowed, tmp_path):
    lite("connect", repo.url)
    if arguments[0] == "validate":  # It reads the policy of an installation, if there is one.
        lite.env["SKILLPIN_HOME"] = str(tmp_path / "no-installation")
    script = "import sys; from skillpin.cli.main import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    process = lite.spawn(*arguments, "--json", command=[sys.executable, "-c", script], cwd=tmp_path)
    heavy = {"alembic", "celery", "cryptography", "git", "psycopg", "rapidfuzz", "sqlalchemy", "urllib3", "yaml"}
    heavy |= {"fastapi", "github", "gitlab", "redis"}
    assert set(process.communicate()[1].split()) & heavy <= allowed


def test_shell_completion_offers_commands_and_names(lite, repo):
    lite("connect", repo.url)

    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_SKILLPIN_COMPLETE": "complete_bash"}
        return lite.spawn(env=lite.environment | words).communicate()[0].split()

    assert complete("skillpin rel") == ["release", "relink"]
    assert complete("skillpin diff ") == ["a", "b"]
    assert complete("skillpin sync ac") == ["acme/skills"]


def test_output_survives_an_ascii_terminal_and_a_closed_pipe(lite, server):
    lite("connect", server.repo("acme/skills", skill("a", "Ünïcode.\n" * 50_000)).url)
    process = subprocess.Popen(
        [*COMMAND, "show", "a"], env=lite.environment | {"PYTHONIOENCODING": "ascii"}, stdout=-1, stderr=-1
    )
    with process:
        assert rb"\xdcn\xefcode." in process.stdout.read(2000)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_json_may_come_before_the_command(lite):
    assert json.loads(lite.text("--json", "skills").out) == {"skills": []}
