"""Running Git through GitPython: a clean environment, a deadline, a cap on memory, and no process left behind."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any

from skillpin.domain.common.units import format_size
from skillpin.errors import Refusal, SyncFailure
from skillpin.upstream.net.remote import Access

_INHERITED = ("PATH", "TMPDIR", "LD_LIBRARY_PATH", "GIT_EXEC_PATH", "SSL_CERT_DIR")
_FIXED = {
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.fsync": "none",  # The cache is checked when it is read, and fetched again if a crash tore it.
    "core.bigFileThreshold": "32m",  # Larger files pass through in pieces.
    "pack.threads": "2",  # Each has a cache of its own, and all count against the cap on memory.
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_OUT_OF_MEMORY = re.compile(
    r"^(?:fatal|error): .*(?:out of memory|cannot allocate memory)", re.IGNORECASE | re.MULTILINE
)
_WATCH_EVERY = 0.1
_KEPT_STDERR = 8192
_DRAIN_WAIT = 5
# Room for Git to unpack ahead of the reader.
_PIPE_BYTES = 1 << 18


class GitFailed(Exception):
    """Git ended with an error, and this is what it said."""


class GitStarved(SyncFailure):
    """Git met its cap on memory. A damaged size in the cache can bring that about too."""


@cache
def _git_class() -> Any:
    try:
        from git import Git  # It runs `git version` on import, which an idle poll never needs.
    except ImportError:
        raise Refusal("git_missing", "Git was not found on PATH. Install Git 2.39 or later.") from None
    return Git


@dataclass(frozen=True)
class GitRunner:
    timeout: int
    git_dir: Path | None = None
    access: Access = field(default_factory=Access)
    watch: Callable[[], Refusal | None] | None = None
    """Asked while Git runs; a refusal from it ends the call."""
    memory: int | None = None
    """For each of Git's processes. Git keeps a list of refs or a tree in memory, however long it is."""

    def run(self, *args: str, feed: bytes = b"") -> bytes:
        with self.stream(*args, feed=feed) as output:
            return output.read()

    @contextmanager
    def stream(self, *args: str, feed: bytes = b"") -> Iterator[IO[bytes]]:
        """Git's output. Read it to its end: whether Git succeeded is checked on leaving."""
        git = _git_class()("/")
        with ExitStack() as stack:
            stdin = stack.enter_context(tempfile.TemporaryFile())
            stdin.write(feed)
            stdin.seek(0)
            group = stack.enter_context(_process_group())
            environment = self._environment()
            # GitPython always passes this process's variables on, secrets included; env(1) drops them.
            dropped = [name for name in os.environ if name and name not in environment]
            handle = git.execute(
                ["env", *(word for name in dropped for word in ("-u", name)), *self._program(), *args],
                istream=stdin,
                as_process=True,
                env=dict.fromkeys(dropped, "") | environment,
                process_group=group,
                pipesize=_PIPE_BYTES,
            )
            call = _Call(handle.proc, group, self)
            try:
                yield handle.proc.stdout
                handle.proc.wait()
            except Exception as error:
                call.finish()
                raise call.stopped or self._starved(call.said) or error from None
            finally:
                call.finish()
            if handle.proc.returncode:
                raise call.stopped or self._starved(call.said) or GitFailed(call.said)

    def _program(self) -> list[str]:
        if not self.memory:
            return ["git"]
        # A lower cap that the system has set stays, and the shell's complaint about it is dropped.
        # Past a cap on the size of files, the signal would end Git without a word.
        return ["/bin/sh", "-c", f'ulimit -d {self.memory >> 10} 2>/dev/null; trap "" XFSZ; exec git "$@"', "git"]

    def _starved(self, said: str) -> GitStarved | None:
        if not self.memory or not _OUT_OF_MEMORY.search(said):
            return None
        return GitStarved(
            "limit_exceeded",
            f"Git ran out of memory over what the server sent; it may use {format_size(self.memory)}. "
            "Check the repository, or raise SKILLPIN_GIT_MEMORY.",
        )

    def _environment(self) -> dict[str, str]:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= _FIXED | dict(self.access.environment)
        if self.git_dir:
            environment["GIT_DIR"] = str(self.git_dir)
        config = _CONFIG | dict(self.access.config)
        environment["GIT_CONFIG_COUNT"] = str(len(config))
        for number, (key, value) in enumerate(config.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment


@contextmanager
def _process_group() -> Iterator[int]:
    """A new group whose leader kills it when a pipe from here closes, as it does even on `kill -9`."""
    command = ["/bin/sh", "-c", "read _; kill -s KILL 0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={}, process_group=0) as leader:
        yield leader.pid


class _Call:
    """Drains a running Git's stderr, and kills its group at the deadline."""

    def __init__(self, process: "subprocess.Popen[bytes]", group: int, runner: GitRunner) -> None:
        self.stderr = b""
        self.stopped: Refusal | None = None
        self._process, self._group, self._runner = process, group, runner
        self._done = threading.Event()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._drain, self._guard)]
        for thread in self._threads:
            thread.start()

    @property
    def said(self) -> str:
        return self.stderr.decode(errors="replace").strip()

    def finish(self) -> None:
        self._done.set()
        self._kill()
        self._process.wait()
        for thread in self._threads:
            thread.join(_DRAIN_WAIT)
        for pipe in (self._process.stdout, self._process.stderr):
            if pipe:
                pipe.close()

    def _kill(self) -> None:
        # The leader is reaped only after this call ends, so the number cannot be another group's.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, signal.SIGKILL)

    def _drain(self) -> None:
        while self._process.stderr and (chunk := self._process.stderr.read(_KEPT_STDERR)):
            self.stderr = (self.stderr + chunk)[-_KEPT_STDERR:]

    def _guard(self) -> None:
        deadline = time.monotonic() + self._runner.timeout
        while not self.stopped and not self._done.wait(_WATCH_EVERY):
            if time.monotonic() > deadline:
                self.stopped = SyncFailure(
                    "unreachable",
                    f"Git did not finish within {self._runner.timeout} s and was stopped. "
                    "Try again, or raise SKILLPIN_GIT_TIMEOUT.",
                )
            elif self._runner.watch:
                self.stopped = self._runner.watch()
        if self.stopped:
            self._kill()
