"""Markdown that would take the parser minutes or gigabytes is offered as source text instead."""

from contextlib import closing

import pytest

from skillpin.web.pages.core.markdown import line_of_heading, render_markdown
from tests.support.repos import skill
from tests.support.web import Web, text_of

INTRICATE = {
    "quotations": "> # a\nb\n" * 4500,
    "cells never written": ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n") * 20,
    "one reference repeated": f"[a]: https://example.com/{'x' * 20_000}\n\n" + "[a] " * 5000,
    "images in images": "![" * 15 + "*a* " * 2000 + "](b)" * 15,
}


@pytest.mark.parametrize("kind", INTRICATE)
def test_intricate_markdown_is_not_rendered(kind):
    text = f"# Top\n\n{INTRICATE[kind]}"
    assert (render_markdown(text, lambda _: None), line_of_heading(text, "top")) == (None, None)


def test_a_long_and_ordinary_text_is_rendered():
    section = "## Step\n\n> - *One* [link][a]\n>   - and `code`\n\n|a|b|\n|-|-|\n|1|2|\n\n"
    text = "[a]: https://example.com/guide\n\n" + section * 300
    assert render_markdown(text, lambda _: None).count("<table>") == 300


def test_the_pages_of_such_a_skill_open(lite, server):
    lite("connect", server.repo("acme/skills", skill("a", INTRICATE["quotations"])).url)
    with closing(Web(lite)) as web:
        admin = web.user("ada")
        assert "Open it from the list of files" in text_of(admin.page("/skills/a"))
        assert "> # a" in text_of(admin.page("/skills/a/files/SKILL.md?heading=a"))
