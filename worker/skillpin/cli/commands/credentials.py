"""Commands for credentials and the key that encrypts them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, start
from skillpin.cli.output import formats
from skillpin.cli.secret_input import PANEL, SshKeyFile, TokenEnv, TokenFile, Username, read_login, read_text
from skillpin.domain.common.units import counted
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.errors import Refusal, UsageError

if TYPE_CHECKING:
    from skillpin.services.credentials.store import CredentialView

credential = typer.Typer(help="List, set and remove the tokens and deploy keys of private repositories.")
key = typer.Typer(help="Rotate the key that encrypts credentials.")

_APP = "GitHub App"
CredentialName = Annotated[str, typer.Argument(metavar="NAME", help="The credential's name.")]


@credential.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, json: Json = False) -> None:
    start(context, json)
    if not context.invoked_subcommand:
        list_credentials(context, json)


@credential.command("list")
def list_credentials(context: typer.Context, json: Json = False) -> None:
    """List credentials. Their secrets are never shown."""
    from skillpin.services.credentials import store

    cli = start(context, json)
    _print_credentials(cli, store.list_credentials(cli.workspace, cli.actor))


@credential.command("set")
def set_credential(
    context: typer.Context,
    name: CredentialName,
    host: Annotated[str | None, typer.Option(help="The one host that may receive it, such as github.com.")] = None,
    token_env: TokenEnv = None,
    token_file: TokenFile = None,
    username: Username = None,
    ssh_key_file: SshKeyFile = None,
    generate_ssh_key: Annotated[
        bool,
        typer.Option("--generate-ssh-key", help="Make a deploy key, and print its public half.", rich_help_panel=PANEL),
    ] = False,
    app_id: Annotated[str | None, typer.Option(help="The GitHub App's id.", rich_help_panel=_APP)] = None,
    installation_id: Annotated[
        int | None, typer.Option(min=1, max=2**62, help="Its installation's id.", rich_help_panel=_APP)
    ] = None,
    key_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its private key.", rich_help_panel=_APP)
    ] = None,
    json: Json = False,
) -> None:
    """Store a token or a key, or replace one. If no flag gives one, a token is asked for."""
    from skillpin.services.credentials import store

    cli = start(context, json)
    secret: store.Secret | None
    if ssh_key_file or generate_ssh_key:
        if any((token_env, token_file, username, app_id, installation_id, key_file, ssh_key_file and generate_ssh_key)):
            raise UsageError("Give one of --ssh-key-file and --generate-ssh-key, and no token or GitHub App.")
        secret = DeployKey.read(read_text(ssh_key_file, "--ssh-key-file")) if ssh_key_file else DeployKey.generate()
    elif app_id and installation_id and key_file and not (token_env or token_file or username):
        secret = store.GitHubApp(app_id, installation_id, read_text(key_file, "--key-file"))
    elif app_id or installation_id or key_file:
        raise UsageError("A GitHub App needs --app-id, --installation-id and --key-file, and no token.")
    else:
        ask = token_env is None and token_file is None
        secret = read_login(cli, token_env, token_file, ask, username)
    assert secret
    view = store.set_credential(cli.workspace, cli.actor, name, secret, host)
    if view.sources:
        from skillpin.services.sync.forge_details import check_credential

        with suppress(Refusal):  # It is stored either way; the next scan asks again.
            view = check_credential(cli.workspace, cli.actor, name, forge_only=True)
    _print_credentials(cli, [view])
    if not cli.json and not view.sources:
        cli.hint("Use it with", formats.command("connect", "URL", "--credential", view.name))


@credential.command("check")
def check_credential(context: typer.Context, name: CredentialName, json: Json = False) -> None:
    """Try a credential now on a source that uses it. A forge also gives its scopes and expiry."""
    from skillpin.services.sync.forge_details import check_credential

    cli = start(context, json)
    _print_credentials(cli, [check_credential(cli.workspace, cli.actor, name)])


@credential.command("remove")
def remove_credential(context: typer.Context, name: CredentialName, json: Json = False) -> None:
    """Remove a credential that no source uses."""
    from skillpin.services.credentials import store

    cli = start(context, json)
    view = store.remove_credential(cli.workspace, cli.actor, name)
    if not cli.emit({"credentials": [view]}):
        cli.say("Removed ", (name, "bold"), ".")


@key.command()
def rotate(context: typer.Context, json: Json = False) -> None:
    """Re-encrypt every credential under a new key."""
    from skillpin.services.credentials.vault import rotate_key

    cli = start(context, json)
    rotation = rotate_key(cli.workspace, cli.actor)
    if not cli.emit(rotation):
        secrets = counted(rotation.credentials + rotation.other_secrets, "secret")
        cli.say(f"Encrypted {secrets} with the key {rotation.key_id}.")
        if cli.settings.old_secret_key:
            cli.hint("SKILLPIN_OLD_SECRET_KEY is no longer needed.")
        else:
            cli.hint(f"Back up the new key: {cli.settings.key_file}")


def _row(view: "CredentialView") -> list[str]:
    scopes = "GitHub App" if view.app_id else " ".join(view.scopes)
    if view.public_key:
        scopes = "deploy key"
    expiry_day = formats.local_time(view.expires_at)[:10]
    return [view.name, view.host, scopes or formats.NONE, expiry_day, ", ".join(view.sources) or formats.NONE]


def _print_credentials(cli: Cli, views: Sequence["CredentialView"]) -> None:
    if cli.emit({"credentials": views}):
        return
    if not views:
        cli.hint("There is no credential. Add one with", "skillpin credential set NAME --host HOST")
        return
    cli.table(("CREDENTIAL", "HOST", "SCOPES", "EXPIRES", "SOURCES"), [_row(view) for view in views])
    for view in views:
        if view.public_key:
            cli.say(f"The public key of {view.name}, for the repository's deploy keys:")
            cli.say(view.public_key)
        if view.warning:
            cli.warn(view.warning)
