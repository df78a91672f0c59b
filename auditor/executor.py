"""Runs independent jobs side by side."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_executor(jobs: int | None = None) -> Iterator[Executor]:
    """For jobs that wait on another process. After an error or an interrupt, those not yet begun are dropped."""
    executor = ThreadPoolExecutor(jobs or cores())
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)
