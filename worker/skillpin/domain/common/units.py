"""Parse and format durations, sizes and counts as people write them."""

import re

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_BYTES = {"g": 1 << 30, "m": 1 << 20, "k": 1 << 10, "": 1}
_MAX_DURATION = 366 * _SECONDS["d"]


def parse_duration(text: str) -> int:
    """Return the number of seconds in a duration such as `90`, `30s`, `5m` or `1h30m`."""
    spelled = text.strip().lower().replace(" ", "")
    if spelled.isdigit():
        spelled += "s"
    if not re.fullmatch(r"([0-9]{1,9}[wdhms])+", spelled):
        raise ValueError(f"{text!r} is not a duration such as 30s, 5m, 2h or 1d")
    seconds = sum(int(number) * _SECONDS[unit] for number, unit in re.findall(r"(\d+)(\w)", spelled))
    if not 1 <= seconds <= _MAX_DURATION:
        raise ValueError(f"{text!r} is not between a second and a year")
    return seconds


def format_duration(seconds: int) -> str:
    """Write a duration in the largest unit that divides it exactly, so that 7200 becomes `2h`."""
    return next(f"{seconds // size}{unit}" for unit, size in _SECONDS.items() if seconds % size == 0)


def format_age(seconds: int) -> str:
    """Write how long ago something happened, as `5m ago`. A negative age lies ahead: `in 5m`."""
    distance = abs(seconds)
    unit = next((unit for unit in "dhm" if _SECONDS[unit] <= distance), "s")
    amount = f"{distance // _SECONDS[unit]}{unit}"
    return f"{amount} ago" if seconds >= 0 else f"in {amount}"


def parse_size(text: str) -> int:
    """Return the number of bytes in a size such as `4096`, `64KiB` or `10M`. Every unit is a power of 1,024."""
    match = re.fullmatch(r"([1-9][0-9]*) ?(?:([kmg])i?)?b?", text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a size such as 65536, 64KiB or 10MiB")
    return int(match[1]) * _BYTES[match[2] or ""]


def format_size(size: int) -> str:
    """Write a number of bytes in the largest unit that fits, such as `1.5 MiB`."""
    for unit, factor in _BYTES.items():
        if unit and size >= factor:
            return f"{size / factor:.1f}".removesuffix(".0") + f" {unit.upper()}iB"
    return counted(size, "byte")


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, in the plural unless it is 1: `1 file`, `2,000 files`."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
