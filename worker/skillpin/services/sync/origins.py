"""What a sync learns of its revisions' origins: the repository's place and licence, and the commit's signature."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.policy import Policy
from skillpin.domain.skill.licence_texts import MAX_LICENCE_BYTES, licence_of_text
from skillpin.domain.skill.licences import Licence, is_licence
from skillpin.domain.skill.spdx import UNKNOWN, all_of
from skillpin.domain.skill.tree import FILE_MODES, Node, ancestors, parent
from skillpin.domain.sources.allowed import place_of
from skillpin.domain.sources.provenance import Signature
from skillpin.domain.sync.folders import Scan
from skillpin.domain.sync.origin import Origin, source_not_allowed
from skillpin.errors import Refusal, SyncFailure
from skillpin.services.core.database import insert_rows
from skillpin.services.library.local_patches.rows import IS_OF_PIN
from skillpin.services.library.origins import own_licences
from skillpin.services.sync.forge_session import ForgeSession
from skillpin.upstream.forges.interface import Forge
from skillpin.upstream.git.process import GitFailed
from skillpin.upstream.git.snapshot import GitSnapshot
from skillpin_models import PatchedRevision, RevisionOrigin, Skill

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CommitOrigin:
    """What holds for all skills of one scanned commit."""

    place: str
    licences: dict[str, str]
    """The licence of each folder above a skill that has a licence file."""
    signature: Signature | None

    def of_folder(self, path: str, own: Licence) -> Origin:
        """Return a skill's origin. If it states no licence itself, that of the nearest folder above it holds."""
        above = [self.licences[folder] for folder in (*ancestors(path), "") if folder in self.licences]
        licence = Licence(above[0], "repository") if above and not own.stated_in else own
        return Origin(self.place, licence, self.signature)


def require_allowed(policy: Policy, urls: Iterable[str]) -> None:
    """Refuse a repository unless the policy allows every address by which it is reached."""
    for place in map(place_of, urls):
        if not policy.sources.allows(place):
            fault = source_not_allowed(place)
            raise Refusal(fault.code, f"{fault.message} Add it to the policy, or use an allowed repository.")


def repository_licences(snapshot: GitSnapshot, scan: Scan) -> dict[str, str]:
    """Read the licence files in the root, and in the other folders above the skills."""
    folders = {"", *(above for folder in scan.folders for above in ancestors(folder.path))}
    files = [node for node in snapshot.files_in(folders) if is_licence(node.path)]
    recognized = _recognize(snapshot, files)
    by_folder = defaultdict(list)
    for file in files:
        by_folder[parent(file.path)].append(recognized.get(file.oid, UNKNOWN))
    return {folder: all_of(licences) for folder, licences in by_folder.items()}


def _recognize(snapshot: GitSnapshot, files: Collection[Node]) -> dict[str, str]:
    oids = {file.oid for file in files if file.mode in FILE_MODES}
    try:
        sizes = snapshot.sizes(oids)
    except (GitFailed, SyncFailure) as failure:
        log.info("A licence file could not be fetched, and the sync goes on without. %s", failure)
        return {}
    small = [oid for oid in oids if sizes[oid] <= MAX_LICENCE_BYTES]
    return {oid: licence_of_text(data) for oid, data in snapshot.read(small)}


def signature_of(forge: ForgeSession, commit: str, is_required: bool) -> Signature | None:
    """Return the state of a commit's signature, or None for plain Git. The forge is asked only if it is required."""
    if not forge.site.address.has_forge:
        return None
    answer = forge.ask(partial(_ask_signature, commit)) if is_required else None
    return answer or "unknown"


def _ask_signature(commit: str, forge: Forge) -> Signature:
    for listed in forge.log(commit, ""):
        if listed.id == commit:
            return forge.with_details(listed).signature if listed.signature == "unknown" else listed.signature
    return "unknown"


def record_origins(session: Session, limits: Limits, source_id: int, commit: CommitOrigin) -> None:
    """Store the origin of the revision that upstream now has for each of a source's skills."""
    is_of_upstream = (RevisionOrigin.skill_id == Skill.id) & (RevisionOrigin.digest == Skill.upstream)
    is_beneath_pin = exists().where(IS_OF_PIN, PatchedRevision.upstream == Skill.upstream).correlate(Skill)
    is_pinned = (Skill.approved & ((Skill.pin == Skill.upstream) | is_beneath_pin)).label("is_pinned")
    query = select(Skill.id, Skill.path, Skill.upstream, is_pinned, *RevisionOrigin.__table__.columns)
    query = query.outerjoin_from(Skill, RevisionOrigin, is_of_upstream)
    rows = session.execute(query.where(Skill.source_id == source_id, Skill.upstream.is_not(None))).all()
    own = own_licences(session, limits, {row.upstream for row in rows if row.digest is None})
    added = []
    changed = []
    for row in rows:
        if row.digest is None:
            added.append(_row(row.id, row.upstream, commit.of_folder(row.path, own[row.upstream])))
            continue
        known = Origin(row.place, Licence(row.licence, row.licence_stated_in), row.signature)
        seen = _seen_again(known, commit, row.path, row.is_pinned)
        if seen != known:
            changed.append(_row(row.id, row.upstream, seen))
    insert_rows(session, RevisionOrigin, added)
    if changed:
        session.execute(update(RevisionOrigin), changed)


def _seen_again(known: Origin, commit: CommitOrigin, path: str, is_pinned: bool) -> Origin:
    """Bring an origin up to date. A pin keeps the licence that it was taken under, and a good signature stays good."""
    was_inherited = known.licence.stated_in == "repository"
    fresh = commit.of_folder(path, Licence() if was_inherited else known.licence)
    licence = known.licence if is_pinned and known.licence.spdx != UNKNOWN else fresh.licence
    is_no_news = known.signature == "verified" or fresh.signature in (None, "unknown")
    keeps_signature = known.signature and known.place == fresh.place and is_no_news
    return Origin(fresh.place, licence, known.signature if keeps_signature else fresh.signature)


def _row(skill_id: int, digest: str, origin: Origin) -> dict[str, Any]:
    return {
        "skill_id": skill_id,
        "digest": digest,
        "place": origin.place,
        "licence": origin.licence.spdx,
        "licence_stated_in": origin.licence.stated_in,
        "signature": origin.signature,
    }
