"""Handing memory back to the system."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa


def release_memory() -> None:
    """Arrow's allocator and the C library's each keep what was freed, and cannot share it."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


@contextmanager
def one_allocator() -> Iterator[None]:
    """Let Arrow's tables and numpy's arrays reuse each other's memory."""
    before = pa.default_memory_pool()
    pa.set_memory_pool(pa.system_memory_pool())
    try:
        yield
    finally:
        pa.set_memory_pool(before)
