"""Optuna's and SimulSI's optimisers as solvers for `simprove bench`.

Each design gets five runs on shared seeds, which is SimulSI's default. The answer is the design
with the best mean among those whose means meet the limits.
"""

from __future__ import annotations

import warnings
from statistics import fmean
from types import SimpleNamespace
from typing import Any

REPLICATIONS = 5


class Scorer:
    """Runs designs and recommends the best so far."""

    def __init__(self, problem: Any) -> None:
        self.problem, self.best = problem, (float("inf"), float("inf"))

    def __call__(self, design: dict[str, Any]) -> tuple[float, list[float]]:
        """The mean objective, and the mean excess over each limit."""
        scores = [self.problem.run(design, replication) for replication in range(REPLICATIONS)]
        excesses = [fmean(column) for column in zip(*(s.constraints for s in scores), strict=True)]
        standing = (sum(max(excess, 0) for excess in excesses), fmean(scores))
        if standing < self.best:
            self.best = standing
            self.problem.recommend(design)
        return standing[1], excesses


def _optuna(problem: Any, sampler: str) -> None:
    import optuna

    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    score = Scorer(problem)

    def suggest(trial: Any, decision: dict[str, Any]) -> Any:
        name = decision["name"]
        if "choices" in decision:
            return trial.suggest_categorical(name, decision["choices"])
        if decision["integer"]:
            return trial.suggest_int(name, int(decision["low"]), int(decision["high"]))
        return trial.suggest_float(name, decision["low"], decision["high"])

    def objective(trial: Any) -> float:
        value, excesses = score({d["name"]: suggest(trial, d) for d in problem.decisions})
        trial.set_user_attr("excesses", excesses)
        return value

    limits = (lambda trial: trial.user_attrs["excesses"]) if problem.constraints else None
    chosen = getattr(optuna.samplers, sampler)(seed=problem.seed % 2**32, constraints_func=limits)
    study = optuna.create_study(sampler=chosen)
    study.enqueue_trial(problem.start)
    study.optimize(objective, n_trials=problem.runs // REPLICATIONS)


def _simulsi(problem: Any, method: str) -> None:
    """SimulSI has neither limits nor choices, so it gets a penalty and the choices' positions."""
    from simulsi.optimization import optimize

    score, ranges, parameters = Scorer(problem), {}, {}
    choices = {d["name"]: d["choices"] for d in problem.decisions if "choices" in d}
    for decision in problem.decisions:
        name = decision["name"]
        listed = name in choices
        ranges[name] = (
            (0, len(choices[name]) - 1) if listed else (decision["low"], decision["high"])
        )
        parameters[name] = SimpleNamespace(kind="int" if listed or decision["integer"] else "float")

    def simulate(values: dict[str, Any], seed: int) -> SimpleNamespace:
        value, excesses = score(
            {k: choices[k][v] if k in choices else v for k, v in values.items()}
        )
        penalty = sum(abs(value) * (1 + min(excess, 1)) for excess in excesses if excess > 0)
        return SimpleNamespace(metrics={"value": value + penalty})

    model = SimpleNamespace(parameters=parameters, simulate=simulate, check_parameters=lambda _: [])
    score(problem.start)
    budget = problem.runs // REPLICATIONS - 1
    optimize(
        model, "value", ranges, method=method, budget=budget, replications=1, seed=problem.seed
    )


def optuna_tpe(problem: Any) -> None:
    """Optuna's default sampler."""
    _optuna(problem, "TPESampler")


def optuna_gp(problem: Any) -> None:
    """Optuna's Gaussian-process sampler."""
    _optuna(problem, "GPSampler")


def simulsi_bayes(problem: Any) -> None:
    """SimulSI's expected improvement."""
    _simulsi(problem, "bayes")


def simulsi_cem(problem: Any) -> None:
    """SimulSI's cross-entropy method."""
    _simulsi(problem, "cem")
