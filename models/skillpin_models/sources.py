"""Connected repositories, and what syncs remember of them."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, UniqueConstraint, false, text, true
from sqlalchemy.orm import Mapped, mapped_column, relationship

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id
from skillpin_models.owners import Owned


class Credential(Base):
    """An encrypted token, deploy key or GitHub App's private key, for one host."""

    __tablename__ = "credentials"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    host: Mapped[str]
    username: Mapped[str | None]
    key_id: Mapped[str]
    ciphertext: Mapped[bytes]
    # A person chose its name, so it outlives its last source.
    named: Mapped[bool]
    updated_at: Mapped[datetime]

    # What the forge last said of the token.
    scopes: Mapped[list[str]] = mapped_column(JSON, default=list)
    expires_at: Mapped[datetime | None]
    checked_at: Mapped[datetime | None]
    # The expiry date that was announced, so that each date is announced once.
    expiry_announced: Mapped[datetime | None]

    # For a GitHub App the secret is its private key, and workers share the short-lived token that it earns.
    app_id: Mapped[str | None]
    installation_id: Mapped[int | None]
    minted: Mapped[bytes | None]
    minted_until: Mapped[datetime | None]

    # For a deploy key the secret is its private half, and this is the public one.
    public_key: Mapped[str | None]

    @property
    def purpose(self) -> str:
        """The context that the secret is encrypted for, so that it cannot be moved to another host."""
        return self.host


class Source(Owned, Base):
    """A repository, ref and subpath that skills are synced from, with its schedule and the state of its last sync."""

    __tablename__ = "sources"
    __table_args__ = (UniqueConstraint("repository", "ref", "subpath"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    url: Mapped[str]
    # The same for every spelling of `url`.
    repository: Mapped[str]
    host: Mapped[str]
    provider: Mapped[str]
    # Only for a forge that lives under a path.
    base_url: Mapped[str | None]
    # The forge's permanent id. `replaced` stops the source once another repository has taken its address.
    forge_id: Mapped[int | None]
    replaced: Mapped[bool] = mapped_column(default=False)
    # For a source that is read over SSH: what stands before the path, such as `git@host:`, and the host's pinned key.
    ssh_origin: Mapped[str | None]
    host_key: Mapped[str | None]
    # For a source that follows releases, this only describes them, as in `releases ^1.2`.
    ref: Mapped[str]
    release_range: Mapped[str] = mapped_column(default="", server_default=text("''"))
    tag_prefix: Mapped[str] = mapped_column(default="", server_default=text("''"))
    prereleases: Mapped[bool] = mapped_column(default=False, server_default=false())
    subpath: Mapped[str]
    # What stands before the names of its skills in the library.
    prefix: Mapped[str] = mapped_column(default="", server_default=text("''"))
    include: Mapped[list[str]] = mapped_column(JSON)
    exclude: Mapped[list[str]] = mapped_column(JSON)
    allow_large: Mapped[bool]
    credential_id: Mapped[int | None] = mapped_column(ForeignKey("credentials.id"), index=True)
    interval_seconds: Mapped[int | None]
    required_checks: Mapped[list[str]] = mapped_column(JSON, default=list)
    cooldown_seconds: Mapped[int | None]
    # How many people must sign an adoption off, how many if it has a danger, and whether its authors count.
    reviewers: Mapped[int] = mapped_column(default=1, server_default=text("1"))
    danger_reviewers: Mapped[int] = mapped_column(default=1, server_default=text("1"))
    self_review: Mapped[bool] = mapped_column(default=True, server_default=true())
    codeowners: Mapped[bool] = mapped_column(default=False, server_default=false())
    first_import: Mapped[str] = mapped_column(default="trust", server_default=text("'trust'"))
    paused: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime]

    # The inputs of the last complete scan. While all of them hold, a sync stops after resolving.
    resolved_url: Mapped[str | None]
    commit: Mapped[str | None]
    fingerprint: Mapped[str | None]
    blocked_names: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)

    # The tag that it follows now, and the highest release if that lies outside its range.
    release: Mapped[str | None]
    newer_release: Mapped[str | None]

    last_attempt_at: Mapped[datetime | None]
    last_success_at: Mapped[datetime | None]
    error_code: Mapped[str | None]
    error_message: Mapped[str | None]
    failures: Mapped[int] = mapped_column(default=0)
    # Whether the present run of failures was announced.
    failure_announced: Mapped[bool] = mapped_column(default=False)
    next_sync_at: Mapped[datetime | None] = mapped_column(index=True)

    # The lease's fencing number: only the sync that holds the latest one may record its result.
    fence: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]

    credential: Mapped[Credential | None] = relationship()


class Release(Base):
    """A tag, at one commit, that a source has followed. The ids give the order in which it followed them."""

    __tablename__ = "releases"
    __table_args__ = (Index("ix_releases_source_id", "source_id", "commit"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"))
    tag: Mapped[str]
    commit: Mapped[str]
    # Set if the tag had moved, or if its version was lower than the one before.
    warning: Mapped[str | None]
    # Null until the forge has answered.
    notes: Mapped[str | None] = mapped_column(deferred=True)


class FormerSource(Base):
    """The settings that a source had when it was disconnected. Connecting its repository again offers them."""

    __tablename__ = "former_sources"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    repository: Mapped[str]
    ref: Mapped[str]
    subpath: Mapped[str]
    # The values by the names of the source's columns.
    settings: Mapped[dict[str, Any]] = mapped_column(JSON)
    had_webhook: Mapped[bool]


class CodeOwnersFile(Base):
    """The CODEOWNERS file of a source: as upstream has it now, and as it was when an admin last applied it."""

    __tablename__ = "code_owners_files"

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    # A path is null, and its text empty, if the repository had no such file.
    path: Mapped[str | None]
    text: Mapped[str]
    applied_path: Mapped[str | None]
    applied_text: Mapped[str]


class LastScan(Base):
    """The folders of a source's last complete scan, in a table of their own that an idle poll need not read."""

    __tablename__ = "last_scans"

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    folders: Mapped[list[list[Any]]] = mapped_column(JSON)


class ScanEntry(Base):
    """One line of the report of a source's last complete scan."""

    __tablename__ = "scan_entries"
    __table_args__ = (Index("ix_scan_entries_skill_id", "skill_id", "source_id", "position"),)

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    # The skill that follows the folder. Null if the folder was skipped, or its skill has been deleted since.
    skill_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("skills.id", ondelete="SET NULL"))
    name: Mapped[str | None]
    path: Mapped[str]
    outcome: Mapped[str]
    digest: Mapped[str | None]
    moved_from: Mapped[str | None]
    problems: Mapped[list[dict[str, Any]]] = mapped_column(JSON)


class Deletion(Base):
    """An upstream name that a person deleted, and that its source must not import again."""

    __tablename__ = "deletions"

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    upstream_name: Mapped[str] = mapped_column(primary_key=True)
    # Where it was, in case another skill of the source has the same upstream name.
    path: Mapped[str]


class Collision(Base):
    """A folder that the last scan skipped because its name is taken."""

    __tablename__ = "collisions"

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str]
    name: Mapped[str]
    digest: Mapped[str]
    size: Mapped[int]
    repeated: Mapped[bool]
    since: Mapped[datetime]
