"""One model gives one result, wherever it runs."""

import concurrent.futures as cf
import multiprocessing
import os
import random
import threading
import time

import pytest
from conftest import answer

import simprove as sp

RANGES = {"x": (0.0, 1.0), "n": (1, 4)}


def make_model(killer=None):
    """A closure, so that it travels whole. It fails in a corner; `killer` may end its process."""

    def model(params, seed):
        if killer:
            killer(params)
        if params["x"] > 0.9:
            raise ArithmeticError("too far")
        return {"y": (params["x"] - 0.3) ** 2 + params["n"] * random.Random(seed).random()}

    return model


def kill_once(marker):
    def killer(params):
        if params["x"] < 0.2 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), 9)

    return killer


def search(model, **options):
    return sp.optimize(model, "y", RANGES, runs=120, method="random", seed=4, **options)


@pytest.fixture(scope="module")
def serial():
    result = search(make_model())
    assert result.failures > 0
    return answer(result)


def process_pool():
    return cf.ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


def test_workers_give_the_serial_result(serial):
    assert answer(search(make_model(), workers=3)) == serial


def test_workers_are_other_processes_that_run_at_once(tmp_path):
    def meet(params, seed):
        (tmp_path / str(os.getpid())).touch()
        while len(list(tmp_path.iterdir())) < 3:
            time.sleep(0.01)
        return params["x"]

    assert sp.optimize(meet, "value", RANGES, method="random", workers=3, timeout=20).failures == 0
    assert not (tmp_path / str(os.getpid())).exists()


def test_a_run_that_kills_its_worker_fails_alone(serial):
    result = search(make_model(lambda params: params["x"] > 0.9 and os._exit(7)), workers=2)
    assert answer(result) == serial
    assert "status: 7" in result.failed_runs[0].message


@pytest.mark.parametrize("pool", [lambda: cf.ThreadPoolExecutor(3), process_pool])
def test_executors_give_the_serial_result(serial, pool):
    with pool() as executor:
        assert answer(search(make_model(), executor=executor)) == serial
        assert executor.submit(abs, -1).result() == 1


def test_runs_lost_with_a_neighbour_are_retried(serial, tmp_path):
    with process_pool() as executor:
        result = search(make_model(kill_once(tmp_path / "killed")), executor=executor)
    assert answer(result) == serial
    assert (tmp_path / "killed").exists()


def test_only_the_run_that_kills_the_pool_fails():
    scenarios = {str(x): {"x": x} for x in range(8)}
    experiment = sp.Experiment(lambda p, _: p["x"] == 3 and os._exit(1), scenarios, replications=1)
    with process_pool() as executor:
        result = experiment.run(executor=executor)
    assert [run.parameters for run in result.failed_runs] == [{"x": 3}]


def test_quick_runs_travel_in_chunks():
    class Counting(cf.ThreadPoolExecutor):
        chunks = 0

        def submit(self, *arguments):
            self.chunks += 1
            return super().submit(*arguments)

    with Counting(2) as executor:
        result = sp.Experiment(lambda p, seed: seed, replications=5000, executor=executor).run()
    assert result.runs >= 5000 > 20 * executor.chunks


def test_a_timeout_works_on_an_executor():
    scenarios = {"quick": {"sleep": 0}, "stuck": {"sleep": 100}}
    experiment = sp.Experiment(lambda p, _: time.sleep(p["sleep"]) or 1, scenarios, replications=1)
    with cf.ThreadPoolExecutor(2) as executor:
        result = experiment.run(executor=executor, timeout=0.5)
    assert [(run.kind, run.parameters) for run in result.failed_runs] == [
        ("timeout", {"sleep": 100})
    ]


def test_a_native_model_runs_on_an_executor():
    def search(**options):
        ranges = {"servers": (1, 3)}
        return sp.optimize(sp.models.mmc, "resource.server.wait.mean", ranges, runs=50, **options)

    with process_pool() as executor:
        assert answer(search(executor=executor)) == answer(search()) == answer(search(workers=2))


def test_a_model_that_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(sp.ConfigError, match="cannot be sent"):
        search(lambda params, seed: lock.locked(), workers=2)
    with process_pool() as executor, pytest.raises(sp.ConfigError, match="cannot be sent"):
        search(lambda params, seed: lock.locked(), executor=executor)


def test_dask_gives_the_serial_result_even_if_a_worker_is_killed(serial, tmp_path):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as c:
        assert answer(search(make_model(), executor=c)) == serial
        assert answer(search(make_model(), executor=c.get_executor())) == serial
        assert answer(search(make_model(kill_once(tmp_path / "killed")), executor=c)) == serial
    assert (tmp_path / "killed").exists()


def test_ray_gives_the_serial_result_even_if_a_worker_is_killed(serial, tmp_path, monkeypatch):
    # Ray stays on loopback this way. Its API server would look for a cloud provider's metadata
    # service, even with usage reports off, and tasks do not need it.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    small = {"num_cpus": 2, "num_gpus": 0, "object_store_memory": 80 << 20}
    with ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **small):
        assert answer(search(make_model(), executor=ray)) == serial
        assert answer(search(make_model(kill_once(tmp_path / "killed")), executor=ray)) == serial
    assert (tmp_path / "killed").exists()
