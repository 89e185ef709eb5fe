"""What a notice says: to people as plain text, and to programs as JSON."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from skillpin.domain.common.units import counted

Data = Mapping[str, Any]


class DestinationKind(StrEnum):
    APPRISE = "apprise"
    WEBHOOK = "webhook"


class NoticeState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"


class Event(StrEnum):
    REVIEW = "review"
    PROPOSAL = "proposal"
    FAILING = "failing"
    RECOVERED = "recovered"
    EXPIRING = "expiring"
    TEST = "test"


@dataclass(frozen=True)
class Message:
    title: str
    body: str


_CHANGES = {"update": "{} to review", "new": "{} to review", "gone": "{} gone upstream"}
_NOUNS = {"update": "update", "new": "new skill", "gone": "skill"}
_MOST_LISTED = 10
_LONGEST_TEXT = 400
# Every service's mentions, markup and line breaks need one of the characters that this leaves out.
_UNSAFE = re.compile(r"[^\w .,:;/'()+=?-]+")


def title_of(event: Event, data: Data) -> str:
    if event == Event.TEST:
        return "A test notice"
    if event == Event.EXPIRING:
        return f"The credential {_inert(data['credential'])} is valid only until {data['expires_at'][:10]}"
    if event == Event.PROPOSAL:
        what = "a change to" if data["base"] else "a new skill,"
        return f"{_inert(data['proposer'])} proposes {what} {_inert(data['skill'])}"
    source = _inert(data["source"])
    if event == Event.REVIEW:
        counts = Counter(skill["change"] for skill in data["skills"])
        parts = [words.format(counted(counts[kind], _NOUNS[kind])) for kind, words in _CHANGES.items() if counts[kind]]
        return f"{source}: {', '.join(parts)}"
    return f"{source} cannot be synced" if event == Event.FAILING else f"{source} syncs again"


def with_links(event: Event, data: Data, public_url: str | None) -> dict[str, Any]:
    """Links are added at delivery, so that they follow the setting."""

    def link(path: str) -> str | None:
        return public_url and public_url + path

    if event == Event.REVIEW:
        skills = [
            skill | {"url": link(f"/{'skills' if skill['change'] == 'gone' else 'review'}/{skill['skill']}")}
            for skill in data["skills"]
        ]
        return {**data, "skills": skills, "url": link("/")}
    if event == Event.PROPOSAL:
        return {**data, "url": link(f"/proposals/{data['proposal']}")}
    pages = {Event.EXPIRING: "/credentials", Event.TEST: "/notices"}
    return {**data, "url": link(pages.get(event) or f"/sources/{data['source_id']}")}


def message_of(event: Event, linked: Data) -> Message:
    return Message(f"skillpin: {title_of(event, linked)}", "\n".join(filter(None, _lines(event, linked))))


def _lines(event: Event, data: Data) -> Iterator[str | None]:
    if event == Event.REVIEW:
        yield from _review_lines(data)
        return
    if event == Event.FAILING:
        yield _inert(data["error"]["message"])
        yield "Its skills keep their pins. Updates are missed until it is mended."
    elif event == Event.PROPOSAL:
        yield f"Proposal {data['proposal']} waits for review."
    elif event == Event.RECOVERED:
        yield "Its last sync succeeded."
    elif event == Event.EXPIRING:
        yield "Replace its token, or the sources that use it will stop syncing."
    else:
        yield "Notices reach this destination."
    yield data["url"]


def _review_lines(data: Data) -> Iterator[str | None]:
    yield f"The queue: {data['url']}" if data["url"] else "Read them with: skillpin review"
    for skill in data["skills"][:_MOST_LISTED]:
        yield f"- {_inert(skill['skill'])} ({skill['change']}) {skill['url'] or ''}".rstrip()
    if (more := len(data["skills"]) - _MOST_LISTED) > 0:
        yield f"And {more:,} more."
    if data["recovered"]:
        yield "The source had been failing, and syncs again."


def _inert(text: str) -> str:
    """For text that a repository or its server may have chosen."""
    return " ".join(_UNSAFE.sub(" ", text[:_LONGEST_TEXT]).split())
