"""Faults planted in a finished soak, to show that the checker sees them. Each is undone afterwards."""

import base64
from contextlib import contextmanager

from tests.soak import checker

_A_SKILL = "(SELECT min(id) FROM skills WHERE approved)"
_ANOTHER_DIGEST = "(SELECT min(digest) FROM revisions WHERE digest <> pin)"
_UNGUARDED = "ALTER TABLE audit DISABLE TRIGGER USER;"


def _sql(statements):
    @contextmanager
    def plant(db, evidence):
        done = next(act for act in evidence.acts if (act.action, act.outcome) == ("adopt", "done"))
        db.execute(statements.format(reason=done.reason, token=evidence.secrets[0]))
        yield

    return plant


@contextmanager
def _header_in_a_log(db, evidence):
    log = evidence.folder / "planted.log"
    log.write_bytes(b"Authorization: Basic " + base64.b64encode(f"oauth2:{evidence.secrets[0]}".encode()))
    yield
    log.unlink()


PLANTED = {
    checker.pins_moved_by_people: {
        "a pin moves with no entry": _sql(f"UPDATE skills SET pin = {_ANOTHER_DIGEST} WHERE id = {_A_SKILL}"),
        "a channel follows the library": _sql("UPDATE channel_pins SET digest = pin FROM skills WHERE id = skill_id"),
        "the schedule promotes": _sql(_UNGUARDED + "UPDATE audit SET actor = '(schedule)' WHERE action = 'promote'"),
        "the schedule adopts": _sql(_UNGUARDED + "UPDATE audit SET actor = '(schedule)' WHERE reason = '{reason}'"),
    },
    checker.acts_survived: {
        "an adoption's entry is lost": _sql(_UNGUARDED + "DELETE FROM audit WHERE reason = '{reason}'"),
        "a revocation is lost": _sql("DELETE FROM revocations"),
        "an approval is lost": _sql(f"UPDATE skills SET approved = false WHERE id = {_A_SKILL}"),
    },
    checker.revisions_match_digests: {
        "a file is overwritten": _sql(
            "UPDATE blobs SET content = 'x'::bytea, full_size = NULL "
            "WHERE sha256 = (SELECT min(sha256) FROM revision_files)"
        ),
        "a revision loses a file": _sql(
            "DELETE FROM revision_files WHERE position = 1 AND digest = (SELECT min(digest) FROM revisions)"
        ),
    },
    checker.sources_converged: {
        "a source is left at an old commit": _sql(
            "UPDATE sources SET commit = seen.commit "
            "FROM (SELECT DISTINCT ON (source) * FROM witness.commits ORDER BY source, id) seen WHERE name = source"
        ),
        "an update that upstream does not hold waits": _sql(
            "DELETE FROM updates WHERE state = 'pending'; INSERT INTO updates (skill_id, digest, state, staged_at) "
            f"SELECT id, pin, 'pending', now() FROM skills WHERE id = {_A_SKILL}"
        ),
    },
    checker.review_never_weakened: {
        "a skill is detached": _sql(f"UPDATE skills SET source_id = NULL WHERE id = {_A_SKILL}"),
        "a skill loses its check": _sql("UPDATE skills SET required_checks = '[]'"),
        "a skill loses its owner": _sql("UPDATE skills SET owner_id = NULL"),
        "a source loses its cooldown": _sql(
            "UPDATE sources SET cooldown_seconds = 60; UPDATE sources SET cooldown_seconds = NULL"
        ),
    },
    checker.times_are_the_databases: {
        "a sync is put off for a month": _sql("UPDATE sources SET next_sync_at = now() + interval '30 days'"),
        "a lease is born expired": _sql("UPDATE sources SET lease_until = now() - interval '30 days'"),
    },
    checker.no_token_leaked: {
        "a login header is logged": _header_in_a_log,
        "a token is stored in an error": _sql("UPDATE sources SET error_message = 'Refused: {token}'"),
    },
}


def overlooked(db, evidence):
    """The planted faults that their property does not report. The last leaves a token in the database's files."""
    missed = []
    for prove in checker.PROPERTIES:
        with db.transaction():
            before = set(prove(db, evidence))
        for name, plant in PLANTED[prove].items():
            with db.transaction(force_rollback=True), plant(db, evidence):
                if set(prove(db, evidence)) <= before:
                    missed.append(name)
    return missed
