"""The flags that describe a source, shared by `preview`, `connect` and `edit`."""

from pathlib import Path
from typing import Annotated

import typer

from skillpin.cli.context import Cli
from skillpin.cli.secret_input import PANEL, read_login
from skillpin.domain.sources.address import Provider, parse_address
from skillpin.domain.sources.first_import import FirstImport
from skillpin.errors import UsageError
from skillpin.services.sources.options import SourceOptions

Ref = Annotated[str | None, typer.Option(help="Branch, tag or full commit id. Default: main, or the default branch.")]
Subpath = Annotated[str | None, typer.Option(help="Look for skills only in this folder.")]
Name = Annotated[str | None, typer.Option(help="The source's name. Default: the repository's path.")]
ProviderName = Annotated[Provider | None, typer.Option(help="For a self-hosted forge. Default: by host.")]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="For a forge that lives under a path, its address.")]
Include = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Only folders that match. May be repeated.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="No folders that match. May be repeated.")]
AllowLarge = Annotated[
    bool | None,
    typer.Option("--allow-large/--no-allow-large", help="Allow skills of 2,000 files and 50 MiB."),
]
Interval = Annotated[str | None, typer.Option(help="How often to sync: 30s, 5m, 1h or manual. Default: 5m.")]
RequireCheck = Annotated[
    list[str] | None, typer.Option(metavar="CHECK", help="Updates need a pass from this check. May be repeated.")
]
Cooldown = Annotated[str | None, typer.Option(help="How long a new revision must wait: 12h, 3d or none.")]
Reviewers = Annotated[
    int | None, typer.Option(metavar="N", help="How many people must sign an update off. Default: 1.")
]
DangerReviewers = Annotated[int | None, typer.Option(metavar="N", help="How many, if it has a danger finding.")]
SelfReview = Annotated[
    bool | None, typer.Option("--self-review/--no-self-review", help="Whether an update's authors count. Default: yes.")
]
Owner = Annotated[str | None, typer.Option(metavar="USER|@TEAM", help="Who owns its new skills. Default: the admins.")]
CodeOwners = Annotated[
    bool | None, typer.Option("--codeowners/--no-codeowners", help="Take its skills' owners from its CODEOWNERS file.")
]
FirstImportMode = Annotated[
    FirstImport | None,
    typer.Option(help="What waits for review: nothing, what has a danger or fails a gate, or all. Default: trust."),
]
Restore = Annotated[bool, typer.Option("--restore", help="Take back the settings that it had before a disconnect.")]
CredentialName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Use this stored credential; with a token, store it so.", rich_help_panel=PANEL),
]


def source_options(cli: Cli, context: typer.Context) -> SourceOptions:
    """Collect the flags of the running command into a source's options, and read its token."""
    given = context.params
    file = Path(given["token_file"]) if given["token_file"] else None
    login = read_login(cli, given["token_env"], file, given["ask_token"], given["username"])
    if given.get("no_credential") and (login or given["credential"]):
        raise UsageError("--no-credential goes with neither a token nor --credential.")
    url = given["url"] or ""
    if "@" in url and url.startswith("http") and parse_address(url).login:
        cli.warn("The token in that address is now in your shell's history. Prefer --token-env.")
    return SourceOptions(
        url=given["url"],
        ref=given["ref"],
        subpath=given["subpath"],
        name=given["name"],
        base_url=given["base_url"],
        allow_large=given["allow_large"],
        interval=given["interval"],
        cooldown=given["cooldown"],
        reviewers=given["reviewers"],
        danger_reviewers=given["danger_reviewers"],
        self_review=given["self_review"],
        first_import=given["first_import"] and FirstImport(given["first_import"]),
        owner=given["owner"],
        codeowners=given["codeowners"],
        restore=given["restore"],
        include=tuple(given["include"] or ()) or None,
        exclude=tuple(given["exclude"] or ()) or None,
        required_checks=tuple(given["require_check"] or ()) or None,
        provider=Provider(given["provider"]) if given["provider"] else None,
        confirm_repository=given.get("confirm_repository", False),
        with_sync=given.get("with_sync", False),
        login=login,
        credential="" if given.get("no_credential") else given["credential"],
    )
