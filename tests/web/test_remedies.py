"""A remedy is a command or flag at the command line, and a link or field in the app."""

import ast
import re
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import update
from starlette.routing import compile_path

import skillpin
from skillpin.domain.common import remedies
from skillpin.errors import Refusal
from skillpin.web.pages.core.messages import message_html
from skillpin_models import Source
from tests.support.repos import skill
from tests.support.web import Web, text_of

PACKAGE = Path(skillpin.__file__).parent
COMMAND_OR_FLAG = re.compile(r"`skillpin|(?<![\w-])--[a-z]")
GITS_OWN_COMMAND = re.compile(r"`git [^`]*")
NAMED = {name: value for name, value in vars(remedies).items() if value in remedies.ALL}


def placeholders(wording):
    return set(re.findall(r"\{(\w+)\}", wording))


def filled(remedy):
    return remedy.about(**dict.fromkeys(placeholders(remedy.command_line), "acme/one"))


def modules(*layers):
    for layer in layers:
        for path in (PACKAGE / layer).rglob("*.py"):
            if path != Path(remedies.__file__):
                yield path.relative_to(PACKAGE), ast.parse(path.read_text())


def sentences(tree):
    """Yield the strings of a module that have several words, without its docstrings."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_text and " " in node.value and node not in docstrings:
            yield node.value


@pytest.fixture
def admin(lite):
    with closing(Web(lite)) as web:
        yield web.user("ada", "admin")


def test_no_message_that_can_reach_a_page_spells_a_command_or_flag():
    spelled = [
        f"{path}: {sentence}"
        for path, tree in modules("domain", "upstream", "services", "web/pages")
        for sentence in sentences(tree)
        # The rules of findings and powers look for other programs' flags.
        if COMMAND_OR_FLAG.search(GITS_OWN_COMMAND.sub("", sentence)) and not {"findings", "powers"} & set(path.parts)
    ]
    assert not spelled, "Move this advice to domain/common/remedies.py, and word it for the app too."


def test_templates_name_commands_only_for_what_the_app_cannot_do():
    templates = (PACKAGE / "web/templates").rglob("*.html")
    named = {command for path in templates for command in re.findall(r"<code>skillpin (\w+)", path.read_text())}
    # The first two make the first account, and the others are for the reader's own machine.
    assert named <= {"serve", "user", "pull", "login"}


def test_every_remedy_is_used_and_given_the_values_that_it_needs():
    used = set()
    for path, tree in modules("."):
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
        given = {
            call.func.value: {keyword.arg for keyword in call.keywords}
            for call in calls
            if getattr(call.func, "attr", None) == "about"
        }
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "remedies" and node.attr in NAMED:
                used.add(node.attr)
                assert given.get(node, set()) == placeholders(NAMED[node.attr].command_line), f"{path}: {node.attr}"
    assert used == set(NAMED)


def test_every_remedy_reads_the_same_whether_raised_or_stored_as_text():
    for remedy in map(filled, remedies.ALL):
        refusal = Refusal("some_code", "It failed.", remedy)
        assert remedies.split_message(refusal.message) == ("It failed.", remedy)
        shown = message_html(refusal.cause, refusal.remedy)
        assert shown == message_html(refusal.message)
        assert not COMMAND_OR_FLAG.search(remedy.app)


def test_every_link_of_a_remedy_leads_to_a_page():
    sources = "".join(path.read_text() for path in (PACKAGE / "web/pages").rglob("*.py"))
    pages = [compile_path(path)[0] for path in re.findall(r'router\.get\("([^"]+)"', sources)]
    for remedy in remedies.ALL:
        for link in re.findall(r"\]\(([^?)]+)", remedy.app):
            assert any(page.match(link) for page in pages), link


def test_values_and_causes_stay_text():
    remedy = remedies.DISABLE_FIRST.about(agent='<b>"[x](/y)', skill="a")
    assert message_html("[Click](/here) <i>", remedy) == (
        "[Click](/here) &lt;i&gt; Disable it there first, beginning with "
        '<a href="/agents/%3Cb%3E%22%5Bx%5D%28%2Fy%29">&lt;b&gt;&#34;[x](/y)</a>.'
    )


def test_a_refusal_names_a_command_at_the_command_line_and_links_a_page_in_the_app(lite, repo, admin):
    lite("connect", repo.url)
    message = lite("show", "zzzz", code=1)["error"]["message"]
    assert message == "There is no skill zzzz. `skillpin skills` lists them."
    assert admin.refused("GET /skills/zzzz", status=404)["message"] == message
    assert 'There is no skill zzzz. See <a href="/skills">the library</a>.' in admin.page("/skills/zzzz", 404).text


def test_a_problem_of_a_scan_names_the_button(lite, server, repo, admin):
    lite("connect", repo.url)
    report = lite("connect", server.repo("other/skills", skill("a")).url)
    assert "`skillpin import --as`" in report["entries"][0]["problems"][0]["message"]
    shown = text_of(admin.page("/sources?name=other/skills"))
    assert "Free the name, or use “Import as…”" in shown
    assert "--as" not in shown


def test_an_error_that_the_first_release_stored_names_the_field(lite, repo, admin):
    lite("connect", repo.url)
    stored = (
        "https://git.example/a.git needs a login (HTTP 401). Check the address; if it is private, "
        "give a token with --token-env, --token-file, --ask-token or --credential."
    )
    with lite.workspace() as workspace, workspace.db.write() as session:
        session.execute(update(Source).values(error_code="auth_failed", error_message=stored))
    assert lite.source()["error"]["message"] == stored
    for path in ("/sources", "/sources?name=acme/skills"):
        shown = text_of(admin.page(path))
        assert "needs a login (HTTP 401). Check the address. If it is private, fill in the source's Token" in shown
        assert "--token" not in shown
