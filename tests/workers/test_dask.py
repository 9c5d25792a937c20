"""Runs on a Dask cluster whose workers die, or that has none."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster, Worker

import metaheur as mh
from metaheur.workers import cluster as dask_pool
from metaheur.workers.choice import open_pool
from metaheur.workers.pool import WorkerDiedError
from metaheur.workers.scheduler import as_completed
from simulations import PATIENCE, first_to, wait_until

EVERY = {"encoding": mh.Integer(0, 3), "optimizer": "exhaustive", "budget": 4, "seed": 0}


@contextmanager
def cluster_of(workers, threads=1, processes=False, **settings):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0, **settings}),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=threads,
            processes=processes,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(dask_pool, "_RECOUNT_SECONDS", 0)
    monkeypatch.setattr(dask_pool, "_WARN_SECONDS", 0)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.filterwarnings("ignore:the Dask cluster has had no workers")
def test_a_run_outlives_workers_that_a_local_cluster_gives_up(tmp_path):
    def deadly(x):
        if x == 1 and first_to(tmp_path / "once"):
            os.kill(os.getpid(), signal.SIGKILL)
        return x

    # The cluster closes a worker that is not back after this long.
    with cluster_of(1, 2, True, **{"distributed.deploy.lost-worker-timeout": "10ms"}) as client:
        result = mh.maximize(deadly, **EVERY, workers=client)
    assert (result.value, result.evaluations, result.failures) == (3, 4, 0)


def test_a_result_that_is_lost_with_its_worker_ends_its_job(monkeypatch):
    """The worker goes between finishing and handing over, and the next one dies on the job."""
    lost, again = [], threading.Event()

    async def get_data(self, comm, **_):
        lost.append(self.address)
        await scheduler.remove_worker(self.address, stimulus_id="test", close=False)
        comm.abort()

    def answer(*_):
        if lost:
            again.set()
            released.wait(PATIENCE)
        return b"result"

    released = threading.Event()
    monkeypatch.setattr(Worker, "get_data", get_data)
    monkeypatch.setattr(dask_pool.RemoteProblem, "answer", answer)
    problem = mh.problem(abs, encoding=mh.Integer(0, 3))
    with cluster_of(2) as client, closing(open_pool(problem, client)) as pool:
        scheduler = client.cluster.scheduler
        try:
            future = pool.submit(mh.Context(0, np.array([[1]])))
            assert again.wait(PATIENCE)
            (other,) = scheduler.workers
            client.sync(scheduler.remove_worker, other, stimulus_id="test", close=False)
            wait_until(future.done)
        finally:
            released.set()
        assert isinstance(pool.outcome(future).error, WorkerDiedError)


@pytest.mark.usefixtures("impatient")
def test_a_cluster_with_no_workers_is_warned_of_and_may_still_grow():
    with cluster_of(0) as client, ThreadPoolExecutor(1) as thread:  # noqa: SIM117
        with pytest.warns(RuntimeWarning, match="no workers") as caught:  # noqa: PT031
            run = thread.submit(mh.maximize, abs, **EVERY, workers=client)
            wait_until(lambda: any("no workers" in str(each.message) for each in caught))
            client.cluster.scale(1)
            assert run.result(PATIENCE).value == 3


@pytest.mark.usefixtures("impatient")
@pytest.mark.filterwarnings("ignore:the Dask cluster has had no workers")
def test_a_cluster_that_cannot_grow_in_time_ends_the_run(monkeypatch):
    with cluster_of(0) as client:
        run = partial(mh.maximize, abs, **EVERY, workers=client)
        with pytest.raises(mh.EvaluationError, match="time limit has passed"):
            run(time_limit=0.1)
        monkeypatch.setattr(dask_pool, "_GIVE_UP_SECONDS", 0)
        with pytest.raises(mh.EvaluationError, match="no workers, and is starting none"):
            run()
        client.cluster.adapt(minimum=0, maximum=1, interval="500ms")
        assert run().value == 3


def test_a_client_that_closes_ends_the_jobs_with_a_workers_error():
    problem = mh.problem(abs, encoding=mh.Integer(0, 3))

    def jobs():
        yield mh.Context(0, np.array([[1]]))
        client.close()

    with (
        cluster_of(0) as client,
        closing(open_pool(problem, client, batch=2)) as pool,
        pytest.raises(mh.WorkerError, match="Dask cluster"),
    ):
        list(as_completed(pool, jobs()))
