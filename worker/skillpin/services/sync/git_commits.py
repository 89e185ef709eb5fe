"""After a sync of a plain Git host has been recorded: the commits behind its updates."""

import logging

from sqlalchemy import bindparam, select, update

from skillpin.domain.common.json_values import plain
from skillpin.domain.sources.provenance import MOST_COMMITS
from skillpin.errors import Refusal
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.pins import IS_PENDING
from skillpin.upstream.git.process import GitFailed
from skillpin.upstream.git.snapshot import GitSnapshot
from skillpin_models import Skill, Source, Update

log = logging.getLogger(__name__)


def attach_git_commits(workspace: Workspace, snapshot: GitSnapshot, source_name: str) -> None:
    """Store the commits behind the pending updates that lack them. With no such update, nothing is fetched."""
    try:
        _attach(workspace, snapshot, source_name)
    except (Refusal, GitFailed, OSError) as failure:
        log.warning("The sync is recorded, but not the commits behind its updates. %s", failure)


def _attach(workspace: Workspace, snapshot: GitSnapshot, source_name: str) -> None:
    columns = select(Update.id, Skill.pin_commit, Update.commit, Skill.path).join_from(Update, Skill).join(Source)
    with workspace.db.read() as session:
        rows = session.execute(columns.where(Source.name == source_name, IS_PENDING, Update.commits.is_(None))).all()
    if not rows:
        return
    history = snapshot.fetch_history()
    found = [
        {"update_id": update_id, "commits": plain(history.commits_between(base, head, path or "")[:MOST_COMMITS])}
        for update_id, base, head, path in rows
    ]
    with workspace.db.write() as session:
        # Not by the ORM's bulk update, which fails if someone has deleted one of the skills meanwhile.
        session.connection().execute(update(Update).where(Update.id == bindparam("update_id")), found)
