"""Counting the sign-offs on revisions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.roles import Role
from skillpin.domain.common.units import counted
from skillpin.domain.review.sign_offs import ReviewRule
from skillpin.domain.sources.provenance import MOST_COMMITS, Commit
from skillpin.domain.sync.report import Fault
from skillpin.services.core.access import Actor
from skillpin.services.core.aliases import owners_by_handle
from skillpin.services.core.database import batches
from skillpin.services.core.owners import TEAMS_OF_USER, split_joined
from skillpin.services.library.review_rules import strict_rules
from skillpin.services.policy.store import policy_in_force
from skillpin.services.review.findings import findings_by_change
from skillpin.services.review.reading.folds import Change
from skillpin_models import Proposal, SignOff, Skill, Update, User

SIGN_OFF_MISSING = "sign_off_missing"
IS_UNUSED = SignOff.used_at.is_(None)


@dataclass(frozen=True)
class Signature:
    """One person's sign-off."""

    by: str
    at: datetime
    reason: str | None


@dataclass(frozen=True)
class SignOffs:
    """Who has signed a revision off, and who still can."""

    needed: int
    signed: list[Signature]
    """Those that count now. One lapses when its signer is no longer an owner or an admin."""
    can_sign: list[str]
    authors: list[str]
    """The owners and admins who do not count, because they wrote it."""


@dataclass(frozen=True)
class Tally:
    """What one revision needs, and what it has."""

    needed: int
    owner: str | None
    authors: frozenset[str] = frozenset()
    """The names of those who do not count, in lower case."""
    any_editor: bool = False
    """It is a proposed new skill, which has no owner yet."""
    signed: tuple[Signature, ...] = ()

    def may_decide(self, person: Actor) -> bool:
        """Tell whether the person is among those who review it."""
        return person.is_editor if self.any_editor else person.answers_for(self.owner)

    def wrote_it(self, person: Actor) -> bool:
        """Tell whether the person is an author who does not count."""
        return person.name.lower() in self.authors

    def accepts(self, person: Actor) -> bool:
        """Tell whether a sign-off by this person is valid."""
        return self.may_decide(person) and not self.wrote_it(person)

    def would_count(self, person: Actor) -> bool:
        """Tell whether the person's sign-off would add one."""
        has_signed = any(signature.by.lower() == person.name.lower() for signature in self.signed)
        return self.accepts(person) and not has_signed

    def blocks_for(self, actor: Actor) -> list[Fault]:
        """Return why the actor cannot pin it yet, if its sign-offs and the actor's own are too few."""
        would_count = self.would_count(actor)
        if len(self.signed) + would_count >= self.needed:
            return []
        has = ", ".join(signature.by for signature in self.signed) or "none"
        message = f"It needs {counted(self.needed, 'sign-off')}. Signed so far: {has}."
        if would_count:
            message += " Yours would not be enough."
        elif self.wrote_it(actor):
            message += " You wrote it, so yours does not count."
        return [Fault(SIGN_OFF_MISSING, message)]


class _Authors(NamedTuple):
    names: frozenset[str] = frozenset()
    """In lower case."""
    are_all_known: bool = False


def tallies_of(session: Session, limits: Limits, changes: Collection[Change]) -> dict[str, Tally]:
    """Return the tally of each change that needs sign-offs, by its skill's name, in a few queries for any number."""
    rules = strict_rules(session, [name for name, _, _ in changes])
    if not rules:
        return {}
    digests = {name: digest for name, _, digest in changes if name in rules}
    dangerous = _dangerous(session, limits, [one for one in changes if one[0] in rules], rules)
    authors = _commit_authors(session, {name: digests[name] for name, rule in rules.items() if not rule.self_review})
    tallies = {}
    for batch in batches(digests):
        skills = session.execute(select(Skill.id, Skill.name, Skill.owner).where(Skill.name.in_(batch))).all()
        signatures = defaultdict(list)
        for sign_off, signer in _signers(session, SignOff.skill_id.in_([skill.id for skill in skills])):
            signatures[sign_off.skill_id, sign_off.digest].append((sign_off, signer))
        for skill_id, name, owner in skills:
            tally = _empty_tally(rules[name], name in dangerous, authors.get(name, _Authors()), owner)
            if tally:
                tallies[name] = _with_signatures(tally, signatures[skill_id, digests[name]])
    return tallies


def tally_of_proposal(session: Session, limits: Limits, proposal: Proposal, skill: Skill | None) -> Tally | None:
    """Return the tally of a proposal, or None if it needs no sign-offs. `skill` is the one that it changes."""
    rule = policy_in_force(session).review.rule
    change = (skill.name, skill.pin, proposal.digest) if skill else (proposal.name, "", proposal.digest)
    has_danger = bool(_dangerous(session, limits, [change], {change[0]: rule}))
    # Any of an agent's editors can make a token of it, so an agent's proposal may be anyone's.
    is_by_agent = proposal.proposer.startswith("(")
    authors = _Authors(frozenset({proposal.proposer.lower()}), are_all_known=not is_by_agent)
    tally = _empty_tally(rule, has_danger, authors, skill.owner if skill else None)
    if not tally:
        return None
    signers = _signers(session, SignOff.proposal_id == proposal.id)
    return _with_signatures(replace(tally, any_editor=not proposal.base), signers)


