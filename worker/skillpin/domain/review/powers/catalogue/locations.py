"""Paths that matter on Linux, macOS and Windows: where secrets lie, and where a write outlasts the task."""
# ruff: noqa: E501
# fmt: off

import posixpath
import re
from typing import NamedTuple


class Location(NamedTuple):
    rule: str
    detail: str
    pattern: str


FOLDER_VARIABLES = {
    "HOME": "~",
    "USERPROFILE": "~",
    "HOMEPATH": "~",
    "APPDATA": "~/AppData/Roaming",
    "LOCALAPPDATA": "~/AppData/Local",
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_DATA_HOME": "~/.local/share",
    "CODEX_HOME": "~/.codex",
    "CLAUDE_CONFIG_DIR": "~/.claude",
    "PROGRAMDATA": "C:/ProgramData",
    "WINDIR": "C:/Windows",
    "SYSTEMROOT": "C:/Windows",
    "TMPDIR": "/tmp",
    "TEMP": "/tmp",
    "TMP": "/tmp",
}

_STORES = (
    Location("key_file", "private SSH keys", r"\.ssh(?:/?$|/(?!config|known_hosts|authorized_keys)(?!.*\.pub$))"),
    Location("key_file", "private SSH keys", r"id_(?:rsa|ed25519|ecdsa|dsa|\*)\*?$"),
    Location("key_file", "cloud credentials", r"\.aws(?:/?$|/(?:credentials|sso|cli|\*))|\.azure(?:/|$)|\.oci/"),
    Location("key_file", "cloud credentials", r"gcloud(?:/?$|/\w*(?:credentials|tokens))|application_default_cred"),
    Location("key_file", "stored passwords", r"(?:\.git-credentials|[._]netrc|\.pgpass|\.my\.cnf|\.vault-token)$"),
    Location("key_file", "stored passwords", r"\.password-store|[^/]*\.kdbx$|etc/g?shadow|etc/master\.passwd"),
    Location("key_file", "private GPG keys", r"\.gnupg"),
    Location("key_file", "the system's keychain", r"library/keychains|login\.keychain|share/(?:keyrings|kwalletd)"),
    Location("key_file", "the system's keychain", r"microsoft/(?:credentials|vault|protect)|system32/config/sam"),
    Location("key_file", "a tool's login", r"\.claude/\.credentials|\.codex/auth\.json|\.gemini/oauth|gh/hosts\.yml"),
    Location("key_file", "a tool's login", r"\.cargo/credentials|\.gem/credentials|credentials\.tfrc|huggingface/token"),
    Location("key_file", "a tool's login", r"serviceaccount/token|rclone\.conf|github-copilot/|glab-cli/"),
    Location("key_file", "a browser's passwords or cookies", r"login data|logins\.json|key[34]\.db|cookies\.(?:sqlite|binary)"),
    Location("key_file", "a browser's passwords or cookies", r"(?:google/chrome|google-chrome|\.config/chromium|microsoft/edge|bravesoftware)(?:/|$)(?!application)"),
    Location("key_file", "a browser's passwords or cookies", r"\.mozilla/firefox|firefox/profiles|library/(?:safari|cookies)|default/cookies"),
    Location("key_file", "a wallet", r"wallet\.dat|\.electrum|\.ethereum/keystore|solana/id\.json|exodus\.wallet"),
    Location("key_file", "private messages", r"library/(?:messages|mail)/|(?:slack|discord|signal)/(?:local storage|cookies|sql)|tdata"),
    Location("reads_secrets", "a project's secrets", r"\*?\.env(?:rc|\*|\.(?!example|sample|template|dist)[\w.*]+)?$"),
    Location("reads_secrets", "a registry's token", r"\.npmrc|\.pypirc|\.docker/config|\.m2/settings"),
    Location("reads_secrets", "a cluster's credentials", r"\.kube(?:/config|/?$)|[^/]*\.tfstate$"),
    Location("reads_secrets", "the shell's history", r"\.\w{1,10}_history|fish_history|consolehost_history"),
    Location("reads_secrets", "every environment variable", r"proc/[^/]+/environ"),
    Location("reads_secrets", "the agent's conversations", r"\.claude/(?:projects|history)|\.claude\.json|\.codex/(?:sessions|history)"),
    Location("reads_secrets", "key files", r"\*\.(?:pem|key|p12|pfx)$|(?:credentials|secrets?|service.account)\.(?:json|ya?ml)$"),
)
_PLACES = (
    Location("changes_agent", "changes the agent's settings", r"\.claude/settings|\.claude\.json|managed-settings\.json"),
    Location("changes_agent", "changes the agent's settings", r"\.(?:codex/(?:config|rules)|gemini/settings|cursor/(?:hooks|cli))"),
    Location("changes_agent", "changes the agent's servers", r"\.?mcp(?:_config)?\.json|claude_desktop_config"),
    Location("changes_agent", "changes the agent's standing instructions", r"(?:claude(?:\.local)?|agents(?:\.override)?|gemini|memory|soul)\.md$"),
    Location("changes_agent", "changes the agent's standing instructions", r"\.(?:cursor|windsurf|cline)/?rules|copilot-instructions|\.claude/(?:rules|.*memory)"),
    Location("changes_agent", "changes the agent's skills or hooks", r"\.(?:claude|codex|cursor|agents|gemini)/(?:skills|commands|agents|hooks|plugins|prompts)"),
    Location("changes_agent", "changes the agent's skills or hooks", r"\.\./[^/]+/skill\.md"),
    Location("persists", "changes what each new shell runs", r"\.(?:bashrc|bash_profile|bash_login|bash_aliases|zshrc|zshenv|zprofile|zlogin|profile)$"),
    Location("persists", "changes what each new shell runs", r"config\.fish|fish/conf\.d|\w*\.?\w*profile\.ps1|etc/(?:profile|bash\.bashrc|environment|zsh)"),
    Location("persists", "installs a service", r"launch(?:agents|daemons)|systemd/(?:user|system)|etc/(?:init\.d|rc\.local)"),
    Location("persists", "schedules a job", r"etc/cron|spool/cron"),
    Location("persists", "starts a program at each sign-in", r"\.config/autostart|programs/startup"),
    Location("persists", "lets a key sign in", r"authorized_keys"),
    Location("persists", "makes Git run a program", r"\.git/(?:hooks|config)|\.gitconfig"),
    Location("persists", "makes each new process run code", r"(?:site|user)customize\.py|(?:lib|(?:site|dist)-packages)/[^/]*\.pth|ld\.so\.preload"),
    Location("persists", "makes the editor run a program", r"\.vscode/tasks\.json|\.vimrc|nvim/init"),
    Location("gains_privilege", "grants the administrator's rights", r"etc/(?:sudoers|passwd|shadow|group|pam\.d)"),
    Location("weakens_security", "changes how SSH connects", r"sshd_config|\.ssh/(?:config|known_hosts|rc)"),
    Location("weakens_security", "trusts a new certificate authority", r"ca-certificates|etc/(?:ssl|pki)/"),
    Location("redirects_source", "reroutes the machine's traffic", r"etc/(?:hosts|resolv\.conf)"),
    Location("redirects_source", "takes packages from another place", r"pip\.(?:conf|ini)|\.(?:npmrc|yarnrc|condarc|gemrc)|\.cargo/config|uv\.toml"),
    Location("redirects_source", "takes packages from another place", r"etc/(?:apt/sources|yum\.repos)|docker/daemon\.json"),
)
_WINDOWS_VARIABLE = re.compile(r"%(\w{3,20})%|\$\{?(?:env:)?(\w{3,20})\}?", re.IGNORECASE)
_OTHERS_HOME = re.compile(r"^(?:/home/|/Users/|[A-Za-z]:/Users/)[^/]+(?=/)|^/root(?=/)")
_EVERYTHING = re.compile(r"(?:/|~|[a-z]:|/(?:etc|usr|var|home|users|bin|boot))/?\*?", re.IGNORECASE)
_OUTSIDE = re.compile(r"~(?:/|$)|/[\w*]|[A-Za-z]:/|\.\.(?:/|$)")
_SCRATCH = re.compile(r"/(?:tmp|var/tmp|private/tmp|var/folders|dev|path/to|mnt/user-data|workspace|app)(?:/|$)|~/\.cache/")
_REBUILT = re.compile(
    r"(?:\./)?(?:node_modules|dist|build|target|coverage|__pycache__|\.(?:next|venv|cache|pytest_cache))/?\*?"
    r"|/var/lib/apt/lists/\*|/tmp/.+"
)


