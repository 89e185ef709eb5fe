"""Reading a person's name, groups and role from the claims of their provider."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal
from skillpin.services.accounts.secrets import hashed
from skillpin.settings import Settings

EVERYONE = "*"
_HIGHEST_FIRST = (Role.ADMIN, Role.EDITOR, Role.MEMBER)
_LONGEST_NAME = 64


@dataclass(frozen=True)
class Person:
    """Someone who has signed in at the provider."""

    subject: str
    name: str
    """The name that a new account would get. It never says which account is theirs."""
    groups: frozenset[str] | None
    """None if the provider sent no such claim, as many do for a person in no group."""


def read_person(claims: Mapping[str, Any], settings: Settings) -> Person:
    """Return the person whom verified claims describe. Refuse if the provider withheld their groups."""
    return Person(claims["sub"], _name(claims), _groups(claims, settings.oidc_groups_claim))


def role_of(person: Person, settings: Settings, present: Role = Role.MEMBER) -> Role | None:
    """Return the highest role that a person's groups give, or None if they give no access.

    A role for which no groups are set is given by hand, so the user keeps it if it is their `present` one.
    """
    groups_by_role = {
        Role.ADMIN: settings.oidc_admin_groups,
        Role.EDITOR: settings.oidc_editor_groups,
        Role.MEMBER: settings.oidc_member_groups,
    }
    own_groups = {EVERYONE, *(person.groups or ())}
    earned = {role for role, groups in groups_by_role.items() if own_groups.intersection(groups)}
    if not earned:
        return None
    if not groups_by_role[present]:
        earned.add(present)
    return min(earned, key=_HIGHEST_FIRST.index)


def _name(claims: Mapping[str, Any]) -> str:
    verified_email = claims.get("email") if claims.get("email_verified") in (True, "true") else None
    for wanted in (claims.get("preferred_username"), verified_email):
        without_accents = unicodedata.normalize("NFKD", str(wanted or "")).encode("ascii", "ignore").decode()
        name = re.sub(r"[^\w.@+-]+", "-", without_accents).strip("_.@+-")[:_LONGEST_NAME]
        if name:
            return name
    return f"user-{hashed(claims['sub'])[:8]}"


def _groups(claims: Mapping[str, Any], claim: str) -> frozenset[str] | None:
    groups = claims.get(claim)
    if isinstance(groups, str):
        return frozenset([groups])
    if isinstance(groups, list):
        return frozenset(map(str, groups))
    held_elsewhere = claims.get("_claim_names")
    if isinstance(held_elsewhere, dict) and claim in held_elsewhere:
        raise Refusal(
            "too_many_groups",
            "The provider left your groups out, as Entra does above 200 of them. Nothing changed. "
            "An admin must use app roles, or have only the groups that are assigned to skillpin sent.",
        )
    return None
