"""Turn what the readers of powers report into matches for the rules."""

from collections.abc import Iterator

from skillpin.domain.review.findings.finding import Severity
from skillpin.domain.review.findings.novelty import Hit, Match, Matcher
from skillpin.domain.review.findings.update import Update
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.evidence import describe
from skillpin.domain.review.powers.inventory import evidence_of


def evidence(rule: str, in_documents: Severity | None = None, in_references: Severity | None = None) -> Matcher:
    """Match a rule's evidence.

    `in_documents` is its severity outside scripts and set-up files, and `in_references` its severity in documents other
    than SKILL.md, which mostly hold examples for the user's own code.
    """

    def matcher(document: Document) -> Iterator[Match]:
        for found in evidence_of(document):
            if found.rule != rule or (document.is_manifest and rule in _CHECKED_BY_FIELD):
                continue
            severity = None
            if not found.is_runnable:
                severity = in_documents if document.is_manifest or document.role else in_references or in_documents
            # What an example showed quietly is news again when a script starts to do it.
            key = (found.target, found.detail, found.identity, severity)
            yield Match(key, found.line, describe(found), found.target, severity)

    return matcher


# For SKILL.md, `fields` compares these as a whole, and knows a narrower permission from a wider one.
_CHECKED_BY_FIELD = ("wider_tools",)


def unread_code(update: Update) -> Iterator[Hit]:
    """Report each changed file that could not be read whole, since nobody can tell what it gained."""
    moved = {(document.file.sha256, document.name) for document in update.left}
    for document in update.arrived:
        if (document.file.sha256, document.name) not in moved:
            for found in evidence_of(document):
                if found.rule == "unread_code":
                    yield Hit(document, found.line, describe(found))
