"""Settings, read from `SKILLPIN_*` variables and checked before anything runs."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from skillpin import redaction
from skillpin.domain.common.decoding import decode
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.redis_address import RedisAddress, parse_redis_address
from skillpin.domain.common.roles import Role
from skillpin.domain.common.units import parse_duration, parse_size
from skillpin.errors import Refusal

SHORTEST_KEY = 16
DEFAULT_PORT = 8470
_LOGINS_FILE = "skillpin-logins.json"


@dataclass(frozen=True)
class Settings:
    """The settings of one process. Unless it says otherwise, a field comes from `SKILLPIN_` and its name."""

    home: Path
    names_library: bool = False
    """Whether a variable gives the home or the database."""
    logins_file: Path = Path(_LOGINS_FILE)
    """In the user's own data folder, since several users may share a home."""
    login: str | None = None
    machine: str | None = None
    report: bool = True
    database_url: str | None = field(default=None, repr=False)
    redis_url: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)
    old_secret_key: str | None = field(default=None, repr=False)
    allow_http: bool = False
    ca_file: Path | None = None
    http_timeout: int = 30
    git_timeout: int = 300
    git_memory: int = 1 << 30
    lease: int = 30
    concurrency: int = 4
    host_concurrency: int | None = None
    shutdown_grace: int = 10
    keep_jobs: int = 7 * 86_400
    keep_snapshots: int = 7 * 86_400
    max_snapshots: int = 100_000
    keep_machines: int = 30 * 86_400
    max_machines: int = 10_000
    max_notes: int = 1000
    keep_revisions: int | None = None
    public_url: str | None = None
    max_webhook_bytes: int = 25 << 20
    max_body_bytes: int = 2 << 20
    max_in_flight_bytes: int = 64 << 20
    max_connections: int = 500
    request_timeout: int = 30
    passwords: bool = True
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = field(default=None, repr=False)
    oidc_scopes: tuple[str, ...] = ("openid", "profile", "email")
    oidc_groups_claim: str = "groups"
    oidc_admin_groups: tuple[str, ...] = ()
    oidc_editor_groups: tuple[str, ...] = ()
    oidc_member_groups: tuple[str, ...] = ()
    oidc_max_age: int = 7 * 86_400
    embedding_model: str | None = None
    embedding_url: str | None = None
    embedding_key: str | None = field(default=None, repr=False)
    log_level: str = "INFO"
    log_format: str = "TEXT"
    limits: Limits = field(default_factory=Limits)

    @property
    def cache(self) -> Path:
        """The folder that holds fetched repositories."""
        return self.home / "cache"

    @property
    def has_local_library(self) -> bool:
        """Whether a variable names a library, or the default home holds one."""
        return self.names_library or os.path.exists(self.home / "skillpin.db")

    @property
    def redis(self) -> RedisAddress | None:
        """Where Redis is and how to connect to it, or None if the queue is in memory."""
        if not self.redis_url:
            return None
        return parse_redis_address(self.redis_url, str(self.ca_file) if self.ca_file else None)

    @property
    def key_file(self) -> Path:
        """The file that holds the encryption key, unless a variable gives it."""
        return self.home / "secret.key"


def _path(text: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(text)))


def _existing_file(text: str) -> Path:
    if not _path(text).is_file():
        raise ValueError(f"there is no file {text}")
    return _path(text)


def _database_url(text: str) -> str:
    redaction.register_password(text)
    url = re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", text)
    if not re.match(r"postgresql\+psycopg://|sqlite:///(?!:memory:).", url):
        raise ValueError("use postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE")
    return url


def _redis_url(text: str) -> str:
    for path in parse_redis_address(text).files:
        _existing_file(path)
    return text


def _public_url(text: str) -> str:
    if not _is_url(text, "http", "https"):
        raise ValueError(
            "give the address at which people and forges reach `serve`, such as https://skillpin.example.com"
        )
    return text.rstrip("/")


def _issuer(text: str) -> str:
    if not _is_url(text, "http", "https") or re.search(r"[?#\s]|//[^/]*@", text):
        raise ValueError("give the provider's issuer, such as https://id.example.com, without a login or a query")
    return text.removesuffix("/.well-known/openid-configuration")


def _client_secret(text: str) -> str:
    redaction.register(text, lasting=True)
    return text


def _embedding_url(text: str) -> str:
    if not _is_url(text, "http", "https") or not text.isascii() or re.search(r"[?#\s]|//[^/]*@", text):
        raise ValueError("give the API's address, such as http://localhost:11434/v1, without a login or a query")
    return text.rstrip("/").removesuffix("/embeddings")


def _api_key(text: str) -> str:
    redaction.register(text, lasting=True)
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("give the key alone, which is one word in ASCII")
    return text


