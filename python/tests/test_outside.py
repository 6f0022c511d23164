"""Commands, workers and functions in files."""

import json
import math
import multiprocessing
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import SIMPROVE, answer, command_line, eventually, is_gone, recorded_pids

import simprove as sp

PYTHON = [sys.executable, "-S"]
BOWL = """
    import random

    def bowl(params, seed):
        print("{'chatter': 1}", '{"y": -99}')
        noise = random.Random(seed).gauss(0, 1)
        return {"y": (params["x"] - 0.3) ** 2 + params["n"] + noise * params["x"]}
"""
DECISIONS = {"x": {"low": 0.0, "high": 1.0}, "n": {"low": 1, "high": 3}}


def shell(script, kind="command"):
    return sp.load_model({kind: ["sh", "-c", script]})


def python_worker(write, body):
    header = "import json, os, sys\nfor line in sys.stdin:\n"
    header += "    x = json.loads(line)['parameters']['x']\n"
    return sp.load_model({"worker": [*PYTHON, write("worker.py", f"{header}    {body}\n")]})


def each_x(model, xs, **options):
    """The mean of `y` at each x, or NaN."""
    scenarios = {str(x): {"x": x} for x in xs}
    result = sp.Experiment(model, scenarios, replications=1, metrics=["y"], **options).run()
    return result, [result.mean("y", name) for name in scenarios]


def test_a_function_a_command_and_a_worker_give_one_result(write):
    write("bowl.py", BOWL)
    imports = "import json, sys\nfrom bowl import bowl\n"
    call = 'bowl({"x": float(sys.argv[1]), "n": int(sys.argv[2])}, int(sys.argv[3]))'
    write("once.py", f"{imports}print(json.dumps({call}))")
    write(
        "serve.py",
        f"""{imports}answers, sys.stdout = sys.stdout, sys.stderr
for request in map(json.loads, sys.stdin):
    print("working on", request, file=answers)
    print(json.dumps(bowl(request["parameters"], request["seed"])), file=answers)""",
    )
    study = {"decisions": DECISIONS, "minimize": "y", "runs": 60, "method": "random"}
    results = []
    for number, model in enumerate(
        [
            "bowl.py:bowl",
            {"command": [*PYTHON, "once.py", "{x}", "{n}", "{seed}"]},
            {"worker": [*PYTHON, "serve.py"]},
        ]
    ):
        file = write(f"{number}.json", {"model": model, **study})
        results.append(answer(json.loads(command_line("optimize", file, "--json").stdout)))
    namespace = {"__name__": "bowl"}
    exec(Path("bowl.py").read_text(), namespace)
    in_process = sp.optimize(namespace["bowl"], "y", DECISIONS, runs=60, method="random")
    assert results == [answer(in_process)] * 3


def test_arguments_reach_a_command_untouched_by_any_shell(write):
    script = write("echo.py", "import sys; open('got', 'w').write(repr(sys.argv[1:])); print(1)")
    words = ["{text}", "-x={x},{seed}", "{{x}}", '{"a": {x}}', "${HOME}", "*"]
    model = sp.load_model({"command": [*PYTHON, script, *words]})
    assert model.simulate({"text": "a b; touch {x}", "x": 0.1}, seed=7).metrics == {"value": 1}
    expected = ["a b; touch {x}", "-x=0.1,7", "{x}", '{"a": 0.1}', "${HOME}", "*"]
    assert Path("got").read_text() == repr(expected)


def test_mistakes_in_a_command_surface_before_any_run(write):
    with pytest.raises(sp.ConfigError, match="did you mean `day`"):
        sp.optimize(sp.load_model({"command": ["echo", "{dya}"]}), "y", {"day": (1, 3)})
    with pytest.raises(sp.ConfigError, match="no shell splits"):
        sp.load_model({"command": ["echo 1"]})
    with pytest.raises(sp.ConfigError, match="chmod"):
        sp.load_model({"command": ["./" + write("sim", "")]})


def test_answers_are_read_as_programs_write_them():
    line = '{"a": NaN, "b": -inf, "c": [2], "d": {"e": true}, "note": "a nan", "error": 0.5}'
    model = sp.load_model({"command": ["printf", "log\\n\\nworking...%s\\r\\nbye\\n\\n", line]})
    metrics = model.simulate().metrics
    assert math.isnan(metrics.pop("a"))
    assert metrics == {"b": -math.inf, "c": 2, "d.e": 1, "error": 0.5}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("seq 100000 >&2; echo the cause >&2; exit 3", r"(?s)status: 3.*100000\n.*the cause"),
        ("echo 1; kill -SEGV $$", "SIGSEGV"),
        ("echo hello", "not a JSON object of metrics: hello"),
        ("true", "without an answer"),
        ("""echo '{"error": "no licence"}'""", "no licence"),
        ("cat /dev/zero", "limit of 16 MB"),
    ],
)
def test_a_failed_command_says_why(script, words):
    with pytest.raises(sp.ModelError, match=words) as raised:
        shell(script).simulate()
    assert len(str(raised.value)) < 10_000


def test_a_command_is_over_when_it_ends_whatever_it_leaves_behind(write):
    assert shell("sleep 100 & echo $! > pids; echo 4").simulate().metrics == {"value": 4}
    eventually(lambda: is_gone(*recorded_pids()))


