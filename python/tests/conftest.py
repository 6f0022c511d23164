import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

SIMPROVE = [sys.executable, "-m", "simprove"]
EXAMPLES = Path(__file__).parents[2] / "examples"

# A shell's background job starts with Ctrl-C ignored, and so would every process that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into the test's own folder, which is also the current one."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        text = textwrap.dedent(content) if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text)
        return name

    return write


def command_line(*arguments, status=0):
    done = subprocess.run([*SIMPROVE, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def answer(result):
    """What must not depend on how or where a model was run."""
    data = result if isinstance(result, dict) else result.to_dict()
    keys = ["best_parameters", "best_value", "interval", "verdict", "runs", "failures", "history"]
    return {key: data[key] for key in [*keys, "selection"]}


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_gone(pid):
    """An orphan may linger as a zombie where nobody reaps it, as in a container."""
    try:
        os.kill(pid, 0)
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    except ProcessLookupError:
        return True
    return state.strip().startswith(b"Z")


def recorded_pids():
    return [int(pid) for pid in Path("pids").read_text().split()] if Path("pids").exists() else []
