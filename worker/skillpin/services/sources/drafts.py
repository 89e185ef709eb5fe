"""A source as it would be with a person's options applied, before anything is stored."""

import os
from copy import deepcopy
from dataclasses import dataclass, replace
from urllib.parse import quote

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.names import check_names, clean_prefix
from skillpin.domain.review.policy import Policy
from skillpin.domain.skill.scope import Scope, clean_path
from skillpin.domain.sources.address import Address, Login, Provider, is_local_path, parse_address
from skillpin.domain.sources.allowed import place_of
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.domain.sources.feed_address import FOLDERS_WITHIN_SKILLS, is_feed
from skillpin.domain.sources.former_settings import DEFAULT_INTERVAL, DEFAULTS
from skillpin.domain.sources.refs import clean_ref
from skillpin.domain.sources.releases import clean_range, clean_tag_prefix
from skillpin.domain.sources.ssh import SshLogin, clean_fingerprint
from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.addresses import address_of, releases_of
from skillpin.services.core.lookup import clean_label, find, is_taken
from skillpin.services.core.user_names import owner_named
from skillpin.services.core.workspace import Progress, Workspace
from skillpin.services.credentials import store
from skillpin.services.credentials.logins import login_for, ssh_login_for
from skillpin.services.policy.store import policy_in_force
from skillpin.services.sources.former import former_source
from skillpin.services.sources.options import SourceOptions, parse_cooldown, parse_interval, parse_reviewers
from skillpin.services.sources.ssh import pin_host_key, use_ssh
from skillpin.services.sync.origins import require_allowed
from skillpin.upstream.git.resolve import ResolvedRef, resolve
from skillpin_models import Credential, Source

SCAN_SETTINGS = (
    "url",
    "repository",
    "host",
    "provider",
    "base_url",
    "ssh_origin",
    "host_key",
    "ref",
    "release_range",
    "tag_prefix",
    "prereleases",
    "subpath",
    "prefix",
    "include",
    "exclude",
    "allow_large",
    "codeowners",
)
_SIGN_OFF_SETTINGS = ("reviewers", "danger_reviewers", "self_review")
SETTINGS = (
    *SCAN_SETTINGS,
    "name",
    "owner",
    "interval_seconds",
    "required_checks",
    "cooldown_seconds",
    "first_import",
    *_SIGN_OFF_SETTINGS,
)


@dataclass
class Draft:
    """A source with a person's options applied, and the login that it would use."""

    source: Source
    """This row is never added to a session. Its ref, subpath and address are final only after `resolve`."""
    address: Address
    options: SourceOptions
    new_login: Login | DeployKey | None = None
    credential: Credential | None = None
    """The stored credential to use, if any."""
    is_new_repository: bool = True
    wanted_host_key: str | None = None
    """The fingerprint that the person gave."""

    def resolve(self, workspace: Workspace, progress: Progress) -> ResolvedRef:
        """Ask the repository for its commit, and settle the address, ref and subpath by its answer."""
        progress("resolving")
        pin_host_key(workspace.settings, self.source, self.wanted_host_key)
        login = self._login(workspace)
        self.source.credential_id = self.credential.id if self.credential else None
        ref = releases_of(self.source) or self.source.ref
        head = resolve(workspace.http, workspace.settings, self.address, login, ref)
        if self.is_new_repository:
            with workspace.db.read() as session:
                require_allowed(policy_in_force(session), [head.address.url, head.url])
        # An ambiguous address may have turned out to mean another repository than its likeliest one.
        self.source.url = head.address.url
        self.source.repository = head.address.key
        if not self.source.id and self.options.name is None:
            self.source.name = head.address.default_source_name
        self.source.ref = head.choice.ref
        if self.options.subpath is None and (self.address.browsed or head.choice.subpath):
            self.source.subpath = clean_path(head.choice.subpath)
        return head

    def _login(self, workspace: Workspace) -> Login | SshLogin | None:
        stored = login_for(workspace, self.credential, self.address, self.source.base_url)
        if isinstance(self.new_login, Login):
            return stored or self.new_login
        return stored or ssh_login_for(workspace, self.source, self.credential or self.new_login)

    def duplicate(self, session: Session) -> Source | None:
        """Return another source with the same repository, ref and subpath."""
        same = {column: getattr(self.source, column) for column in ("repository", "ref", "subpath")}
        return session.scalar(select(Source).filter_by(**same).where(Source.id != (self.source.id or 0)))

    def require_unique(self, session: Session) -> None:
        """Refuse a source that is connected already, or a name that another source has."""
        duplicate = self.duplicate(session)
        if duplicate:
            raise Refusal(
                "already_connected",
                f"That repository, ref and subpath are connected already, as {duplicate.name}.",
                remedies.SYNC_OR_EDIT.about(source=duplicate.name),
            )
        name = self.source.name
        # A new source that was given no name takes a free one.
        must_be_free = self.options.name or self.source.id
        name_holder = session.scalar(select(Source.id).where(Source.name == name)) if must_be_free else None
        if name_holder not in (None, self.source.id):
            raise Refusal("name_taken", f"A source is named {name} already.", remedies.RENAME_SOURCE)

    def store_credential(self, session: Session, workspace: Workspace, actor: Actor, name: str) -> Credential | None:
        """Return the credential to use, and store it first if it is new. `name` is the fallback for its name."""
        if self.credential:
            return find(session, Credential, self.credential.name)
        if not self.new_login:
            return None
        chosen = self.options.credential
        return store.create(
            session, workspace.settings, actor, self.new_login, self.address.host, chosen or name, bool(chosen)
        )


