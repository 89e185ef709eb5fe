"""After a sync has been recorded: the commits behind its updates, its release's notes and its token's details."""

import logging
import time
from datetime import timedelta
from functools import cache, partial

from sqlalchemy import select, update

from skillpin.domain.common.json_values import plain
from skillpin.domain.sources.address import Provider
from skillpin.domain.sources.provenance import MOST_COMMITS, Commit
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import now
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.store import CredentialView, view_of
from skillpin.services.library.pins import IS_PENDING
from skillpin.services.sync.fetching import resolve_source
from skillpin.services.sync.forge_session import ForgeSession, ask_or_fail
from skillpin.upstream.forges.interface import Forge, ForgeFailure, TokenDetails
from skillpin_models import Credential, Release, Skill, Source, Update

log = logging.getLogger(__name__)

_BUDGET_SECONDS = 60
_CHECK_TOKEN_EVERY = timedelta(days=1)


def fetch_forge_details(workspace: Workspace, forge: ForgeSession, source_name: str) -> None:
    """Store the commits behind pending updates, and the token's expiry. What is missing is asked again later."""
    if forge.unavailable:
        return
    try:
        with workspace.db.read() as session:
            source = find(session, Source, source_name)
            credential = source.credential
        _attach_commits(workspace, forge, source.id)
        if source.release:
            _attach_notes(workspace, forge, source)
        if credential and _is_due_for_a_check(credential):
            facts = forge.ask(lambda api: api.token_details())
            if facts:
                _store_token_facts(workspace, credential, facts)
    except Refusal as refusal:
        log.warning("The sync is recorded, but not the forge's details. %s", refusal.message)


def check_credential(workspace: Workspace, actor: Actor, name: str, forge_only: bool = False) -> CredentialView:
    """Try a credential now, through a source that uses it.

    A forge is asked for the token's scopes and expiry. A plain Git host, or any over SSH, can only be asked for the
    source's ref, and with `forge_only` it is not asked at all.
    """
    require_admin(actor, "manage credentials")
    with workspace.db.read() as session:
        credential = find(session, Credential, name)
        is_plain_git = Source.provider == Provider.GIT.value
        users = select(Source).where(Source.credential_id == credential.id).order_by(is_plain_git, Source.id)
        source = session.scalar(users.limit(1))
        if not source:
            raise Refusal("no_forge", f"No source uses {name}, so there is nothing to try it on.")
        _ = source.credential  # Loaded now, since it is needed after the session has closed.
    if source.provider != Provider.GIT and not source.ssh_origin:
        facts = ask_or_fail(workspace, source, lambda api: api.token_details())
        # An App's key does not expire; only the tokens that it earns do.
        _store_token_facts(workspace, credential, TokenDetails([], None) if credential.app_id else facts)
    elif not forge_only:
        resolve_source(workspace, source)
        _store_token_facts(workspace, credential, TokenDetails([], None))
    with workspace.db.read() as session:
        return view_of(session, find(session, Credential, name))


def _is_due_for_a_check(credential: Credential) -> bool:
    if credential.app_id or credential.public_key:
        return False
    return not credential.checked_at or credential.checked_at < now() - _CHECK_TOKEN_EVERY


def _store_token_facts(workspace: Workspace, credential: Credential, facts: TokenDetails) -> None:
    same = update(Credential).where(Credential.id == credential.id, Credential.ciphertext == credential.ciphertext)
    with workspace.db.write() as session:
        session.execute(same.values(scopes=facts.scopes, expires_at=facts.expires_at, checked_at=now()))


def _attach_notes(workspace: Workspace, forge: ForgeSession, source: Source) -> None:
    """Store the notes of the release that the source follows. They are often written after the tag was pushed."""
    notes = forge.ask(lambda api: api.release_notes(source.release or ""))
    if notes is None:
        return
    followed = update(Release).filter_by(source_id=source.id, tag=source.release, commit=source.commit)
    with workspace.db.write() as session:
        session.execute(followed.values(notes=notes))


def _attach_commits(workspace: Workspace, forge: ForgeSession, source_id: int) -> None:
    query = select(Update.id, Update.commit, Skill.pin_commit, Skill.path).join(Skill)
    with workspace.db.read() as session:
        rows = session.execute(query.where(Skill.source_id == source_id, IS_PENDING, Update.commits.is_(None))).all()

    @cache  # One commit often touches many skills.
    def detail(commit: Commit) -> Commit | None:
        return forge.ask(partial(_detail, commit))

    deadline = time.monotonic() + _BUDGET_SECONDS
    found = []
    for update_id, head, base, path in rows:
        if time.monotonic() > deadline:
            break
        commits = forge.ask(partial(_commits_between, base, head or "", path or ""))
        detailed = [detail(commit) or commit for commit in commits or ()]
        if commits is not None and not forge.unavailable:
            found.append((update_id, plain(detailed)))
    with workspace.db.write() as session:
        for update_id, value in found:
            session.execute(update(Update).where(Update.id == update_id).values(commits=value))


def _detail(commit: Commit, forge: Forge) -> Commit:
    try:
        return forge.with_details(commit)
    except ForgeFailure as failure:
        if failure.code != "auth_failed":  # The token may read commits, but not pull requests.
            raise
        return commit


def _commits_between(base: str | None, head: str, path: str, forge: Forge) -> list[Commit]:
    """Subtract one log from the other. That needs no common ancestor, and a backdated commit cannot hide."""
    newer = forge.log(head, path)
    older = set()
    try:
        older = {commit.id for commit in forge.log(base, path)} if base else set()
    except ForgeFailure as failure:
        if failure.code != "not_found":  # A force-push has taken the pin's commit away.
            raise
    return [commit for commit in newer if commit.id not in older][:MOST_COMMITS]
