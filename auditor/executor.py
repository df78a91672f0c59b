"""Runs independent jobs side by side."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_executor(jobs: int | None = None, abandoned: threading.Event | None = None) -> Iterator[Executor]:
    """For jobs that wait on another process.

    After an error or an interrupt, those not yet begun are dropped, and `abandoned` tells the others to stop.
    """
    executor = ThreadPoolExecutor(jobs or cores())
    try:
        yield executor
    except BaseException:
        if abandoned:
            abandoned.set()
        raise
    finally:
        executor.shutdown(cancel_futures=True)
