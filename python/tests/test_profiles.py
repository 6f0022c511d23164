import json
import math
import pickle
import statistics
from pathlib import Path

import pytest
from conftest import EXAMPLES, command_line

import simprove as sp
from simprove import profiles

FIXTURES = Path(__file__).parents[2] / "crates/profiles/tests/fixtures"


def solved_at(*times, scenario="s"):
    rows = [
        {"model": "a", "macrorep": m, "sp_calls": min(t, 10), "feasible": 1}
        | {"relative_gap": float(t == math.inf), "remark": "text is ignored"}
        for m, t in enumerate(times)
    ]
    return profiles.Run(rows, {"scenario": scenario, "budget": {"sp_calls": 10}})


def test_rows_in_memory_give_the_profile_worked_by_hand():
    curve = profiles.cdf_solvability(solved_at(2, 5, math.inf), 0.1)["a"]
    assert (curve.x, curve.y) == ((0, 0.2, 0.5, 1), (0, 1 / 3, 2 / 3, 2 / 3))
    assert pickle.loads(pickle.dumps(curve)) == curve
    assert profiles.cdf_solvability([], 0.1) == {}


@pytest.mark.parametrize("beta", [0.2, 0.25, 0.5, 0.8])
def test_the_default_quantile_is_that_of_the_standard_library(beta):
    values = [0.3, 0.9, 0.15, 0.55, 0.7, 0.42]
    curves = [profiles.StepCurve([0], [value]) for value in values]
    expected = statistics.quantiles(values, n=100)[int(beta * 99)]
    assert profiles.quantile_of_curves(curves, beta).y == (expected,)


def test_a_loaded_run_its_rows_and_the_command_line_agree(tmp_path):
    run = profiles.load_run(FIXTURES / "braess.csv")
    again = pickle.loads(pickle.dumps(run))
    assert profiles.progress_curves(again) == profiles.progress_curves(run)
    printed = command_line("profile", FIXTURES / "braess.csv", "--out", tmp_path, "--json").stdout
    assert json.loads(printed) == profiles.analyse(run).to_dict()
    saved = profiles.read_profiles(tmp_path / "profiles.json")[1]
    assert saved["data_profile"] == profiles.data_profile(run, 1e-4)
    command_line("profile", FIXTURES / "braess.csv", "--out", tmp_path, status=2)


def test_wall_time_gives_curves_and_no_ranking(tmp_path):
    command = ["profile", FIXTURES / "braess.csv", "--axis", "wall_ms", "--out", tmp_path]
    assert "not a ranking axis" in command_line(*command, status=2).stderr
    assert json.loads(command_line(*command, "--curves-only", "--json").stdout)["profiles"] == {}


def test_the_protocol_is_what_was_computed(tmp_path):
    kinds = {"cdf": profiles.cdf_solvability(solved_at(2), 0.1)}
    with pytest.warns(UserWarning, match="alpha=0.1"):
        written = profiles.write_profiles(
            tmp_path / "p.json", kinds, {"alpha": 0.5, "by": "me"}, []
        )
    assert written["protocol"].items() >= {"alpha": 0.1, "by": "me", "axis": "sp_calls"}.items()
    with pytest.raises(sp.ConfigError, match="NaN"):
        profiles.write_profiles(tmp_path / "q.json", kinds, {"tau": math.nan}, [])


def test_bands_take_and_give_arrays():
    low, high = profiles.bootstrap_curve_band([[1, 2], [1, 4], [1, math.inf]], 0)
    assert (list(low), list(high)) == ([1, 2], [1, math.inf])
    assert profiles.bootstrap_ci([1, 3], 0) == profiles.BootstrapCI(2, 1, 3, 0.95)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"estimator": "a", "macrorep": 0}, "estimation"),
        ({"model": "a", "macrorep": 0, "sp_calls": 1, "relative_gap": 0, "feasible": ""}, "blank"),
        (
            {"model": "a", "macrorep": 0, "sp_calls": 1, "relative_gap": "x", "feasible": 1},
            "number",
        ),
        ({"model": "a", "sp_calls": 1, "relative_gap": 0, "feasible": 1}, "macrorep"),
    ],
)
def test_bad_rows_are_refused_when_they_are_used(row, words):
    run = profiles.Run([row], {})
    with pytest.raises(sp.ConfigError, match=words):
        profiles.progress_curves(run)


def test_the_estimation_example_ranks_by_its_threshold():
    runs = profiles.load_runs(EXAMPLES / "benchmark/estimation.csv", columns="t2")
    best = [profiles.analyse(runs, alpha).ranking[0]["solver"] for alpha in (45, 34)]
    assert best == ["least-squares", "gradient"]
