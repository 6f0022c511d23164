import csv
import json
import random
import signal
import time

import pytest
from conftest import EXAMPLES, command_line

import simprove as sp

SMALL = {"runs": 40, "macroreps": 2, "post_replications": 10}


def guesses(problem):
    while True:
        problem.run([random.random()])


class Stepper:
    x = 0.0

    def ask(self):
        self.x += 0.01
        return {"x1": self.x}

    def tell(self, design, score):
        assert score.constraints == []


def test_python_solvers_give_the_same_rows_here_and_in_other_processes():
    state = random.getstate()
    solvers = {"guesses": guesses, "stepper": Stepper(), "fixed": lambda problem: [0.19]}
    here, apart = (sp.benchmark("CNTNEWS-1", solvers, workers=n, **SMALL) for n in (1, 2))
    assert here.profile == apart.profile and random.getstate() == state
    assert not any("crashed" in note for note in here.notes)
    # The object is copied, so its second macroreplication starts from 0 again.
    stepped = [row["decision.x1"] for row in here.runs[0].rows if row["model"] == "stepper"]
    assert max(stepped) < 0.41


@pytest.mark.parametrize(
    ("solver", "words"),
    [(lambda problem: 1 / 0, "ZeroDivisionError"), (lambda problem: problem.run([7]), "not allow")],
)
def test_a_solvers_mistake_is_a_censored_run_with_its_cause(solver, words):
    result = sp.benchmark("CNTNEWS-1", ["random", solver], **SMALL)
    assert result.ranking[-1]["solved"] == 0 and words in result.format()


def test_ctrl_c_ends_a_solver_that_never_asks_for_a_run():
    ended = []

    def spins(problem):
        try:
            signal.raise_signal(signal.SIGINT)
            while True:
                time.sleep(0.001)
        finally:
            ended.append(True)

    with pytest.raises(KeyboardInterrupt):
        sp.benchmark("CNTNEWS-1", spins, **SMALL)
    assert ended == [True]


def test_a_python_model_is_a_problem():
    def bowl(params, seed):
        return (params["x"] - 3) ** 2 + 0.01 * random.Random(seed).gauss(0, 1)

    study = {"model": bowl, "decisions": {"x": (0.0, 20.0)}, "minimize": "value", "best": 0}
    result = sp.benchmark(study, {"right": lambda p: [3], "wrong": lambda p: [9]}, **SMALL)
    assert result.profile.solve_times == {"bowl": {"right": [1, 1], "wrong": [float("inf")] * 2}}


def test_a_model_that_has_seen_the_scenario_is_refused(write):
    write("net.py", "class Net:\n    trained_on = ('braess',)")
    with pytest.raises(sp.ConfigError, match="trained on"):
        sp.benchmark("braess", "net.py:Net")
    with pytest.raises(sp.ConfigError, match="trained on"):
        sp.benchmark("braess", [{"solver": guesses, "trained_on": ["builtin-braess"]}])


def test_a_traffic_solver_in_a_file_is_metered_into_tabenchmarks_columns(tmp_path):
    done = command_line("bench", EXAMPLES / "benchmark/traffic.yaml", "--out", tmp_path, "--json")
    with open(json.loads(done.stdout)["files"][0]) as file:
        rows = [row for row in csv.DictReader(file) if row["model"] == "weighted-averages"]
    assert len(rows[0]) == 29 and [int(row["sp_calls"]) for row in rows] == list(range(1, 101))
    assert float(rows[0]["relative_gap"]) == pytest.approx(0.1911764751)


def test_a_solver_file_that_cannot_be_imported_is_found_first(write):
    solver = write("mine.py", "import nowhere") + ":solve"
    done = command_line("bench", "--problems", "MM1", "--solvers", solver, status=2)
    assert "nowhere" in done.stderr
