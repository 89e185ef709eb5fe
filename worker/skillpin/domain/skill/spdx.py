"""SPDX licence expressions: reading them as people write them, and judging them by a list."""

import re
from collections.abc import Collection, Iterator

UNKNOWN = "unknown"
_LONGEST_EXPRESSION = 200
_FILLER = re.compile(r"\b(?:the|licen[cs]e|version)\b|,", re.IGNORECASE)
_OLD_GNU_ID = re.compile(r"\b([AL]?GPL-\d\.\d)(\+?)(?![\w.-])")
_TERM = re.compile(r"[()]|[^\s()]+(?: WITH [^\s()]+)?")


def expression_of(text: str) -> str | None:
    """Return the SPDX expression that a text such as `mit or apache-2.0` or `Apache 2.0` is, if it is one."""
    from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression  # It loads a long list.

    if len(text) > _LONGEST_EXPRESSION:
        return None
    for spelling in (text, "-".join(_FILLER.sub(" ", text).split())):
        try:
            return _OLD_GNU_ID.sub(_present_gnu_id, canonicalize_license_expression(spelling))
        except InvalidLicenseExpression:
            continue
    return None


def _present_gnu_id(old: re.Match[str]) -> str:
    return f"{old[1]}-or-later" if old[2] else f"{old[1]}-only"


def ids_in(expression: str) -> set[str]:
    """Return the licences that an expression names."""
    return set(_TERM.findall(expression)) - {"(", ")", "AND", "OR"}


def all_of(expressions: Collection[str]) -> str:
    """Return the expression under which all of these hold at once. It is unknown if one of them is."""
    if UNKNOWN in expressions:
        return UNKNOWN
    distinct = sorted(set(expressions))
    if len(distinct) == 1:
        return distinct[0]
    return " AND ".join(f"({each})" if " OR " in each else each for each in distinct)


def is_satisfied(expression: str, allowed: Collection[str]) -> bool:
    """Tell whether the `allowed` licences are enough: one side of each OR, and both sides of each AND."""
    return _evaluate(iter(_TERM.findall(expression)), allowed)


def _evaluate(terms: Iterator[str], allowed: Collection[str]) -> bool:
    """Evaluate the terms up to the bracket that closes them."""
    alternatives = [True]
    for term in terms:
        if term == ")":
            break
        if term == "OR":
            alternatives.append(True)
        elif term == "(":
            alternatives[-1] &= _evaluate(terms, allowed)
        elif term != "AND":
            alternatives[-1] &= term in allowed
    return any(alternatives)
