"""Read the served skills from a skillpin server."""

from base64 import b64decode
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from skillpin.client.connection import Connection
from skillpin.domain.outlets.bundle import Bundle, read_bundle
from skillpin.domain.outlets.delivery import Poll, ServedSet, ServedSkill, WantedFiles, read_skill
from skillpin.domain.outlets.holdings import Holdings, MachineReport, Standing, Standings
from skillpin.errors import Refusal

_PAGE = 1000


class Server(Connection):
    """A `Supplier` that asks a server over HTTP."""

    @cached_property
    def encodings(self) -> dict[str, str]:
        """The encodings, by SHA-256, that the server has named for fetched files that are not UTF-8."""
        return {}

    def served(
        self, agent: str | None, snapshot: str | None, poll: Poll | None = None, channel: str | None = None
    ) -> ServedSet:
        """List the skills of an agent, of one of its snapshots, of a channel, or of the whole library.

        A server of an earlier release ignores what `poll` says.
        """
        poll = poll or Poll()
        with self.reading():
            if snapshot is not None:
                path = _with_query("/snapshots", reporter=poll.reporter)
                return _read_set(self.ask(path, {"agent": agent, "key": snapshot}))
            pages = [self._page(agent=agent, known=poll.fingerprint, reporter=poll.reporter, channel=channel)]
            if pages[0].channel != channel:
                cause = "That server is of a release that has no channels, and would send the library's pins."
                raise Refusal("channel_not_found", f"{cause} Upgrade it, or name no channel.")
            if pages[0].unchanged:
                return replace(pages[0], skills=poll.known)
            while pages[-1].next_cursor:
                pages.append(self._page(agent=agent, cursor=pages[-1].next_cursor, channel=channel))
            return replace(pages[-1], skills=[skill for page in pages for skill in page.skills])

    def contents(self, within: ServedSet, skill: ServedSkill, hashes: Collection[str]) -> Mapping[str, bytes]:
        """Fetch the files of `skill` that have these SHA-256 hashes, keyed by hash."""
        body = _naming(within) | {"snapshot": within.snapshot, "skill": skill.name, "digest": skill.digest}
        with self.reading():
            answer = self.ask("/served/contents", body | {"hashes": list(hashes)})
            self.encodings.update(answer.get("encodings", {}))
            return {sha256: b64decode(text) for sha256, text in answer["contents"].items()}

    def bundle(self, within: ServedSet, wanted: Sequence[WantedFiles]) -> Bundle:
        """Fetch the wanted files of several skills in one request."""
        body = _naming(within) | {"snapshot": within.snapshot, "skills": [vars(each) for each in wanted]}
        with self.reading():
            return read_bundle(self.fetch("/served/bundle", body))

    def standings(self, within: ServedSet, holdings: Holdings) -> Standings:
        """Ask which of these revisions are recalled, and which are behind the present pins of that set."""
        with self.reading():
            answer = self.ask("/served/standings", _naming(within) | {"skills": holdings})
            found = [
                Standing(each["skill"], each["digest"], each["state"], each["pin"]) for each in answer["standings"]
            ]
            return Standings(answer["library"], found)

    def report(self, report: MachineReport) -> None:
        """Tell the server what a folder holds."""
        self.fetch("/machines", vars(report), "PUT")

    def _page(self, **parameters: str | None) -> ServedSet:
        # A server of an earlier release ignores `whole`, and answers in pages.
        return _read_set(self.ask(_with_query("/served", limit=_PAGE, whole="true", **parameters)))


def _naming(within: ServedSet) -> dict[str, Any]:
    """Return the fields that name a set. A server of an earlier release refuses `channel`, even a null one."""
    return {"agent": within.agent, "channel": within.channel} if within.channel else {"agent": within.agent}


def _with_query(path: str, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def _read_set(data: Any) -> ServedSet:
    return ServedSet(
        [read_skill(skill) for skill in data["skills"]],
        data["library"],
        data["agent"],
        bool(data["code_execution"]),
        [str(name) for name in data["script_runners"]],
        data["snapshot"],
        datetime.fromisoformat(data["expires_at"]) if data["expires_at"] else None,
        data["next_cursor"],
        [str(name) for name in data.get("withheld", ())],
        {str(old): str(new) for old, new in dict(data.get("renamed", {})).items()},
        unchanged=bool(data.get("unchanged")),
        reported=data.get("reported"),
        channel=data.get("channel"),
    )
