"""Running OpenSSH for Git: its options, a host's keys, and what its errors mean."""

import os
import re
import shlex
import shutil
import subprocess

from skillpin.domain.common import remedies
from skillpin.domain.sources.ssh import SshLogin, fingerprint, host_keys_in, server_of
from skillpin.errors import SyncFailure
from skillpin.upstream.net import failures

_KEY_VARIABLE = "SKILLPIN_DEPLOY_KEY"
_KNOWN_HOSTS_VARIABLE = "SKILLPIN_KNOWN_HOSTS"
# Nothing of the user's own set-up counts: no settings, no other key, no agent and no other known host.
_FIXED_OPTIONS = {
    "BatchMode": "yes",
    "CheckHostIP": "no",
    "GlobalKnownHostsFile": os.devnull,
    "IdentitiesOnly": "yes",
    "IdentityAgent": "none",
    "LogLevel": "ERROR",
    "PreferredAuthentications": "publickey",
    "ServerAliveInterval": "15",
    "StrictHostKeyChecking": "yes",
    "UpdateHostKeys": "no",
}
_SHOWN_FINGERPRINT = re.compile(r"SHA256:[A-Za-z0-9+/]{43}")
_NETWORK_ERROR = re.compile(
    r"^(?:ssh: |kex_exchange|Connection (?:closed|reset|timed out|to )|Timeout, |Unable to negotiate|No user exists"
    r"|client_loop|Received disconnect).*",
    re.MULTILINE,
)


def require_ssh() -> None:
    """Fail unless this machine can run ssh with a key that is only in memory."""
    if not hasattr(os, "memfd_create"):
        raise SyncFailure("ssh_missing", "SSH needs Linux, where a key can stay off the disk. Use HTTPS and a token.")
    if not shutil.which("ssh") or not shutil.which("ssh-keyscan"):
        raise SyncFailure("ssh_missing", "ssh was not found on PATH. Install OpenSSH's client.")


def ssh_environment(login: SshLogin, ip: str, timeout: int) -> dict[str, str]:
    """Return the variables that make Git's ssh connect to `ip` alone, and read the files of `ssh_files`."""
    host, _ = server_of(login.origin)
    options = _FIXED_OPTIONS | {"HostName": ip, "HostKeyAlias": host, "ConnectTimeout": str(timeout)}
    command = shlex.join(["ssh", "-F", os.devnull, *(f"-o{name}={value}" for name, value in options.items())])
    files = f'-i "${_KEY_VARIABLE}" -oUserKnownHostsFile="${_KNOWN_HOSTS_VARIABLE}"'
    return {"GIT_ALLOW_PROTOCOL": "ssh", "GIT_SSH_VARIANT": "ssh", "GIT_SSH_COMMAND": f"{command} {files}"}


def ssh_files(login: SshLogin) -> dict[str, str]:
    """Return the texts of the files that ssh reads, by the variables that are to hold their paths."""
    return {_KEY_VARIABLE: login.key.private_key, _KNOWN_HOSTS_VARIABLE: login.known_hosts}


def scan_host_keys(origin: str, ip: str, timeout: int) -> list[str]:
    """Ask the server of an origin, at a checked IP address, for its host keys. The preferred one comes first."""
    _, port = server_of(origin)
    command = ["ssh-keyscan", "-T", str(timeout), "-t", "ed25519,ecdsa,rsa", "-p", str(port), ip]
    environment = {"PATH": os.environ.get("PATH", os.defpath)}
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=3 * timeout
        )
    except subprocess.TimeoutExpired:
        raise failures.unreachable(origin, "no answer came within SKILLPIN_HTTP_TIMEOUT") from None
    # A comment repeats the server's greeting, which proves nothing.
    lines = [line for line in done.stdout.decode(errors="replace").splitlines() if not line.startswith("#")]
    keys = host_keys_in("\n".join(lines))
    if not keys:
        raise failures.unreachable(origin, f"no SSH server answers on port {port}")
    return keys


def from_ssh(url: str, login: SshLogin, stderr: str) -> SyncFailure | None:
    """Return the failure that Git's and ssh's output blames on the remote, or None if the cache could be the cause."""
    if "Host key verification failed" in stderr:
        shown = _SHOWN_FINGERPRINT.search(stderr)
        cause = (
            f"The host key of {server_of(login.origin)[0]} has changed from {fingerprint(login.host_key)} "
            f"to {shown[0] if shown else 'one of another type'}. Someone may be posing as the server."
        )
        return SyncFailure("host_key_changed", cause, remedy=remedies.ACCEPT_HOST_KEY)
    if "Permission denied (" in stderr:
        advice = f"Add its public half to the repository's deploy keys: {login.key.public_key}"
        return SyncFailure("auth_failed", f"{url} refused the deploy key. {advice}")
    network_error = _NETWORK_ERROR.search(stderr)
    if network_error:
        return failures.unreachable(url, network_error[0].strip().removeprefix("ssh: ")[:400])
    if "Could not read from remote repository" in stderr and "not our ref" not in stderr:
        advice = "Check the address, and that the deploy key may read it."
        return SyncFailure("not_found", f"No repository answers at {url}. {advice}")
    return failures.from_git(url, stderr, has_login=True)
