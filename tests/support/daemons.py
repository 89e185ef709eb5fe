"""Other people's servers, started on loopback for one test."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import trustme

from tests.support.waiting import PATIENCE, until


@contextmanager
def daemon(program, *args, port, **options):
    """Runs a server until the block ends, and waits until it listens on `port`."""
    path = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")
    assert path, f"The tests need {program}. `make test` installs it, or says how."

    def listens():
        assert process.poll() is None, f"{program} has exited"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([path, *map(str, args)], **options) as process:
        try:
            until(listens, f"{program} to listen")
            yield process
        finally:
            process.terminate()
            process.wait(PATIENCE)


def certificates(folder):
    """Writes a private authority's certificate, and a server's for 127.0.0.1 with its key. Returns both paths."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return folder / "ca.pem", folder / "server.pem"
