"""Render templates. Whatever they print is escaped, and its invisible characters are spelled out."""

import hashlib
import json
import secrets
from datetime import datetime
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from skillpin.domain.common.text import storable, visible
from skillpin.domain.common.units import counted, format_age, format_duration, format_size
from skillpin.domain.review.outcomes.rates import format_rate
from skillpin.domain.skill.revision import short
from skillpin.domain.sources.feed_address import WHY_GONE, is_from_feed
from skillpin.services.core.database import now
from skillpin.services.forms.subjects import state_of
from skillpin.web.pages.core.messages import message_html
from skillpin.web.pages.core.typed import is_ticked, shown_value
from skillpin.web.pages.review.patches import marked_pair


def _make_visible(value: Any) -> Any:
    if value is None:
        return ""
    return visible(value, keep="\n\t") if isinstance(value, str) and not isinstance(value, Markup) else value


def _exact(text: str | None) -> Markup:
    """Escape a form's value without spelling anything out, so that it is submitted unchanged."""
    return escape(storable(text or ""))


def _age(at: datetime | None) -> Markup:
    if not at:
        return Markup("never")
    words = format_age(round((now() - at).total_seconds()))
    day, time = f"{at:%Y-%m-%d %H:%M:%S}".split()
    return Markup(f'<time datetime="{day}T{time}Z" title="{day} {time} UTC">{escape(words)}</time>')


def _has_passed(at: datetime | None) -> bool:
    return at is not None and at <= now()


def _expiry(at: datetime | None) -> Markup:
    if not at:
        return Markup("never expires")
    return Markup("{} {}").format("expired" if _has_passed(at) else "expires", _age(at))


def _value(value: object) -> str:
    """Format the value of a frontmatter key."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


_environment = Environment(
    loader=PackageLoader("skillpin.web"),
    autoescape=True,
    finalize=_make_visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters |= {
    "age": _age,
    "counted": counted,
    "duration": format_duration,
    "exact": _exact,
    "expiry": _expiry,
    "fingerprint": lambda value: hashlib.sha256(repr(value).encode()).hexdigest()[:12],
    "is_ticked": is_ticked,
    "message": message_html,
    "number": "{:,}".format,
    "percent": format_rate,
    "quoted": lambda text: quote(text, errors="replace"),
    "short": short,
    "shown_value": shown_value,
    "size": format_size,
    "state": state_of,
    "value": _value,
}
_environment.tests["past"] = _has_passed
_environment.tests["from_feed"] = is_from_feed
_environment.globals["why_gone_from_feed"] = WHY_GONE
_environment.globals["marked_pair"] = marked_pair
_environment.globals["random_id"] = lambda: secrets.token_hex(16)
_environment.globals["unix_time"] = lambda: str(int(now().timestamp()))


def render_template(template: str, **context: Any) -> str:
    """Render the named template as HTML."""
    return _environment.get_template(template).render(context)
