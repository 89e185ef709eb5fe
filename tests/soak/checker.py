"""The seven properties, proved with plain SQL and Git. It imports nothing of skillpin, and never reads the jobs."""

import base64
import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import zstandard
from psycopg.rows import namedtuple_row

from tests.soak.truth import History, digest

# Triggers see every change, also one that is undone before anyone looks.
WITNESS = """
CREATE SCHEMA witness;
CREATE TABLE witness.pins (id serial, skill_id bigint, pin text, approved boolean);
CREATE TABLE witness.commits (id serial, source text, commit text);
CREATE FUNCTION witness.pin() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP = 'INSERT' OR (OLD.pin, OLD.approved) <> (NEW.pin, NEW.approved) THEN
        INSERT INTO witness.pins (skill_id, pin, approved) VALUES (NEW.id, NEW.pin, NEW.approved);
    END IF; RETURN NULL; END $$;
CREATE FUNCTION witness.commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO witness.commits (source, commit) VALUES (NEW.name, NEW.commit); RETURN NULL; END $$;
CREATE TRIGGER witness AFTER INSERT OR UPDATE ON skills FOR EACH ROW EXECUTE FUNCTION witness.pin();
CREATE TRIGGER witness AFTER UPDATE ON sources FOR EACH ROW
    WHEN (OLD.commit IS DISTINCT FROM NEW.commit) EXECUTE FUNCTION witness.commit();

CREATE TABLE witness.channel_pins (id serial, skill_id bigint, digest text);
CREATE FUNCTION witness.channel_pin() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO witness.channel_pins (skill_id, digest) VALUES (NEW.skill_id, NEW.digest); RETURN NULL; END $$;
CREATE TRIGGER witness AFTER INSERT OR UPDATE ON channel_pins FOR EACH ROW EXECUTE FUNCTION witness.channel_pin();

CREATE TABLE witness.weakened (name text, before text, after text);
CREATE FUNCTION witness.skill_review() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF NOT NEW.required_checks::jsonb @> OLD.required_checks::jsonb
        OR NEW.source_id IS DISTINCT FROM OLD.source_id
        OR (OLD.owner_id IS NOT NULL AND NEW.owner_id IS DISTINCT FROM OLD.owner_id) THEN
        INSERT INTO witness.weakened VALUES (OLD.name,
            (OLD.source_id, OLD.owner_id, OLD.required_checks), (NEW.source_id, NEW.owner_id, NEW.required_checks));
    END IF; RETURN NULL; END $$;
CREATE FUNCTION witness.source_review() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF NOT NEW.required_checks::jsonb @> OLD.required_checks::jsonb
        OR coalesce(NEW.cooldown_seconds, 0) < OLD.cooldown_seconds THEN
        INSERT INTO witness.weakened VALUES (OLD.name,
            (OLD.required_checks, OLD.cooldown_seconds), (NEW.required_checks, NEW.cooldown_seconds));
    END IF; RETURN NULL; END $$;
CREATE TRIGGER review AFTER UPDATE ON skills FOR EACH ROW EXECUTE FUNCTION witness.skill_review();
CREATE TRIGGER review AFTER UPDATE ON sources FOR EACH ROW EXECUTE FUNCTION witness.source_review();

CREATE TABLE witness.far_times (place text, written timestamptz, at timestamptz);
CREATE FUNCTION witness.times() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO witness.far_times SELECT TG_TABLE_NAME || '.' || name, written, clock_timestamp()
    FROM unnest(TG_ARGV) name, CAST(to_jsonb(NEW) ->> name AS timestamptz) written
    WHERE abs(extract(epoch FROM written - clock_timestamp())) > 86400;
    RETURN NULL; END $$;
CREATE TRIGGER times AFTER INSERT OR UPDATE ON sources FOR EACH ROW
    EXECUTE FUNCTION witness.times('next_sync_at', 'lease_until', 'last_attempt_at');
CREATE TRIGGER times AFTER INSERT OR UPDATE ON jobs FOR EACH ROW
    EXECUTE FUNCTION witness.times('created_at', 'published_at', 'lease_until', 'finished_at');
CREATE TRIGGER times AFTER INSERT OR UPDATE ON processes FOR EACH ROW EXECUTE FUNCTION witness.times('expires_at');
CREATE TRIGGER times AFTER INSERT OR UPDATE ON holds FOR EACH ROW EXECUTE FUNCTION witness.times('until');
CREATE TRIGGER times AFTER INSERT ON revisions FOR EACH ROW EXECUTE FUNCTION witness.times('seen_at');
CREATE TRIGGER times AFTER INSERT ON audit FOR EACH ROW EXECUTE FUNCTION witness.times('at');
"""
_MOVES = {"adopt": "adopt", "approve": "adopt", "rollback": "rollback"}
"""The audit's actions that move a pin, each with the request that causes it."""
_CHANNEL_MOVES = ("promote", "channel.rollback")


