"""Removing a user, and the access that they granted to others.

A user has seen the secret of every feed and token that they made. Those of agents and runners do not end with the
account, since others depend on them, so the admin chooses which to revoke.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy.orm import Session

from skillpin.errors import Refusal
from skillpin.services.accounts import tokens, users
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.user_names import find_user
from skillpin.services.core.workspace import Workspace
from skillpin.services.outlets import feeds

ALL = "all"


@dataclass(frozen=True)
class Grant:
    """A feed, or a token of an agent or a runner, that a user made."""

    id: str
    """Such as `feed:3` or `token:5`."""
    kind: Literal["feed", "token"]
    name: str
    serves: str
    """Whom or what it is for, in words."""


@dataclass(frozen=True)
class RemovedUser(users.UserView):
    """A user who was just removed, and what became of the feeds and tokens that they made."""

    revoked: list[Grant]
    kept: list[Grant]
    """These go on working."""


def list_grants(workspace: Workspace, actor: Actor, name: str) -> list[Grant]:
    """List what a user made that would go on working without them."""
    require_admin(actor, "manage users", reading=True)
    with workspace.db.read() as session:
        user = find_user(session, name)
        return _grants_by_maker(session, [user.name])[user.name]


def grants_by_user(workspace: Workspace, actor: Actor, names: Collection[str]) -> dict[str, list[Grant]]:
    """List the grants of several users at once, by their exact names."""
    require_admin(actor, "manage users", reading=True)
    with workspace.db.read() as session:
        return _grants_by_maker(session, names)


def remove_user(
    workspace: Workspace, actor: Actor, name: str, heir: str | None = None, revoke: Collection[str] = ()
) -> RemovedUser:
    """Remove a user, and revoke those of their grants whose ids are in `revoke`, or all of them for "all".

    Their skills and sources go to `heir`, or to the admins.
    """
    require_admin(actor, "manage users")
    wanted = {word.strip().lower() for text in revoke for word in text.split(",")} - {""}

    def work(session: Session) -> RemovedUser:
        user = users.delete_user(session, actor, name, heir)
        grants = _grants_by_maker(session, [user.name])[user.name]
        _require_known(wanted, grants, user.name)
        revoked = [grant for grant in grants if ALL in wanted or grant.id in wanted]
        for grant in revoked:
            _revoke(session, actor, grant)
        kept = [grant for grant in grants if grant not in revoked]
        return RemovedUser(**vars(user), revoked=revoked, kept=kept)

    return workspace.db.write_retrying(work)


def _grants_by_maker(session: Session, makers: Collection[str]) -> dict[str, list[Grant]]:
    grants: dict[str, list[Grant]] = {maker: [] for maker in makers}
    for feed in feeds.made_by(session, makers):
        grants[feed.created_by].append(Grant(f"feed:{feed.id}", "feed", feed.name, feed.serves))
    for maker, token in tokens.made_for_others_by(session, makers):
        grants[maker].append(Grant(f"token:{token.id}", "token", token.name, token.holder))
    return grants


def _require_known(wanted: set[str], grants: list[Grant], maker: str) -> None:
    choices = [ALL, *(grant.id for grant in grants)]
    unknown = wanted.difference(choices)
    if unknown:
        cause = f"{min(unknown)[:40]!r} is no feed or token that {maker} made, or it is revoked already."
        raise Refusal("grant_not_found", f"{cause} Nothing changed. Choose among {', '.join(choices)}.")


def _revoke(session: Session, actor: Actor, grant: Grant) -> None:
    row_id = int(grant.id.partition(":")[2])
    if grant.kind == "feed":
        feeds.delete_feed(session, actor, row_id)
    else:
        tokens.delete_token(session, actor, row_id)