def _scopes(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def _groups(text: str) -> tuple[str, ...]:
    return tuple(group.strip() for group in text.split(",") if group.strip())


def _is_url(text: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _key(text: str) -> str:
    redaction.register(text, lasting=True)
    if len(text) < SHORTEST_KEY:
        raise ValueError(f"it needs {SHORTEST_KEY} characters or more; `openssl rand -hex 32` makes one")
    return text


def _boolean(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError(f"{text!r} is neither true nor false")
    return text.lower() in ("1", "true", "yes", "on")


def _positive_integer(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]*", text):
        raise ValueError(f"{text!r} is not a whole number above 0")
    return int(text)


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{text!r} is not one of {', '.join(choices)}")
        return text.upper()

    return parse


_LIMITS = {limit.name: parse_size if limit.name.endswith("_bytes") else _positive_integer for limit in fields(Limits)}
_PARSERS: dict[str, Callable[[str], Any]] = {
    "home": _path,
    "login": str,
    "machine": str,
    "report": _boolean,
    "database_url": _database_url,
    "redis_url": _redis_url,
    "secret_key": _key,
    "old_secret_key": _key,
    "allow_http": _boolean,
    "ca_file": _existing_file,
    "http_timeout": parse_duration,
    "git_timeout": parse_duration,
    "git_memory": parse_size,
    "lease": parse_duration,
    "concurrency": _positive_integer,
    "host_concurrency": _positive_integer,
    "shutdown_grace": parse_duration,
    "keep_jobs": parse_duration,
    "keep_snapshots": parse_duration,
    "max_snapshots": _positive_integer,
    "keep_machines": parse_duration,
    "max_machines": _positive_integer,
    "max_notes": _positive_integer,
    "keep_revisions": parse_duration,
    "public_url": _public_url,
    "max_webhook_bytes": parse_size,
    "max_body_bytes": parse_size,
    "max_in_flight_bytes": parse_size,
    "max_connections": _positive_integer,
    "request_timeout": parse_duration,
    "passwords": _boolean,
    "oidc_issuer": _issuer,
    "oidc_client_id": str,
    "oidc_client_secret": _client_secret,
    "oidc_scopes": _scopes,
    "oidc_groups_claim": str,
    "oidc_admin_groups": _groups,
    "oidc_editor_groups": _groups,
    "oidc_member_groups": _groups,
    "oidc_max_age": parse_duration,
    "embedding_model": str,
    "embedding_url": _embedding_url,
    "embedding_key": _api_key,
    "log_level": _one_of("debug", "info", "warning", "error"),
    "log_format": _one_of("text", "json"),
    **_LIMITS,
}
_SECRETS = {"database_url", "redis_url", "secret_key", "old_secret_key", "oidc_client_secret", "embedding_key"}
VARIABLES = {name: f"SKILLPIN_{name.upper()}" for name in _PARSERS}


def _read(environ: Mapping[str, str], name: str) -> str:
    """Return a setting's text from its variable or, for a secret, from the file that `*_FILE` names."""
    variable = VARIABLES[name]
    text = environ.get(variable, "").strip()
    file = environ.get(f"{variable}_FILE") if name in _SECRETS else None
    if not file:
        return text
    if text:
        raise ValueError(f"{variable}_FILE is set too; keep one of the two")
    try:
        text = decode(_path(file).read_bytes()).text.strip()
    except OSError as error:
        raise ValueError(f"{variable}_FILE cannot be read as text ({error})") from None
    if not text:
        raise ValueError(f"{variable}_FILE names an empty file")
    return text


def _single_sign_on_faults(values: Mapping[str, Any]) -> list[str]:
    """Name what single sign-on lacks, given the settings that are set."""
    if "oidc_issuer" not in values:
        if values.get("passwords", True):
            return []
        return ["SKILLPIN_PASSWORDS: nobody could sign in. Set SKILLPIN_OIDC_ISSUER too, or leave passwords on."]
    faults = [
        f"{VARIABLES[name]}: single sign-on needs it."
        for name in ("oidc_client_id", "public_url")
        if name not in values
    ]
    if not any(values.get(f"oidc_{role}_groups") for role in Role):
        faults.append(
            "SKILLPIN_OIDC_MEMBER_GROUPS: name the groups that may sign in, or give * for everyone whom the "
            "provider knows."
        )
    return faults


def _embedding_faults(values: Mapping[str, Any]) -> list[str]:
    if "embedding_url" in values and "embedding_model" not in values:
        return ["SKILLPIN_EMBEDDING_MODEL: name the model that SKILLPIN_EMBEDDING_URL is to run."]
    return []


def load_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    """Read every setting, and name all the wrong ones at once."""
    values: dict[str, Any] = {}
    faults = []
    for name, parse in _PARSERS.items():
        try:
            text = _read(environ, name)
            if text:
                values[name] = parse(text)
        except ValueError as error:
            faults.append(f"{VARIABLES[name]}: {error}.")
    faults = faults or _single_sign_on_faults(values) + _embedding_faults(values)
    if faults:
        raise Refusal("invalid_setting", " ".join(faults))
    limits = Limits(**{name: values.pop(name) for name in _LIMITS if name in values})
    names_library = "home" in values or "database_url" in values
    user_data = _path(environ.get("XDG_DATA_HOME") or "~/.local/share")
    values.setdefault("home", user_data / "skillpin")
    return Settings(**values, limits=limits, names_library=names_library, logins_file=user_data / _LOGINS_FILE)
