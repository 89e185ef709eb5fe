"""Choosing the tracked ref among those that a repository has."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from skillpin.domain.common import remedies
from skillpin.domain.common.text import visible
from skillpin.errors import SyncFailure, UsageError

HEADS, TAGS = "refs/heads/", "refs/tags/"
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_MALFORMED = re.compile(r"^[-/]|[/.]$|[ ~^:?*\[\\]|\.\.|//|@\{|(?:^|/)\.|\.lock(?:/|$)|^@?$|^\s|\s$|^refs/heads/")
_LONGEST = 255


@dataclass(frozen=True)
class Refs:
    commits: Mapping[str, str]
    """By full name, with tags peeled."""
    default: str | None = None


class Choice(NamedTuple):
    ref: str
    """As the source keeps it."""
    full_name: str
    commit: str
    subpath: str = ""


def _is_ref(text: str) -> bool:
    return not _MALFORMED.search(text) and visible(text) == text and len(text.encode()) <= _LONGEST


def clean_ref(text: str) -> str:
    """Check a ref before Git sees it: one that begins with a dash would be an option."""
    ref = text.strip().removeprefix(HEADS)
    if not _is_ref(ref):
        raise UsageError(f"{text!r} is not a ref. Give a branch, a tag or a full commit id.")
    return ref.lower() if _COMMIT.fullmatch(ref.lower()) else ref


def full_names(ref: str) -> list[str]:
    """What `ref` may mean, best first."""
    if ref == "HEAD":
        return [ref]
    return [ref] if ref.startswith(TAGS) else [HEADS + ref, TAGS + ref]


def _splits(browsed: str) -> list[tuple[str, str]]:
    """Every way to read REF/PATH, longest ref first."""
    parts = browsed.removeprefix(HEADS).split("/")
    splits = [("/".join(parts[:at]), "/".join(parts[at:])) for at in range(len(parts), 0, -1)]
    return [(clean_ref(ref), path) for ref, path in splits if _is_ref(ref)]


def names_to_ask(ref: str | None, browsed: str = "") -> list[str]:
    """The refs that `choose` needs to know about."""
    refs = [*([ref] if ref else []), *(name for name, _ in _splits(browsed))]
    return [name for each in refs for name in full_names(each)] or ["HEAD", HEADS + "main"]


def choose(refs: Refs, ref: str | None, browsed: str = "", ref_type: str = "") -> Choice:
    """A ref that was given outright wins over the one in a browser address."""
    if not browsed:
        return _require(refs, ref)
    if ref and f"{browsed}/".startswith(f"{ref}/"):
        return _require(refs, ref)._replace(subpath=browsed[len(ref) + 1 :])
    for name, subpath in _splits(browsed):
        found = _find(refs, TAGS + name if ref_type == "tags" else name)
        if not found or (ref_type == "heads" and found.full_name.startswith(TAGS)):
            continue
        if found.ref == TAGS + name and HEADS + name not in refs.commits:
            found = found._replace(ref=name)
        return (_require(refs, ref) if ref else found)._replace(subpath=subpath)
    raise SyncFailure("ref_not_found", f"No branch or tag begins {browsed}.", remedy=remedies.GIVE_REF_AND_SUBPATH)


def _find(refs: Refs, ref: str) -> Choice | None:
    if _COMMIT.fullmatch(ref):
        return Choice(ref, ref, ref)
    if ref == "HEAD":
        branch = (refs.default or "").removeprefix(HEADS)
        # The name is kept, so it must lead back here: not to a tag, a commit or HEAD.
        leads_back = refs.default == HEADS + branch == full_names(branch)[0] and not _COMMIT.fullmatch(branch.lower())
        if leads_back and _is_ref(branch) and "HEAD" in refs.commits:
            return Choice(branch, HEADS + branch, refs.commits["HEAD"])
        return None
    return next((Choice(ref, name, refs.commits[name]) for name in full_names(ref) if name in refs.commits), None)


def _require(refs: Refs, ref: str | None) -> Choice:
    if not ref and HEADS + "main" in refs.commits:
        ref = "main"
    if found := _find(refs, ref or "HEAD"):
        return found
    if not ref:
        cause = "The repository is empty, or has neither main nor a default branch."
        raise SyncFailure("ref_not_found", cause, remedy=remedies.PUSH_OR_GIVE_REF)
    cause = f"There is no branch or tag {ref}."
    if re.fullmatch(r"[0-9a-f]{7,39}", ref):
        raise SyncFailure("ref_not_found", f"{cause} For a commit, give all 40 digits of its id.")
    raise SyncFailure("ref_not_found", cause, remedy=remedies.CHECK_LOST_REF)
