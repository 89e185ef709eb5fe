"""Hashing and checking passwords, and slowing down whoever guesses."""

import math
import secrets
import threading
import unicodedata
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common.units import counted
from skillpin.errors import Refusal
from skillpin.services.accounts.secrets import hashed
from skillpin.services.core.database import advisory_lock, now
from skillpin.services.core.workspace import Workspace
from skillpin_models import Guess

SHORTEST = 10
_LONGEST = 1024
_WINDOW = timedelta(minutes=15)
# The low limit is for one name from one address, so that a stranger cannot easily lock a person out.
_MAX_PER_NAME_AND_ADDRESS = 5
_MAX_PER_NAME_OR_ADDRESS = 50
_hasher = PasswordHasher()
_hash_slots = threading.Semaphore(2)  # Each hash takes 64 MiB.


def hash_password(password: str) -> str:
    """Hash a new password with Argon2. Refuse one that is too short or too long."""
    if not SHORTEST <= len(password) <= _LONGEST:
        raise Refusal("invalid_password", f"A password has {SHORTEST} to {_LONGEST:,} characters. Choose another.")
    with _hash_slots:
        return _hasher.hash(_as_bytes(password))


def verify_password(workspace: Workspace, name: str, address: str, password: str, stored: str | None) -> bool:
    """Check a password against its stored hash, and refuse after too many wrong guesses.

    An unknown name takes as long and is throttled alike, so the answer does not reveal which names exist.
    """
    name_hash = _name_hash(name)
    _count_guess(workspace, name_hash, address)
    decoy = _decoy()
    try:
        with _hash_slots:
            _hasher.verify(stored or decoy, _as_bytes(password))
    except VerificationError:
        return False
    with workspace.db.write() as session:
        session.execute(delete(Guess).filter_by(name_sha256=name_hash, address=address))
    return True


def forget_guesses(session: Session, name: str) -> None:
    """Lift the pause on signing in as `name`. The wrong guesses were at a password that is now replaced."""
    session.execute(delete(Guess).filter_by(name_sha256=_name_hash(name)))


def _name_hash(name: str) -> str:
    return hashed(name.strip().lower())


def _count_guess(workspace: Workspace, name_hash: str, address: str) -> None:
    """Record a guess, or refuse if there were too many. It comes before the check, so parallel guesses count too."""
    by_name = Guess.name_sha256 == name_hash
    by_address = Guess.address == address
    limits = (
        (by_name & by_address, _MAX_PER_NAME_AND_ADDRESS),
        (by_name, _MAX_PER_NAME_OR_ADDRESS),
        (by_address, _MAX_PER_NAME_OR_ADDRESS),
    )
    with workspace.db.write() as session:
        advisory_lock(session, "guesses")
        session.execute(delete(Guess).where(Guess.at < now() - _WINDOW))
        for condition, limit in limits:
            newest_first = select(Guess.at).where(condition).order_by(Guess.at.desc())
            oldest_counted = session.scalar(newest_first.offset(limit - 1).limit(1))
            if oldest_counted:
                wait = oldest_counted + _WINDOW - now()
                minutes = counted(math.ceil(wait.total_seconds() / 60), "minute")
                raise Refusal("throttled", f"Too many wrong passwords. Try again in {minutes}.")
        session.add(Guess(name_sha256=name_hash, address=address, at=now()))


def _as_bytes(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _decoy() -> str:
    """Return a hash that no password matches, to check in place of an unknown user's."""
    return hash_password(secrets.token_hex())
