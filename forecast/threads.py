"""Limits the BLAS thread pool."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Use one thread: on small matrices, more threads add contention and change the rounding."""
    with threadpool_limits(limits=1, user_api="blas"):
        yield
