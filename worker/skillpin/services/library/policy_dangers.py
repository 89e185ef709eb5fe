"""The dangers that the policy declares, for the ways to a pin that have no review: connecting and saving."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy.orm import Session

from skillpin.domain.common.batching import in_batches_by_size
from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.policy import FindingsPolicy
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.tree import Snapshot
from skillpin.domain.sync.folders import Folder, read_folders
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_of, read_contents
from skillpin.services.policy.store import policy_in_force


def policy_dangers_in(session: Session, limits: Limits, base: str | None, digest: str) -> list[Finding]:
    """Return the policy's dangers in the change from `base` to `digest`."""
    policy = policy_in_force(session).findings
    if not policy.danger_rules:
        return []
    old = files_of(session, base)
    new = files_of(session, digest)
    return _dangers(policy, old, new, read_contents(session, [*old, *new]), limits)


def digests_with_policy_dangers(workspace: Workspace, folders: Iterable[Folder], snapshot: Snapshot) -> set[str]:
    """Return the digests of those scanned folders that hold one of the policy's dangers."""
    limits = workspace.settings.limits
    with workspace.db.read() as session:
        policy = policy_in_force(session).findings
    if not policy.danger_rules:
        return set()
    flagged = set()
    for batch in in_batches_by_size(folders, lambda folder: folder.size):
        contents = read_folders(batch, snapshot)
        for folder in batch:
            if not folder.digest:
                continue
            if folder.content:
                dangers = _dangers(policy, [], folder.content.files, contents, limits)
            else:
                with workspace.db.read() as session:
                    dangers = policy_dangers_in(session, limits, None, folder.digest)
            if dangers:
                flagged.add(folder.digest)
    return flagged


def _dangers(
    policy: FindingsPolicy, old: Sequence[File], new: Sequence[File], contents: Mapping[str, bytes], limits: Limits
) -> list[Finding]:
    # The parsers would slow the start of every command.
    from skillpin.domain.review.findings.policy_rules import policy_dangers
    from skillpin.domain.review.findings.update import Update

    return policy_dangers(policy, Update(old, new, lambda file: contents[file.sha256], limits))