def make_draft(
    session: Session,
    workspace: Workspace,
    actor: Actor,
    options: SourceOptions,
    old: Source | None,
    policy: Policy | None = None,
) -> Draft:
    """Apply `options` to a copy of `old`, or to the defaults for a new source. Nothing is stored.

    `policy` is for a plan that sets another policy first.
    """
    require_admin(actor, "preview, connect or edit a source")
    address = address_given(actor, options, old)
    source = _with_defaults(address)
    if old:
        copy_settings(old, source, ("id", *SETTINGS))
        _reset(options, address, source)
    if address.browsed:
        source.ref = ""
    if address.ref:
        source.ref = clean_ref(address.ref)
    if address.subpath:
        source.subpath = clean_path(address.subpath)
    source.url = address.url
    source.repository = address.key
    source.provider = address.provider.value
    source.host = address.host
    if options.restore:
        _restore_settings(session, actor, options, source)
    _apply_settings(options, source)
    _apply_gates(options, source)
    if options.owner is not None and options.owner != source.owner:
        source.owner = owner_named(session, actor, options.owner)
    if source.base_url and not address.url.startswith(f"{source.base_url}/"):
        cause = f"The forge's base address must be the beginning of the repository's address, {address.url}."
        raise UsageError(cause, remedies.CORRECT_BASE_URL)
    draft = Draft(source, address, options, _new_login(options, address))
    if old and not options.confirm_repository and address_of(old).url.lower() == address.url.lower():
        draft.is_new_repository = False
        source.forge_id = old.forge_id
        source.replaced = old.replaced
    if draft.is_new_repository:
        draft.address = _allowed_readings(policy or policy_in_force(session), address)
    _choose_credential(session, workspace, draft, old)
    _choose_protocol(session, draft, old)
    return draft


def copy_settings(origin: Source, target: Source, columns: tuple[str, ...]) -> None:
    """Copy these columns from one source to another."""
    for column in columns:
        setattr(target, column, getattr(origin, column))


def _with_defaults(address: Address) -> Source:
    source = Source(subpath="", release_range="", tag_prefix="", prereleases=False, **deepcopy(dict(DEFAULTS)))
    source.name = address.default_source_name
    if is_feed(address.url):
        source.exclude = [FOLDERS_WITHIN_SKILLS]
    return source


def address_given(actor: Actor, options: SourceOptions, old: Source | None) -> Address:
    """Return the address that the options give, or else that of `old`. Only the operator may give a local one."""
    if old and options.url is None:
        present = address_of(old)
        return Address(present.scheme, present.host, present.path, options.provider or present.provider)
    text = (options.url or "").strip()
    if text and is_local_path(text):
        _require_operator(actor)
        text = "file://" + quote(os.fsencode(os.path.realpath(os.path.expanduser(text))))
    address = parse_address(text, options.provider)
    if old and not options.provider and address.host == address_of(old).host:
        address = parse_address(text, Provider(old.provider))
    if address.is_local:
        _require_operator(actor)
    return address


def _allowed_readings(policy: Policy, address: Address) -> Address:
    """Keep those meanings of an address that the policy allows, so that no other repository is even asked."""
    readings = [each for each in (address, *address.other_readings) if policy.sources.allows(place_of(each.url))]
    if not readings:
        require_allowed(policy, [address.url])
    return replace(readings[0], other_readings=tuple(readings[1:]))


def _new_login(options: SourceOptions, address: Address) -> Login | DeployKey | None:
    """Return the login that was given with the options or in the address. A user name may come from either."""
    if not options.login:
        return address.login
    if isinstance(options.login, DeployKey):
        return options.login
    return Login(options.login.token, options.login.username or address.username)


def _require_operator(actor: Actor) -> None:
    if not actor.operator:
        message = "That is a local path, which only the command line can connect. Write https://HOST/OWNER/REPO."
        raise Refusal("invalid_address", message)


