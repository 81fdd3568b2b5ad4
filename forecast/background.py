"""Runs independent computations on other cores. Threads would not help, since the work mostly holds the GIL."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
lazy import multiprocessing

MAX_CHILD_COUNT = 6
CHILD_NICENESS = 5
"""Leaves the parent a whole core, since its work is the longest chain."""

_is_forking_enabled = False


def enable_forking() -> None:
    """Let `start_in_background` fork. Only the command line calls this: a library must not fork its host."""
    global _is_forking_enabled
    _is_forking_enabled = sys.platform == "linux" and (os.process_cpu_count() or 1) > 1


def start_in_background[T](compute: Callable[[], T]) -> Callable[[], T]:
    """Start `compute` in a forked process, and return a function that waits for its result.

    `compute` must be safe to repeat. Where forking is not possible, or if the child fails, the returned
    function computes the result itself, so every error is raised in this process.
    """
    if not _can_fork():
        return compute
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def send_result() -> None:
        receiver.close()  # so that `send` fails, and the child exits, if the parent is killed
        with suppress(BaseException):
            os.nice(CHILD_NICENESS)
            sender.send(compute())

    # Python warns of any other thread. Only native ones can exist here: Arrow's, which are safe to fork.
    with sender, suppress(OSError), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        multiprocessing.get_context("fork").Process(target=send_result, daemon=True).start()

    @cache
    def wait_for_result() -> T:
        with receiver, suppress(EOFError, OSError):
            return receiver.recv()
        return compute()

    return wait_for_result


def map_in_background[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return `function` of each of `items`, which are dealt out to one process per core."""
    count = min(len(items), os.process_cpu_count() or 1, MAX_CHILD_COUNT) if _can_fork() else 1
    if count < 2:
        return list(map(function, items))

    def map_slice(start: int) -> list[R]:
        return list(map(function, items[start::count]))

    waits = [start_in_background(partial(map_slice, start)) for start in range(count)]
    return [waits[index % count]()[index // count] for index in range(len(items))]


def _can_fork() -> bool:
    return (
        _is_forking_enabled
        and threading.active_count() == 1
        and len(multiprocessing.active_children()) < MAX_CHILD_COUNT
    )
