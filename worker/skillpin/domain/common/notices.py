"""Word the notices that are sent to people as plain text, and to programs as JSON."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from skillpin.domain.common.units import counted

Data = Mapping[str, Any]


class DestinationKind(StrEnum):
    """How a notice is delivered: through Apprise to a chat or a mailbox, or as a signed webhook."""

    APPRISE = "apprise"
    WEBHOOK = "webhook"


class Frequency(StrEnum):
    """How often a destination hears of what waits for review: after each sync, or in one summary."""

    EACH = "each"
    DAILY = "daily"
    WEEKLY = "weekly"


class NoticeState(StrEnum):
    """Whether a notice has been delivered."""

    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"


class Event(StrEnum):
    """What a notice is about."""

    REVIEW = "review"
    SUMMARY = "summary"
    COMMENT = "comment"
    PROPOSAL = "proposal"
    ASSIGNED = "assigned"
    OVERRIDE = "override"
    WORSE = "worse"
    FAILING = "failing"
    RECOVERED = "recovered"
    EXPIRING = "expiring"
    TEST = "test"
    ADOPTED = "adopted"
    PROMOTED = "promoted"
    QUARANTINED = "quarantined"
    REVOKED = "revoked"


ACTS = (Event.ADOPTED, Event.PROMOTED, Event.QUARANTINED, Event.REVOKED)
"""The events that each destination chooses whether to hear of."""


@dataclass(frozen=True)
class Message:
    """A notice as people read it."""

    title: str
    body: str


_CHANGES = {"update": "{} to review", "new": "{} to review", "gone": "{} gone upstream"}
_NOUNS = {"update": "update", "new": "new skill", "gone": "skill"}
_DEEDS = {
    (Event.ADOPTED, None): "adopted a revision of {what}",
    (Event.ADOPTED, "rollback"): "rolled {what} back",
    (Event.PROMOTED, None): "promoted {what} to {channel}",
    (Event.PROMOTED, "rollback"): "rolled {what} back in {channel}",
    (Event.PROMOTED, "drop"): "took {what} out of {channel}",
    (Event.QUARANTINED, None): "quarantined {what}",
    (Event.REVOKED, None): "revoked a revision of {what}",
}
_FIXED_BODIES = {
    Event.ASSIGNED: "It waits in the queue.",
    Event.RECOVERED: "Its last sync succeeded.",
    Event.EXPIRING: "Replace its token, or the sources that use it will stop syncing.",
    Event.TEST: "Notices reach this destination.",
}
_MAX_LISTED_SKILLS = 10
_SHOWN_OF_DIGEST = len("sha256:") + 12
_MAX_TEXT_LENGTH = 400
# Every service's mentions, markup and line breaks need one of the characters that this leaves out.
_UNSAFE = re.compile(r"[^\w .,:;/'()+=?-]+")


def title_of(event: Event, data: Data) -> str:
    """Return the one-line summary of a notice."""
    if event == Event.TEST:
        return "A test notice"
    if event == Event.EXPIRING:
        return f"The credential {_sanitize(data['credential'])} is valid only until {data['expires_at'][:10]}"
    if event == Event.PROPOSAL:
        what = "a change to" if data["base"] else "a new skill,"
        return f"{_sanitize(data['proposer'])} proposes {what} {_sanitize(data['skill'])}"
    if event == Event.COMMENT:
        return f"{_sanitize(data['author'])} commented on {_sanitize(data['skill'])}"
    if event == Event.SUMMARY:
        return f"Your {data['frequency']} summary: {_count_changes(data)}"
    if event == Event.ASSIGNED:
        return f"{_sanitize(data['by'])} asks {_sanitize(data['assignee'])} to review {_sanitize(data['skill'])}"
    if event == Event.OVERRIDE:
        return f"{_sanitize(data['by'])} pinned {counted(len(data['skills']), 'skill')} without the sign-offs"
    if event == Event.WORSE:
        return f"The pass rate of {_sanitize(data['skill'])} has dropped with a new revision"
    if event in ACTS:
        return f"{_sanitize(data['by'])} {_deed(event, data)}"
    return _title_about_source(event, data)


def _title_about_source(event: Event, data: Data) -> str:
    source = _sanitize(data["source"])
    if event == Event.REVIEW:
        return f"{source}: {_count_changes(data)}"
    if event == Event.FAILING:
        return f"{source} cannot be synced"
    return f"{source} syncs again"


def _deed(event: Event, data: Data) -> str:
    """Say what a person did to pins, as in `promoted 3 skills to prod`. One notice is of one kind of move."""
    first, *others = data["skills"]
    what = counted(len(data["skills"]), "skill") if others else _sanitize(first["skill"])
    wording = _DEEDS.get((event, first.get("action")), _DEEDS[event, None])
    return wording.format(what=what, channel=_sanitize(data.get("channel", "")))


def _counts(data: Data) -> Counter[str]:
    """Count the skills by their kind of change. A summary lists only some of them, and has counted all."""
    return Counter(data.get("counts") or (skill["change"] for skill in data["skills"]))


def _count_changes(data: Data) -> str:
    """Sum up what a sync found, as in `2 updates to review, 1 skill gone upstream`."""
    counts = _counts(data)
    parts = []
    for change, wording in _CHANGES.items():
        if counts[change]:
            parts.append(wording.format(counted(counts[change], _NOUNS[change])))
    return ", ".join(parts)


def with_links(event: Event, data: Data, public_url: str | None) -> dict[str, Any]:
    """Add links to the app's pages. This happens at delivery, so that the links follow the present setting."""

    def link(path: str) -> str | None:
        return public_url and public_url + path

    if event == Event.COMMENT:
        return {**data, "url": link(f"/review/{data['skill']}#comment-{data['comment']}")}
    if event in (Event.REVIEW, Event.SUMMARY):
        skills = [skill | {"url": link(_page_of_skill(skill))} for skill in data["skills"]]
        return {**data, "skills": skills, "url": link("/")}
    if event == Event.PROPOSAL:
        return {**data, "url": link(f"/proposals/{data['proposal']}")}
    if event == Event.ASSIGNED:
        return {**data, "url": link(f"/review/{data['skill']}")}
    if event == Event.WORSE:
        return {**data, "url": link(f"/skills/{data['skill']}#outcomes")}
    if event == Event.PROMOTED:
        return {**data, "url": link(f"/channels/{data['channel']}?show=history")}
    if event == Event.OVERRIDE or event in ACTS:
        return {**data, "url": link(f"/skills/{data['skills'][0]['skill']}/history")}
    pages = {Event.EXPIRING: "/credentials", Event.TEST: "/notices"}
    return {**data, "url": link(pages.get(event) or f"/sources/{data['source_id']}")}


