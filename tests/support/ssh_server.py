"""Real Git over SSH: OpenSSH's own sshd on loopback, for the user who runs the tests."""

import getpass
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.daemons import daemon
from tests.support.repos import Repo
from tests.support.waiting import free_port


def make_key(path, *options):
    """Writes a key pair with ssh-keygen, and returns the path of its private half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path, *options], check=True)
    return path


def fingerprint_of(key):
    return subprocess.run(["ssh-keygen", "-l", "-f", key], capture_output=True, text=True, check=True).stdout.split()[1]


class SshServer:
    def __init__(self, root):
        self.root, self._running, self._starts = root, ExitStack(), 0
        root.mkdir()
        self._authorized = root / "authorized_keys"
        self._authorized.touch()
        self.port = free_port()
        if os.geteuid() == 0:  # Only as root does sshd want this folder, which a booted system would have.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        self.start_with_new_host_key()

    def start_with_new_host_key(self):
        self.close()
        self._starts += 1
        host_key = make_key(self.root / f"host-key-{self._starts}")
        self.fingerprint = fingerprint_of(host_key)
        options = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "AuthorizedKeysFile": self._authorized,
            "AcceptEnv": "GIT_PROTOCOL",
            "PasswordAuthentication": "no",
            "StrictModes": "no",
            "UsePAM": "no",
            "PidFile": "none",
            "LogLevel": "ERROR",
        }
        flags = [f"-o{name}={value}" for name, value in options.items()]
        self._process = self._running.enter_context(
            daemon("sshd", "-D", "-e", "-f", os.devnull, "-h", host_key, *flags, port=self.port)
        )

    @contextmanager
    def stalled(self):
        """Keeps new connections waiting until the block ends."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def authorize(self, public_key):
        """Lets a key run Git's commands, and nothing else."""
        with self._authorized.open("a") as file:
            file.write(f'restrict,command="git-shell -c \\"$SSH_ORIGINAL_COMMAND\\"" {public_key.strip()}\n')

    def deploy_key(self):
        """Returns the file of a new private key that the server accepts."""
        key = make_key(self.root / "deploy-key")
        self.authorize(key.with_suffix(".pub").read_text())
        return key

    def repo(self, name, *changes):
        path = self.root / f"{name}.git"
        repo = Repo(path, f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{path}")
        repo.git("config", "uploadpack.allowFilter", "true")
        repo.push(*changes)
        return repo

    def close(self):
        self._running.close()
