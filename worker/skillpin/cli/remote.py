"""How each use case that a command may run on a server is asked of the API.

A counterpart takes the use case's own arguments and returns its own result, which `mypy` checks. So a command has
one body, and prints the same wherever its library is. `Cli.call` chooses between the two.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from urllib.parse import quote, urlencode

from pydantic import TypeAdapter

from skillpin.client.connection import Connection
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.core.paging import ALL_ROWS, Page, Window
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.skills import SkillView
from skillpin.services.proposals import rows as proposals
from skillpin.services.review import decisions, diffs, queue
from skillpin.services.review.decisions import Reviewed
from skillpin.services.review.gates import Consent
from skillpin.services.review.groups import deciding, listing
from skillpin.services.review.queue import EVERYTHING, QueueFilter
from skillpin.services.review.reading import marks
from skillpin.services.review.renaming import adopting, comparing, reviewing
from skillpin.services.review.renaming.offers import RenameGroup
from skillpin.services.review.sign_offs import signing
from skillpin.services.search import Hit, search

P = ParamSpec("P")
T = TypeVar("T")

_PAGE = 1000
_COUNTERPARTS: dict[object, object] = {}


def counterpart_of(use_case: Callable[Concatenate[Workspace, Actor, P], T]) -> Callable[Concatenate[Connection, P], T]:
    """Return the function that asks a server for what this use case does."""
    return cast("Callable[Concatenate[Connection, P], T]", _COUNTERPARTS[use_case])


def _stands_for(
    use_case: Callable[Concatenate[Workspace, Actor, P], T],
) -> Callable[[Callable[Concatenate[Connection, P], T]], None]:
    def register(counterpart: Callable[Concatenate[Connection, P], T]) -> None:
        _COUNTERPARTS[use_case] = counterpart

    return register


def _ask(api: Connection, view: type[T], path: str, body: object = None, key: str = "", method: str | None = None) -> T:
    """Call the API, and return its answer, or the field `key` of that, as a use case's view."""
    with api.reading():
        answer = api.ask(path, body, method)
        return TypeAdapter(view).validate_python(answer[key] if key else answer)


def _pages(api: Connection, path: str, window: Window, **parameters: object) -> Iterator[Any]:
    """Yield the answer for one window of a list, or every page if the window has no limit."""
    cursor = window.cursor
    while True:
        page = api.ask(_with_query(path, limit=window.limit or _PAGE, cursor=cursor, **parameters))
        yield page
        cursor = page["next_cursor"]
        if window.limit or not cursor:
            return


def _list(api: Connection, view: type[list[T]], key: str, window: Window, **parameters: object) -> Page[T]:
    """Read the list that is at `/KEY`."""
    with api.reading():
        pages = list(_pages(api, f"/{key}", window, **parameters))
        items = TypeAdapter(view).validate_python([item for page in pages for item in page[key]])
        return Page(items, pages[-1]["next_cursor"])


