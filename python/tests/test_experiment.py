import pickle
import random

import numpy as np
import pytest
from scipy import stats

import simprove as sp

SCENARIOS = {"today": {"mean": 1, "sd": 1}, "better": {"mean": 0, "sd": 2}}


def normal(params, seed):
    return {"y": params["mean"] + params["sd"] * random.Random(seed).gauss(0, 1)}


def test_intervals_are_those_of_the_values_that_it_hands_out():
    result = sp.Experiment(normal, SCENARIOS, replications=30, seed=2).run()
    today, better = (result.values("y", name) for name in result.scenarios)
    assert np.allclose(better, 2 * (today - 1))
    found, expected = result.difference("y", "better"), stats.ttest_rel(better, today)
    assert [found.low, found.high] == pytest.approx([*expected.confidence_interval()], abs=0.05)
    assert result.mean("y") == pytest.approx(today.mean())
    frame = result.to_pandas()
    assert list(frame[frame.scenario == "better"].y) == list(better)
    assert pickle.loads(pickle.dumps(result)) == result
    assert "better" in result.format()
    with pytest.raises(sp.ConfigError, match="did you mean `better`"):
        result.values("y", "beter")


def test_the_mean_wait_of_one_server_is_that_of_queueing_theory():
    result = sp.Experiment(sp.models.mmc, fixed={"arrival_rate": 0.5}, confidence=0.999).run()
    wait = result.estimate("resource.server.wait.mean")
    assert wait.low < 0.5 / (1 - 0.5) < wait.high


def test_a_grid_is_ranked_by_its_costs():
    costs = sp.CostModel().variable("size", "y", 1)
    result = sp.Experiment(normal, grid={"mean": [3, 1, 2]}, fixed={"sd": 1}, costs=costs).run()
    assert result.may_be_best == ["mean = 1"]


def test_select_best_says_what_it_guarantees():
    result = sp.select_best(normal, SCENARIOS, "y", indifference=0.5, confidence=0.99)
    assert (result.best, result.converged, result.confidence) == ("better", True, 0.99)
    assert sum(result.replications.values()) == result.total_replications == result.runs
    assert result.means["better"] < result.means["today"]
    assert "better" in result.format()
    highest = sp.select_best(normal, SCENARIOS, "y", indifference=0.5, minimize=False)
    assert highest.best == "today"


@pytest.mark.parametrize("workers", [1, 2])
def test_a_scenario_may_replace_a_fixed_object(workers):
    scenarios = {"fixed": {}, "own": {"table": {7: 2}}, "listed": {"table": [0] * 7 + [3]}}
    experiment = sp.Experiment(lambda p, seed: p["table"][7], scenarios, fixed={"table": {7: 1}})
    result = experiment.run(workers=workers)
    assert [result.mean("value", name) for name in scenarios] == [1, 2, 3]
