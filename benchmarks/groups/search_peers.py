"""How many runs `auto` needs to match Optuna and SimulSI. It takes an hour, and needs PyTorch."""

from __future__ import annotations

import math
import os
import statistics
import sys
from collections.abc import Iterator

import optuna

from groups.search import bench, steps, study_seconds
from harness import Row, best_seconds, speed_row


def optuna_seconds() -> float:
    """The time of one decision of Optuna's GP sampler, among 13 numbers after 200 designs."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def objective(trial: optuna.Trial) -> float:
        values = [trial.suggest_float(f"x{j}", 0.01, 12) for j in range(13)]
        return float(max(values) + sum(x / 3 + 1 / x for x in values))

    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=0, n_startup_trials=200))
    study.optimize(objective, n_trials=200)
    return best_seconds(lambda: study.optimize(objective, n_trials=1), 3)


def rows() -> Iterator[Row]:
    """The share of the budget after which `auto`'s median gap stays within the best peer's last."""
    os.environ["SIMPROVE_PYTHON"] = sys.executable
    for suite in ["slow_peers.yaml", "fast_peers.yaml"]:
        shares = []
        for name, problem in bench(suite).items():
            curves = {s: steps(v["progress"]["quantile"]) for s, v in problem["solvers"].items()}
            ours, budget = curves.pop("auto"), problem["budget"]
            best = min(curves, key=lambda solver: curves[solver][-1][1])
            final = curves[best][-1][1]
            work, own = f"{name}, gap after {budget:,.0f} runs", f"{ours[-1][1]:.4f}"
            if math.isinf(final) and math.isfinite(ours[-1][1]):
                yield Row(work, own, "each breaks a limit", "left out of the median", "")
                continue
            behind = max((x for x, y in ours if y > final or math.isinf(y)), default=-1)
            shares.append(min((x / budget for x, _ in ours if x > behind), default=math.inf))
            result = f"matched after {shares[-1]:.0%}" if shares[-1] <= 1 else "not matched"
            yield Row(work, own, f"{best}: {final:.4f}", result, "")
        median = f"{statistics.median(shares):.0%} of the runs"
        yield Row(f"Median of `{suite}`", median, "", "", "at most 50%")
    work = "Own time for a design, around the 200th"
    yield speed_row(work, study_seconds(400) / 400, "Optuna's GP", optuna_seconds(), "20×")
