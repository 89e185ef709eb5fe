"""Connections and transactions, alike on SQLite and PostgreSQL."""

import copy
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from importlib import import_module
from typing import Any, Self, TypeVar

from sqlalchemy import URL, Connection, Engine, bindparam, create_engine, event, exc, func, insert, select
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import flag_modified

from skillpin.errors import Refusal
from skillpin.services.core.clock import CLOCK
from skillpin.services.core.preparation import Unprepared, prepared
from skillpin.services.core.write_lock import write_lock_of
from skillpin.settings import Settings
from skillpin_models import Base
from skillpin_models.base import UtcTime

T = TypeVar("T")

_LOCK_WAIT = 60
_BRIEF_LOCK_WAIT = 0.1
_KEPT_CONNECTIONS = 20
_RACE_TRIES = 6
_OLDEST_SQLITE = (3, 35)  # The first with RETURNING.
# No statement is prepared, since a pooler such as PgBouncer runs each transaction on whichever connection is free.
_POSTGRES_OPTIONS = {"connect_timeout": 10, "tcp_user_timeout": 30_000, "prepare_threshold": None}
_SQLITE_TIME = "SELECT (julianday('now') - 2440587.5) * 86400"
_DEADLOCK = "40P01"
_LOCK_NOT_AVAILABLE = "55P03"
# Both databases cap the parameters of a statement, SQLite at 32,766.
_MOST_PARAMETERS = 30_000


class Conflict(Refusal):
    """Another transaction got there first."""

    def __init__(self) -> None:
        super().__init__("conflict", "Someone else changed the same thing at the same moment. Try again.")


class DatabaseFailure(Refusal):
    """The database could not be reached, or failed to run a statement."""

    def __init__(self, message: str) -> None:
        super().__init__("database_failed", message)


class DatabaseBusy(DatabaseFailure):
    """Another transaction held a lock for longer than this one would wait."""

    def __init__(self, shown_url: str) -> None:
        super().__init__(f"The database ({shown_url}) stayed locked by another write. Try again when that has ended.")


def now() -> datetime:
    """Return the present time in UTC, by the database's clock. Use no other for a time that is stored or compared."""
    return CLOCK.now()


NOW = bindparam("now", callable_=now, type_=UtcTime())
"""The time at which a statement runs, for conditions that are built once."""


class _TimeWriting(threading.local):
    """How long one thread has spent on write transactions."""

    seconds = 0.0


_TIME_WRITING = _TimeWriting()


def seconds_spent_writing() -> float:
    """Tell how long the calling thread has spent on write transactions in all, waiting for locks included."""
    return _TIME_WRITING.seconds


