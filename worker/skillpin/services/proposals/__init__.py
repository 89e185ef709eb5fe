"""Proposals: new local skills, and changes to them, that wait for someone who may write."""

from skillpin.services.proposals.making import propose
from skillpin.services.proposals.rows import ProposalView

__all__ = ["ProposalView", "propose"]
