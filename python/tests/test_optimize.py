import json
import math
import pickle
import random
import threading

import numpy as np
import pytest
from conftest import answer

import simprove as sp


def bowl(params, seed):
    noise = random.Random(seed).gauss(0, 0.1)
    return {"y": (params["x"] - 3) ** 2 + noise, "load": params["x"] + noise}


def test_the_result_has_its_value_its_interval_and_its_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = sp.optimize(bowl, "y", {"x": (0, 9)}, constraints=["load >= 3.5"], runs=300, seed=1)
    assert (result.best_parameters, result.verdict, result.failures) == ({"x": 4}, "feasible", 0)
    assert result.interval[0] < result.best_value < result.interval[1]
    assert result.best_value == pytest.approx(1, abs=0.1)
    assert result.constraints[0].low > 3.5
    assert result.runs <= 300
    assert result.top(1)[0].parameters == {"x": 4}
    assert list(result.to_pandas()["x"]) == [design.parameters["x"] for design in result.history]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["verdict"] == "feasible"
    assert pickle.loads(pickle.dumps(result)) == result
    assert "feasible" in result.format()
    assert not list(tmp_path.iterdir())


def test_a_tuple_is_a_range_and_a_list_is_choices():
    ranges = {"whole": (1, 3), "real": (1.0, 3.0), "listed": [1, 3], "word": ["<b>", "a"]}
    result = sp.optimize(lambda params, seed: 0, "value", ranges, method="random", budget=40)
    seen = {name: {design.parameters[name] for design in result.history} for name in ranges}
    assert (seen["whole"], seen["listed"], len(seen["real"])) == ({1, 2, 3}, {1, 3}, 40)
    assert "word = <b>" not in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()


def test_a_transform_decides_the_confirmation_too():
    def model(params, seed):
        return {"wait": 10 / params["n"] + random.Random(seed).gauss(0, 0.01), "n": params["n"]}

    result = sp.optimize(
        model, "wait", {"n": (1, 6)}, transform=lambda m: m["wait"] + m["n"], indifference=0.01
    )
    assert result.best_parameters == {"n": 3}
    assert result.selection.converged


def test_costs_apply_to_a_built_in_model():
    costs = sp.CostModel().resource("server", per_capacity_time=1).waiting("server", per_time=1)
    result = sp.optimize(sp.models.mmc, "cost.total", {"servers": (1, 4)}, costs=costs, runs=80)
    # By Erlang C, 8.1, 0.23 and 0.03 customers wait for one, two and three servers.
    assert result.best_parameters == {"servers": 2}
    assert result.best_value == pytest.approx(9000 * 2.2285, rel=0.02)


def test_numpy_goes_in_and_comes_out():
    table = np.array([5.0, 1.0, 7.0])

    def model(params, seed):
        np.random.seed(seed)
        assert params["table"] is table
        return {"y": np.float32(table[params["i"]]), "trace": table, "label": "run"}

    result = sp.optimize(model, "y", {"i": np.arange(3)}, fixed={"table": table}, runs=np.int64(60))
    assert (result.best_parameters, result.best_value) == ({"i": 1}, 1)


def test_a_failed_run_is_recorded_and_can_be_replayed():
    def model(params, seed):
        return math.sqrt(params["x"] - 0.3)

    result = sp.optimize(model, "value", {"x": (0.0, 1.0)}, method="random")
    assert 0.3 <= result.best_parameters["x"] < 0.4
    failed = result.failed_runs[0]
    assert (result.failures > 0, failed.kind) == (True, "crash")
    assert "math.sqrt" in failed.detail
    with pytest.raises(ValueError):
        eval(failed.replay)
    assert any("seed" in note for note in result.notes)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_model_that_always_fails_raises_from_its_own_exception(workers):
    class Broken(Exception):
        pass

    def model(params, seed):
        raise Broken("no licence")

    with pytest.raises(sp.ModelError, match="no licence") as raised:
        sp.optimize(model, "y", {"x": (0.0, 1.0)}, workers=workers)
    assert isinstance(raised.value.__cause__, Broken)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"metric": "laod"}, "did you mean `load`"),
        ({"metric": None}, "no objective"),
        ({"ranges": {"x": (1, 2, 3)}}, "tuple of two numbers"),
        ({"ranges": {"x": (9, 0)}}, "above"),
        ({"ranges": {"x": (0, math.inf)}}, "finite"),
        ({"ranges": {"x": [object()]}}, "cannot use"),
        ({"ranges": {}}, "0 decisions"),
        ({"method": "bayse"}, "did you mean `bayes`"),
        ({"runs": -1}, "`runs`"),
        ({"workers": 0}, "`workers`"),
        ({"timeout": 0}, "`timeout`"),
        ({"executor": 4}, "not an executor"),
        ({"resume": True}, "`out`"),
        ({"model": 4}, "not a model"),
        ({"model": lambda params: 1}, "not a model"),
        ({"model": sp.Model(bowl, {"x": (0, math.inf)}), "ranges": {"x": (-1, 1)}}, "at least 0"),
        ({"ranges": {"x": range(10**9)}}, "give a tuple"),
        ({"model": sp.Model(bowl, {"x": 1}), "fixed": {"z": 1}}, "unknown parameter `z`"),
    ],
)
def test_bad_input_is_a_config_error(arguments, words):
    with pytest.raises(sp.ConfigError, match=words):
        sp.optimize(**{"model": bowl, "metric": "y", "ranges": {"x": (0, 9)}, **arguments})


