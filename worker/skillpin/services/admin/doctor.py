"""Checking an installation, and naming the fix for whatever is wrong."""

import re
import socket
import tempfile
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Literal

from sqlalchemy import select, text

from skillpin.domain.common import remedies
from skillpin.domain.common.units import counted
from skillpin.errors import Refusal, Remedy
from skillpin.services.core import presence, schema
from skillpin.services.core.database import make_home
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.expiry import expiry_warnings
from skillpin.settings import Settings
from skillpin_models import SCHEMA_VERSION, Identity, User

_OLDEST_GIT = (2, 39)
_NEED_TABLES = ("key", "credentials", "workers", "scheduler", "sso", "search")
NAMES = ("git", "cache", "database", "migrations", "redis", *_NEED_TABLES)


@dataclass(frozen=True)
class Check:
    """The result of one health check."""

    name: str
    status: Literal["ok", "warning", "failed", "skipped"]
    message: str


class _Warning(Refusal):
    """A problem that is worth fixing, though everything that is running works."""

    def __init__(self, message: str, remedy: Remedy | None = None) -> None:
        super().__init__("warning", message, remedy)


def run_checks(settings: Settings, only: Collection[str] = (), this_machine: bool = False) -> list[Check]:
    """Run the health checks named in `only`, or all of them.

    With `this_machine`, only workers and schedulers that run here count, and their absence is a failure.
    """
    checks: list[Check] = []
    with closing(Workspace(settings)) as workspace:
        probes: dict[str, Callable[[], str]] = {
            "git": partial(_check_git, settings),
            "cache": partial(_check_cache, settings),
            "database": partial(_check_database, workspace),
            "migrations": partial(_check_migrations, workspace),
            "redis": partial(check_redis, settings),
            "key": partial(_check_key, workspace),
            "credentials": partial(_check_credentials, workspace),
            "workers": partial(_check_running, workspace, "worker", this_machine),
            "scheduler": partial(_check_running, workspace, "scheduler", this_machine),
            "sso": partial(_check_single_sign_on, workspace),
            "search": partial(_check_search, workspace),
        }
        wanted = [name for name in NAMES if name in only or not only]
        if not only and not settings.oidc_issuer:
            wanted.remove("sso")
        for name in wanted:
            no_tables = any(c.status == "failed" and c.name in ("database", "migrations") for c in checks)
            if no_tables and name in ("migrations", *_NEED_TABLES):
                checks.append(Check(name, "skipped", "It needs the database."))
            else:
                checks.append(_run(name, probes[name]))
    return checks


