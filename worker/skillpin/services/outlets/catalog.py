"""Read what is served, a skill or a file at a time.

An agent reads its own set. A person reads the whole library, or the `agent` or `channel` that they name.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from skillpin.domain.outlets.rendition import MANIFEST, render
from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.core.paging import Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest, files_of, manifest_of, read_contents
from skillpin.services.library.names import renamed_within
from skillpin.services.library.scope import readable_scope
from skillpin.services.library.served import Scope, served
from skillpin_models import Revision


@dataclass(frozen=True)
class Offer:
    """A skill that is served, as a listing shows it."""

    name: str
    digest: str
    description: str


@dataclass(frozen=True)
class StoredFile:
    """One stored file with its content, and the list of all files of its skill."""

    file: File
    content: bytes
    files: list[File]


@dataclass(frozen=True)
class StrictSkill:
    """A skill as clients that follow the specification strictly need it.

    Only `manifest` can differ from what is stored.
    """

    name: str
    frontmatter: dict[str, Any]
    manifest: bytes
    files: list[File]


def list_offers(
    workspace: Workspace, actor: Actor, window: Window, agent: str | None = None, channel: str | None = None
) -> Page[Offer]:
    """List the skills that are served, by name."""
    scope = readable_scope(workspace, actor, agent, channel)
    with workspace.db.read() as session:
        return _page(session, scope, window)


def read_stored(
    workspace: Workspace,
    actor: Actor,
    name: str,
    path: str = MANIFEST,
    agent: str | None = None,
    channel: str | None = None,
) -> StoredFile:
    """Read one file of a served skill as it is stored. The path SKILL.md finds the manifest in any letter case."""
    scope = readable_scope(workspace, actor, agent, channel)
    with workspace.db.read() as session:
        files = files_of(session, find_offer(session, scope, name).digest)
        file = manifest_of(files) if path == MANIFEST else _find_file(name, files, path)
        return StoredFile(file, read_contents(session, [file])[file.sha256], files)


def list_strict(
    workspace: Workspace, actor: Actor, window: Window, agent: str | None = None, channel: str | None = None
) -> Page[StrictSkill]:
    """List the skills that are served, each in its strict form."""
    scope = readable_scope(workspace, actor, agent, channel)
    with workspace.db.read() as session:
        offers = _page(session, scope, window)
        return Page(_strict_skills(workspace, session, offers), offers.next_cursor)


def get_strict(
    workspace: Workspace, actor: Actor, name: str, agent: str | None = None, channel: str | None = None
) -> StrictSkill:
    """Return one served skill in its strict form."""
    scope = readable_scope(workspace, actor, agent, channel)
    with workspace.db.read() as session:
        return _strict_skills(workspace, session, [find_offer(session, scope, name)])[0]


def read_strict(
    workspace: Workspace, actor: Actor, name: str, path: str, agent: str | None = None, channel: str | None = None
) -> bytes:
    """Read one file of a served skill, with SKILL.md in its strict form."""
    if path == MANIFEST:
        return get_strict(workspace, actor, name, agent, channel).manifest
    return read_stored(workspace, actor, name, path, agent, channel).content


def find_offer(session: Session, scope: Scope | None, name: str) -> Offer:
    """Return the served skill with this name. A withheld skill is refused just like one that does not exist."""
    query = _offers(scope)
    row = session.execute(query.where(query.selected_columns[0] == name)).first()
    if row:
        return Offer(*row)
    present = renamed_within(session, served(scope), name).get(name)
    if present:
        raise Refusal("skill_not_found", f"The skill {name} was renamed to {present}. Use that name.")
    raise Refusal("skill_not_found", f"No skill {name[:100]!r} is served here. List or search the ones that are.")


def _offers(scope: Scope | None) -> Select[str, str, str]:
    _, name, digest = served(scope).subquery().c
    return select(name, digest, Revision.description).join(Revision, Revision.digest == digest)


def _page(session: Session, scope: Scope | None, window: Window) -> Page[Offer]:
    query = _offers(scope)
    return read_page(session, query, [query.selected_columns[0]], window, Offer)


def _find_file(name: str, files: Sequence[File], path: str) -> File:
    """Find a file by its path.

    The path is only compared with the revision's own, so it cannot lead out of the skill.
    """
    for file in files:
        if file.path == path.removeprefix("./"):
            return file
    raise Refusal("file_not_found", f"{name} has no file {path[:200]!r}. Give a path from its list of files.")


def _strict_skills(workspace: Workspace, session: Session, offers: Sequence[Offer]) -> list[StrictSkill]:
    files = files_by_digest(session, {offer.digest for offer in offers})
    contents = read_contents(session, map(manifest_of, files.values()))
    skills = []
    for offer in offers:
        stored = manifest_of(files[offer.digest])
        rendition = render(offer.name, [stored], contents, workspace.settings.limits)
        ((path, mode, data),) = rendition.files
        manifest = File(path, mode, hashlib.sha256(data).hexdigest(), len(data))
        others = [file for file in files[offer.digest] if file != stored]
        skills.append(StrictSkill(offer.name, rendition.frontmatter, data, [manifest, *others]))
    return skills
