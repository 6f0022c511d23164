"""Fronts of points beside moocore, and the adaptive front search beside a hypercube and Optuna."""

from __future__ import annotations

import functools
import math
import random
import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import moocore
import numpy as np
import optuna

import simprove as sp
from harness import Row, best_seconds, speed_row

Values = Mapping[str, Any]
RUNS = 400
SEEDS = range(5)


@dataclass(frozen=True)
class Problem:
    """True means to minimise, the noise on each, and the point up to which volume counts."""

    name: str
    ranges: dict[str, Any]
    means: Callable[[Values], list[float]]
    noise: Callable[[float], float]
    reference: list[float]

    def run(self, values: Values, seed: int) -> dict[str, float]:
        """Half of the noise's variance is shared by all designs on a seed."""
        shared, own = random.Random(seed), random.Random(f"{seed} {sorted(values.items())}")
        return {
            f"f{j}": mean + self.noise(mean) * (shared.gauss(0, 1) + own.gauss(0, 1)) / math.sqrt(2)
            for j, mean in enumerate(self.means(values))
        }

    def true_volume(self, front: list[Values]) -> float:
        """The hypervolume of the true means of some designs."""
        return float(moocore.hypervolume([self.means(v) for v in front], ref=self.reference))


def zdt1(values: Values) -> list[float]:
    """From Zitzler, Deb and Thiele (2000)."""
    first, *rest = (values[f"x{j}"] for j in range(4))
    g = 1 + 9 * statistics.fmean(rest)
    return [first, g * (1 - math.sqrt(first / g))]


def dtlz2(values: Values) -> list[float]:
    """From Deb, Thiele, Laumanns and Zitzler (2002), with three objectives."""
    a, b, *rest = (values[f"x{j}"] for j in range(6))
    radius, a, b = 1 + sum((x - 0.5) ** 2 for x in rest), a * math.pi / 2, b * math.pi / 2
    floor = radius * math.cos(a)
    return [floor * math.cos(b), floor * math.sin(b), radius * math.sin(a)]


def tandem(values: Values) -> list[float]:
    """The cost and the time of three M/M/1 queues in a row, with a choice of machine."""
    price, pace = {"old": (1.0, 0.8), "new": (1.1, 1.0), "hired": (1.5, 1.05)}[values["machine"]]
    rates = [values["cut"], values["weld"], 0.5 * values["painters"]]
    cost = price * (rates[0] + 2 * rates[1] + 3 * rates[2])
    return [cost, sum(1 / (pace * rate - 1) for rate in rates)]


def zdt3(values: Values) -> list[float]:
    """A front in five pieces, from the same authors as ZDT1, moved from the edge onto a kink."""
    first, *rest = (values[f"x{j}"] for j in range(3))
    g = 1 + 9 * statistics.fmean(abs(x - 0.3) for x in rest)
    return [first, g * (1 - math.sqrt(first / g) - first / g * math.sin(10 * math.pi * first))]


def two_wells(values: Values) -> list[float]:
    """From Fonseca and Fleming (1995)."""
    point = [4 * values[f"x{j}"] - 2 for j in range(3)]
    return [1 - math.exp(-sum((x - side / 3**0.5) ** 2 for x in point)) for side in (1, -1)]


def cube(size: int) -> dict[str, Any]:
    """The unit cube."""
    return {f"x{j}": (0.0, 1.0) for j in range(size)}


SHOP = {"cut": (1.3, 6.0), "weld": (1.3, 6.0), "painters": (3, 12)}
SHOP |= {"machine": ["old", "new", "hired"]}
PROBLEMS = [
    Problem("ZDT1", cube(4), zdt1, lambda _: 0.1, [1.1, 2.0]),
    Problem("DTLZ2", cube(6), dtlz2, lambda _: 0.05, [1.2] * 3),
    Problem("Tandem queues", SHOP, tandem, lambda mean: 0.1 * mean, [40.0, 5.0]),
    Problem("ZDT3", cube(3), zdt3, lambda _: 0.1, [1.1, 2.0]),
    Problem("Two wells", cube(3), two_wells, lambda _: 0.05, [1.05, 1.05]),
]


def ours(problem: Problem, seed: int, **arguments: int) -> float:
    """The true hypervolume of the front that `pareto_search` reports."""
    senses = {f"f{j}": "min" for j in range(len(problem.reference))}
    found = sp.pareto_search(problem.run, senses, ranges=problem.ranges, seed=seed, **arguments)
    return problem.true_volume([design.parameters for design in found.front])


def by_optuna(problem: Problem, seed: int) -> float:
    """The same for Optuna's default sampler, with one run a trial."""

    def suggest(trial: optuna.Trial, name: str, domain: Any) -> Any:
        if isinstance(domain, list):
            return trial.suggest_categorical(name, domain)
        whole = isinstance(domain[0], int)
        return (trial.suggest_int if whole else trial.suggest_float)(name, *domain)

    def objective(trial: optuna.Trial) -> list[float]:
        values = {name: suggest(trial, name, domain) for name, domain in problem.ranges.items()}
        return list(problem.run(values, seed * RUNS + trial.number).values())

    directions = ["minimize"] * len(problem.reference)
    default = type(optuna.create_study(directions=directions).sampler)
    study = optuna.create_study(directions=directions, sampler=default(seed=seed))
    study.optimize(objective, n_trials=RUNS)
    return problem.true_volume([trial.params for trial in study.best_trials])


def search_row(problem: Problem) -> Row:
    """Half the runs, validation included, against the best of the others with all of them."""

    def mean(volume: Callable[..., float], **arguments: int) -> float:
        return statistics.fmean(volume(problem, seed, **arguments) for seed in SEEDS)

    adaptive, tpe = mean(ours, runs=RUNS // 2), mean(by_optuna)
    hypercube = max(mean(ours, budget=RUNS // n, replications=n, validation=0) for n in (1, 2, 5))
    return Row(
        f"True hypervolume, {problem.name}, {RUNS // 2} runs against {RUNS}",
        f"{adaptive:.4g}",
        f"Latin hypercube: {hypercube:.4g}; Optuna: {tpe:.4g}",
        f"{adaptive / max(hypercube, tpe):.3f}",
        "≥ 1",
    )


def front_rows() -> Iterator[Row]:
    """Uniform points, and points on a sphere, all of which are on the front."""
    for shape, target in [("random", "2×"), ("all on the front", "1×")]:
        for objectives in [2, 3, 5]:
            for count in [10**4, 10**5, 10**6]:
                points = np.random.default_rng(0).random((count, objectives))
                if shape != "random":
                    points /= np.linalg.norm(points, axis=1, keepdims=True)
                own = functools.partial(sp.pareto_front, points, ["min"] * objectives)
                peer = functools.partial(moocore.is_nondominated, points, keep_weakly=True)
                if count < 10**6:
                    assert own() == np.flatnonzero(peer()).tolist()
                repeats = 1 if count == 10**6 and shape != "random" else 3
                own_time, peer_time = best_seconds(own, repeats), best_seconds(peer, repeats)
                work = f"`pareto_front`, {count:,} × {objectives}, {shape}"
                yield speed_row(work, own_time, "moocore", peer_time, target)


def rows() -> Iterator[Row]:
    """Everything is called from Python."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    yield from front_rows()
    yield from map(search_row, PROBLEMS)
