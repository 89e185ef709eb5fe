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

from skillpin.domain.common.units import counted
from skillpin.errors import Refusal
from skillpin.services.accounts.secrets import hashed
from skillpin.services.core.database import advisory_lock, now
from skillpin.services.core.workspace import Workspace
from skillpin_models import Guess

SHORTEST, _LONGEST = 10, 1024
_WINDOW = timedelta(minutes=15)
# The low limit is for one name from one address, so that a stranger cannot easily lock a person out.
_MOST_FOR_BOTH, _MOST_FOR_EITHER = 5, 50
_hasher = PasswordHasher()
_at_once = threading.Semaphore(2)  # Each hash takes 64 MiB.


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= _LONGEST:
        raise Refusal("invalid_password", f"A password has {SHORTEST} to {_LONGEST:,} characters. Choose another.")
    with _at_once:
        return _hasher.hash(_as_bytes(password))


def is_right(workspace: Workspace, name: str, address: str, password: str, stored: str | None) -> bool:
    """An unknown name takes as long, and is throttled alike."""
    who = hashed(name.strip().lower())
    _count_guess(workspace, who, address)
    decoy = _decoy()
    try:
        with _at_once:
            _hasher.verify(stored or decoy, _as_bytes(password))
    except VerificationError:
        return False
    with workspace.db.write() as session:
        session.execute(delete(Guess).filter_by(name_sha256=who, address=address))
    return True


def _count_guess(workspace: Workspace, who: str, address: str) -> None:
    """Before the check, so that guesses made in parallel count too."""
    by_name, by_address = Guess.name_sha256 == who, Guess.address == address
    limits = ((by_name & by_address, _MOST_FOR_BOTH), (by_name, _MOST_FOR_EITHER), (by_address, _MOST_FOR_EITHER))
    with workspace.db.write() as session:
        advisory_lock(session, "guesses")
        session.execute(delete(Guess).where(Guess.at < now() - _WINDOW))
        for which, most in limits:
            if at := session.scalar(select(Guess.at).where(which).order_by(Guess.at.desc()).offset(most - 1).limit(1)):
                minutes = counted(math.ceil((at + _WINDOW - now()).total_seconds() / 60), "minute")
                raise Refusal("throttled", f"Too many wrong passwords. Try again in {minutes}.")
        session.add(Guess(name_sha256=who, address=address, at=now()))


def _as_bytes(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _decoy() -> str:
    return hash_password(secrets.token_hex())
