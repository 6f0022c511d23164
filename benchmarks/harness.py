"""What every group of benchmarks shares: building, timing and the row it reports."""

from __future__ import annotations

import functools
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"


@dataclass(frozen=True)
class Row:
    """One measurement beside its peer and its target, each as text with its unit."""

    work: str
    ours: str
    peer: str
    result: str
    target: str


@dataclass(frozen=True)
class Process:
    """A finished process."""

    seconds: float
    output: str


def command_line() -> Path:
    """The path of the `simprove` program."""
    return native("simprove")


def native(name: str) -> Path:
    """The path of a program of the workspace, such as `src/bin/{name}.rs`."""
    _build()
    return RELEASE / name


@functools.cache
def _build() -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--workspace"], cwd=ROOT, check=True)


def run(command: Sequence[str | Path], cwd: Path | None = None) -> Process:
    """Runs a command and times the whole process."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"{command} ended with status {done.returncode}:\n{done.stderr}")
    return Process(seconds, done.stdout)


def peak_megabytes(command: Sequence[str | Path], cwd: Path | None = None) -> float:
    """The peak memory of a command, by GNU time: a child of Python would count Python's too."""
    timed = ["/usr/bin/time", "--format=%M", *command]
    done = subprocess.run(timed, cwd=cwd, capture_output=True, text=True, check=True)
    return int(done.stderr.splitlines()[-1]) / 1024


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least time that `work` takes in `repeats` tries."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds: float) -> str:
    """A time in three digits with a fitting unit."""
    for unit, size in [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def speed_row(work: str, ours: float, peer_name: str, peer: float, target: str) -> Row:
    """The row for two times in seconds."""
    ratio = peer / ours
    shown = f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"
    return Row(work, duration(ours), f"{peer_name}: {duration(peer)}", shown, target)
