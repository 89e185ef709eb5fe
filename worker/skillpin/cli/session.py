"""One run of a command: its terminal, and the library that it works on, be that local or a server's."""

import getpass
import os
import shlex
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from skillpin.cli.output.terminal import Terminal
from skillpin.errors import Refusal, UsageError
from skillpin.settings import Settings, load_settings

if TYPE_CHECKING:
    from skillpin.client.logins import LoggedInServer, StoredLogin
    from skillpin.services.core.access import Actor
    from skillpin.services.core.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")

SERVER_COMMANDS = ("pull", "verify", "search", "updates", "diff", "review", "adopt", "reject")
"""The commands that can work on a server."""
_BEGINNING_A_LIBRARY = ("connect", "serve")


class Cli(Terminal):
    """The terminal of one command, with the settings and the library, which are loaded when first used."""

    def __init__(self, is_client: bool = False) -> None:
        super().__init__()
        self.is_client = is_client
        """Whether this is the small client, which cannot open a local library."""
        self.command = ""
        self.login: StoredLogin | None = None
        """The login to the server that the command works on, or None if it works on the local library."""
        self._is_server_named = False

    @cached_property
    def settings(self) -> Settings:
        """The settings from the environment."""
        return load_settings()

    @cached_property
    def workspace(self) -> "Workspace":
        """The local library."""
        from skillpin.services.core.workspace import Workspace

        self.use_local_library()
        return Workspace.open(self.settings)

    @cached_property
    def actor(self) -> "Actor":
        """The operating system's user. Whoever can open the local library acts as an admin."""
        from skillpin.services.core.access import Actor

        try:
            return Actor.at_the_command_line(getpass.getuser())
        except (KeyError, OSError):  # A container's user often has no name.
            return Actor.at_the_command_line(f"uid {os.getuid()}")

    @cached_property
    def logins(self) -> dict[str, "StoredLogin"]:
        """The logins of this user of the machine, by their servers' addresses."""
        from skillpin.client.logins import read_logins

        return read_logins(self.settings.logins_file)

    @cached_property
    def server(self) -> "LoggedInServer | None":
        """The connection to the server that `choose_library` chose, if it chose one."""
        if not self.login:
            return None
        from skillpin.client.logins import LoggedInServer

        settings = self.settings
        return LoggedInServer(self.login, settings.http_timeout, settings.ca_file, settings.allow_http)

    def call(self, use_case: Callable[Concatenate["Workspace", "Actor", P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a use case on the chosen library: here as the operator, or on the server as the user who logged in."""
        if not self.server:
            return use_case(self.workspace, self.actor, *args, **kwargs)
        from skillpin.cli.remote import counterpart_of

        return counterpart_of(use_case)(self.server, *args, **kwargs)

    def choose_library(self, server: str | None) -> None:
        """Settle which library the command works on, given its `--server`. If that is a server's, say so."""
        self.login = self.choose_login(server)
        self._is_server_named = server is not None
        if self.login:
            self.hint(f"Library: {self.login.server}, as {self.login.user}.")

    def choose_login(self, server: str | None) -> "StoredLogin | None":
        """Return the login that a command is to use, or None for the local library.

        A login that nothing names never takes the place of a library that exists here, or that a variable names.
        """
        named = self.settings.login if server is None else server
        if named is not None:
            return self.login_to(named)
        if self.settings.has_local_library and not self.is_client:
            return None
        if len(self.logins) > 1:
            servers = " and ".join(self.logins)
            raise UsageError(f"You are logged in to {servers}. Choose one with --server or SKILLPIN_LOGIN.")
        return next(iter(self.logins.values()), None)

    def login_to(self, server: str) -> "StoredLogin":
        """Return the login that is stored for exactly this server, or refuse."""
        from skillpin.client.logins import server_address

        url = server_address(server)
        if url not in self.logins:
            instead = ", or give --token-env or --token-file" if self.command in ("pull", "verify") else ""
            raise UsageError(f"You are not logged in to {url}. Run `skillpin login {url}`{instead}.")
        return self.logins[url]

    def use_local_library(self) -> None:
        """Tell a user who is logged in somewhere that the command works locally.

        If there is no local library, refuse to make one in passing: it would take the server's place from then on.
        """
        if not os.path.exists(self.settings.logins_file):
            return
        if not self.settings.has_local_library and self.command not in _BEGINNING_A_LIBRARY:
            raise Refusal(
                "no_local_library",
                f"`skillpin {self.command}` needs a local library, and there is none. Use the app at "
                f"{' or '.join(self.logins)}. To begin a library here, run `skillpin migrate` or set SKILLPIN_HOME.",
            )
        if not self.json:
            self.hint("Library: the local one, not the server that you are logged in to.")

    @property
    def delivery_command(self) -> str:
        """The command that writes the chosen library's skills to a folder."""
        return "skillpin pull DIR" if self.login else "skillpin export DIR"

    def for_this_library(self, command: str) -> str:
        """Word a command so that it works on the library that this one does, or name the app if it cannot."""
        if not self.login:
            return command
        if command.split()[1] not in SERVER_COMMANDS:
            return f"the app, at {self.login.server}"
        return f"{command} --server {shlex.quote(self.login.server)}" if self._is_server_named else command

    def hint(self, text: str, command: str = "") -> None:
        """Suggest a next step, with a command that takes it on the same library."""
        super().hint(text, self.for_this_library(command) if command else "")

    def close(self) -> None:
        """Close the workspace, if the command opened it."""
        if "workspace" in vars(self):
            self.workspace.close()
