"""Render a skill's Markdown as HTML that can load and run nothing."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote

import nh3
from markdown_it.token import Token
from markupsafe import Markup, escape

from skillpin.domain.common.markdown import BoundedMarkdown, TooIntricate
from skillpin.domain.common.text import visible

_MAX_CHARACTERS = 200_000
# A heading's id has a prefix, so that a skill cannot name a part of the page around it.
_ID_PREFIX = "heading-"
_TAGS = {*"a blockquote br code em h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul".split()}  # noqa: SIM905


def _image(_renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    return str(escape(f"[image: {tokens[at].content or 'no description'}, {tokens[at].attrGet('src')}]"))


_parser = BoundedMarkdown().enable("strikethrough")
_parser.add_render_rule("image", _image)


def _parse(text: str) -> list[Token] | None:
    """Return the tokens of a text, or None if it is too long or too intricate to parse quickly."""
    if len(text) > _MAX_CHARACTERS:
        return None
    try:
        return _parser.parse(text)
    except TooIntricate:
        return None


def _headings(tokens: Sequence[Token]) -> Iterator[tuple[str, Token]]:
    """Yield each heading's opening token, with the name that links to it use on GitHub and GitLab."""
    seen: Counter[str] = Counter()
    for opening, inline in pairwise(tokens):
        if opening.type != "heading_open":
            continue
        words = "".join(part.content for part in inline.children or () if part.type in ("text", "code_inline"))
        slug = re.sub(r"[^\w\- ]", "", words.strip().lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug, opening
        seen[slug] += 1


def line_of_heading(text: str, name: str) -> int | None:
    """Return the line of the heading that a link calls `name`, or None if the text has none or cannot be parsed."""
    lines = {slug: token.map[0] + 1 for slug, token in _headings(_parse(text) or []) if token.map}
    return lines.get(name.lower())


def render_markdown(text: str, file_url: Callable[[str], str | None]) -> Markup | None:
    """Render `text`, or return None if it is too long or too intricate to render quickly.

    `file_url` gives the page of one of the skill's files, as an address that has a query. A link to a heading of the
    text stays on this page, and any other relative link is dropped.
    """

    def link(_tag: str, attribute: str, value: str) -> str | None:
        if attribute != "href" or value.lower().startswith(("https://", "http://", "mailto:")):
            return value
        target, _, fragment = value.partition("#")
        path = posixpath.normpath(unquote(target))
        heading = unquote(fragment).lower()
        if heading in headings and (not target or path.lower() == "skill.md"):
            return f"#{_ID_PREFIX}{quote(heading)}"
        url = file_url(path)
        return f"{url}&heading={quote(heading)}" if url and heading else url

    tokens = _parse(text)
    if tokens is None:
        return None
    headings = dict(_headings(tokens))
    for slug, opening in headings.items():
        opening.attrSet("id", _ID_PREFIX + slug)
    depth = 2
    for token in tokens:  # Headings go below the page's own, and skip no level.
        if token.type == "heading_open":
            depth = min(int(token.tag[1]) + 2, depth + 1, 6)
        if token.type.startswith("heading_"):
            token.tag = f"h{depth}"
    html = visible(_parser.renderer.render(tokens, _parser.options, {}), keep="\n\t")
    allowed = {"a": {"href"}, "ol": {"start"}} | {f"h{level}": {"id"} for level in range(3, 7)}
    return Markup(nh3.clean(html, _TAGS, attributes=allowed, attribute_filter=link, link_rel="noreferrer nofollow"))