@dataclass
class Evidence:
    """What the soak knows without asking skillpin."""

    folder: Path
    operator: str = ""
    repositories: dict = field(default_factory=dict)
    """Paths, by source."""
    acts: list = field(default_factory=list)
    secrets: list = field(default_factory=list)


@dataclass
class _Audited:
    """A skill as its audit entries tell it."""

    name: str = ""
    pins: list = field(default_factory=list)
    channel_pins: list = field(default_factory=list)
    """Those of the one channel, which starts at what the connects imported."""
    rejected: set = field(default_factory=set)
    quarantined: bool = False
    deleted: bool = False


def _rows(db, query):
    return db.cursor(row_factory=namedtuple_row).execute(query).fetchall()


def _digest_of(entry):
    """The revision that an entry is about. That of a channel's move is followed by the channel's name."""
    return entry.before if entry.action == "revoke" else entry.after and entry.after.split()[0]


def _replay_audit(db):
    skills = defaultdict(_Audited)
    for entry in _rows(db, "SELECT * FROM audit WHERE skill_id IS NOT NULL ORDER BY id"):
        skill = skills[entry.skill_id]
        skill.name = entry.skill
        if entry.action in ("import", "arrive", *_MOVES):
            skill.pins.append((entry.after, entry.action != "arrive"))
            skill.rejected.discard(entry.after)
        if entry.action in ("import", *_CHANNEL_MOVES):
            skill.channel_pins.append(_digest_of(entry))
        if entry.action in ("reject", "rollback", "revoke"):
            skill.rejected.add(entry.after if entry.action == "reject" else entry.before)
        if entry.action in ("quarantine", "release"):
            skill.quarantined = entry.action == "quarantine"
        skill.deleted |= entry.action == "delete"
    return skills


def pins_moved_by_people(db, evidence):
    witnessed = defaultdict(list)
    for row in _rows(db, "SELECT * FROM witness.pins ORDER BY id"):
        witnessed[row.skill_id].append((row.pin, row.approved))
    audited = _replay_audit(db)
    for id in witnessed.keys() | audited.keys():
        if witnessed[id] != audited[id].pins:
            yield f"skill {id} had the pins {witnessed[id]}, but the audit tells of {audited[id].pins}"
    asked = {(act.actor, act.action, act.skill, act.digest, act.reason) for act in evidence.acts}
    asked |= {(act.actor, "rollback", act.skill, act.replacement, act.reason) for act in evidence.acts}
    yield from _channel_moved_by_people(db, evidence, audited)
    for entry in _rows(db, "SELECT * FROM audit"):
        request = (entry.actor, _MOVES.get(entry.action), entry.skill, entry.after, entry.reason)
        if (entry.action in _MOVES and request not in asked) or (
            entry.action == "import" and entry.actor != evidence.operator
        ):
            yield f"no person asked for {entry}"


def _channel_moved_by_people(db, evidence, audited):
    witnessed = defaultdict(list)
    for row in _rows(db, "SELECT * FROM witness.channel_pins ORDER BY id"):
        witnessed[row.skill_id].append(row.digest)
    for id in witnessed.keys() | audited.keys():
        if witnessed[id] != audited[id].channel_pins:
            yield f"the channel pinned {witnessed[id]} of skill {id}, but the audit has {audited[id].channel_pins}"
    wanted = {"promote": lambda act: act.digest, "revoke": lambda act: act.replacement}
    asked = {(act.actor, act.reason, wanted[act.action](act)) for act in evidence.acts if act.action in wanted}
    for entry in _rows(db, "SELECT * FROM audit"):
        if entry.action in _CHANNEL_MOVES and (entry.actor, entry.reason, _digest_of(entry)) not in asked:
            yield f"no person asked for {entry}"


def _revocations_held(db):
    """Promise 11, as far as tables show it. The reviewers ask the outlets."""
    revoked = set()
    for entry in _rows(db, "SELECT * FROM audit ORDER BY id"):
        if entry.action == "revoke":
            revoked.add(entry.before)
        elif entry.action in (*_MOVES, *_CHANNEL_MOVES) and _digest_of(entry) in revoked:
            yield f"a revoked revision was pinned by {entry}"
    stored = {row.digest for row in _rows(db, "SELECT digest FROM revocations")}
    if stored != revoked:
        yield f"only the audit or only the revocations have {stored ^ revoked}"


def acts_survived(db, evidence):
    entries = defaultdict(list)
    for entry in _rows(db, "SELECT * FROM audit"):
        entries[entry.reason, _MOVES.get(entry.action, entry.action)].append(entry)
    for act in evidence.acts:
        found = [
            (entry.actor, entry.skill, act.digest and _digest_of(entry)) for entry in entries[act.reason, act.action]
        ]
        once = [(act.actor, act.skill, act.digest)]
        if found not in {"done": [once], "refused": [[]], "unanswered": [once, []]}[act.outcome]:
            yield f"{act} has the audit entries {found}"
    yield from _revocations_held(db)
    rejected = defaultdict(set)
    for row in _rows(db, "SELECT * FROM rejections"):
        rejected[row.skill_id].add(row.digest)
    stored = {
        row.id: ([(row.pin, row.approved)], rejected[row.id], bool(row.quarantined_at))
        for row in _rows(db, "SELECT * FROM skills")
    }
    for id, skill in _replay_audit(db).items():
        expected = None if skill.deleted else (skill.pins[-1:], skill.rejected, skill.quarantined)
        if stored.get(id) != expected:
            yield f"people left {skill.name} as {expected}, but it is {stored.get(id)}"


