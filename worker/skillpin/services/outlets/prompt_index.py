"""What the prompt index needs to know of the skills that are served."""

from sqlalchemy import func, select

from skillpin.domain.outlets.categories import Listed
from skillpin.domain.outlets.prompt_index import listed
from skillpin.services.core.access import Actor
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.compression import Decompressor
from skillpin.services.library.scope import readable_scope
from skillpin.services.library.served import served
from skillpin_models import Blob, RevisionFile, Skill


def listed_skills(
    workspace: Workspace, actor: Actor, agent: str | None = None, channel: str | None = None
) -> list[Listed]:
    """List the served skills, each with what the prompt index says about it."""
    scope = readable_scope(workspace, actor, agent, channel)
    skill_id, name, digest = served(scope).subquery().c
    query = (
        select(name, Blob.content, Blob.full_size, Skill.path)
        .join(Skill, Skill.id == skill_id)
        .join(RevisionFile, (RevisionFile.digest == digest) & (func.lower(RevisionFile.path) == "skill.md"))
        .join(Blob, Blob.sha256 == RevisionFile.sha256)
        .order_by(RevisionFile.position.desc())  # Of two letter cases, the first is the one that stays.
    )
    limits = workspace.settings.limits
    decompressor = Decompressor()
    with workspace.db.read() as session:
        found = {
            name: listed(name, decompressor.content(stored, full_size), folder, limits)
            for name, stored, full_size, folder in session.execute(query)
        }
    return list(found.values())
