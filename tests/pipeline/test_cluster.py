import os
import shutil
import signal
import threading

import pandas as pd
import psutil
import pytest

from eyespy.common.errors import InputError
from eyespy.pipeline.analyze import analyze

distributed = pytest.importorskip("distributed")


def test_a_cluster_that_loses_a_worker_gives_the_same_results(analysed):
    results = analysed / "results"
    expected = {path.name: pd.read_csv(path) for path in results.glob("*.csv")}
    shutil.rmtree(results)
    killed, over = [], threading.Event()
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        distributed.LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as cluster,
        distributed.Client(cluster) as client,
    ):
        pids = client.run(os.getpid)

        def kill_one_midway():
            while not over.wait(0.05):
                busy = [worker for worker, tasks in client.processing().items() if tasks]
                if busy and any(results.glob(".cache/*/verbal/gaze-*")):
                    killed.append(pids[busy[0]])
                    os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))
                    break

        killer = threading.Thread(target=kill_one_midway)
        killer.start()
        try:
            found = analyze(analysed, cluster=cluster.scheduler_address)
        finally:
            over.set()
            killer.join()
    assert killed and not psutil.pid_exists(killed[0])
    assert found.failed.empty
    assert {path.name for path in results.glob("*.csv")} == set(expected)
    for name, table in expected.items():
        # Sums in 16 and 32 bits depend, in their last digits, on the number of threads.
        found = pd.read_csv(results / name)
        if "confidence" in table:
            pd.testing.assert_series_equal(
                found.pop("confidence"), table.pop("confidence"), atol=0.02
            )
        pd.testing.assert_frame_equal(found, table, rtol=1e-4)


def test_a_misspelt_address_is_explained(analysed):
    shutil.rmtree(analysed / "results")
    with pytest.raises(InputError, match="no Dask scheduler"):
        analyze(analysed, cluster="tpc://127.0.0.1:1")
