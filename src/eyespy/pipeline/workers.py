"""Running one job for each session: here, on this machine's cores, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import TypeVar

from eyespy.common.errors import EyespyError, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_jobs(
    job: Callable[[Item], Result], items: Sequence[Item], *, jobs: int, cluster: str | None
) -> Iterator[Result]:
    """Yield the results as they come. ``jobs`` is a number of processes, or -1 for every core."""
    if cluster:
        yield from _on_cluster(job, items, cluster)
    elif jobs == 1 or len(items) < 2:
        yield from map(job, items)
    else:
        yield from _on_cores(job, items, jobs)


def _on_cores(job: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> Iterator[Result]:
    import joblib

    processes = min(joblib.effective_n_jobs(jobs), len(items))
    parallel = joblib.Parallel(processes, batch_size=1, return_as="generator_unordered")
    with warnings.catch_warnings():
        # joblib takes a worker that loads the recogniser late for a leak, and safely replaces it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        try:
            yield from parallel(map(joblib.delayed(job), items))
        except BrokenExecutor:
            raise EyespyError(
                "A worker process died, most likely for want of memory. Finished sessions are "
                "kept: run the command again with --jobs 1."
            ) from None


def _on_cluster(
    job: Callable[[Item], Result], items: Sequence[Item], address: str
) -> Iterator[Result]:
    try:
        import distributed
    except ImportError:
        raise InputError(
            '--cluster needs Dask. In the eyespy folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as fault:
        raise InputError(
            f"{address}: no Dask scheduler answers there ({fault}). Give the address that "
            "'dask scheduler' printed."
        ) from None
    with client:
        # The scheduler gives a lost worker's jobs to another, and a step may safely run twice.
        futures = client.map(job, items, pure=False)
        for _, result in distributed.as_completed(futures, with_results=True):
            yield result