def _with_query(path: str, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    return f"{path}?{urlencode(given, doseq=True, errors='replace')}"


def _segment(name: str, code: str) -> str:
    """Quote a name for a path. One that would lead to another route names nothing, and is refused with `code`."""
    if "/" in name or not name.strip("."):
        raise Refusal(code, f"Nothing has the name or the id {name}. Check it.")
    return quote(name, safe="", errors="replace")


def _skill(name: str) -> str:
    return f"/skills/{_segment(name, 'skill_not_found')}"


def _group(group: str) -> str:
    return f"/groups/{_segment(group, 'stale_review')}"


def _filters(queue_filter: QueueFilter) -> dict[str, Any]:
    return {
        "skill": queue_filter.skills,
        "source": queue_filter.source,
        "owner": queue_filter.owner,
        "assignee": queue_filter.assignee,
        "mine": queue_filter.mine,
        "all": queue_filter.deferred is None,
    }


def _listed(reviewed: Sequence[Reviewed]) -> list[dict[str, str | None]]:
    return [{"skill": item.skill, "digest": item.digest, "base": item.base} for item in reviewed]


@_stands_for(search)
def _search(
    api: Connection, query: str, limit: int = 10, agent: str | None = None, channel: str | None = None
) -> list[Hit]:
    return _ask(api, list[Hit], _with_query("/search", q=query, limit=limit, agent=agent, channel=channel), key="hits")


@_stands_for(queue.read_queue)
def _read_queue(api: Connection, queue_filter: QueueFilter = EVERYTHING) -> queue.Queue:
    with api.reading():
        pages = list(_pages(api, "/updates", ALL_ROWS, kind=queue_filter.kind, **_filters(queue_filter)))
        whole = {key: [item for page in pages for item in page[key]] for key in ("updates", "new")}
        return TypeAdapter(queue.Queue).validate_python(whole)


@_stands_for(proposals.list_proposals)
def _list_proposals(
    api: Connection,
    state: proposals.State | None = None,
    own: bool = False,
    to_decide: bool = False,
    window: Window = ALL_ROWS,
) -> Page[proposals.ProposalView]:
    return _list(api, list[proposals.ProposalView], "proposals", window, state=state, own=own, to_decide=to_decide)


@_stands_for(diffs.diff)
def _diff(
    api: Connection, name: str, digest: str | None = None, base: str | None = None, full: bool = False
) -> diffs.Diff:
    return _ask(api, diffs.Diff, _with_query(f"{_skill(name)}/diff", digest=digest, base=base, full=full))


@_stands_for(marks.mark_viewed)
def _mark_viewed(
    api: Connection, name: str, digest: str, base: str | None, paths: Sequence[str], is_viewed: bool = True
) -> marks.Viewed:
    body = {"digest": digest, "base": base, "paths": paths, "viewed": is_viewed}
    return _ask(api, marks.Viewed, f"{_skill(name)}/viewed", body, method="PUT")


@_stands_for(decisions.adopt)
def _adopt(
    api: Connection, reviewed: Sequence[Reviewed], consent: Consent, superseded: bool = False
) -> list[SkillView]:
    body = vars(consent) | {"skills": _listed(reviewed), "superseded": superseded}
    return _ask(api, list[SkillView], "/adoptions", body, key="skills")


@_stands_for(decisions.reject)
def _reject(api: Connection, reviewed: Reviewed, reason: str | None = None) -> SkillView:
    body = {"digest": reviewed.digest, "base": reviewed.base, "reason": reason}
    return _ask(api, SkillView, f"{_skill(reviewed.skill)}/reject", body)


@_stands_for(decisions.reject_several)
def _reject_several(api: Connection, reviewed: Sequence[Reviewed], reason: str | None = None) -> list[SkillView]:
    return _ask(api, list[SkillView], "/rejections", {"skills": _listed(reviewed), "reason": reason}, key="skills")


@_stands_for(signing.sign_off)
def _sign_off(
    api: Connection, reviewed: Sequence[Reviewed], reason: str | None = None, superseded: bool = False
) -> list[signing.SignedOff]:
    body = {"skills": _listed(reviewed), "reason": reason, "superseded": superseded}
    return _ask(api, list[signing.SignedOff], "/sign-offs", body, key="skills")


@_stands_for(listing.list_groups)
def _list_groups(
    api: Connection, queue_filter: QueueFilter = EVERYTHING, window: Window = ALL_ROWS
) -> Page[listing.Group]:
    return _list(api, list[listing.Group], "groups", window, **_filters(queue_filter))


@_stands_for(deciding.read_group)
def _read_group(
    api: Connection, group: str, full: bool = False, queue_filter: QueueFilter = EVERYTHING
) -> deciding.GroupReview:
    return _ask(api, deciding.GroupReview, _with_query(_group(group), full=full, **_filters(queue_filter)))


@_stands_for(deciding.adopt_group)
def _adopt_group(api: Connection, group: str, consent: Consent, without: Collection[str] = ()) -> list[SkillView]:
    body = vars(consent) | {"without": list(without)}
    return _ask(api, list[SkillView], f"{_group(group)}/adopt", body, key="skills")


@_stands_for(deciding.reject_group)
def _reject_group(
    api: Connection, group: str, reason: str | None = None, without: Collection[str] = ()
) -> list[SkillView]:
    body = {"reason": reason, "without": list(without)}
    return _ask(api, list[SkillView], f"{_group(group)}/reject", body, key="skills")


@_stands_for(reviewing.list_renames)
def _list_renames(api: Connection, queue_filter: QueueFilter = EVERYTHING) -> list[RenameGroup]:
    return _ask(api, list[RenameGroup], _with_query("/renames", **_filters(queue_filter)), key="renames")


@_stands_for(comparing.read_rename)
def _read_rename(api: Connection, name: str, full: bool = False, most: int | None = None) -> comparing.GroupOfRenames:
    path = f"/renames/{_segment(name, 'skill_not_found')}"
    return _ask(api, comparing.GroupOfRenames, _with_query(path, full=full, most=most))


@_stands_for(adopting.adopt_renames)
def _adopt_renames(
    api: Connection, reviewed: Sequence[adopting.ReviewedRename], consent: Consent, take_names: bool
) -> list[SkillView]:
    body = vars(consent) | {"skills": [vars(item) for item in reviewed], "take_name": take_names}
    return _ask(api, list[SkillView], "/renames", body, key="skills")