class Database:
    """The connection pool, which hands out read and write transactions."""

    def __init__(self, settings: Settings) -> None:
        self.embedded = settings.database_url is None
        if self.embedded:
            make_home(settings)
        self.engine = _engine(settings)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self.shown_url = self.engine.url.render_as_string(hide_password=True).partition("?")[0]
        self._reader = self.engine
        if not self.is_sqlite:
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
        self._patience: float = _LOCK_WAIT
        self._stall_seconds = settings.lease / 2
        self._lock_name = str(self.engine.url)
        self._precondition: Callable[[Session], None] | None = None

    def read(self) -> AbstractContextManager[Session]:
        """Open a read transaction, which sees one consistent state of the database."""
        return self._transaction(self._reader)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Open a write transaction. Keep it short and off the network, and lock a source before its skills."""
        began = time.monotonic()
        try:
            with self._write_transaction() as session:
                if self._precondition:
                    self._precondition(session)
                    session.expunge_all()
                yield session
        finally:
            _TIME_WRITING.seconds += time.monotonic() - began
        self._precondition = None

    def with_precondition(self, require: Callable[[Session], None]) -> Self:
        """Return a handle on the same pool whose write transactions begin with `require`, until one has committed."""
        guarded = copy.copy(self)
        guarded._precondition = require
        return guarded

    def impatient(self) -> Self:
        """Return a handle on the same pool whose writes raise `DatabaseBusy` rather than wait for another."""
        impatient = copy.copy(self)
        impatient._patience = _BRIEF_LOCK_WAIT
        impatient._precondition = None
        return impatient

    def seconds_since_stall(self) -> float:
        """Tell how long ago a write of this process had to wait half a lease or more for SQLite's lock."""
        return time.monotonic() - write_lock_of(self._lock_name).stall_ended_at

    def write_retrying(self, work: Callable[[Session], T]) -> T:
        """Run `work` in a write transaction. Run it again if it loses a race for a unique index, or is `Unprepared`."""
        results: dict[Any, Any] = {}
        races = 0
        while races < _RACE_TRIES:
            try:
                with self.write() as session:
                    prepared(session).update(results)
                    return work(session)
            except Unprepared as unprepared:
                results.update(unprepared.prepare())
            except Conflict:
                races += 1
        raise Conflict

    @contextmanager
    def _write_transaction(self) -> Iterator[Session]:
        if not self.is_sqlite:
            with self._transaction(self.engine, self._patience) as session:
                yield session
            return
        lock = write_lock_of(self._lock_name)
        began = time.monotonic()
        with ExitStack() as stack:
            try:
                patience = stack.enter_context(lock.held(self._patience))
                session = stack.enter_context(self._transaction(self.engine, patience))
            except TimeoutError:
                raise DatabaseBusy(self.shown_url) from None
            finally:
                if time.monotonic() - began >= self._stall_seconds:
                    lock.stall_ended_at = time.monotonic()
            yield session

    @contextmanager
    def _transaction(self, engine: Engine, patience: float | None = None) -> Iterator[Session]:
        """Open a transaction. A writer has `patience`: the seconds for which it waits for a lock."""
        try:
            with Session(engine, expire_on_commit=False) as session, session.begin():
                connection = session.connection(execution_options={"skillpin_patience": patience})
                CLOCK.read(connection, _SQLITE_TIME if self.is_sqlite else _postgres_opening(patience))
                yield session
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = getattr(error, "orig", None) or error
            if isinstance(error, exc.IntegrityError) or getattr(cause, "sqlstate", None) == _DEADLOCK:
                raise Conflict from error
            is_locked = getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if is_locked or getattr(cause, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                raise DatabaseBusy(self.shown_url) from error
            detail = " ".join(str(cause).partition("\n")[0].split())
            if self.is_sqlite:
                advice = "Check the file, its permissions and free space."
            else:
                advice = "Check SKILLPIN_DATABASE_URL and the server."
            raise DatabaseFailure(f"The database ({self.shown_url}) failed: {detail}. {advice}") from error


def make_home(settings: Settings) -> None:
    """Create the data folder, readable only by this user, unless it exists."""
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"The folder {settings.home} cannot be made: {error.strerror}. Set SKILLPIN_HOME to another."
        raise Refusal("invalid_setting", message) from None


def _engine(settings: Settings) -> Engine:
    url = settings.database_url or URL.create("sqlite", database=str(settings.home / "skillpin.db"))
    on_sqlite = str(url).startswith("sqlite")
    try:
        engine = create_engine(
            url,
            connect_args={"timeout": _LOCK_WAIT} if on_sqlite else _POSTGRES_OPTIONS,
            hide_parameters=True,
            pool_size=_KEPT_CONNECTIONS,
            max_overflow=2 * settings.concurrency + 25,
            pool_pre_ping=not on_sqlite,
        )
    except (exc.ArgumentError, ValueError):
        message = "SKILLPIN_DATABASE_URL is malformed. Percent-encode special characters in the password."
        raise Refusal("invalid_setting", message) from None
    if on_sqlite:
        _require_recent_sqlite()
        event.listen(engine, "connect", _prepare_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
    return engine


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise DatabaseFailure(
            f"This Python has SQLite {sqlite3.sqlite_version}, and skillpin needs SQLite 3.35 or later. "
            "Install a newer SQLite or Python, or set SKILLPIN_DATABASE_URL to use PostgreSQL."
        )


def _prepare_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA page_size = 8192")  # Only a new file takes it. Most skills' files then fit in a page.
    deadline = time.monotonic() + _LOCK_WAIT
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # Switching a new file to WAL does not wait for a second process that is doing the same.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _begin_sqlite(connection: Connection) -> None:
    """Take a writer's lock up front. Upgrading a read lock later would fail at once, or lose an update."""
    patience = connection.get_execution_options().get("skillpin_patience")
    if patience is None:
        connection.exec_driver_sql("BEGIN")
        return
    driver: Any = connection.connection.driver_connection
    driver.execute(f"PRAGMA busy_timeout = {patience * 1000:.0f}")
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT * 1000}")


def _postgres_opening(patience: float | None) -> str:
    """Return a transaction's first statement, which tells the time and sets the timeouts in one round trip.

    They hold for this transaction alone. Behind a pooler, the next one may be another program's.
    """
    # The idle timeout is the shorter one, so a frozen process loses its locks before others give up waiting for them.
    return (
        f"SELECT extract(epoch FROM clock_timestamp()), set_config('lock_timeout', '{patience or _LOCK_WAIT}s', true), "
        f"set_config('idle_in_transaction_session_timeout', '{_LOCK_WAIT - 10}s', true)"
    )


def batches(items: Collection[T], size: int = _MOST_PARAMETERS) -> Iterator[list[T]]:
    """Split `items` into lists of at most `size`. The default size fits the parameters of an SQL `IN`."""
    everything = list(items)
    for start in range(0, len(everything), size):
        yield everything[start : start + size]


def insert_rows(session: Session, table: type[Base], rows: Sequence[dict[str, Any]]) -> None:
    """Insert many rows with one statement."""
    if rows:
        session.execute(insert(Base.metadata.tables[table.__tablename__]), rows)


def insert_missing(session: Session, table: type[Base], rows: Sequence[dict[str, Any]]) -> None:
    """Insert the rows, skipping those that conflict with a unique index."""
    if rows:
        session.execute(_insert(session, table).on_conflict_do_nothing(), rows)


def assign(row: Base, **values: Any) -> None:
    """Set a row's columns, and write even those that stay the same.

    Rows that write the same columns are updated with one statement.
    """
    for column, value in values.items():
        setattr(row, column, value)
        flag_modified(row, column)


def upsert(session: Session, table: type[Base], row: Mapping[str, Any], otherwise: Mapping[str, Any]) -> None:
    """Insert `row`, or apply the changes `otherwise` if its primary key exists."""
    statement = _insert(session, table)
    session.execute(statement.on_conflict_do_update(index_elements=statement.table.primary_key, set_=otherwise), row)


def _insert(session: Session, table: type[Base]) -> Any:
    dialect = import_module(f"sqlalchemy.dialects.{session.get_bind().dialect.name}")
    return dialect.insert(table.__table__)


def on_postgres(session: Session) -> bool:
    """Tell whether the session is on PostgreSQL rather than SQLite."""
    return session.get_bind().dialect.name == "postgresql"


def advisory_lock(session: Session, purpose: str, shared: bool = False) -> None:
    """Take the lock named `purpose` until the transaction ends.

    Shared locks do not block each other. SQLite needs no lock, since it has one writer at a time.
    """
    if on_postgres(session):
        lock = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
        session.execute(select(lock(zlib.crc32(f"skillpin {purpose}".encode()))))
