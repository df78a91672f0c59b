"""Work for the second core, while the first runs the audited code."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Callable[[], T]:
    """Starts `work`, and returns the function that waits for its result."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    # A daemon, unlike an executor's threads, so that an interrupt does not wait for it.
    threading.Thread(target=run, daemon=True).start()
    return result.result
