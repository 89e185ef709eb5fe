"""The flags that describe a source, shared by `preview`, `connect` and `edit`."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from skillpin.cli.context import Cli
from skillpin.cli.secret_input import PANEL, AskToken, SshKeyFile, TokenEnv, TokenFile, Username, read_login, read_text
from skillpin.domain.sources.address import Login, parse_address
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.errors import UsageError
from skillpin.services.sources.options import Setting, SourceOptions, Texts, all_settings

Restore = Annotated[bool, typer.Option("--restore", help="Take back the settings that it had before a disconnect.")]
# Each command takes the address in its own way.
_SETTINGS = [setting for setting in all_settings() if setting.name != "url"]
_PANELS = {"credential": PANEL, "host_key": PANEL}


def _flag(name: str, annotation: Any, default: object = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _flag_for(setting: Setting) -> Parameter:
    word = setting.help.flag or setting.name.replace("_", "-")
    spelling = f"--{word}/--no-{word}" if setting.type is bool else f"--{word}"
    value_type = setting.type
    text = setting.help.text
    if setting.type == Texts:
        value_type = list[str]
        text += " May be repeated."
    panel = _PANELS.get(setting.name)
    option = typer.Option(spelling, metavar=setting.help.placeholder, help=text, rich_help_panel=panel)
    return _flag(setting.name, Annotated[value_type | None, option])


_FLAGS = [
    *map(_flag_for, _SETTINGS),
    _flag("restore", Restore, False),
    _flag("token_env", TokenEnv),
    _flag("token_file", TokenFile),
    _flag("ask_token", AskToken, False),
    _flag("username", Username),
    _flag("ssh_key_file", SshKeyFile),
]


_ANNOTATIONS = {flag.name: flag.annotation for flag in _FLAGS}
# For a command that takes only some of the flags.
Include: Any = _ANNOTATIONS["include"]
Exclude: Any = _ANNOTATIONS["exclude"]
AllowLarge: Any = _ANNOTATIONS["allow_large"]


def with_source_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of a source, before its keyword-only ones. Their values arrive in its `**flags`."""
    own = signature(command)
    first = [each for each in own.parameters.values() if each.kind == Parameter.POSITIONAL_OR_KEYWORD]
    last = [each for each in own.parameters.values() if each.kind == Parameter.KEYWORD_ONLY]
    command.__signature__ = own.replace(parameters=[*first, *_FLAGS, *last])  # type: ignore[attr-defined]
    return command


def source_options(cli: Cli, url: str | None, flags: Mapping[str, Any]) -> SourceOptions:
    """Collect an address and the flags into a source's options, and read its token or key."""
    login = _read_secret(cli, flags)
    if url and "@" in url and url.startswith("http") and parse_address(url).login:
        cli.warn("The token in that address is now in your shell's history. Prefer --token-env.")
    settings = {setting.name: flags[setting.name] for setting in _SETTINGS}
    settings |= {name: tuple(value) or None for name, value in settings.items() if isinstance(value, list)}
    return SourceOptions(url, **settings, login=login, restore=flags["restore"])


def _read_secret(cli: Cli, flags: Mapping[str, Any]) -> Login | DeployKey | None:
    token_flags = [flags[name] for name in ("token_env", "token_file", "ask_token", "username")]
    if not flags["ssh_key_file"]:
        return read_login(cli, *token_flags)
    if any(token_flags):
        raise UsageError("Give a token or a deploy key, not both.")
    return DeployKey.read(read_text(flags["ssh_key_file"], "--ssh-key-file"))
