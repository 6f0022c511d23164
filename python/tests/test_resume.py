import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import SIMPROVE, answer, command_line, eventually

import simprove as sp

RANGES = {"x": (0.0, 1.0), "n": (1, 5)}
WORKER = """
    while IFS=':,}' read -r _ _ x _ n _ _ seed _; do
        echo >> calls
        case $x in 0.9*) echo '{"error": "too far"}'; continue;; esac
        echo "{\\"y\\": $((n * 100 + seed % 300)), \\"z\\": $((seed / 7 % 100 / n)), \\"x\\": $x}"
    done
"""


def calls():
    return Path("calls").stat().st_size if Path("calls").exists() else 0


def test_studies_killed_at_random_moments_resume_to_the_same_result(write):
    study = {
        "model": {"worker": ["sh", write("model.sh", WORKER)]},
        "decisions": {"x": {"low": 0.0, "high": 1.0}, "n": {"low": 1, "high": 5}},
        "minimize": "y + 500 * (x - 0.3)^2",
        "constraints": ["z <= 30"],
        "method": "cem",
        "runs": 1500,
    }
    command = ["optimize", write("study.json", study), "--workers", "2", "--json", "--out"]
    expected = answer(json.loads(command_line(*command, "whole").stdout))
    total, draw, cut_short = calls(), random.Random(0), 0
    for attempt in range(50):
        Path("calls").unlink()
        moment = draw.randrange(1, total)
        job = subprocess.Popen([*SIMPROVE, *command, f"{attempt}"], stdout=subprocess.DEVNULL)
        while calls() < moment and job.poll() is None:
            time.sleep(0.0002)
        job.kill()
        job.wait()
        cut_short += not Path(f"{attempt}/result.json").exists()
        assert answer(json.loads(command_line(*command, attempt, "--resume").stdout)) == expected
    assert cut_short >= 25


class Counted:
    """A model that is interrupted at a given call."""

    def __init__(self, interrupt_at=None):
        self.calls, self.interrupt_at = 0, interrupt_at

    def __call__(self, params, seed):
        self.calls += 1
        if self.calls == self.interrupt_at:
            raise KeyboardInterrupt
        return params["x"] + random.Random(seed).random() / params["n"]


def search(model, **options):
    return sp.optimize(model, "value", RANGES, **{"runs": 200, "method": "cem", **options})


@pytest.mark.parametrize("moment", [1, 6, 90, 190])
def test_ctrl_c_in_python_loses_no_run(tmp_path, moment):
    whole, second = Counted(), Counted()
    expected = search(whole)
    with pytest.raises(KeyboardInterrupt):
        search(Counted(moment), out=tmp_path)
    assert answer(search(second, out=tmp_path, resume=True)) == answer(expected)
    # One journalled run is repeated, to see that the model is the same.
    assert second.calls <= whole.calls - (moment - 1) + 1


def test_a_folder_is_continued_only_on_request_and_with_the_same_model(tmp_path):
    search(lambda params, seed: params["x"], out=tmp_path)
    with pytest.raises(sp.ConfigError, match="already holds results"):
        search(lambda params, seed: params["x"], out=tmp_path)
    with pytest.raises(sp.ConfigError, match="model"):
        search(lambda params, seed: min(params["x"], 0.99), out=tmp_path, resume=True)
    assert search(lambda params, seed: params["x"], out=tmp_path, resume=True, runs=300).runs > 200


@pytest.mark.parametrize(
    "call",
    [
        "sp.Experiment(sp.models.mmc, replications=10**7).run(progress=started)",
        "sp.Experiment(lambda p, seed: started() or time.sleep(100)).run()",
        "sp.Experiment(lambda p, seed: time.sleep(100)).run(workers=2, progress=started)",
    ],
)
def test_ctrl_c_stops_a_job(write, call):
    script = "import time, simprove as sp\ndef started(*_): open('started', 'w')\n" + call
    job = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)
    eventually(Path("started").exists)
    job.send_signal(signal.SIGINT)
    assert job.communicate(timeout=20)[1].endswith("KeyboardInterrupt\n")
