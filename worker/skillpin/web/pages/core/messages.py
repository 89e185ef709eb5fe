"""Messages as pages show them: the cause as text, and the remedy as a link or the name of a field."""

import re
from urllib.parse import quote

from markupsafe import Markup, escape

from skillpin.domain.common.remedies import split_message
from skillpin.domain.common.text import visible
from skillpin.errors import Remedy

_CODE = re.compile(r"`([^`]+)`")
_LINK = re.compile(r"\[([^\]]+)\]\(([^)]+)\)")


def message_html(message: str, remedy: Remedy | None = None) -> Markup:
    """Render a cause and its remedy. A stored message comes as one text, which may end in its remedy."""
    cause, stored_remedy = split_message(message)
    parts = [_cause_html(cause)] if cause else []
    parts += [_remedy_html(each) for each in (stored_remedy, remedy) if each]
    return Markup(" ").join(parts)


def _cause_html(cause: str) -> Markup:
    escaped = str(escape(visible(cause)))
    return Markup(_CODE.sub(r"<code>\1</code>", escaped))


def _remedy_html(remedy: Remedy) -> Markup:
    """Render the app's wording. Links are found before values are filled in, so that no value can make one."""
    in_text = {name: visible(value) for name, value in remedy.values.items()}
    in_address = {name: quote(value, safe="", errors="replace") for name, value in remedy.values.items()}
    html = Markup()
    position = 0
    for link in _LINK.finditer(remedy.app):
        html += remedy.app[position : link.start()].format_map(in_text)
        html += Markup('<a href="{}">{}</a>').format(link[2].format_map(in_address), link[1].format_map(in_text))
        position = link.end()
    return html + remedy.app[position:].format_map(in_text)
