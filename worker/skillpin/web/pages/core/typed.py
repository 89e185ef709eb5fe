"""What a person typed into a form, as opposed to what the form was drawn with.

Beside each field, a form sends `was:NAME` with the value that it was drawn with. When it is drawn again after a
refusal, only the fields that the person changed keep their values. The others show the present state, so that sending
the form again does not undo a colleague's change.
"""

from collections.abc import Mapping
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

_NEVER_KEPT = ("csrf", "password", "again", "present", "token", "private_key", "ssh_key", "upload")
_LONG_TEXTS = ("name", "description", "instructions")


class Typed(QueryParams):
    """What the fields of a POST form are given: the form as it was sent if it was refused, and otherwise nothing."""

    remembers_first_values = True

    @property
    def nothing(self) -> "Typed":
        """The same for another form, into which nothing was typed."""
        return Typed()


def is_changed(form: Mapping[str, str], name: str) -> bool:
    """Tell whether the person changed a field. A field that came without its first value counts as changed."""
    was = form.get(f"was:{name}")
    return was is None or was.splitlines() != form.get(name, "").splitlines()


def shown_value(form: Mapping[str, str], name: str, present: str) -> str:
    """Return what a field shows: what the person typed, or else its `present` value."""
    return form.get(name, present) if is_changed(form, name) else present


def is_ticked(form: QueryParams, name: str, value: str, present: bool) -> bool:
    """Tell whether a checkbox shows a tick: as the person set it, or else as it is at `present`."""
    if not form:
        return present
    ticked = value in form.getlist(name)
    was_ticked = value in form.getlist(f"was:{name}")
    return present if ticked == was_ticked else ticked


def typed_text(form: QueryParams) -> str:
    """Return the text that the person typed, to show it when its form is no longer on the page."""
    names = list(_LONG_TEXTS) if "instructions" in form else []
    names += [name for name in form if f"was:{name}" in form and is_changed(form, name)]
    texts = [form.get(name, "") for name in dict.fromkeys(names)]
    return "\n\n".join(text for text in texts if text not in ("", "1"))  # A tick is sent as 1.


def without_secrets(form: QueryParams) -> str:
    """Encode a form for storing. Passwords, tokens and files are left out, since no page shows them again."""
    return urlencode([(name, value) for name, value in form.multi_items() if name not in _NEVER_KEPT], errors="replace")
