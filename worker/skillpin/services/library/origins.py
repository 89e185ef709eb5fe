"""Reading the origins of revisions: their repository, licence and signatures."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.policy import Policy
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.licence_texts import licence_of_text
from skillpin.domain.skill.licences import Licence, is_licence, own_licence
from skillpin.domain.skill.spdx import UNKNOWN
from skillpin.domain.sources.address import Provider
from skillpin.domain.sync.origin import Origin, judges_origins, origin_blocks
from skillpin.domain.sync.report import Fault
from skillpin.services.core.database import batches
from skillpin.services.library.contents import files_by_digest, in_batches_of_content, manifest_of, read_contents
from skillpin.services.library.local_patches.rows import unpatched_digests
from skillpin_models import RevisionOrigin, Skill, Source, Update

_WORST_FIRST = ("unsigned", "unverified", "unknown", "verified")


def policy_blocks(session: Session, policy: Policy, digests: Mapping[str, str]) -> dict[str, list[Fault]]:
    """Return the policy's gates on origins that each revision fails. `digests` maps skills' names to revisions."""
    if not judges_origins(policy):
        return {}
    origins = origins_of(session, digests)
    if policy.sources.signed:
        origins = _with_commits_behind(session, digests, origins)
    return {name: origin_blocks(policy, origin) for name, origin in origins.items()}


def origins_of(session: Session, digests: Mapping[str, str]) -> dict[str, Origin]:
    """Return the origin of each named skill's revision. A patched one has that of the revision beneath it."""
    digests = unpatched_digests(session, digests)
    origins = {}
    stored = select(Skill.name, *RevisionOrigin.__table__.columns).join_from(RevisionOrigin, Skill)
    for batch in batches(digests):
        for row in session.execute(stored.where(Skill.name.in_(batch))):
            if row.digest == digests[row.name]:
                origins[row.name] = Origin(row.place, Licence(row.licence, row.licence_stated_in), row.signature)
    unrecorded = {name: digest for name, digest in digests.items() if name not in origins}
    return origins | _from_content_alone(session, unrecorded)


def _from_content_alone(session: Session, digests: Mapping[str, str]) -> dict[str, Origin]:
    """Describe revisions that no sync has recorded: local ones, and those that an earlier release stored."""
    licences = own_licences(session, Limits(), set(digests.values()))
    query = select(Skill.name, Skill.repository, Source.provider).outerjoin_from(Skill, Source)
    return {
        name: Origin(repository, licences[digests[name]], None if provider == Provider.GIT else "unknown")
        for batch in batches(digests)
        for name, repository, provider in session.execute(query.where(Skill.name.in_(batch)))
    }


def _with_commits_behind(session: Session, digests: Mapping[str, str], origins: dict[str, Origin]) -> dict[str, Origin]:
    """Count the commits behind each update too, so that a signed commit on top does not hide an unsigned one."""
    behind: dict[str, list[str]] = {}
    query = select(Skill.name, Update.digest, Update.commits).join_from(Update, Skill).order_by(Update.id)
    for batch in batches([name for name, origin in origins.items() if origin.signature]):
        for name, digest, commits in session.execute(query.where(Skill.name.in_(batch))):
            if digest != digests[name]:
                continue
            if commits is None:
                behind.setdefault(name, ["unknown"])
            else:
                behind[name] = [commit["signature"] for commit in commits]
    return origins | {
        name: replace(origins[name], signature=min([origins[name].signature, *signatures], key=_WORST_FIRST.index))
        for name, signatures in behind.items()
    }


def own_licences(session: Session, limits: Limits, digests: Collection[str]) -> dict[str, Licence]:
    """Return what each stored revision itself says of its licence."""
    statements = {
        digest: [manifest_of(files), *(file for file in files if "/" not in file.path and is_licence(file.path))]
        for digest, files in files_by_digest(session, digests).items()
        if files
    }
    licences = dict.fromkeys(digests, Licence())
    for batch in in_batches_of_content(statements):
        contents = read_contents(session, [file for files in batch.values() for file in files])
        recognize = cache(licence_of_text)  # Many skills hold the same text.
        for digest, (manifest, *files) in batch.items():
            of_files = [recognize(contents[file.sha256]) for file in files]
            licences[digest] = own_licence(_declared(contents[manifest.sha256], limits), of_files)
    return licences


def _declared(manifest: bytes, limits: Limits) -> object:
    """Return the frontmatter's `license`. Most skills have none, and are not parsed for it."""
    if b"licen" not in manifest.replace(b"\0", b"").lower():
        return None
    fields = stored_frontmatter(manifest, limits).fields
    if not fields:
        return UNKNOWN
    return next((value for key, value in fields.items() if key.lower() in ("license", "licence")), None)
