"""The account of a person who has signed in at the provider: finding or making it, and applying their groups."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal
from skillpin.services.accounts import invitations, sign_ins, teams, tokens, users
from skillpin.services.accounts.sso.claims import Person, role_of
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, Forbidden
from skillpin.services.core.aliases import owners_by_handle
from skillpin.services.core.database import advisory_lock, now
from skillpin.services.core.workspace import Workspace
from skillpin.settings import Settings
from skillpin_models import Alias, Identity, Owner, SignIn, Token, User

_PROVIDER = Actor("(single sign-on)", Role.ADMIN)
_GROUP_ALIAS = "group:"


def sign_in(workspace: Workspace, person: Person, link: str | None, browser: sign_ins.Browser) -> str:
    """Sign a person in, and return the secret for their browser's cookie.

    `link` is the secret of a one-time link, whose account then becomes theirs.
    """
    settings = workspace.settings
    if not role_of(person, settings):
        _end_access(workspace, person)
        raise _no_access(person, settings)
    with workspace.db.write() as session:
        advisory_lock(session, "admins")
        identity = _find(session, settings, person)
        if link:
            identity = _link(session, settings, person, link, identity)
        elif not identity:
            identity = _attach(session, settings, person, _new_user(session, settings, person))
        identity.confirmed_at = now()
        user = session.get_one(User, identity.user_id)
        users.change_role(session, _PROVIDER, user, role_of(person, settings, Role(user.role)) or Role.MEMBER)
        _follow_groups(session, user, person)
        return sign_ins.start(session, user, browser, settings.oidc_max_age)


def _find(session: Session, settings: Settings, person: Person) -> Identity | None:
    return session.scalar(select(Identity).filter_by(issuer=settings.oidc_issuer, subject=person.subject))


def _new_user(session: Session, settings: Settings, person: Person) -> User:
    """Add an account. People can often choose their name at the provider, so one that is known here is refused."""
    is_owner = session.scalar(select(Owner.id).where(Owner.key == person.name.lower()))
    if is_owner or owners_by_handle(session, [person.name]):
        advice = "Ask an admin for a one-time link to your account."
        if settings.passwords:
            advice += " If you have a password, you can instead sign in with it and link the account yourself."
        raise Refusal("name_taken", f"The name {person.name} is in use here, and is not linked to you. {advice}")
    return users.create_user(session, _PROVIDER, person.name, role_of(person, settings) or Role.MEMBER)


def _link(session: Session, settings: Settings, person: Person, link: str, identity: Identity | None) -> Identity:
    """Use a one-time link up, and make its account the person's."""
    user = invitations.use_link(session, link)
    if identity and user and identity.user_id != user.id:
        other = session.get_one(User, identity.user_id).name
        raise Refusal(
            "already_linked",
            f"You have the account {other} already, and this link is for {user.name}. "
            f"To use the link, have an admin remove {other} first.",
        )
    if not user:  # The link creates the first admin.
        user = session.get_one(User, identity.user_id) if identity else _new_user(session, settings, person)
        users.change_role(session, _PROVIDER, user, Role.ADMIN)
    if identity:
        return identity
    # Whoever held the account until now must not share in what this person's groups give.
    user.password_hash = None
    session.execute(delete(SignIn).filter_by(user_id=user.id))
    session.execute(delete(Identity).filter_by(user_id=user.id))
    for token_id in session.scalars(select(Token.id).filter_by(user_id=user.id)).all():
        tokens.delete_token(session, _PROVIDER, token_id)
    return _attach(session, settings, person, user)


def _attach(session: Session, settings: Settings, person: Person, user: User) -> Identity:
    identity = Identity(user_id=user.id, issuer=settings.oidc_issuer, subject=person.subject)
    session.add(identity)
    audit.note(session, _PROVIDER, "user.link", after=f"{user.name} ({person.subject} at {settings.oidc_issuer})")
    return identity


def _follow_groups(session: Session, user: User, person: Person) -> None:
    """Join and leave the teams that have an alias `group:NAME`. The other teams are kept by hand."""
    aliases = select(Owner.name, Alias.handle).join(Alias).where(Owner.is_team, Alias.key.startswith(_GROUP_ALIAS))
    followed = [(team, handle.partition(":")[2].strip()) for team, handle in session.execute(aliases)]
    own_teams = [team for team, group in followed if group in (person.groups or ())]
    teams.set_memberships(session, _PROVIDER, user, own_teams, among=[team for team, _ in followed])


def _end_access(workspace: Workspace, person: Person) -> None:
    """Sign out a user whose groups no longer give access, and pause their tokens."""
    with workspace.db.write() as session:
        advisory_lock(session, "admins")
        identity = _find(session, workspace.settings, person)
        if not identity or not identity.confirmed_at:
            return
        user = session.get_one(User, identity.user_id)
        identity.confirmed_at = None
        session.execute(delete(SignIn).filter_by(user_id=user.id))
        _follow_groups(session, user, person)
        audit.note(session, _PROVIDER, "user.suspend", after=user.name, reason="Their groups give no access.")


def _no_access(person: Person, settings: Settings) -> Forbidden:
    message = f"You signed in as {person.name}, but are in no group that may use skillpin. Ask an admin."
    if person.groups is None:
        message += f" The provider sent no claim “{settings.oidc_groups_claim}”."
    return Forbidden(message)
