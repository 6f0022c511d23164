import csv
import json
import math
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, command_line

import simprove as sp

RANGES = {"x": (0.0, 1.0), "mode": ["slow", "fast"]}


def plant(params, seed):
    noise = random.Random(seed).gauss(0, 0.05)
    cost = params.get("rent", 0) + math.sin(3 * params["x"]) + 2 * (params["mode"] == "fast")
    return {"cost": cost + noise, "time": 5 - params["x"]}


def wave(count):
    X = sp.latin_hypercube(count, 2, seed=1)
    return X, 10 * np.sin(5 * X[:, 0]) + np.random.default_rng(0).normal(0, 1, count)


def test_a_process_estimates_its_noise_and_its_own_error():
    X, y = wave(150)
    gp = sp.GaussianProcess(restarts=2, seed=4).fit(X, y)
    assert gp.noise_std == pytest.approx(1, abs=0.2)
    assert gp.loo_r2() == pytest.approx(1 - np.mean(gp.loo_residuals() ** 2) / y.var())
    mean, std = gp.predict(X, return_std=True)
    assert np.all(np.abs(mean - 10 * np.sin(5 * X[:, 0])) < 4 * std) and std.max() < 0.6
    assert gp.predict_interval(X, 0.9)[1] == pytest.approx(mean + 1.6448536 * std)
    assert list(pickle.loads(pickle.dumps(gp)).predict(X)) == list(gp.predict(X))


def test_a_process_without_noise_passes_through_its_values():
    X, y = wave(15)
    gp = sp.GaussianProcess(noise=False, kernel="matern52").fit(X.tolist(), y.tolist())
    assert gp.predict(X) == pytest.approx(y, abs=1e-3) and gp.noise_std == 0


def test_wrong_shapes_are_refused():
    X, y = wave(10)
    gp = sp.GaussianProcess().fit(X, y)
    for points in [[[0.5]], [[0.5], [0.6]], [0.5]]:
        with pytest.raises(sp.ConfigError, match="wrong shape"):
            gp.predict(points)
    with pytest.raises(sp.ConfigError, match="10 points but 9 values"):
        sp.GaussianProcess().fit(X, y[1:])
    with pytest.raises(sp.ConfigError, match="at most 5000"):
        sp.GaussianProcess().fit(np.arange(5001), np.arange(5001))
    with pytest.raises(sp.ConfigError, match="call `fit`"):
        sp.GaussianProcess().predict(X)


def test_a_surrogate_has_its_designs_and_predicts_each_output():
    s = sp.fit_surrogate(plant, RANGES, ["cost", "time"], 24, replications=5, fixed={"rent": 7})
    assert (s.parameters, s.ranges, s.runs) == (["x", "mode"], RANGES, 120)
    assert sorted(int(24 * design["x"]) for design in s.design) == [*range(24)]
    assert s.data["time"] == pytest.approx([5 - design["x"] for design in s.design])
    assert min(s.accuracy().values()) > 0.99 and min(s.coverage().values()) > 0.8
    points = [{"x": 0.3, "mode": "slow"}, {"x": 0.3, "mode": "fast"}]
    truth = 7 + math.sin(0.9) + np.array([0, 2])
    low, high = s.predict_interval(points, "cost")
    assert np.all((low < truth) & (truth < high) & (high - low < 0.3))
    assert s.predict_interval(points, "cost", level=0.5)[0][0] > low[0]
    mean, std = s.predict(points, return_std=True)
    assert list(mean) == list(s.outputs["cost"].predict([[0.3, 0], [0.3, 1]])) and std[0] > 0.005
    assert s.predict(points[0], "time") == pytest.approx([4.7], abs=1e-3)
    assert s.sensitivity("time")["x"].first_order > 0.99


def test_designs_share_seeds_only_when_they_are_replicated():
    for replications, distinct in [(1, 12), (3, 3)]:
        seeds = set()

        def model(params, seed, seeds=seeds):
            seeds.add(seed)
            return plant(params, seed)

        sp.fit_surrogate(model, RANGES, ["cost"], 12, replications=replications, seed=5)
        assert len(seeds) == distinct


