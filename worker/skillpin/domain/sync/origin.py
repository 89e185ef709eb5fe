"""Where a revision came from, and what the policy has against that."""

from dataclasses import dataclass

from skillpin.domain.review.policy import Policy
from skillpin.domain.skill.licences import Licence
from skillpin.domain.skill.spdx import UNKNOWN
from skillpin.domain.sync.report import Fault

SOURCE_NOT_ALLOWED = "source_not_allowed"


@dataclass(frozen=True)
class Origin:
    """What is known of a revision besides its content."""

    place: str | None
    """The repository's host and path. None for a local skill."""
    licence: Licence
    signature: str | None
    """The worst state among the signatures of its commits. None if there is no forge to tell."""


def judges_origins(policy: Policy) -> bool:
    """Tell whether the policy has any rule on origins."""
    return bool(policy.sources.allow or policy.sources.signed or policy.licences.allow)


def origin_blocks(policy: Policy, origin: Origin) -> list[Fault]:
    """Return the policy's gates that a revision fails. A local skill is the installation's own, and passes them."""
    if origin.place is None:
        return []
    blocks = []
    if not policy.sources.allows(origin.place):
        blocks.append(source_not_allowed(origin.place))
    if policy.sources.signed and origin.signature not in (None, "verified"):
        blocks.append(_not_signed(origin.signature))
    if not policy.licences.allows(origin.licence.spdx):
        blocks.append(_licence_not_allowed(origin.licence.spdx))
    return blocks


def source_not_allowed(place: str) -> Fault:
    """Return the fault of a repository that the policy does not allow."""
    return Fault(SOURCE_NOT_ALLOWED, f"The policy's sources.allow does not include {place}.")


def _not_signed(signature: str | None) -> Fault:
    rule = "The policy asks for signed commits"
    if signature == "unknown":
        return Fault("signature_unknown", f"{rule}, and the forge has not said yet. A forced sync asks it again.")
    return Fault("commit_not_signed", f"{rule}, and a commit of this revision is {signature}.")


def _licence_not_allowed(spdx: str) -> Fault:
    if spdx == UNKNOWN:
        return Fault("licence_unknown", "Its licence is unknown, and the policy allows only those in licences.allow.")
    return Fault("licence_not_allowed", f"Its licence is {spdx}, which the policy's licences.allow does not include.")
