import json
import math
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, command_line

import simprove as sp

SENSES = {"cost": "min", "service": "max"}


def desk(params, seed):
    noise = random.Random(seed).gauss(0, 0.01)
    waste = {"lean": 0.0, "lavish": 0.5}[params.get("style", "lean")]
    staff = params["staff"]
    return {"cost": staff + waste + params.get("rent", 0), "service": 1 - 1 / staff + noise}


def test_the_front_of_arrays_and_lists_agrees_with_dominates():
    points = np.random.default_rng(0).integers(0, 6, (80, 3))
    senses = ["min", "max", "min"]
    free = [i for i, p in enumerate(points) if not any(sp.dominates(q, p, senses) for q in points)]
    assert sp.pareto_front(points, senses) == sp.pareto_front(points.tolist(), senses) == free
    assert sp.pareto_front(np.asfortranarray(points), senses) == free
    assert sp.pareto_front([], senses) == []


@pytest.mark.parametrize(
    ("points", "senses", "message"),
    [
        ([[1, 2, 3], [4, 5, 6]], ["min", "min"], "wrong shape"),
        ([[1, 2], [3]], ["min", "min"], "array of numbers"),
        ([[1, 2]], ["min", "mx"], "did you mean `max`"),
    ],
)
def test_bad_points_are_refused(points, senses, message):
    with pytest.raises(sp.ConfigError, match=message):
        sp.pareto_front(points, senses)


def test_a_grid_gives_the_efficient_designs_in_order_with_values_from_fresh_seeds():
    calls = []

    def recorded(params, seed):
        calls.append((params["staff"], params["style"], seed))
        return desk(params, seed)

    grid = {"staff": [3, 1, 2], "style": ["lavish", "lean"]}
    result = sp.pareto_search(recorded, SENSES, grid=grid, replications=4, fixed={"rent": 10})
    assert [d.parameters for d in result.front] == [
        {"staff": n, "style": "lean"} for n in (1, 2, 3)
    ]
    assert [d.status for d in result.designs] == ["off", "on"] * 3
    assert (result.objectives, result.replications, result.runs) == (SENSES, 4, len(calls))
    searched = {seed for _, style, seed in calls if style == "lavish"}
    fresh = [seed for staff, _, seed in calls if staff == 1 and seed not in searched]
    mean = np.mean([desk({"staff": 1}, seed)["service"] for seed in fresh])
    assert result.front[0].objectives == pytest.approx({"cost": 11, "service": mean})
    volume = sp.hypervolume(
        [[*d.objectives.values()] for d in result.front], ["min", "max"], result.reference
    )
    assert result.hypervolume == volume > 0
    assert list(result.to_pandas().columns[:4]) == ["staff", "style", "cost", "service"]
    assert pickle.loads(pickle.dumps(result)).front == result.front


def test_a_small_range_gives_each_design_once_with_its_values():
    for runs in [None, 300]:
        result = sp.pareto_search(desk, SENSES, ranges={"staff": (1, 3)}, budget=30, runs=runs)
        assert sorted(d.parameters["staff"] for d in result.designs) == [1, 2, 3]
        assert "staff" in result.format() and len(result.front) == 3


def test_ranges_give_a_hypercube_of_the_budget():
    result = sp.pareto_search(desk, SENSES, ranges={"staff": (1.0, 9.0)}, budget=8, seed=3)
    assert sorted(int(d.parameters["staff"]) for d in result.designs) == [*range(1, 9)]


def test_scenarios_keep_their_names_and_one_that_mostly_fails_is_off_the_front():
    def flaky(params, seed):
        broken = params.get("flaky") and seed % 5
        return {"cost": math.nan, "service": 1.0} if broken else desk(params, seed)

    scenarios = {"two": {"staff": 2}, "cheap": {"staff": 9, "rent": -20, "flaky": True}}
    result = sp.pareto_search(flaky, SENSES, scenarios=scenarios, replications=10)
    assert [d.name for d in result.front] == ["two"]
    assert result.designs[1].status == "off" and result.failures == result.designs[1].failures > 1


