"""The roles that a user can have."""

from enum import StrEnum


class Role(StrEnum):
    """What a user may do beyond acting on their own skills."""

    ADMIN = "admin"
    EDITOR = "editor"
    MEMBER = "member"
