"""A real Gitea on loopback, with HTTP and its own SSH server. It contacts no other host."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import urllib3

from tests.support.cluster import request
from tests.support.daemons import daemon
from tests.support.repos import Repo
from tests.support.ssh_server import fingerprint_of, make_key
from tests.support.waiting import free_port, until

PROGRAM = shutil.which("gitea", path=f"{Path(__file__).parents[2]}/.tools/gitea/bin:{os.environ['PATH']}")
OWNER = "acme"
_PASSWORD = "only-for-these-tests"
_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_DOMAIN = 127.0.0.1
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {host_key}
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
"""


@contextmanager
def running_gitea():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="skillpin-gitea-")))
        port, ssh_port, host_key = free_port(), free_port(), make_key(folder / "host-key")
        settings = folder / "app.ini"
        settings.write_text(_SETTINGS.format(port=port, ssh_port=ssh_port, host_key=host_key))
        program = PROGRAM
        options = {"cwd": folder, "env": {"PATH": os.environ["PATH"], "HOME": str(folder)}}
        if os.geteuid() == 0:  # It refuses to run as root, and another user may not get into the checkout.
            program = shutil.copy(PROGRAM, folder)
            options["user"] = options["env"]["USER"] = "nobody"
            for path in (folder, *folder.iterdir()):
                shutil.chown(path, "nobody")
        place = ("--work-path", folder, "--config", settings)
        stack.enter_context(daemon(program, "web", *place, port=port, **options))
        account = ("--username", OWNER, "--password", _PASSWORD, "--email", "acme@example.com")
        command = [program, *place, "admin", "user", "create", *account, "--must-change-password=false"]
        subprocess.run(command, check=True, **options)
        yield Gitea(port, fingerprint_of(host_key))


class Gitea:
    def __init__(self, port, fingerprint):
        self.url, self.fingerprint = f"http://127.0.0.1:{port}", fingerprint

    def api(self, call, **fields):
        """Calls the API as the owner of all repositories."""
        method, path = call.split()
        login = urllib3.make_headers(basic_auth=f"{OWNER}:{_PASSWORD}")
        answer = request(method, f"{self.url}/api/v1{path}", headers=login, json=fields or None)
        assert answer.status < 300, answer.data
        return answer.json() if answer.data else None

    def token(self, name, scope):
        return self.api(f"POST /users/{OWNER}/tokens", name=name, scopes=[scope])["sha1"]

    def repo(self, folder, name, private=False):
        return GiteaRepo(self, folder / f"{name}.git", self.api("POST /user/repos", name=name, private=private))


class GiteaRepo(Repo):
    """A local repository, whose branches and tags `publish` pushes to Gitea. It has the addresses that Gitea shows."""

    def __init__(self, gitea, path, created):
        super().__init__(path, created["clone_url"])
        self._gitea = gitea
        self.name, self.page, self.ssh_url = created["full_name"], created["html_url"], created["ssh_url"]

    def publish(self):
        self.git("push", "--quiet", "--mirror", self.url.replace("://", f"://{OWNER}:{_PASSWORD}@"))
        # Gitea takes in a push later, from a queue. Until then it shows no pages and makes no releases.
        until(lambda: not self._gitea.api(f"GET /repos/{self.name}")["empty"], "Gitea to take in the push")
