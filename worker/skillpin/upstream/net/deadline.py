"""A total deadline for HTTP clients, whose own timeouts start again with every byte."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def run_with_deadline(seconds: float, work: Callable[[], T]) -> T:
    """Return the result of `work`, or raise TimeoutError if it takes longer than `seconds`.

    The work runs in a thread that cannot be stopped. After a timeout it goes on until its server hangs up.
    """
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
