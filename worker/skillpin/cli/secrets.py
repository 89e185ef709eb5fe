"""Commands for credentials and the key that encrypts them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli import formats
from skillpin.cli.context import Cli, Json, start
from skillpin.cli.tokens import TokenEnv, TokenFile, Username, read_login
from skillpin.domain.units import counted

if TYPE_CHECKING:
    from skillpin.services.credentials import CredentialView

credential = typer.Typer(help="List, set and remove the tokens of private repositories.")
key = typer.Typer(help="Rotate the key that encrypts credentials.")

CredentialName = Annotated[str, typer.Argument(metavar="NAME", help="The credential's name.")]


@credential.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, json: Json = False) -> None:
    start(context, json)
    if not context.invoked_subcommand:
        list_credentials(context, json)


@credential.command("list")
def list_credentials(context: typer.Context, json: Json = False) -> None:
    """List credentials. Tokens are never shown."""
    from skillpin.services import credentials

    cli = start(context, json)
    _print(cli, credentials.list_credentials(cli.workspace))


@credential.command("set")
def set_credential(
    context: typer.Context,
    name: CredentialName,
    host: Annotated[str | None, typer.Option(help="The one host that may receive it, such as github.com.")] = None,
    token_env: TokenEnv = None,
    token_file: TokenFile = None,
    username: Username = None,
    json: Json = False,
) -> None:
    """Store a token, or replace one. With neither --token-env nor --token-file, it is asked for."""
    from skillpin.services import credentials

    cli = start(context, json)
    login = read_login(cli, token_env, token_file, token_env is None and token_file is None, username)
    assert login
    view = credentials.set_credential(cli.workspace, cli.actor, name, login, host)
    _print(cli, [view])
    if not cli.json and not view.sources:
        cli.hint("Use it with", formats.command("connect", "URL", "--credential", view.name))


@credential.command("remove")
def remove_credential(context: typer.Context, name: CredentialName, json: Json = False) -> None:
    """Remove a credential that no source uses."""
    from skillpin.services import credentials

    cli = start(context, json)
    if not cli.emit({"credentials": [credentials.remove_credential(cli.workspace, cli.actor, name)]}):
        cli.say("Removed ", (name, "bold"), ".")


@key.command()
def rotate(context: typer.Context, json: Json = False) -> None:
    """Re-encrypt every credential under a new key."""
    from skillpin.services.credentials import rotate_key

    cli = start(context, json)
    rotation = rotate_key(cli.workspace, cli.actor)
    if not cli.emit(rotation):
        cli.say(f"Encrypted {counted(rotation.credentials, 'credential')} with the key {rotation.key_id}.")
        if cli.settings.old_secret_key:
            cli.hint("SKILLPIN_OLD_SECRET_KEY is no longer needed.")
        else:
            cli.hint(f"Back up the new key: {cli.settings.key_file}")


def _print(cli: Cli, views: Sequence["CredentialView"]) -> None:
    if cli.emit({"credentials": views}):
        return
    if views:
        rows = [[v.name, v.host, formats.relative(v.updated_at), ", ".join(v.sources) or formats.NONE] for v in views]
        cli.table(("CREDENTIAL", "HOST", "SET", "SOURCES"), rows)
    else:
        cli.hint("There is no credential. Add one with", "skillpin credential set NAME --host HOST")
