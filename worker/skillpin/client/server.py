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
from skillpin.domain.outlets.delivery import ServedSet, ServedSkill, WantedFiles, read_skill

_PAGE = 1000


class Server(Connection):
    """A `Supplier` that asks a server over HTTP."""

    @cached_property
    def encodings(self) -> dict[str, str]:
        """The encodings, by SHA-256, that the server has named for fetched files that are not UTF-8."""
        return {}

    def served(self, agent: str | None, snapshot: str | None) -> ServedSet:
        """List the skills of an agent, of one of its snapshots, or of the whole library."""
        with self.reading():
            if snapshot is not None:
                return _read_set(self.ask("/snapshots", {"agent": agent, "key": snapshot}))
            pages = [self._page(agent, None)]
            while pages[-1].next_cursor:
                pages.append(self._page(agent, pages[-1].next_cursor))
            return replace(pages[-1], skills=[skill for page in pages for skill in page.skills])

    def contents(self, within: ServedSet, skill: ServedSkill, hashes: Collection[str]) -> Mapping[str, bytes]:
        """Fetch the files of `skill` that have these SHA-256 hashes, keyed by hash."""
        body = {"agent": within.agent, "snapshot": within.snapshot, "skill": skill.name, "digest": skill.digest}
        with self.reading():
            answer = self.ask("/served/contents", body | {"hashes": list(hashes)})
            self.encodings.update(answer.get("encodings", {}))
            return {sha256: b64decode(text) for sha256, text in answer["contents"].items()}

    def bundle(self, within: ServedSet, wanted: Sequence[WantedFiles]) -> Bundle:
        """Fetch the wanted files of several skills in one request."""
        body = {"agent": within.agent, "snapshot": within.snapshot, "skills": [vars(each) for each in wanted]}
        with self.reading():
            return read_bundle(self.fetch("/served/bundle", body))

    def _page(self, agent: str | None, cursor: str | None) -> ServedSet:
        query = {name: value for name, value in (("agent", agent), ("cursor", cursor), ("limit", _PAGE)) if value}
        query["whole"] = "true"  # A server of an earlier release ignores it, and answers in pages.
        return _read_set(self.ask(f"/served?{urlencode(query, errors='replace')}"))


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
    )
