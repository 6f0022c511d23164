"""Flowcharts and processes on one thread, beside Cimba and SimulSI."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cimba
from simulsi.flowchart import load_flowchart

from harness import ROOT, Row, best_seconds, duration, native, peak_megabytes, run, speed_row

FLOWCHARTS = ROOT / "benchmarks" / "flowcharts"
DURATION = 1_111_111
CUSTOMERS = 0.9 * DURATION


class Queue(cimba.Model):  # type: ignore[misc]
    """The queue of `mm1.yaml` in Cimba, with one statistic."""

    gap: cimba.Input[float] = cimba.inputs.dist.exponential(mean=1 / 0.9)
    service: cimba.Input[float] = cimba.inputs.dist.exponential(mean=1.0)
    line: cimba.Container
    length: cimba.Output[float]

    @cimba.process
    def send(self) -> None:
        """Adds customers to the line."""
        while True:
            cimba.hold(self.gap.next())
            self.line.put(1)

    @cimba.process
    def serve(self) -> None:
        """Serves them one by one."""
        while True:
            self.line.get(1)
            cimba.hold(self.service.next())

    @cimba.on_end
    def report(self) -> None:
        """Takes the mean length of the line."""
        self.length = self.line.mean_level()


def cimba_seconds() -> float:
    """The time of one run, without that of compiling the model."""
    model = Queue()
    window = cimba.Window(warmup=0, duration=DURATION)
    experiment = cimba.Experiment(model, replications=1, window=window, seed=1)
    length = experiment.run(workers=1)[model].length
    if not 7 < float(length.values.mean()) < 9.2:
        raise RuntimeError(f"Cimba's mean queue should be 8.1, not {length}")
    return best_seconds(lambda: experiment.run(workers=1))


def ours(model: str | Path, runs: int, timings: int, *metrics: str) -> float:
    """The seconds a run, in the best of several timings."""
    done = run([native("simulation"), model, str(runs), str(timings), *metrics])
    return float(json.loads(done.output)["seconds"])


def simulsi_seconds(path: Path) -> float:
    """The least time of five runs."""
    model, seeds = load_flowchart(path), iter(range(5))
    return best_seconds(lambda: model.simulate(seed=next(seeds)))


def rows() -> Iterator[Row]:
    """Speed beside the peers, then growth of time and memory."""
    mm1, peer = FLOWCHARTS / "mm1.yaml", cimba_seconds() / CUSTOMERS
    seconds = ours(mm1, 1, 20, "resource.server.mean_queue_length") / CUSTOMERS
    yield speed_row("`mm1.yaml`, one statistic, a customer", seconds, "Cimba", peer, "5×")
    seconds = ours("store", 1, 20, "time_in_system.mean") / CUSTOMERS
    yield speed_row("Two processes and a store, a customer", seconds, "Cimba", peer, "5×")
    for name in ["call_centre.yaml", "workshop.yaml"]:
        seconds, peer = ours(FLOWCHARTS / name, 20, 50), simulsi_seconds(FLOWCHARTS / name)
        yield speed_row(f"`{name}`, all metrics, a run", seconds, "SimulSI", peer, "300×")
    with tempfile.TemporaryDirectory() as folder:
        longer = Path(folder) / "longer.yaml"
        longer.write_text(mm1.read_text().replace(str(DURATION), str(10 * DURATION)))
        short, long = ours(mm1, 10, 4), ours(longer, 1, 4)
    work, times = (
        "`mm1.yaml`, all metrics, ten times as long",
        f"{duration(long)} to {duration(short)}",
    )
    yield Row(work, times, "", f"{long / short:.1f}× the time", "at most 11×")
    megabytes = peak_megabytes([native("simulation"), mm1, "1", "1"])
    yield Row("`mm1.yaml`, all metrics, peak memory", f"{megabytes:.0f} MB", "", "", "under 64 MB")
