"""Choose the branch, tag or commit that a source follows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from skillpin.domain.common import remedies
from skillpin.domain.common.text import visible
from skillpin.errors import SyncFailure, UsageError

HEADS = "refs/heads/"
TAGS = "refs/tags/"
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_MALFORMED = re.compile(r"^[-/]|[/.]$|[ ~^:?*\[\\]|\.\.|//|@\{|(?:^|/)\.|\.lock(?:/|$)|^@?$|^\s|\s$|^refs/heads/")
_MAX_REF_BYTES = 255


@dataclass(frozen=True)
class Refs:
    """The branches and tags that a repository has, and the full name of its default branch."""

    commits: Mapping[str, str]
    """The commit of each ref, by the ref's full name. An annotated tag gives the commit that it points at."""
    default: str | None = None


class Choice(NamedTuple):
    """The ref that was chosen, its commit, and the folder that a browser address pointed at."""

    ref: str
    """The ref's name as the source stores it."""
    full_name: str
    commit: str
    subpath: str = ""


def is_ref(text: str) -> bool:
    """Tell whether a text can name a branch or a tag."""
    return not _MALFORMED.search(text) and visible(text) == text and len(text.encode()) <= _MAX_REF_BYTES


def clean_ref(text: str) -> str:
    """Check a ref before Git sees it: one that begins with a dash would be an option."""
    ref = text.strip().removeprefix(HEADS)
    if not is_ref(ref):
        raise UsageError(f"{text!r} is not a ref. Give a branch, a tag or a full commit id.")
    return ref.lower() if _COMMIT.fullmatch(ref.lower()) else ref


def full_names(ref: str) -> list[str]:
    """Return the full names that `ref` may stand for, the preferred one first."""
    if ref == "HEAD":
        return [ref]
    return [ref] if ref.startswith(TAGS) else [HEADS + ref, TAGS + ref]


def _splits(browsed: str) -> list[tuple[str, str]]:
    """Return every way to split REF/PATH into a ref and a path, the longest ref first."""
    parts = browsed.removeprefix(HEADS).split("/")
    splits = [("/".join(parts[:at]), "/".join(parts[at:])) for at in range(len(parts), 0, -1)]
    return [(clean_ref(ref), path) for ref, path in splits if is_ref(ref)]


def names_to_ask(ref: str | None, browsed: str = "") -> list[str]:
    """Return the full names of the refs that the server must be asked about before `choose` can decide."""
    refs = [ref] if ref else []
    refs += [name for name, _ in _splits(browsed)]
    return [name for each in refs for name in full_names(each)] or ["HEAD", HEADS + "main"]


def choose(refs: Refs, ref: str | None, browsed: str = "", ref_type: str = "") -> Choice:
    """Choose the ref to follow. A ref that was given outright wins over the one in a browser address."""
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
        chosen = _require(refs, ref) if ref else found
        return chosen._replace(subpath=subpath)
    raise SyncFailure("ref_not_found", f"No branch or tag begins {browsed}.", remedy=remedies.GIVE_REF_AND_SUBPATH)


def _find(refs: Refs, ref: str) -> Choice | None:
    if _COMMIT.fullmatch(ref):
        return Choice(ref, ref, ref)
    if ref == "HEAD":
        return _default_branch(refs)
    for full_name in full_names(ref):
        if full_name in refs.commits:
            return Choice(ref, full_name, refs.commits[full_name])
    return None


def _default_branch(refs: Refs) -> Choice | None:
    """Return the branch that HEAD points at, if its name can be stored and will mean that branch later."""
    branch = (refs.default or "").removeprefix(HEADS)
    full_name = HEADS + branch
    if refs.default != full_name or "HEAD" not in refs.commits or not is_ref(branch):
        return None
    looks_like_tag_or_head = full_names(branch)[0] != full_name
    if looks_like_tag_or_head or _COMMIT.fullmatch(branch.lower()):
        return None
    return Choice(branch, full_name, refs.commits["HEAD"])


def _require(refs: Refs, ref: str | None) -> Choice:
    if not ref and HEADS + "main" in refs.commits:
        ref = "main"
    found = _find(refs, ref or "HEAD")
    if found:
        return found
    if not ref:
        cause = "The repository is empty, or has neither main nor a default branch."
        raise SyncFailure("ref_not_found", cause, remedy=remedies.PUSH_OR_GIVE_REF)
    cause = f"There is no branch or tag {ref}."
    if re.fullmatch(r"[0-9a-f]{7,39}", ref):
        raise SyncFailure("ref_not_found", f"{cause} For a commit, give all 40 digits of its id.")
    raise SyncFailure("ref_not_found", cause, remedy=remedies.CHECK_LOST_REF)