@pytest.mark.parametrize("kind", ["command", "worker"])
def test_a_timeout_ends_the_whole_group_and_the_job_goes_on(write, kind):
    hang = "sleep 100 & echo $$ $! >> pids; wait"
    script = f"""while read r; do case $r in *'"x":2'*) {hang};; esac; echo '{{"y": 1}}'; done"""
    result, means = each_x(shell(script, kind), [1, 2, 3], timeout=0.5)
    assert means[::2] == [1, 1]
    assert [run.kind for run in result.failed_runs] == ["timeout"]
    eventually(lambda: all(map(is_gone, recorded_pids())))
    assert len(recorded_pids()) == 2


def test_a_worker_is_kept_alive_and_replaced_when_it_dies(write):
    model = python_worker(write, "x == 3 and sys.exit('gave up'); print(os.getpid())")
    pids = [model.simulate({"x": x}).metrics["value"] for x in (1, 2)]
    with pytest.raises(sp.ModelError, match="gave up"):
        model.simulate({"x": 3})
    assert pids[0] == pids[1] != model.simulate({"x": 4}).metrics["value"]


def test_a_worker_that_ends_between_runs_costs_no_run(write):
    result, means = each_x(python_worker(write, "print(json.dumps({'y': x})); break"), [1, 2, 3])
    assert (means, result.failures) == ([1, 2, 3], 0)


def test_log_lines_in_json_are_not_taken_for_answers(write):
    body = "print(line); print(json.dumps({'progress': 0.5})); print(json.dumps({'y': x}))"
    assert each_x(python_worker(write, body), range(20))[1] == list(range(20))


def test_a_worker_that_answers_nonsense_is_not_waited_for(write):
    with pytest.raises(sp.ModelError, match="not a JSON object of metrics"):
        python_worker(write, "print({'y': x})").simulate({"x": 1})


def test_a_worker_that_answers_twice_shifts_no_run(write):
    model = python_worker(write, "sys.stdout.write((json.dumps({'y': x}) + '\\n') * 2)")
    result, means = each_x(model, [1, 2, 3])
    assert means[0] == 1 and all(map(math.isnan, means[1:]))
    assert "two answers" in result.failed_runs[0].message


def test_a_function_in_a_file_may_print_and_read_what_it_likes(write):
    write(
        "noisy.py",
        """
        import os, sys
        print('{"y": -1}')
        def model(params, seed):
            os.write(1, b'{"y": -2}\\n' * 20000)
            os.system("echo {}; cat")
            return {"y": params["x"] + len(sys.stdin.read())}
        """,
    )
    assert each_x(sp.load_model("noisy.py:model"), [1, 2, 3])[1] == [1, 2, 3]


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("def model(params, seed):\n    return 1 / 0", 1, ['m.py", line 2', "ZeroDivisionError"]),
        ("def modle(params, seed): pass", 2, ["did you mean `modle`"]),
        ("\ndef model(:", 2, ["m.py:2: SyntaxError"]),
        ("import not_installed", 2, ["not_installed", "python"]),
        ("raise KeyError('at import')", 1, ["cannot be imported", "at import"]),
        ("def model(params, seed): pass", 1, ["returned None"]),
    ],
)
def test_a_mistake_in_a_python_file_is_shown(write, source, status, words):
    write("m.py", source)
    errors = command_line("run", "m.py:model", status=status).stderr
    assert all(word in errors for word in words), errors


def test_the_active_environment_runs_the_function(write, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(Path("env").absolute()))
    write("m.py", "import sys\ndef model(params, seed): return sys.prefix.endswith('/env')")
    assert sp.load_model("m.py:model").simulate().metrics == {"value": 1}


@pytest.mark.parametrize("changed", ["m.py", "helper.py"])
def test_a_study_is_not_resumed_after_its_code_has_changed(write, changed):
    write("helper.py", "")
    write("m.py", "import helper\ndef model(params, seed): return params['x']")
    study = {"model": "m.py:model", "decisions": DECISIONS, "minimize": "value", "method": "random"}
    command_line("optimize", write("study.json", study), "--out", "out")
    write(changed, Path(changed).read_text() + "\nLIMIT = 3")
    errors = command_line("optimize", "study.json", "--out", "out", "--resume", status=2).stderr
    assert "model" in errors


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_no_child_outlives_the_command(write, how, status):
    model = {"command": ["sh", "-c", "trap '' INT TERM; sleep 100 & echo $$ $! >> pids; wait"]}
    study = write("study.json", {"model": model, "decisions": DECISIONS, "minimize": "y"})
    job = subprocess.Popen([*SIMPROVE, "optimize", study, "--workers", "2"])
    eventually(lambda: len(recorded_pids()) == 4)
    job.send_signal(how)
    assert job.wait(20) == status
    eventually(lambda: all(map(is_gone, recorded_pids())))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_gets_a_worker_of_its_own(write):
    model = python_worker(write, "print(os.getpid())")

    def worker_id():
        return model.simulate({"x": 1}).metrics["value"]

    first = worker_id()
    fork = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(worker_id() == first)
    )
    fork.start()
    fork.join()
    assert (fork.exitcode, worker_id()) == (0, first)
