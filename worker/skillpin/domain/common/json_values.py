"""Convert dataclasses to the lists and mappings that JSON holds."""

from datetime import datetime
from typing import Any

_SCALARS = (str, int, float, type(None))


def plain(value: Any) -> Any:
    """Convert `value`, with every dataclass, named tuple and time inside it, to what `json.dumps` takes."""
    if isinstance(value, _SCALARS):
        return value
    if hasattr(value, "__dataclass_fields__"):
        return _plain_fields(value)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _plain_fields(instance: Any) -> dict[str, Any]:
    """Convert a dataclass. Scalars are spared a call each, because a report has many thousands of them."""
    fields = {}
    for name in instance.__dataclass_fields__:
        value = getattr(instance, name)
        fields[name] = value if isinstance(value, _SCALARS) else plain(value)
    return fields
