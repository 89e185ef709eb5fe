"""A total deadline for HTTP clients, whose own timeouts start again with every byte."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T]) -> T:
    """Raises TimeoutError at the deadline. The work cannot be stopped, and ends when its server does."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if wait([outcome], seconds).not_done:
        raise TimeoutError(f"no whole answer came within {seconds} s")
    return outcome.result()
