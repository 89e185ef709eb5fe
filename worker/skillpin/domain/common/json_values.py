"""Dataclasses as the lists and mappings that JSON holds."""

from datetime import datetime
from typing import Any

_SCALARS = (str, int, float, type(None))


def plain(value: Any) -> Any:
    if isinstance(value, _SCALARS):
        return value
    if fields := getattr(
        value, "__dataclass_fields__", None
    ):  # First and without a call for each field: reports are long.
        return {name: item if isinstance(item := getattr(value, name), _SCALARS) else plain(item) for name in fields}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    raise TypeError(f"{type(value).__name__} has no JSON form")