def revisions_match_digests(db, evidence):
    files = defaultdict(list)
    for row in _rows(db, "SELECT * FROM revision_files JOIN blobs USING (sha256)"):
        content = row.content if row.full_size is None else zstandard.decompress(row.content)
        files[row.digest].append((row.path, row.mode, content))
        if (row.sha256, row.size) != (hashlib.sha256(content).hexdigest(), len(content)):
            yield f"{row.path} of {row.digest} has another hash or size than is stored"
    pushed = set().union(*(History(path).every_digest() for path in evidence.repositories.values()))
    for (stored,) in _rows(db, "SELECT digest FROM revisions"):
        if digest(files[stored]) != stored:
            yield f"the files of {stored} have the digest {digest(files[stored])}"
        if stored not in pushed:
            yield f"no commit ever held {stored}"


def sources_converged(db, evidence):
    histories = {name: History(path) for name, path in evidence.repositories.items()}
    sources = {row.name: (row.commit, row.error_code) for row in _rows(db, "SELECT * FROM sources")}
    recorded = _rows(db, "SELECT * FROM witness.commits ORDER BY id")
    upstream = {}
    for name, history in histories.items():
        upstream |= history.skills(history.head)
        if sources.get(name) != (history.head, None):
            yield f"{name} is at {sources.get(name)}, and upstream at {history.head}"
        for earlier, later in pairwise(row.commit for row in recorded if row.source == name):
            if history.made_at(later) < history.made_at(earlier):
                yield f"{name} went back from {earlier} to {later}"
    yield from _library_differences(db, upstream)


def _library_differences(db, upstream):
    audited = _replay_audit(db)
    skills = _rows(
        db,
        "SELECT skills.*, updates.digest AS pending FROM skills "
        "LEFT JOIN updates ON skill_id = skills.id AND updates.state = 'pending'",
    )
    for skill in skills:
        expected = _standing(skill, *upstream.get(skill.name, (None, None)), audited[skill.id].rejected)
        if (found := (skill.state, skill.path, skill.pending)) != expected:
            yield f"{skill.name} is {found}, and should be {expected}"
    present, deleted = {skill.name for skill in skills}, {skill.name for skill in audited.values() if skill.deleted}
    for name in {name for name, (_, valid) in upstream.items() if valid} - present - deleted:
        yield f"{name} was never imported"
    for name in present & deleted:
        yield f"{name} was deleted and is back"


def _standing(skill, folder, digest, rejected):
    """State, path and pending digest, by the table of outcomes in the manual."""
    if not digest:
        return "invalid" if folder == skill.path else "gone", skill.path, None
    if digest == skill.pin:
        return "current", folder, None
    return ("behind", folder, None) if digest in rejected else ("update", folder, digest)


def review_never_weakened(db, evidence):
    """Promise 9. Nobody in the soak detaches a skill or drops a gate or an owner, so only a push could have."""
    for row in _rows(db, "SELECT * FROM witness.weakened"):
        yield f"the review of {row.name} went from {row.before} to {row.after}"


def times_are_the_databases(db, evidence):
    """Promise 12. The machines' clocks are weeks apart, and nothing in the soak waits as long as a day."""
    for row in _rows(db, "SELECT * FROM witness.far_times"):
        yield f"{row.place} was set to {row.written} at {row.at}"


def no_token_leaked(db, evidence):
    """The database's own files count too: its write-ahead log holds rows that were deleted since."""
    forms = [form for secret in evidence.secrets for form in _forms(secret.encode())]
    ((data,),) = _rows(db, "SHOW data_directory")
    for path in [*evidence.folder.rglob("*"), *Path(data).parent.rglob("*")]:
        with suppress(FileNotFoundError):
            if path.is_file() and any(map(path.read_bytes().__contains__, forms)):
                yield f"a token is in {path}"
    for (table,) in _rows(db, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        text = "".join(row for (row,) in _rows(db, f'SELECT t::text AS row FROM "{table}" t')).encode()
        if any(form in text or form.hex().encode() in text for form in forms):
            yield f"a token is in the table {table}"


def _forms(secret):
    """Plain, and in base64 at each of the three offsets that it can have inside a longer text."""
    return [secret, *(base64.b64encode(secret[skip:])[:-4] for skip in range(3))]


PROPERTIES = [
    pins_moved_by_people,
    acts_survived,
    revisions_match_digests,
    sources_converged,
    review_never_weakened,
    times_are_the_databases,
    no_token_leaked,
]


def check(db, evidence):
    """Violations, by the name of each property that has any."""
    return {each.__name__: found for each in PROPERTIES if (found := list(each(db, evidence)))}
