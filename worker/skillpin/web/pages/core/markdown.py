"""Render a skill's Markdown as HTML that can load and run nothing."""

import posixpath
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from skillpin.domain.common.text import visible

_MAX_CHARACTERS = 200_000
_TAGS = {*"a blockquote br code em h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul".split()}  # noqa: SIM905


def _image(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    return str(escape(f"[image: {tokens[at].content or 'no description'}, {tokens[at].attrGet('src')}]"))


_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_parser.add_render_rule("image", _image)


def render_markdown(text: str, file_url: Callable[[str], str | None]) -> Markup | None:
    """Render `text`, or return None if it is too long to render quickly.

    `file_url` gives the page of one of the skill's files. Any other relative link is dropped.
    """

    def link(_tag: str, attribute: str, value: str) -> str | None:
        if attribute != "href" or value.lower().startswith(("https://", "http://", "mailto:")):
            return value
        return file_url(posixpath.normpath(unquote(value.partition("#")[0])))

    if len(text) > _MAX_CHARACTERS:
        return None
    tokens = _parser.parse(text)
    depth = 2
    for token in tokens:  # Headings go below the page's own, and skip no level.
        if token.type == "heading_open":
            depth = min(int(token.tag[1]) + 2, depth + 1, 6)
        if token.type.startswith("heading_"):
            token.tag = f"h{depth}"
    html = visible(_parser.renderer.render(tokens, _parser.options, {}), keep="\n\t")
    allowed = {"a": {"href"}, "ol": {"start"}}
    return Markup(nh3.clean(html, _TAGS, attributes=allowed, attribute_filter=link, link_rel="noreferrer nofollow"))