def views_of(session: Session, tallies: Mapping[str, Tally]) -> dict[str, SignOffs]:
    """Return tallies as people are shown them, with the users who can still sign."""
    if not tallies:
        return {}
    users = session.execute(select(User.name, User.role, TEAMS_OF_USER).order_by(User.key))
    people = [_person(*user) for user in users]
    views = {}
    for name, tally in tallies.items():
        reviewers = [person for person in people if tally.may_decide(person)]
        can_sign = [person.name for person in reviewers if tally.would_count(person)]
        authors = [person.name for person in reviewers if tally.wrote_it(person)]
        views[name] = SignOffs(tally.needed, list(tally.signed), can_sign, authors)
    return views


def view_of_tally(session: Session, tally: Tally | None) -> SignOffs | None:
    """Return one tally as `views_of` does."""
    return views_of(session, {"": tally})[""] if tally else None


def sign_offs_that_count(session: Session, tallies: Mapping[tuple[int, str], Tally]) -> list[int]:
    """Return the ids of the unused sign-offs that count now. `tallies` are by a skill's id and a digest."""
    ids = []
    for batch in batches({skill_id for skill_id, _ in tallies}):
        for sign_off, signer in _signers(session, SignOff.skill_id.in_(batch)):
            tally = tallies.get((sign_off.skill_id or 0, sign_off.digest))
            if tally and tally.accepts(signer):
                ids.append(sign_off.id)
    return ids


def sign_offs_that_count_for_proposal(session: Session, proposal: Proposal, tally: Tally) -> list[int]:
    """Return the ids of a proposal's unused sign-offs that count now."""
    signers = _signers(session, SignOff.proposal_id == proposal.id)
    return [sign_off.id for sign_off, signer in signers if tally.accepts(signer)]


def _empty_tally(rule: ReviewRule, has_danger: bool, authors: _Authors, owner: str | None) -> Tally | None:
    """Return None if one person's word is enough after all."""
    needed = rule.needed(has_danger, authors.are_all_known)
    if rule.self_review:
        return Tally(needed, owner) if needed > 1 else None
    return Tally(needed, owner, authors.names)


def _with_signatures(tally: Tally, signers: Iterable[tuple[SignOff, Actor]]) -> Tally:
    for sign_off, signer in signers:
        if tally.would_count(signer):
            tally = replace(tally, signed=(*tally.signed, Signature(signer.name, sign_off.at, sign_off.reason)))
    return tally


def _signers(session: Session, condition: ColumnElement[bool]) -> list[tuple[SignOff, Actor]]:
    """Return the unused sign-offs, oldest first, each with its signer in their present role and teams."""
    query = select(SignOff, User.role, TEAMS_OF_USER).outerjoin_from(SignOff, User).where(condition, IS_UNUSED)
    signers = []
    for sign_off, role, teams in session.execute(query.order_by(SignOff.id)):
        if sign_off.by_operator:
            signers.append((sign_off, Actor.at_the_command_line(sign_off.signer)))
        elif role:
            signers.append((sign_off, _person(sign_off.signer, role, teams)))
    return signers


def _person(name: str, role: str, teams: str | None) -> Actor:
    return Actor(name, Role(role), teams=frozenset(split_joined(teams)))


def _dangerous(
    session: Session, limits: Limits, changes: Iterable[Change], rules: Mapping[str, ReviewRule]
) -> set[str]:
    """Return the names of those whose danger raises their number. One person's mark as expected does not lower it."""
    suspects = [change for change in changes if rules[change[0]].depends_on_danger]
    if not suspects:
        return set()
    return {
        name
        for (name, _, _), findings in findings_by_change(session, limits, suspects).items()
        if any((finding.expected or finding).severity == "danger" for finding in findings)
    }


def _commit_authors(session: Session, digests: Mapping[str, str]) -> dict[str, _Authors]:
    """Return who wrote each skill's revision: its patch's and its commits' authors, and whose aliases those are."""
    query = select(Skill.name, Update.digest, Update.commits, Update.patched_by).join_from(Update, Skill)
    handles: dict[str, set[str]] = defaultdict(set)
    incomplete = set()
    for batch in batches(digests, 5000):
        is_wanted = Skill.name.in_(batch) & Update.digest.in_({digests[name] for name in batch})
        for name, digest, commits, patched_by in session.execute(query.where(is_wanted)):
            if digest != digests[name]:
                continue
            is_patch_alone = patched_by and commits == []
            if not is_patch_alone and (not commits or len(commits) >= MOST_COMMITS):
                incomplete.add(name)
            if patched_by:
                handles[name].update(patched_by)
            for commit in map(Commit.from_json, commits or ()):
                handles[name] |= {commit.author, commit.author_email} - {""}
    owners = owners_by_handle(session, {handle for each in handles.values() for handle in each})
    authors = {}
    for name, written in handles.items():
        known_as = written | {owners[handle] for handle in written if handle in owners}
        authors[name] = _Authors(frozenset(each.lower() for each in known_as), name not in incomplete)
    return authors
