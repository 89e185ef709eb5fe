"""Making, revoking and recognising feeds."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from skillpin.domain.outlets.marketplace import UNNAMED, plugin_id
from skillpin.domain.sources.feed_address import REPOSITORY
from skillpin.errors import Refusal
from skillpin.services.accounts.secrets import hashed, new_secret, record_use
from skillpin.services.agents.editors import editable_agent
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.database import now
from skillpin.services.core.lookup import clean_label
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.scope import readable_channel, scope_of
from skillpin.services.library.served import Scope
from skillpin.services.library.usage import HEAD_ID
from skillpin_models import Agent, AgentEditor, AgentTeam, Channel, Feed, Owner, User

PREFIX = "/feed/"
UNKNOWN_FEED = "This feed is unknown, expired or revoked. Ask for a new address."


@dataclass(frozen=True)
class FeedView:
    """A feed, without its secret address."""

    id: int
    name: str
    agent: str | None
    """Null for the whole library."""
    created_by: str
    created_at: datetime
    expires_at: datetime | None
    used_at: datetime | None
    channel: str | None
    """Null if it follows its agent's channel, or the library."""

    @property
    def serves(self) -> str:
        """What the feed serves, in words."""
        if self.channel:
            return f"the agent {self.agent} on {self.channel}" if self.agent else f"the channel {self.channel}"
        return f"the agent {self.agent}" if self.agent else "the library"


@dataclass(frozen=True)
class NewFeed(FeedView):
    """A feed that was just created, with its secret address."""

    path: str
    """It holds the secret, and is shown only this once."""
    git_path: str
    """The feed as a Git repository and a plugin marketplace. It holds the secret too."""
    plugin: str
    """What Claude Code and Codex call the plugin in that marketplace."""


_VIEW = (
    select(Feed.id, Feed.name, Agent.name, Feed.created_by, Feed.created_at, Feed.expires_at, Feed.used_at)
    .add_columns(Channel.name)
    .outerjoin_from(Feed, Agent)
    .outerjoin(Channel, Channel.id == Feed.channel_id)
)


def create_feed(
    workspace: Workspace, actor: Actor, agent: str | None = None, name: str = "", channel: str | None = None
) -> NewFeed:
    """Create a feed of an agent's set or of all skills, at the pins of `channel` if one is named.

    A feed that a token creates expires with that token.
    """
    secret = new_secret("feed")
    with workspace.db.write() as session:
        feed = Feed(agent_id=_require_manager(session, actor, agent, "make a feed of"), sha256=hashed(secret))
        feed.name = clean_label(name or UNNAMED, "a feed")
        feed.channel_id = readable_channel(session, actor, channel)
        feed.created_by = actor.name
        feed.created_at = now()
        feed.expires_at = actor.until
        session.add(feed)
        session.flush()
        view = _view(session, feed.id)
        audit.note(session, actor, "feed.create", after=_describe(view))
    path = PREFIX + secret
    return NewFeed(**vars(view), path=path, git_path=f"{path}/{REPOSITORY}", plugin=plugin_id(view.name))


def list_feeds(workspace: Workspace, actor: Actor, window: Window = ALL_ROWS) -> Page[FeedView]:
    """List the feeds that the actor may revoke, newest first."""
    query = _VIEW if actor.is_admin else _VIEW.where(Agent.id.in_(edited_by(actor).with_only_columns(Agent.id)))
    with workspace.db.read() as session:
        return read_page(session, query, [Feed.id], window, FeedView, descending=True)


def agents_for_feeds(workspace: Workspace, actor: Actor) -> list[str]:
    """List the names of the agents of which the actor may create a feed."""
    with workspace.db.read() as session:
        return sorted(session.scalars(select(Agent.name) if actor.is_admin else edited_by(actor)))


def revoke_feed(workspace: Workspace, actor: Actor, feed_id: int) -> FeedView:
    """Delete a feed, so that its address stops working."""
    with workspace.db.write() as session:
        return delete_feed(session, actor, feed_id)


def delete_feed(session: Session, actor: Actor, feed_id: int) -> FeedView:
    """Delete a feed in the caller's transaction, if the actor may revoke it."""
    feed = session.get(Feed, feed_id, with_for_update=True)
    if not feed:
        raise Refusal("feed_not_found", f"There is no feed {feed_id}. It may be revoked already.")
    view = _view(session, feed_id)
    _require_manager(session, actor, view.agent, "revoke a feed of")
    session.delete(feed)
    audit.note(session, actor, "feed.revoke", before=_describe(view))
    return view


def made_by(session: Session, makers: Collection[str]) -> list[FeedView]:
    """List the feeds that these users made."""
    return [FeedView(*row) for row in session.execute(_VIEW.where(Feed.created_by.in_(makers)).order_by(Feed.id))]


def scope_of_feed(workspace: Workspace, secret: str) -> Scope | None:
    """Return the scope that a feed's secret opens, where None is the whole library.

    Refuse an unknown or expired one.
    """
    with workspace.db.read() as session:
        feed = session.scalar(select(Feed).where(Feed.sha256 == hashed(secret)))
    if not feed or (feed.expires_at and feed.expires_at <= now()):
        raise Refusal("feed_not_found", UNKNOWN_FEED)
    record_use(workspace, feed)
    return scope_of(feed.agent_id, feed.channel_id)


def _require_manager(session: Session, actor: Actor, agent: str | None, act: str) -> int | None:
    """Refuse an actor who may not manage these feeds. Return the agent's id, or None for the whole library."""
    require_person(actor)
    if agent is not None:
        return editable_agent(session, actor, agent, act).id
    require_admin(actor, f"{act} the whole library")
    return None


def edited_by(actor: Actor) -> Select[str]:
    """Select the names of the agents whose feeds the actor manages as their editor, in person or through a team."""
    in_person = select(AgentEditor.agent_id).join(User).where(User.name == actor.account)
    heads = in_person.union_all(select(AgentTeam.agent_id).join(Owner).where(Owner.name.in_(sorted(actor.teams))))
    return select(Agent.name).where(HEAD_ID.in_(heads)).correlate(None)


def _view(session: Session, feed_id: int) -> FeedView:
    return FeedView(*session.execute(_VIEW.where(Feed.id == feed_id)).one())


def _describe(feed: FeedView) -> str:
    return f"{feed.name} (feed {feed.id} of {feed.serves})"
