"""Traffic assignment beside tap-b and AequilibraE.

TAP_B is the path of tap-b's program (github.com/spartalab/tap-b, its serial build). TNTP is the
folder that holds the networks; missing ones are fetched. tap-b needs 40 s for each Berlin row.
"""

from __future__ import annotations

import json
import os
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

# AequilibraE reads this on import; its progress bars would count against it.
os.environ["AEQ_SHOW_PROGRESS"] = "FALSE"

import numpy as np
import pandas as pd
from aequilibrae.matrix import from_dict
from aequilibrae.routing import Network
from aequilibrae.traffic import TrafficAssignment, TrafficClass
from aequilibrae.traffic.vdf import bpr

import simprove as sp
from harness import ROOT, Row, best_seconds, command_line, duration, peak_megabytes, run, speed_row

NETWORKS = ["Anaheim", "Barcelona", "Winnipeg", "Chicago-Sketch", "Berlin-Center"]


def rows() -> Iterator[Row]:
    """Every row of the group."""
    if "TAP_B" not in os.environ:
        raise SystemExit("set TAP_B to the path of tap-b's program")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from beside_tap_b(Path(os.environ["TAP_B"]).resolve(), folder)
        for name in NETWORKS[-2:]:
            copy_network(name, folder)
            one, two = (best_seconds(lambda n=n: run(assign(n), folder), 9) for n in (1, 2))
            yield speed_row(f"{name} to 1e-10 on two workers", two, "one worker", one, "1.5×")
        for name in NETWORKS[:3]:
            yield beside_aequilibrae(name)
        yield large_city(folder)


def fetched(name: str) -> dict[str, Any]:
    """The paths and factors of a public network."""
    return sp.traffic.fetch(name, cache=os.environ.get("TNTP", ROOT.parent / "shared/data/tntp"))


def copy_network(name: str, folder: Path) -> None:
    """Writes net.tntp and trips.tntp, with the factors as tags, where both programs read them."""
    network = fetched(name)
    factors = {kind: network[f"{kind}_factor"] or 0 for kind in ("toll", "distance")}
    tags = "".join(f"<{kind.upper()} FACTOR> {factor}\n" for kind, factor in factors.items())
    for kind in ("net", "trips"):
        (folder / f"{kind}.tntp").write_text(tags + Path(network[kind]).read_text())


def assign(workers: int, scale: float = 1, gap: float = 1e-10) -> list[str | Path]:
    """The command that solves net.tntp and, like tap-b, writes the flows."""
    options = f"--gap {gap} --demand-scale {scale} --workers {workers} --flows ours.tntp --json"
    return [command_line(), "assign", "net.tntp", "trips.tntp", *options.split()]


def measured(command: Sequence[str | Path], folder: Path) -> tuple[float, float]:
    """The seconds and megabytes of a whole process. A slow one is run only once."""
    peaks = []
    seconds = best_seconds(lambda: peaks.append(peak_megabytes(command, folder)), 1)
    if seconds < 5:
        seconds = best_seconds(lambda: run(command, folder), 2 if seconds > 0.3 else 9)
    return seconds, peaks[0]


def beside_tap_b(tap_b: Path, folder: Path) -> Iterator[Row]:
    """Whole processes on one thread; the certifier confirms that both solved the same problem."""
    ratios, memory = [], []
    for name in NETWORKS:
        copy_network(name, folder)
        for scale in (1, 1.3):
            (folder / "tap.txt").write_text(
                "<NETWORK FILE> net.tntp\n<TRIPS FILE> trips.tntp\n<FILE PATH> ./\n<DATA PATH> ./\n"
                f"<FLOWS FILE> theirs.txt\n<CONVERGENCE GAP> 1e-10\n<DEMAND MULTIPLIER> {scale}\n"
            )
            ours, our_peak = measured(assign(1, scale), folder)
            theirs, their_peak = measured([tap_b, "tap.txt"], folder)
            result = json.loads(run(assign(1, scale), folder).output)
            files = [folder / file for file in ("net.tntp", "trips.tntp", "theirs.txt")]
            peer = sp.traffic.certify(files[0], files[1], files[2], demand_scale=scale)
            assert result["converged"]
            assert abs(peer.beckmann_objective / result["beckmann_objective"] - 1) < 1e-8
            work = name if scale == 1 else f"{name}, demand × {scale}"
            ratios.append(theirs / ours)
            yield speed_row(f"{work}, to 1e-10", ours, "tap-b", theirs, "6×")
            peaks = f"{our_peak:.1f} MB", f"tap-b: {their_peak:.1f} MB"
            memory.append(Row(f"{work}, memory", *peaks, f"{our_peak / their_peak:.2f}", "≤ 1"))
    yield Row("Geometric mean of those", "", "", f"{statistics.geometric_mean(ratios):.3g}×", "12×")
    yield from memory
    idle = peak_megabytes([command_line(), "--version"])
    yield Row("Memory of the idle program", f"{idle:.1f} MB", "", "", "")


def beside_aequilibrae(name: str) -> Row:
    """Biconjugate Frank-Wolfe from arrays in memory, the preparation of the graph included."""
    net = sp.traffic.Network.read(fetched(name)["net"])
    trips = sp.traffic.read_trips(fetched(name)["trips"], net.zones)
    zones = np.arange(1, net.zones + 1)
    columns = {"a_node": net.tail, "b_node": net.head, "time": net.free_flow_time}
    # It refuses a power below 1, which these networks have only where b is 0.
    columns |= {"capacity": net.capacity, "b": net.b, "power": np.maximum(net.power, 1)}
    links = pd.DataFrame(columns).assign(link_id=range(1, len(net) + 1), direction=1, modes="c")

    def theirs() -> None:
        demand = from_dict({"trips": trips}, zones)
        options = {"block_centroid_flows": True}
        cars = TrafficClass(name="car", mode="c", cost="time", demand=demand, graph_options=options)
        job = TrafficAssignment(
            network=Network(links, modes="c", centroids=zones),
            classes=[cars],
            time_field="time",
            capacity_field="capacity",
            vdf=bpr,
            name_mapping={"alpha": "b", "beta": "power"},
            algorithm="bfw",
        )
        job.execute(max_iterations=1000, rgap=1e-4, cores=1)
        assert job.assignment.rgap <= 1e-4

    def ours() -> None:
        shape = {"zones": net.zones, "first_thru_node": net.first_thru_node}
        roads = sp.traffic.Network(
            net.tail, net.head, net.capacity, net.free_flow_time, b=net.b, power=net.power, **shape
        )
        assert sp.traffic.assign(roads, trips, solver="bfw", gap=1e-4).converged

    work = f"{name}, `bfw` to 1e-4 from Python, certificate included"
    return speed_row(work, best_seconds(ours), "AequilibraE", best_seconds(theirs, 2), "2×")


def large_city(folder: Path) -> Row:
    """A generated network in which all 3.2 million pairs of zones have trips."""
    net, trips = sp.traffic.generate_city(links=40_000, zones=1_800)
    sp.traffic.write_tntp(net, trips, folder / "net.tntp", folder / "trips.tntp")
    seconds, peak = measured(assign(1, gap=1e-8), folder)
    assert sp.traffic.certify(net, trips, folder / "ours.tntp", workers=2).relative_gap <= 1e-8
    work = "A city of 40,000 links and 1,800 zones, to 1e-8"
    return Row(work, duration(seconds), "", f"{peak:,.0f} MB", "under 4 GB")