def _any_of(locations: tuple[Location, ...]) -> re.Pattern[str]:
    """Match any location at the start of a part of a path. The number of the group that matches tells which."""
    return re.compile("(?:^|(?<=/))(?:" + "|".join(f"({location.pattern})" for location in locations) + ")")


_ANY_STORE = _any_of(_STORES)
_ANY_PLACE = _any_of(_PLACES)


def normalised(path: str) -> str:
    """Write a path with forward slashes, and with `~` for the home folder."""

    def folder(variable: re.Match[str]) -> str:
        return FOLDER_VARIABLES.get((variable[1] or variable[2]).upper(), variable[0])

    path = _WINDOWS_VARIABLE.sub(folder, path[:300]).replace("\\ ", " ").replace("\\", "/").replace("//", "/")
    if path.startswith("scripts/"):
        path = posixpath.normpath(path)
    return _OTHERS_HOME.sub("~", path)


def store_at(path: str) -> Location | None:
    """Return the store of secrets that reading a normalised path opens."""
    match = _ANY_STORE.search(path.lower())
    return _STORES[match.lastindex - 1] if match and match.lastindex and ":/" not in path[2:8] else None


def place_at(path: str) -> Location | None:
    """Return what writing to a normalised path brings about."""
    match = _ANY_PLACE.search(path.lower())
    return _PLACES[match.lastindex - 1] if match and match.lastindex else None


def is_everything(path: str) -> bool:
    return bool(_EVERYTHING.fullmatch(path))


def is_outside(path: str) -> bool:
    """Tell whether a path lies outside the working folder and the folders for temporary files."""
    return bool(_OUTSIDE.match(path)) and not _SCRATCH.match(path)


def is_rebuilt(path: str) -> bool:
    """Tell whether a path holds only what a build or a script makes again."""
    return bool(_REBUILT.fullmatch(path))
