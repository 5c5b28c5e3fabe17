"""Running one job for each session: here, on this machine's cores, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from eyespy.common.errors import EyespyError, InputError
from eyespy.pipeline.cache import code_digest

WORKER_PATIENCE_S = 60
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
    # Each idle worker would hold a speech model in memory for five minutes.
    parallel = joblib.Parallel(
        processes, batch_size=1, return_as="generator_unordered", idle_worker_timeout=1
    )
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
        waiting = client.map(partial(_with_our_code, code_digest(), job), items, pure=False)
        while waiting:
            try:
                client.wait_for_workers(1, timeout=WORKER_PATIENCE_S)
            except TimeoutError:
                raise EyespyError(
                    f"{address}: no worker has been there for {WORKER_PATIENCE_S} s. Finished "
                    f"sessions are kept: start one with 'dask worker {address}', and try again."
                ) from None
            with suppress(TimeoutError):
                distributed.wait(waiting, timeout=1, return_when="FIRST_COMPLETED")
            for future in [future for future in waiting if future.done()]:
                waiting.remove(future)
                yield _result(future, address)


def _with_our_code(digest: str, job: Callable[[Item], Result], item: Item) -> Result:
    """Other code would save its results under a key that stands for ours."""
    if code_digest() != digest:
        raise EyespyError("a worker has other eyespy code than this computer")
    return job(item)


def _result(future: Any, address: str) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        raise EyespyError(
            f"{address}: a session ended every worker that tried it, most likely for want of "
            "memory. Finished sessions are kept: give the workers more, and try again."
        ) from None
    except Exception as fault:
        raise EyespyError(
            f"{address}: {fault or repr(fault)}. Finished sessions are kept: install this very "
            "eyespy on the scheduler and every worker, start them anew, and try again."
        ) from None
