"""Reading the files of many served skills at once."""

from collections.abc import Sequence

from skillpin.domain.common.batching import in_batches_by_size
from skillpin.domain.outlets.bundle import Bundle
from skillpin.domain.outlets.delivery import WantedFiles
from skillpin.services.agents.snapshots import find_snapshot, require_agent, scope_of_snapshot
from skillpin.services.core.access import Actor
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest, read_contents
from skillpin.services.library.scope import readable_agent, readable_channel, scope_of
from skillpin.services.library.served import served


def bundle_served(
    workspace: Workspace,
    actor: Actor,
    agent: str | None,
    snapshot: str | None,
    wanted: Sequence[WantedFiles],
    channel: str | None = None,
) -> Bundle:
    """Return the wanted files of the skills that the set lists at those very revisions.

    Any other skill is left out, and so are those that come after one batch of content.
    """
    with workspace.db.read() as session:
        found = readable_agent(session, actor, agent)
        scope = scope_of(found.id if found else None, readable_channel(session, actor, channel))
        if snapshot is not None:
            scope = scope_of_snapshot(find_snapshot(session, require_agent(found), snapshot).id)
        digests = {name: digest for _, name, digest in session.execute(served(scope))}
        allowed = {each.skill: set(each.hashes) for each in wanted if digests.get(each.skill) == each.digest}
        listed = files_by_digest(session, {digests[name] for name in allowed})
        files = {
            name: [file for file in listed[digests[name]] if file.sha256 in hashes] for name, hashes in allowed.items()
        }
        names = next(in_batches_by_size(files, lambda name: sum(file.size for file in files[name])), [])
        contents = read_contents(session, [file for name in names for file in files[name]])
    return {name: {file.sha256: contents[file.sha256] for file in files[name]} for name in names}
