"""Read a secret from a variable, a file or a prompt. An argument would show in `ps` and in shell history."""

import getpass
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from skillpin.cli.context import Cli
from skillpin.domain.common.decoding import decode
from skillpin.domain.sources.address import Login
from skillpin.errors import Refusal, UsageError

PANEL = "Private repositories"
TokenEnv = Annotated[
    str | None, typer.Option(metavar="VAR", help="Take the token from this variable.", rich_help_panel=PANEL)
]
TokenFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Take the token from this file; - is standard input.", rich_help_panel=PANEL),
]
AskToken = Annotated[bool, typer.Option("--ask-token", help="Ask for the token.", rich_help_panel=PANEL)]
SshKeyFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Use SSH, with the private deploy key in this file.", rich_help_panel=PANEL),
]
Username = Annotated[
    str | None,
    typer.Option(help="The token's user, where it matters: GitLab deploy tokens.", rich_help_panel=PANEL),
]


def read_login(cli: Cli, variable: str | None, file: Path | None, ask: bool, username: str | None) -> Login | None:
    """Read the token from the one place that the flags name, or return None if they name none."""
    if sum((variable is not None, file is not None, ask)) > 1:
        raise UsageError("Give only one of --token-env, --token-file and --ask-token.")
    if variable is not None:
        token = os.environ.get(variable, "")
        if not token.strip():
            # Not repeated here: people paste the token itself in its place.
            message = "The variable given to --token-env is empty or not set. Export it, and give its name without $."
            raise Refusal("invalid_token", message)
    elif file is not None:
        token = read_text(file, "--token-file")
    elif ask and cli.interactive:
        token = getpass.getpass("Token: ")
    elif ask:
        raise UsageError("There is no terminal to ask for the token. Use --token-env or --token-file.")
    elif username:
        raise UsageError("--username goes with a token. Add --token-env, --token-file or --ask-token.")
    else:
        return None
    return Login(token.strip(), username)


def read_text(file: Path, option: str, most_bytes: int = -1) -> str:
    """Read a text file as any editor or shell saves it. `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as opened:
            data = opened.read(most_bytes)
    except OSError as error:
        raise Refusal("file_unreadable", f"The file given to {option} cannot be read: {error.strerror}.") from None
    return decode(data).text
