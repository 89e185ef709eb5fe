"""Planning the sources of a settings file, from the database alone. Only the steps ask a repository."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import joinedload

from skillpin.domain.review.policy import Policy
from skillpin.domain.sources.address import Address, is_local_path, without_login
from skillpin.domain.sources.feed_address import is_feed
from skillpin.domain.sync.jobs import OPEN_STATES, JobKind
from skillpin.errors import Refusal
from skillpin.services.admin.config import secrets
from skillpin.services.admin.config.description import SourceEntry
from skillpin.services.admin.config.plan import REASON, Change, Plan, Step, differences
from skillpin.services.admin.config.present import SOURCE_DEFAULTS, describe_source
from skillpin.services.core.access import Actor
from skillpin.services.core.addresses import address_of
from skillpin.services.core.lookup import clean_label
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.rows import JobView, view_of
from skillpin.services.jobs.source_jobs import edit_or_queue, queue_preview_or_connect
from skillpin.services.sources import connect, edit, manage
from skillpin.services.sources.drafts import SCAN_SETTINGS, Draft, address_given, make_draft
from skillpin.services.sources.options import SourceOptions, all_settings
from skillpin.services.sources.prefixes import describe_renames, new_names
from skillpin_models import Job, Source

_KEYS = [setting.name for setting in all_settings() if setting.name != "name"]


def plan_sources(plan: Plan, policy: Policy, variables: Mapping[str, str] | None, queue: bool) -> None:
    """Plan the sources under the policy that will be in force. With `queue`, a worker asks the repositories."""
    listed = plan.file.settings.sources
    rows = plan.session.scalars(select(Source).options(joinedload(Source.credential)))
    planner = _Planner(plan, policy, secrets.Secrets(plan, variables), queue, {row.name: row for row in rows})
    planner.unlisted = {_place(row): row for name, row in planner.rows.items() if name not in (listed or ())}
    for name, entry in (listed or {}).items():
        planner.add(name, entry)
    plan.steps += planner.connects  # After the edits, one of which may make way for a new source.
    others = [name for name in plan.present.sources if name not in plan.renamed_sources]
    plan.settle_names("source", listed, others, partial(manage.disconnect, plan.workspace, plan.actor, reason=REASON))


def _place(source: Source) -> tuple[str, str, str]:
    """Return what no two sources share. The default branch, which only the repository knows, is taken to be main."""
    return source.repository, source.ref or "main", source.subpath


@dataclass
class _Planner:
    plan: Plan
    policy: Policy
    secrets: secrets.Secrets
    queue: bool
    rows: dict[str, Source]
    unlisted: dict[tuple[str, str, str], Source] = field(default_factory=dict)
    """The sources whose names the file lacks, by their places."""
    places: dict[tuple[str, str, str], str] = field(default_factory=dict)
    connects: list[Step] = field(default_factory=list)

    def add(self, name: str, entry: SourceEntry) -> None:
        """Plan one source. If its name is new, but an unlisted source follows the same, that one is renamed."""
        with self.plan.file.checking("sources", name):
            clean_label(name, "a source")
        old = self.rows.get(name)
        address = self._address(name, entry, old)
        options = SourceOptions(**{key: getattr(entry, key) for key in _KEYS}, name=name)
        options = replace(options, ref=options.ref or None)
        if entry.owner:
            with self.plan.file.checking("sources", name, "owner"):
                options = replace(options, owner=self.plan.person(entry.owner, needs_account=False))
        if not old:
            place_only = replace(options, credential=None, host_key=None)
            old = self.unlisted.pop(_place(self._draft(name, place_only, None).source), None)
        secret = self.secrets.new_secret(name, entry, address.host, old.credential if old else None)
        if not entry.credential:
            options = replace(options, login=secret)
        if old:
            options = self._for_edit(name, entry, options, address, old)
        draft = self._draft(name, options, old)
        other = self.places.setdefault((*_place(draft.source)[:2], draft.address.browsed or draft.source.subpath), name)
        if other != name:
            raise self.plan.file.mistake(("sources", name), f"{other} has the same repository, ref and subpath.")
        details = self._details(entry, options, draft, old)
        if not old:
            self._add_connect(name, options, details)
        elif details:
            self._add_edit(name, options, details, edit.SourceEdit(old, draft))

    def _address(self, name: str, entry: SourceEntry, old: Source | None) -> Address:
        path = ("sources", name, "url")
        if old and entry.url == self.plan.present.sources[name].url:
            return address_of(old)
        if is_local_path(entry.url) and not entry.url.startswith("/"):
            message = "write https://HOST/OWNER/REPO, or the whole path of a local repository from its first /."
            raise self.plan.file.mistake(path, message)
        with self.plan.file.checking(*path):
            address = address_given(self.plan.actor, SourceOptions(entry.url, provider=entry.provider), old)
        if address.login:
            message = "this address holds a secret. Take it out, and give `credential` or `token_env`."
            raise self.plan.file.mistake(path, message)
        return address

    def _for_edit(
        self, name: str, entry: SourceEntry, options: SourceOptions, address: Address, old: Source
    ) -> SourceOptions:
        """Return the options that edit a source, without those that would ask its repository to no purpose."""
        present = self.plan.present.sources[old.name]
        reading = _same_repository(address, old)
        options = replace(options, **self._pruned(name, entry, present, address))
        if options.credential == present.credential:
            options = replace(options, credential=None)
        if reading and options.credential is None and not options.login:
            ref = options.ref or reading.ref or None
            subpath = (reading.subpath or None) if options.subpath is None else options.subpath
            options = replace(options, url=None, ref=ref, subpath=subpath)
        return options

    def _pruned(self, name: str, entry: SourceEntry, present: SourceEntry, address: Address) -> dict[str, Any]:
        """Return the defaults of the settings that the file lacks, if they are to be reset."""
        implied = set()
        if entry.token_env or entry.ssh_key_env:
            implied.add("credential")
        if address.browsed or address.subpath:
            implied.add("subpath")
        if entry.ref:
            implied |= {"release", "tag_prefix", "prereleases"}
        if is_feed(address.url):
            implied.add("exclude")
        return {
            key: default
            for key, default in SOURCE_DEFAULTS.items()
            if getattr(entry, key) is None and key not in implied and getattr(present, key) != default
            if self.plan.prunes(f"{key} of the source {name}")
        }

    def _draft(self, name: str, options: SourceOptions, old: Source | None) -> Draft:
        """Apply the options as connecting or editing will, and refuse a mistake with the line of its key."""
        # The owner may be a team, and the credential one, that only an earlier step makes.
        options = replace(options, owner=None)
        if options.credential and not self.secrets.stored(options.credential):
            options = replace(options, login=self.secrets.named.get(options.credential))
        attempt = partial(make_draft, self.plan.session, self.plan.workspace, self.plan.actor, policy=self.policy)
        try:
            return attempt(options, old)
        except Refusal as refusal:
            for key in _KEYS:
                try:
                    attempt(replace(SourceOptions(options.url), **{key: getattr(options, key)}), old)
                except Refusal as alone:
                    if alone.cause == refusal.cause:
                        raise self.plan.file.mistake(("sources", name, key), refusal.cause) from None
            raise self.plan.file.mistake(("sources", name), refusal.cause) from None

    def _details(self, entry: SourceEntry, options: SourceOptions, draft: Draft, old: Source | None) -> list[str]:
        """Describe how the source will differ from what it is, or from the defaults if it is new."""
        before = vars(self.plan.present.sources[old.name]) if old else {}
        after = dict(vars(describe_source(manage.view_of_draft(draft.source))))
        for key in ("owner", "credential"):
            given = getattr(options, key)
            after[key] = before.get(key, "") if given is None else given
        after["host_key"] = draft.wanted_host_key or after["host_key"]
        if options.url:
            after["url"] = without_login(options.url)
        if not old:
            after = {key: value for key, value in after.items() if value != SOURCE_DEFAULTS.get(key)}
            after["provider"] = entry.provider
        details = differences(before, after)
        if old and old.name != options.name:
            details.insert(0, f"name: {old.name} -> {options.name}")
        if options.login:
            details.append(secrets.describe(entry, draft.address.host))
        return details

    def _add_connect(self, name: str, options: SourceOptions, details: list[str]) -> None:
        plan = self.plan
        plan.may_bring_skills = True
        run: Callable[[], object] = partial(connect.connect, plan.workspace, plan.actor, options)
        if self.queue:
            run = partial(_queue_connect, plan.workspace, plan.actor, options)
        self.connects.append(Step(Change("source", name, "create", details), run))

    def _add_edit(self, name: str, options: SourceOptions, details: list[str], change: edit.SourceEdit) -> None:
        plan = self.plan
        old = change.old
        with plan.file.checking("sources", name, "prefix"):
            renames = new_names(plan.session, old, change.draft.source.prefix)
        plan.renamed_skills |= renames
        if old.name != name:
            plan.renamed_sources[old.name] = name
        plan.may_bring_skills |= bool(change.changed(SCAN_SETTINGS))
        use_case = edit_or_queue if self.queue else edit.edit
        run = partial(use_case, plan.workspace, plan.actor, old.name, options)
        plan.steps.append(
            Step(Change("source", name, "edit", details, notes=describe_renames(plan.session, renames)), run)
        )


def _queue_connect(workspace: Workspace, actor: Actor, options: SourceOptions) -> JobView:
    """Queue a connect, unless an earlier apply has left one that has not ended."""
    is_open = Job.state.in_(OPEN_STATES)
    with workspace.db.read() as session:
        job = session.scalar(select(Job).filter_by(kind=JobKind.CONNECT, subject=options.name).where(is_open).limit(1))
        if job:
            return view_of(job)
    return queue_preview_or_connect(workspace, actor, JobKind.CONNECT, options)


def _same_repository(address: Address, old: Source) -> Address | None:
    """Return the meaning of an address that is the source as it is connected, if it has one."""
    followed = f"{old.ref}/{old.subpath}".strip("/")
    for reading in (address, *address.other_readings):
        is_same = reading.key == old.repository and reading.browsed.strip("/") in ("", followed)
        if reading.ssh_origin and old.ssh_origin:
            is_same &= reading.ssh_origin == old.ssh_origin
        else:
            is_same &= reading.scheme == address_of(old).scheme
        if is_same:
            return reading
    return None