def _restore_settings(session: Session, actor: Actor, options: SourceOptions, source: Source) -> None:
    """Give `source` the settings that its repository had before it was disconnected."""
    _apply_settings(options, source)  # The ref and the subpath choose among several former sources.
    former = former_source(session, source)
    if not former:
        message = f"{source.url} has no former settings, which only a disconnect leaves. Go on without restoring them."
        raise Refusal("nothing_to_restore", message)
    for name, value in former.settings.items():
        if name != "owner":
            setattr(source, name, value)
        elif options.owner is None:
            source.owner = owner_named(session, actor, value)


def _reset(options: SourceOptions, address: Address, source: Source) -> None:
    """Put the settings that the person cleared back to their defaults. An empty ref is chosen when it is resolved."""
    if "ref" in options.reset:
        source.ref = ""
    if "name" in options.reset:
        source.name = address.default_source_name
    if "interval" in options.reset:
        source.interval_seconds = DEFAULT_INTERVAL


def _apply_ref_or_releases(options: SourceOptions, source: Source) -> None:
    """Set what the source follows. A ref replaces releases and the reverse. With neither, it is the default branch."""
    if options.ref and options.release:
        raise UsageError("A source follows either a ref or releases. Give only one of the two.")
    if options.release is not None:
        release_range = clean_range(options.release)
        if source.release_range and not release_range:
            source.ref = ""
        source.release_range = release_range
    if options.ref or (options.ref is not None and not source.release_range):
        source.ref = clean_ref(options.ref)
        source.release_range = ""
    if options.tag_prefix is not None:
        source.tag_prefix = clean_tag_prefix(options.tag_prefix)
    if options.prereleases is not None:
        source.prereleases = options.prereleases
    releases = releases_of(source)
    if releases:
        source.ref = releases.label
    elif options.tag_prefix or options.prereleases:
        raise UsageError("A tag prefix and pre-releases need a range of releases.", remedies.GIVE_RELEASE)
    else:
        source.tag_prefix = ""
        source.prereleases = False


def _apply_settings(options: SourceOptions, source: Source) -> None:
    _apply_ref_or_releases(options, source)
    if options.subpath is not None:
        source.subpath = clean_path(options.subpath)
    if options.prefix is not None:
        source.prefix = clean_prefix(options.prefix)
    if options.base_url is not None:
        source.base_url = options.base_url.strip().rstrip("/") or None
    if options.name is not None:
        source.name = clean_label(options.name, "a source")
    if options.include is not None:
        source.include = [glob for glob in options.include if glob]
    if options.exclude is not None:
        source.exclude = [glob for glob in options.exclude if glob]
    if options.allow_large is not None:
        source.allow_large = options.allow_large
    if options.codeowners is not None:
        source.codeowners = options.codeowners
    if options.interval is not None:
        source.interval_seconds = parse_interval(options.interval)
    Scope(source.subpath, tuple(source.include), tuple(source.exclude))  # Refuses a malformed glob.


def _apply_gates(options: SourceOptions, source: Source) -> None:
    if options.required_checks is not None:
        source.required_checks = check_names(options.required_checks)
    if options.first_import is not None:
        source.first_import = str(options.first_import)
    if options.cooldown is not None:
        source.cooldown_seconds = parse_cooldown(options.cooldown)
    if options.reviewers is not None:
        source.reviewers = parse_reviewers(options.reviewers)
    if options.danger_reviewers is not None:
        source.danger_reviewers = parse_reviewers(options.danger_reviewers)
    if options.self_review is not None:
        source.self_review = options.self_review


def _choose_credential(session: Session, workspace: Workspace, draft: Draft, old: Source | None) -> None:
    name = draft.options.credential
    host = draft.address.host
    if draft.address.is_local and (name or draft.new_login):
        raise Refusal("wrong_host", "A local repository takes no token or key. Leave it out.")
    if name and (not draft.new_login or is_taken(session, Credential, name)):
        draft.credential = find(session, Credential, name)
        store.require_host(draft.credential, host)
        if draft.new_login and not store.holds(workspace.settings, draft.credential, draft.new_login):
            raise Refusal(
                "name_taken",
                f"The credential {name} holds another token.",
                remedies.REPLACE_TOKEN_OR_RENAME.about(credential=name),
            )
    elif name is None and not draft.new_login and old and old.credential and old.credential.host == host:
        draft.credential = old.credential


def _choose_protocol(session: Session, draft: Draft, old: Source | None) -> None:
    """A source is read over SSH exactly if it has a deploy key, whatever the form of its address."""
    wanted = (draft.options.host_key or "").strip()
    if isinstance(draft.new_login, DeployKey) or (draft.credential and draft.credential.public_key):
        use_ssh(session, draft.source, draft.address, old)
        draft.wanted_host_key = clean_fingerprint(wanted) if wanted else None
    elif wanted:
        raise UsageError("A host key is for SSH, which needs a deploy key.", remedies.GIVE_DEPLOY_KEY)
    else:
        draft.source.ssh_origin = None
        draft.source.host_key = None