def test_constraints_get_verdicts_or_the_nearest_miss():
    def search(*constraints):
        ranges = {"staff": (1, 9)}
        return sp.pareto_search(desk, SENSES, ranges=ranges, constraints=constraints)

    result = search("staff <= 6", "service >= 0.7", "P(service < 0.5) <= 0.2")
    assert [(d.parameters["staff"], d.verdict) for d in result.front] == [
        (n, "feasible") for n in (4, 5, 6)
    ]
    assert len(result.designs) == 6 and result.front[0].constraints[0].low > 0.7
    result = search("service >= 0.95")
    assert (result.front, result.verdict) == ([], "infeasible")
    assert result.nearest_miss.parameters == {"staff": 9} and "nearest miss" in result.format()


def test_without_validation_the_front_has_no_intervals():
    result = sp.pareto_search(desk, SENSES, grid={"staff": [1, 2]}, validation=0)
    assert result.runs == 10 and math.isnan(result.front[0].half_widths["service"])
    assert any("unvalidated" in note for note in result.notes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"grid": {"staff": [1]}, "ranges": {"staff": (1, 2)}}, "exactly one"),
        ({"grid": {"staff": [*range(1, 50)]}, "runs": 60}, "set `runs` to"),
        ({"ranges": {"staff": (1.0, 2.0)}, "runs": 3}, "too few"),
        ({"ranges": {"staff": (1.0, 2.0)}, "budget": 10**6}, "over 20000"),
        ({"grid": {"staff": [1]}, "objectives": {"cost": "min", "servce": "max"}}, "`service`"),
        ({"grid": {"staff": [1]}, "objectives": {}}, "objectives"),
    ],
)
def test_a_bad_search_is_refused(arguments, message):
    with pytest.raises(sp.ConfigError, match=message):
        sp.pareto_search(desk, **{"objectives": SENSES, **arguments})


def test_a_model_that_always_fails_raises_its_error():
    with pytest.raises(sp.ModelError):
        sp.pareto_search(lambda params, seed: 1 / 0, SENSES, ranges={"x": (0.0, 1.0)}, runs=100)


def test_a_resumed_search_pays_for_no_run_twice_and_keeps_its_budget(tmp_path):
    def search(stop=None, **arguments):
        def model(params, seed):
            if len(calls) == stop:
                raise KeyboardInterrupt
            calls.append((params["staff"], seed))
            return desk(params, seed)

        return sp.pareto_search(model, SENSES, ranges={"staff": (1.0, 9.0)}, **arguments)

    calls = []
    whole = search(runs=150)
    assert len(calls) == whole.runs <= 150
    calls = []
    with pytest.raises(KeyboardInterrupt):
        search(stop=60, runs=150, out=tmp_path)
    assert search(runs=150, out=tmp_path, resume=True).front == whole.front
    larger = search(runs=400, out=tmp_path, resume=True)
    assert len(set(calls)) == larger.runs <= 400 and len(larger.designs) > len(whole.designs)


def test_the_plot_shows_the_front_on_the_axes_it_is_given():
    from matplotlib.figure import Figure

    result = sp.pareto_search(desk, SENSES, grid={"staff": [1, 2], "style": ["lean", "lavish"]})
    ax = Figure().subplots()
    assert result.plot("service", ax=ax) is ax and ax.get_ylabel() == "cost, less is better"
    assert list(ax.lines[0].get_ydata()) == [1, 2]
    by_hand = sp.ParetoResult(SENSES, result.designs, 5)
    assert by_hand.front == result.front and by_hand.notes == []
    assert list(by_hand.plot("service", ax=Figure().subplots()).lines[0].get_ydata()) == [1, 2]


def test_the_example_gives_one_front_on_any_number_of_workers(tmp_path):
    def run(workers):
        study, out = EXAMPLES / "call_centre/trade_off.yaml", tmp_path / str(workers)
        options = ["--runs", 500, "--json", "--workers", workers, "--out", out]
        return json.loads(command_line("pareto", study, *options).stdout)

    result = run(1)
    assert result == run(3) == json.loads((tmp_path / "1/result.json").read_text())
    assert len(result["front"]) >= 5 and result["runs"] <= 500 and result["verdict"] == "feasible"


def test_the_first_version_of_the_result_still_opens():
    saved = (Path(__file__).parent / "fixtures/pareto-v1.json").read_text()
    assert "2 of 2 designs make the front" in sp._native.report.text(saved)
    with pytest.raises(sp.ConfigError, match="newer"):
        sp._native.report.text(saved.replace("pareto-v1", "pareto-v2"))
