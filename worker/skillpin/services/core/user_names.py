"""The names of users and teams, and the owners that they match."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import Actor
from skillpin_models import Owner, User


def clean_user_name(text: str) -> str:
    """Trim a user's name, and refuse one that is not valid."""
    name = text.strip()
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.@+-]{0,63}", name):
        raise UsageError(
            f"{text[:100]!r} cannot name a user. Use 1 to 64 of letters, digits and _ . @ + -, "
            "beginning with a letter or a digit."
        )
    return name


def user_named(session: Session, name: str) -> User | None:
    """Return the user with this name in any letter case, or None."""
    return session.scalar(select(User).where(User.key == name.strip().lower()))


def find_user(session: Session, name: str) -> User:
    """Return the user with this name in any letter case, or refuse."""
    user = user_named(session, name)
    if user:
        return user
    raise Refusal("user_not_found", f"There is no user {name[:100]}. Check the name, or have an admin add them.")


def clean_team_name(text: str) -> str:
    """Return a team's name as `@name`, and refuse one that is not valid."""
    name = text.strip().removeprefix("@")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise UsageError(
            f"{text[:100]!r} cannot name a team. Use 1 to 64 of letters, digits and _ . -, beginning with a letter "
            "or a digit. A forge's handle, such as @acme/platform, is given as its alias."
        )
    return f"@{name}"


def find_team(session: Session, name: str, lock: bool = False) -> Owner:
    """Return the team with this name, in any letter case and with or without its @, or refuse."""
    written = f"@{name.strip().removeprefix('@')}"
    query = select(Owner).where(Owner.key == written.lower(), Owner.is_team)
    team = session.scalar(query.with_for_update(key_share=True) if lock else query)
    if team:
        return team
    raise Refusal("team_not_found", f"There is no team {written[:100]}. Check the name, or have an admin create it.")


def is_team_name(name: str) -> bool:
    """Tell whether an owner's name, as a person wrote it, stands for a team."""
    return name.strip().startswith("@")


def owner_named(session: Session, actor: Actor, name: str | None) -> str | None:
    """Return the user or `@team` that `name` stands for, or None for the admins.

    Only the operator at the command line may name someone who has no account yet.
    """
    if not name:
        return None
    if is_team_name(name):
        return find_team(session, name).name
    if actor.operator and not user_named(session, name):
        return _future_user_name(name)
    return find_user(session, name).name


def _future_user_name(name: str) -> str:
    """Refuse an owner that no account could ever match."""
    if "," in name:
        raise UsageError(f"{name[:100]!r} is a list, but there can be only one owner. Name one.")
    return clean_user_name(name)
