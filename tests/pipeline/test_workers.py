"""What goes wrong on a Dask cluster ends in a message."""

from types import SimpleNamespace

import pytest

from eyespy.common.errors import EyespyError
from eyespy.pipeline import workers

distributed = pytest.importorskip("distributed")


def run(job, n_workers=1):
    with distributed.LocalCluster(
        n_workers=n_workers,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    ) as cluster:
        return sorted(workers.run_jobs(job, [-1, -2], jobs=1, cluster=cluster.scheduler_address))


def die(_):
    raise distributed.KilledWorker("task", SimpleNamespace(address="a worker"), 3)


def test_a_worker_with_other_code_does_no_job(monkeypatch):
    assert run(abs) == [1, 2]
    digests = iter(["the client's"])
    monkeypatch.setattr(workers, "code_digest", lambda: next(digests, "other"), raising=False)
    with pytest.raises(EyespyError, match="other eyespy code"):
        run(abs)


def test_a_job_that_kills_its_workers_is_explained():
    with pytest.raises(EyespyError, match="memory"):
        run(die)


def test_nobody_waits_for_ever_for_a_worker(monkeypatch):
    monkeypatch.setattr(workers, "WORKER_PATIENCE_S", 0.2)
    with pytest.raises(EyespyError, match="no worker"):
        run(abs, n_workers=0)
