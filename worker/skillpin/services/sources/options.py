"""A source's settings, as a person gives them. The command line's flags and the API's fields are made from them."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, NamedTuple, get_args

from skillpin.domain.common.units import parse_duration
from skillpin.domain.review.sign_offs import MOST_REVIEWERS
from skillpin.domain.sources.address import Login, Provider
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.domain.sources.first_import import FirstImport
from skillpin.errors import UsageError

Texts = tuple[str, ...]


@dataclass(frozen=True)
class Help:
    """How a setting is explained to people."""

    text: str
    placeholder: str | None = None
    """What stands for its value, such as `GLOB`."""
    flag: str | None = None
    """Its flag, if that is not made from its name."""


@dataclass(frozen=True)
class SourceSettings:
    """All that describes a source, and no secret.

    A field that is None takes its default when connecting, and stays when editing. An empty text clears a setting.
    """

    url: Annotated[str | None, Help("The repository's address.")] = None
    ref: Annotated[str | None, Help("Branch, tag or full commit id. Default: main, or the default branch.")] = None
    release: Annotated[str | None, Help("Follow the highest tag in this SemVer range, such as ^1.2.", "RANGE")] = None
    tag_prefix: Annotated[str | None, Help("What stands before the version in a release's tag.", "TEXT")] = None
    prereleases: Annotated[bool | None, Help("Whether pre-releases count as releases. Default: no.")] = None
    subpath: Annotated[str | None, Help("Look for skills only in this folder.")] = None
    prefix: Annotated[str | None, Help("Put this before the names of its skills, such as acme-.", "TEXT")] = None
    name: Annotated[str | None, Help("The source's name. Default: the repository's path.")] = None
    provider: Annotated[Provider | None, Help("For a self-hosted forge. Default: by host.")] = None
    base_url: Annotated[str | None, Help("For a forge that lives under a path, its address.", "URL")] = None
    include: Annotated[Texts | None, Help("Only folders that match.", "GLOB")] = None
    exclude: Annotated[Texts | None, Help("No folders that match.", "GLOB")] = None
    allow_large: Annotated[bool | None, Help("Allow skills of 2,000 files and 50 MiB.")] = None
    interval: Annotated[str | None, Help("How often to sync: 30s, 5m, 1h or manual. Default: 5m.")] = None
    required_checks: Annotated[Texts | None, Help("Updates need a pass from this check.", "CHECK", "require-check")] = (
        None
    )
    cooldown: Annotated[str | None, Help("How long a new revision must wait: 12h, 3d or none.")] = None
    first_import: Annotated[
        FirstImport | None,
        Help("What waits for review: nothing, what has a danger or fails a gate, or all. Default: trust."),
    ] = None
    reviewers: Annotated[int | None, Help("How many people must sign an update off. Default: 1.", "N")] = None
    danger_reviewers: Annotated[int | None, Help("How many, if it has a danger finding.", "N")] = None
    self_review: Annotated[bool | None, Help("Whether an update's authors count. Default: yes.")] = None
    owner: Annotated[str | None, Help("Who owns its new skills. Default: the admins.", "USER|@TEAM")] = None
    codeowners: Annotated[bool | None, Help("Take its skills' owners from its CODEOWNERS file.")] = None
    host_key: Annotated[str | None, Help("For SSH, the host key to pin. Default: the first seen.", "SHA256:...")] = None
    credential: Annotated[str | None, Help("Use this stored credential; with a secret, store it so.", "NAME")] = None


@dataclass(frozen=True)
class SourceOptions(SourceSettings):
    """A request to preview, connect or edit a source: its settings, a new secret, and how to go about it."""

    login: Login | DeployKey | None = None
    confirm_repository: bool = False
    """Accept whichever repository is at the address now."""
    restore: bool = False
    """Take the settings that are not given from the source of this repository that was disconnected."""
    reset: tuple[str, ...] = ()
    """For an edit: those of `ref`, `name` and `interval` that go back to their defaults."""
    with_sync: bool = False
    """For an edit: store it together with a sync that succeeds, or not at all, whatever it changes."""
    commit: str | None = None
    """For a connect: the commit that was previewed. If the ref has moved on, nothing is connected."""


class Setting(NamedTuple):
    """One field of `SourceSettings`."""

    name: str
    type: Any
    """The type of its value, without None."""
    help: Help


def all_settings() -> list[Setting]:
    """List the fields of `SourceSettings`, each with its type and its explanation."""
    settings = []
    for field in fields(SourceSettings):
        optional_type, help = get_args(field.type)
        settings.append(Setting(field.name, get_args(optional_type)[0], help))
    return settings


def parse_interval(text: str) -> int | None:
    """Return the seconds between scheduled syncs, or None for `manual`."""
    try:
        return None if text.strip().lower() == "manual" else parse_duration(text)
    except ValueError as error:
        raise UsageError(f"The interval {error}. For no schedule, give manual.") from None


def parse_cooldown(text: str) -> int | None:
    """Return the seconds that an update must wait before it can be adopted, or None for no cooldown."""
    try:
        return None if text.strip().lower() in ("", "0", "none") else parse_duration(text)
    except ValueError as error:
        raise UsageError(f"The cooldown {error}. For no cooldown, give none.") from None


def parse_reviewers(given: int | str) -> int:
    """Return a number of reviewers, or refuse one that is out of range."""
    if str(given).strip() not in map(str, range(1, MOST_REVIEWERS + 1)):
        raise UsageError(f"The number of reviewers must be a whole number from 1 to {MOST_REVIEWERS}.")
    return int(given)
