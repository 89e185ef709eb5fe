"""Running Git through GitPython: a clean environment, a deadline, a memory limit, and no process left behind."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any

from skillpin.domain.common.units import format_size
from skillpin.errors import Refusal, SyncFailure
from skillpin.upstream.net.remote import GitOptions

_INHERITED_VARIABLES = ("PATH", "TMPDIR", "LD_LIBRARY_PATH", "GIT_EXEC_PATH", "SSL_CERT_DIR")
_FIXED_VARIABLES = {
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}
_FIXED_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.fsync": "none",  # The cache is checked when it is read, and fetched again if a crash damaged it.
    "core.bigFileThreshold": "32m",  # Larger files are streamed.
    "pack.threads": "2",  # Each has a cache of its own, and all count against the memory limit.
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_OUT_OF_MEMORY = re.compile(
    r"^(?:fatal|error): .*(?:out of memory|cannot allocate memory)", re.IGNORECASE | re.MULTILINE
)
_WATCH_INTERVAL = 0.1
_KEPT_STDERR_BYTES = 8192
_THREAD_JOIN_SECONDS = 5
# Room for Git to unpack ahead of the reader.
_PIPE_BYTES = 1 << 18


Watch = Callable[[], Refusal | None]
"""A function that is called repeatedly while Git runs. If it returns a refusal, Git is killed and that is raised."""

_outer_watch: ContextVar[Watch | None] = ContextVar("outer_watch", default=None)


class GitFailed(Exception):
    """Git exited with an error. The message is its standard error."""


class GitOutOfMemory(SyncFailure):
    """Git reached its memory limit. A corrupt size field in the cache can cause this too."""


@contextmanager
def watching_git(watch: Watch) -> Iterator[None]:
    """Apply `watch` to every Git command that this thread runs during the block, such as all those of one job."""
    previous = _outer_watch.set(watch)
    try:
        yield
    finally:
        _outer_watch.reset(previous)


@cache
def _git_class() -> Any:
    try:
        from git import Git  # It runs `git version` on import, which an idle poll never needs.
    except ImportError:
        raise Refusal("git_missing", "Git was not found on PATH. Install Git 2.39 or later.") from None
    return Git


@dataclass(frozen=True)
class GitRunner:
    """Runs Git commands with one set of limits and options."""

    timeout: int
    git_dir: Path | None = None
    options: GitOptions = field(default_factory=GitOptions)
    watch: Watch | None = None
    memory: int | None = None
    """The bytes that each Git process may use. Git holds a list of refs or a tree in memory, however long it is."""

    def run(self, *args: str, stdin_bytes: bytes | Iterable[bytes] = b"") -> bytes:
        """Run Git with `stdin_bytes` on its standard input, and return its output. Raise GitFailed if it fails."""
        with self.stream(*args, stdin_bytes=stdin_bytes) as output:
            return output.read()

    @contextmanager
    def stream(self, *args: str, stdin_bytes: bytes | Iterable[bytes] = b"") -> Iterator[IO[bytes]]:
        """Run Git and yield its output as a stream. Read it to its end: the exit status is checked afterwards."""
        git = _git_class()("/")
        with ExitStack() as stack:
            stdin = stack.enter_context(tempfile.TemporaryFile())
            stdin.writelines([stdin_bytes] if isinstance(stdin_bytes, bytes) else stdin_bytes)
            stdin.seek(0)
            group = stack.enter_context(_process_group())
            environment = self._environment()
            for variable, text in self.options.memory_files.items():
                environment[variable] = stack.enter_context(_memory_file(text))
            # GitPython always passes this process's variables on, secrets included; env(1) drops them.
            dropped = [name for name in os.environ if name and name not in environment]
            unset_options = [word for name in dropped for word in ("-u", name)]
            handle = git.execute(
                ["env", *unset_options, *self._program(), *args],
                istream=stdin,
                as_process=True,
                env=dict.fromkeys(dropped, "") | environment,
                process_group=group,
                pipesize=_PIPE_BYTES,
            )
            supervisor = _Supervisor(handle.proc, group, self)
            try:
                yield handle.proc.stdout
                handle.proc.wait()
            except Exception as error:
                supervisor.finish()
                raise self._exceeded_limit(supervisor) or error from None
            finally:
                supervisor.finish()
            if handle.proc.returncode:
                raise self._exceeded_limit(supervisor) or GitFailed(supervisor.stderr)

    def _program(self) -> list[str]:
        if not self.memory:
            return ["git"]
        # If the system has set a lower limit, that one stays, and the shell's error about it is dropped.
        limit_memory = f"ulimit -d {self.memory >> 10} 2>/dev/null"
        # At a limit on the size of files, this signal would end Git without an error message.
        ignore_signal = 'trap "" XFSZ'
        return ["/bin/sh", "-c", f'{limit_memory}; {ignore_signal}; exec git "$@"', "git"]

    def _exceeded_limit(self, supervisor: "_Supervisor") -> Refusal | None:
        """Return the reason if one of our own limits ended Git."""
        if supervisor.kill_reason:
            return supervisor.kill_reason
        if self.memory and _OUT_OF_MEMORY.search(supervisor.stderr):
            return GitOutOfMemory(
                "limit_exceeded",
                f"Git ran out of memory over what the server sent; it may use {format_size(self.memory)}. "
                "Check the repository, or raise SKILLPIN_GIT_MEMORY.",
            )
        return None

    def _environment(self) -> dict[str, str]:
        environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        environment |= _FIXED_VARIABLES | dict(self.options.environment)
        if self.git_dir:
            environment["GIT_DIR"] = str(self.git_dir)
        config = _FIXED_CONFIG | dict(self.options.config)
        environment["GIT_CONFIG_COUNT"] = str(len(config))
        for number, (key, value) in enumerate(config.items()):
            environment[f"GIT_CONFIG_KEY_{number}"] = key
            environment[f"GIT_CONFIG_VALUE_{number}"] = value
        return environment


@contextmanager
def _memory_file(text: str) -> Iterator[str]:
    """Hold a text in a file that is only in memory, and yield a path by which this user's processes can open it.

    The path leads through this process, because ssh closes the descriptors that it inherits.
    """
    with open(os.memfd_create("skillpin"), "w") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(text)
        file.flush()
        yield f"/proc/{os.getpid()}/fd/{file.fileno()}"


@contextmanager
def _process_group() -> Iterator[int]:
    """Start a process group that cannot outlive this process, and yield its id.

    Its leader kills the group when a pipe from this process closes, which happens even on `kill -9`.
    """
    command = ["/bin/sh", "-c", "read _; kill -s KILL 0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={}, process_group=0) as leader:
        yield leader.pid


class _Supervisor:
    """Collects a running Git's standard error, and kills it at the deadline or when a watch says so."""

    def __init__(self, process: "subprocess.Popen[bytes]", group: int, runner: GitRunner) -> None:
        self.kill_reason: Refusal | None = None
        self._process = process
        self._group = group
        self._runner = runner
        self._watches = [watch for watch in (runner.watch, _outer_watch.get()) if watch]
        self._stderr_tail = b""
        self._finished = threading.Event()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._read_stderr, self._watch)]
        for thread in self._threads:
            thread.start()

    @property
    def stderr(self) -> str:
        """The end of what Git wrote to standard error."""
        return self._stderr_tail.decode(errors="replace").strip()

    def finish(self) -> None:
        """Kill whatever is left of Git, and close its pipes."""
        self._finished.set()
        self._kill()
        self._process.wait()
        for thread in self._threads:
            thread.join(_THREAD_JOIN_SECONDS)
        for pipe in (self._process.stdout, self._process.stderr):
            if pipe:
                pipe.close()

    def _kill(self) -> None:
        # The leader is reaped only after this call ends, so the id cannot be another group's.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, signal.SIGKILL)

    def _read_stderr(self) -> None:
        assert self._process.stderr
        while chunk := self._process.stderr.read(_KEPT_STDERR_BYTES):
            self._stderr_tail = (self._stderr_tail + chunk)[-_KEPT_STDERR_BYTES:]

    def _watch(self) -> None:
        deadline = time.monotonic() + self._runner.timeout
        while not self._finished.wait(_WATCH_INTERVAL):
            self.kill_reason = self._reason_to_kill(deadline)
            if self.kill_reason:
                self._kill()
                return

    def _reason_to_kill(self, deadline: float) -> Refusal | None:
        if time.monotonic() > deadline:
            return SyncFailure(
                "unreachable",
                f"Git did not finish within {self._runner.timeout} s and was stopped. "
                "Try again, or raise SKILLPIN_GIT_TIMEOUT.",
            )
        for watch in self._watches:
            refusal = watch()
            if refusal:
                return refusal
        return None