def test_points_outside_the_ranges_are_flagged_and_bad_ones_refused():
    s = sp.fit_surrogate(plant, RANGES, ["cost"], 12)
    beyond = {"x": 1.5, "mode": "slow"}
    with pytest.warns(sp.ExtrapolationWarning, match="range of x"):
        s.predict(beyond)
    assert s.outside([beyond, {"x": 1, "mode": "fast"}]) == [["x"], []]
    for point, message in [({"x": 0.5}, "`mode` has no value"), ({**beyond, "mode": "m"}, "never")]:
        with pytest.raises(sp.ConfigError, match=message):
            s.predict(point)
    with pytest.raises(sp.ConfigError, match="unknown output"):
        s.predict(beyond, "price")
    with pytest.raises(sp.ConfigError, match="did you mean `cost`"):
        sp.fit_surrogate(plant, RANGES, ["cots"])
    with pytest.raises(sp.ConfigError, match="3 to 5000 designs"):
        sp.fit_surrogate(plant, RANGES, ["cost"], 5001)


def test_failed_runs_are_left_out_and_no_design_breaks_a_constraint():
    def model(params, seed):
        assert params["a"] + params["b"] <= 1
        return math.nan if params["a"] < 0.1 else params["a"] - params["b"]

    box = {"a": (0.0, 1.0), "b": (0.0, 1.0)}
    s = sp.fit_surrogate(model, box, ["value"], 30, constraints=["a + b <= 1"])
    assert s.runs == 30 and 0 < s.failures == 30 - len(s.design)
    assert {run.kind for run in s.failed_runs} == {"not_finite"}
    assert s.predict({"a": 0.5, "b": 0.2}) == pytest.approx([0.3], abs=0.01)


def test_a_surrogate_is_saved_pickled_or_put_together_by_hand(tmp_path):
    s, point = sp.fit_surrogate(plant, RANGES, ["cost"], replications=3), {"x": 0.2, "mode": "fast"}
    s.save(tmp_path / "plant.json")
    for again in [sp.Surrogate.load(tmp_path / "plant.json"), pickle.loads(pickle.dumps(s))]:
        assert again.predict_interval(point) == s.predict_interval(point)
    X, y = wave(30)
    gp = sp.GaussianProcess().fit(X, y)
    by_hand = sp.Surrogate(["a", "b"], {"a": (0, 1), "b": (0, 1)}, {"y": gp}, [], {"y": y})
    assert by_hand.predict({"b": 0.1, "a": 0.4}) == gp.predict([[0.4, 0.1]])


def test_the_example_and_its_table_of_runs_give_the_same_predictions(tmp_path):
    def run(name, *source):
        plans = ["--predict", EXAMPLES / "call_centre/plans.csv", "--json"]
        done = command_line("surrogate", *source, *plans, "--out", tmp_path / name)
        return json.loads(done.stdout)

    result = run("study", EXAMPLES / "call_centre/what_matters.yaml")
    lost = "sink.abandoned"
    assert result["accuracy"][lost]["r2"] > 0.95
    ranking = [effect["name"] for effect in result["sensitivity"][lost]["inputs"]]
    assert ranking == ["day", "evening", "night", "specialists"]
    assert [point["outside"] for point in result["predictions"]] == [[], [], ["day"]]
    with open(tmp_path / "study/predictions.csv") as file:
        written = [float(row[lost]) for row in csv.DictReader(file)]
    assert written == [point["outputs"][lost]["mean"] for point in result["predictions"]]

    loaded = run("loaded", "--load", tmp_path / "study/surrogate.json")
    assert loaded["predictions"] == result["predictions"]
    table, inputs = tmp_path / "study/runs.csv", ["night", "day", "evening", "specialists"]
    again = run("table", "--data", table, "--outputs", lost, "--inputs", ",".join(inputs))
    assert again["predictions"][0]["outputs"][lost]["mean"] == pytest.approx(written[0])
    assert sp.Surrogate.from_csv(table, [lost], inputs).accuracy()[lost] > 0.95
    refused = command_line("surrogate", "--data", table, "--outputs", lost, status=2)
    assert "name the inputs" in refused.stderr


def test_the_first_version_of_the_result_still_opens():
    saved = (Path(__file__).parent / "fixtures/surrogate-result-v1.json").read_text()
    assert "a surrogate from 10 runs of 5 designs" in sp._native.report.text(saved)
