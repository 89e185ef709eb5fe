"""Showing what a source's CODEOWNERS file would change, and applying it."""

import hashlib
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from skillpin.domain.skill.revision import match_digest
from skillpin.domain.sources.code_owners import Document
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.sync.code_owners import Suggestion, change_owners, suggest
from skillpin_models import CodeOwnersFile, Source


@dataclass(frozen=True)
class CodeOwnersView(Suggestion):
    """A source's CODEOWNERS file as of its last sync, and what applying it would do."""

    source: str
    path: str | None
    """Null if the repository has no such file."""
    text: str
    waiting: bool
    """The file has changed since it was applied."""
    digest: str
    """Names the file and the changes together. Applying needs it."""


def show_code_owners(workspace: Workspace, actor: Actor, name: str) -> CodeOwnersView:
    """Return the owners that applying the source's CODEOWNERS file would change, and its unmatched handles."""
    require_person(actor)
    with workspace.db.read() as session:
        return _view(session, find(session, Source, name))


def apply_code_owners(workspace: Workspace, actor: Actor, name: str, digest: str) -> CodeOwnersView:
    """Make exactly the changes that were shown with `digest`, and let this file name the owners of later skills."""
    require_admin(actor, "apply CODEOWNERS")

    def work(session: Session) -> CodeOwnersView:
        source = find(session, Source, name, lock=True)
        view = _view(session, source)
        if not match_digest(digest, [view.digest]):
            message = f"The CODEOWNERS of {name}, an alias or an owner has changed since you looked. Look again."
            raise Refusal("stale_review", message)
        change_owners(session, actor, source, view.changes)
        stored = session.get_one(CodeOwnersFile, source.id)
        stored.applied_path = stored.path
        stored.applied_text = stored.text
        audit.note(session, actor, "codeowners.apply", source=name, after=view.digest)
        return replace(view, waiting=False)

    return workspace.db.write_retrying(work)


def _view(session: Session, source: Source) -> CodeOwnersView:
    stored = session.get(CodeOwnersFile, source.id)
    if not stored:
        raise Refusal("codeowners_off", f"{source.name} does not follow CODEOWNERS. Edit the source to switch that on.")
    present = Document(stored.path, stored.text)
    applied = Document(stored.applied_path, stored.applied_text)
    suggestion = suggest(session, source, present, applied)
    digest = hashlib.sha256(repr((present, suggestion.changes)).encode()).hexdigest()
    return CodeOwnersView(
        **vars(suggestion),
        source=source.name,
        path=stored.path,
        text=stored.text,
        waiting=present != applied,
        digest=f"sha256:{digest}",
    )