def _run(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", probe())
    except Refusal as refusal:
        return Check(name, "warning" if isinstance(refusal, _Warning) else "failed", refusal.message)


def _check_git(settings: Settings) -> str:
    from skillpin.upstream.git.process import GitFailed, GitRunner

    try:
        said = GitRunner(settings.git_timeout).run("version").decode(errors="replace").strip()
    except GitFailed as failed:
        said = str(failed)
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _OLDEST_GIT:
        raise Refusal("git_missing", f"Git says: {said}. Install Git 2.39 or later.")
    return said


def _check_cache(settings: Settings) -> str:
    make_home(settings)
    try:
        settings.cache.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryFile(dir=settings.cache) as probe:
            probe.write(b"probe")
    except OSError as error:
        message = f"{settings.cache} cannot be written: {error.strerror}. Check its permissions and free space."
        raise Refusal("cache_failed", message) from None
    return f"{settings.cache} is writable."


def _check_database(workspace: Workspace) -> str:
    with workspace.db.read() as session:
        session.execute(text("SELECT 1"))
    return f"{workspace.db.shown_url} answers."


def _check_migrations(workspace: Workspace) -> str:
    schema.require_current(workspace.db)
    return f"The tables are at version {SCHEMA_VERSION}."


def check_redis(settings: Settings) -> str:
    """Check that Redis answers and keeps queued messages, and describe its state."""
    if not settings.redis:
        return "Not set, and a single server needs none."
    from skillpin.services.admin.redis_server import redis_info

    policy = redis_info(settings.redis).get("maxmemory_policy", "")
    if policy.startswith("allkeys"):
        raise _Warning(f"Redis may evict queued messages ({policy}). Set its maxmemory-policy to noeviction.")
    return "It answers."


def _check_key(workspace: Workspace) -> str:
    from skillpin.services.credentials.keyring import Keyring, wrong_key
    from skillpin.services.credentials.vault import keys_in_use

    settings = workspace.settings
    ids = Keyring.load(settings).ids
    with workspace.db.read() as session:
        in_use = keys_in_use(session)
    missing = in_use - set(ids)
    if missing:
        raise wrong_key("A stored secret", min(missing))
    if settings.redis_url and not settings.secret_key:
        raise _Warning("Workers that share no disk cannot share secret.key. Give all of them SKILLPIN_SECRET_KEY.")
    if in_use - set(ids[:1]):
        raise _Warning("Some secrets are still under an old key.", remedies.ROTATE_KEY)
    return f"The key {ids[0]} opens every secret." if in_use else "No secret is stored yet."


def _check_credentials(workspace: Workspace) -> str:
    with workspace.db.read() as session:
        warnings = expiry_warnings(session)
        if warnings:
            raise _Warning(" ".join(warnings))
    return "None is known to expire soon."


def _check_single_sign_on(workspace: Workspace) -> str:
    settings = workspace.settings
    if not settings.oidc_issuer:
        return "Not set, so users sign in with passwords."
    from skillpin.services.accounts.sso import flow

    flow.find_provider(workspace).check()
    linked = select(Identity.user_id).filter_by(issuer=settings.oidc_issuer)
    query = select(User.name).where(User.id.not_in(linked)).order_by(User.key)
    if settings.passwords:
        query = query.join(Identity)  # Those of a former issuer have no password either.
    with workspace.db.read() as session:
        locked_out = session.scalars(query).all()
    if locked_out:
        raise _Warning(
            f"{counted(len(locked_out), 'user')}, such as {locked_out[0]}, cannot sign in until linked to "
            f"{settings.oidc_issuer}.",
            remedies.RESET_EACH_USER,
        )
    return f"{settings.oidc_issuer} answers. It must allow the redirect URI {flow.redirect_uri(settings)}"


def _check_search(workspace: Workspace) -> str:
    model = workspace.settings.embedding_model
    if not model:
        return "By words only. The extra `semantic` and SKILLPIN_EMBEDDING_MODEL add search by meaning."
    from skillpin.services.search.meaning.upkeep import count_lacking
    from skillpin.upstream.embeddings.interface import ModelUnavailable

    try:
        lacking = count_lacking(workspace)
    except ModelUnavailable as failure:
        raise _Warning(f"By words only. {failure.message}") from None
    if lacking:
        raise _Warning(
            f"{model} works, with {counted(lacking, 'revision')} still to embed, so search may be by words only. "
            "A worker embeds them, and so does a search at the command line."
        )
    return f"By words and by meaning, with {model}."


def _check_running(workspace: Workspace, role: presence.Role, this_machine: bool) -> str:
    with workspace.db.read() as session:
        found = [p for p in presence.alive(session, role) if not this_machine or p.machine == socket.gethostname()]
    if found:
        slots = f", with {counted(sum(p.slots for p in found), 'slot')}" if role == "worker" else ""
        return f"{len(found)} running{slots}."
    scaled_out = bool(workspace.settings.redis_url)
    cause = f"No {role} is running."
    remedy = remedies.START_PROCESS.about(role=role) if scaled_out else remedies.START_SERVER
    if scaled_out or this_machine:
        raise Refusal(f"no_{role}", cause, remedy)
    raise _Warning(cause, remedy)