def _page_of_skill(skill: Data) -> str:
    section = "skills" if skill["change"] == "gone" else "review"
    return f"/{section}/{skill['skill']}"


def message_of(event: Event, linked: Data) -> Message:
    """Word a notice for people. `linked` is its data as `with_links` returns it."""
    lines = [line for line in _body_lines(event, linked) if line]
    return Message(f"skillpin: {title_of(event, linked)}", "\n".join(lines))


def _body_lines(event: Event, data: Data) -> Iterator[str | None]:
    if event in (Event.REVIEW, Event.SUMMARY):
        yield from _review_lines(data)
        return
    if event == Event.FAILING:
        yield _sanitize(data["error"]["message"])
        yield "Its skills keep their pins. Updates are missed until it is mended."
    elif event == Event.COMMENT:
        yield data["path"] and _sanitize(f"{data['path']}:{data['line'] or ''}").rstrip(":")
        yield _sanitize(data["text"])
    elif event == Event.PROPOSAL:
        yield f"Proposal {data['proposal']} waits for review."
        yield from map(_sanitize, _summary_of(data))
    elif event == Event.OVERRIDE:
        yield f"Their reason: {_sanitize(data['reason'])}"
        yield from (f"- {_sanitize(skill['skill'])}" for skill in data["skills"][:_MAX_LISTED_SKILLS])
    elif event in ACTS:
        yield from _act_lines(data)
    elif event == Event.WORSE:
        yield f"The check {data['check']} passed {data['passed']:,} of {data['total']:,} with {_shown(data['digest'])}."
        yield f"It passed {data['base_passed']:,} of {data['base_total']:,} with the earlier {_shown(data['base'])}."
        yield "Nothing was rolled back."
    else:
        yield _FIXED_BODIES[event]
    yield data["url"]


def _act_lines(data: Data) -> Iterator[str | None]:
    yield data["reason"] and f"Their reason: {_sanitize(data['reason'])}"
    for skill in data["skills"][:_MAX_LISTED_SKILLS]:
        yield f"- {_sanitize(skill['skill'])} {_shown(skill['digest'] or '')}".rstrip()
    if len(data["skills"]) > _MAX_LISTED_SKILLS:
        yield f"And {len(data['skills']) - _MAX_LISTED_SKILLS:,} more."
    if data.get("withheld_in"):
        yield f"It is withheld until a person pins another revision in: {', '.join(data['withheld_in'])}."


def _shown(digest: str) -> str:
    return digest[:_SHOWN_OF_DIGEST]


def _review_lines(data: Data) -> Iterator[str | None]:
    yield f"The queue: {data['url']}" if data["url"] else "Read them with: skillpin review"
    for skill in data["skills"][:_MAX_LISTED_SKILLS]:
        yield f"- {_sanitize(skill['skill'])} ({skill['change']}) {skill['url'] or ''}".rstrip()
        yield from (f"  {_sanitize(line)}" for line in _summary_of(skill))
    unlisted = _counts(data).total() - _MAX_LISTED_SKILLS
    if unlisted > 0:
        yield f"And {unlisted:,} more."
    yield data.get("why_gone")
    if data.get("recovered"):
        yield "The source had been failing, and syncs again."


def _summary_of(change: Data) -> list[str]:
    return [line.replace("`", "") for line in change.get("summary", ())]


def _sanitize(text: str) -> str:
    """Strip mentions, markup and line breaks from text that a repository or its server may have chosen."""
    return " ".join(_UNSAFE.sub(" ", text[:_MAX_TEXT_LENGTH]).split())