def test_an_unknown_argument_is_refused():
    with pytest.raises(TypeError, match="worker"):
        sp.optimize(bowl, "y", {"x": (0, 9)}, worker=2)


def test_other_threads_run_during_a_native_job():
    asked, answered = threading.Event(), threading.Event()
    threading.Thread(target=lambda: asked.wait() and answered.set(), daemon=True).start()

    def watch(progress):
        if answered.is_set():
            raise StopIteration(progress)
        asked.set()

    with pytest.raises(StopIteration) as stopped:
        sp.Experiment(sp.models.mmc, replications=10**6).run(progress=watch)
    assert 0 < stopped.value.value.done < 10**6


def test_models_are_picklable():
    scale = 2
    declared = sp.Model(lambda p, seed: scale * p["x"] + p["a"], {"x": float, "a": 0.5})
    assert pickle.loads(pickle.dumps(declared)).simulate({"x": 1}).metrics == {"value": 2.5}
    queue = pickle.loads(pickle.dumps(sp.models.mmc))
    assert queue.simulate(seed=3).metrics == pytest.approx(
        sp.models.mmc.simulate(seed=3).metrics, nan_ok=True
    )


def test_a_default_written_whole_is_searched_as_its_range_says():
    model = sp.Model(lambda params, seed: abs(params["x"] - 0.5), {"x": 1})
    result = sp.optimize(model, "value", {"x": (0.0, 1.0)}, method="grid")
    assert result.best_parameters == {"x": 0.5}


def test_a_declared_model_in_a_file_keeps_its_parameters(write):
    write("m.py", "import simprove as sp\nm = sp.Model(lambda p, _: p['x'], {'x': 2.0})")
    model = sp.load_model("m.py:m")
    assert (model.defaults, model.simulate().metrics) == ({"x": 2}, {"value": 2})


def test_an_objective_works_with_scipy():
    from scipy.optimize import minimize

    objective = sp.Objective(bowl, "y", ["x"], replications=3)
    assert minimize(objective, [0.0], method="Nelder-Mead").x[0] == pytest.approx(3, abs=1e-3)
    assert objective.best().value == min(design.value for design in objective.history)
    assert pickle.loads(pickle.dumps(objective))({"x": 1.5}) == objective(np.array([1.5]))


def test_an_objective_rounds_bounds_and_negates():
    objective = sp.Objective(
        sp.models.mmc, "resource.server.wait.mean", ["servers"], replications=2
    )
    assert objective.bounds == [(1.0, None)]
    assert objective([2.2]) == objective([2]) < objective([1]) < objective([0]) == math.inf
    model = sp.Model(lambda params, seed: params["n"] * params["a"], {"n": 1, "a": 1.0})
    gain = sp.Objective(model, "value", ["n"], fixed={"a": 2}, minimize=False)
    assert (gain([2.6]), gain.evaluate([3]).value, gain.to_params([0.9])) == (
        -6,
        6,
        {"a": 2, "n": 1},
    )


def test_an_objective_can_be_called_again_after_ctrl_c():
    def model(params, seed):
        if params["x"] == 1:
            raise KeyboardInterrupt
        return params["x"]

    objective = sp.Objective(model, "value", ["x"])
    with pytest.raises(KeyboardInterrupt):
        objective([1])
    assert objective([2]) == 2


def test_ask_and_tell_in_any_order_and_across_a_pickle():
    optimizer = sp.Optimizer({"x": (0, 9)}, "y", runs=200, constraints=["load >= 3.5"])
    while trials := optimizer.ask(8):
        if optimizer.told < 40:
            optimizer = pickle.loads(pickle.dumps(optimizer))
        for trial in reversed(trials):
            failed = trial.parameters["x"] == 4
            optimizer.tell(trial, None if failed else bowl(trial.parameters, trial.seed))
    assert optimizer.recommend() == {"x": 5}
    assert optimizer.pending == 0 < optimizer.told <= 200
    with pytest.raises(sp.ConfigError, match="told already"):
        optimizer.tell(0, 1.0)


def test_the_same_seed_gives_the_same_result_and_another_does_not():
    results = [sp.optimize(bowl, "y", {"x": (0.0, 9.0)}, runs=80, seed=seed) for seed in (1, 1, 2)]
    assert answer(results[0]) == answer(results[1]) != answer(results[2])
