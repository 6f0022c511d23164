"""Runs a Python solver against a benchmark problem, using only the standard library."""

from __future__ import annotations

import json
import math
import os
import random
import sys
from collections.abc import Callable
from typing import Any


class BudgetSpent(BaseException):
    """Ends a solver that asks for more than its budget. `except Exception` does not catch it."""


class Score(float):
    """A run's objective, to be minimised; infinite if the run failed.

    `constraints` holds the excess over each limit, whose mean must be at most 0.
    """

    constraints: list[float]
    failure: str | None


def plain(value: Any) -> Any:
    """What JSON lacks, such as NumPy's arrays and numbers."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


class Problem:
    """A metered problem. The keys of its description are its attributes."""

    def __init__(self, description: dict[str, Any], ask: Callable[[str], str]) -> None:
        vars(self).update(description)
        self.left = description.get("runs")
        self._limits, self._send = len(description.get("constraints", [])), ask

    def _ask(self, **request: Any) -> Any:
        answer = json.loads(self._send(json.dumps(request, default=plain, allow_nan=False)))
        if answer.get("stop"):
            raise BudgetSpent
        self.left = answer.get("left", self.left)
        return answer

    def run(self, design: Any, replication: int | None = None) -> Score:
        """Spends one run. Designs share their random numbers where `replication` is equal."""
        answer = self._ask(run=design, replication=replication)
        score = Score(answer.get("objective", math.inf))
        score.constraints = answer.get("constraints", [math.inf] * self._limits)
        score.failure = answer.get("failure")
        return score

    def recommend(self, design: Any) -> None:
        """Names the design that stands for the solver from now on."""
        self._ask(recommend=design)

    def costs(self, flows: Any) -> Any:
        """The cost of each link at these flows, which is free."""
        return self._ask(costs=flows)["costs"]

    def load(self, costs: Any) -> Any:
        """The all-or-nothing flows at these costs, for one `sp_call`."""
        return self._ask(load=costs)["flows"]

    def report(self, flows: Any, sp_calls: int = 0) -> None:
        """Ends an iteration. `sp_calls` adds passes that the solver made by itself."""
        finite = [flow if math.isfinite(flow) else None for flow in flows]
        self._ask(report=finite, sp_calls=sp_calls)


def ask_and_tell(solver: Any, problem: Problem) -> None:
    while problem.left and (design := solver.ask()) is not None:
        solver.tell(design, problem.run(design))
        if hasattr(solver, "recommend") and (best := solver.recommend()) is not None:
            problem.recommend(best)


def drive(solver: Any, description: str, ask: Callable[[str], str]) -> str | None:
    """Solves one problem, and returns why the solver crashed if it did."""
    import copy
    import traceback

    problem: Any = Problem(json.loads(description), ask)
    # The global generators are seeded for the run, and then put back as they were.
    generators = [(random.seed, random.setstate, random.getstate())]
    if numpy := sys.modules.get("numpy"):
        generators.append((numpy.random.seed, numpy.random.set_state, numpy.random.get_state()))
    try:
        for seed, _, _ in generators:
            seed(problem.seed)
        if hasattr(solver, "ask") and not isinstance(solver, type):
            made = copy.deepcopy(solver)
            if hasattr(made, "start"):
                made.start(problem)
        else:
            made = solver(problem)
        if hasattr(made, "ask"):
            ask_and_tell(made, problem)
        elif made is not None:
            (problem.recommend if problem.kind == "optimization" else problem.report)(made)
    except BudgetSpent:
        pass
    except (Exception, SystemExit) as error:
        frames = traceback.format_tb(error.__traceback__)[1:]
        return f"{type(error).__name__}: {error}"[:1000] + "\n" + "".join(frames)[-4000:]
    finally:
        for _, restore, state in generators:
            restore(state)
    return None


def load(introduction: dict[str, Any]) -> Any:
    if "pickled" in introduction:
        import base64
        import pickle

        sys.path[:] = introduction["module_path"]
        return pickle.loads(base64.b64decode(introduction["pickled"]))
    import runpy

    sys.path[0] = os.getcwd()
    defined = runpy.run_path(introduction["file"])
    if introduction["name"] not in defined:
        sys.exit(f"the file defines no `{introduction['name']}`")
    return defined[introduction["name"]]


def serve() -> None:
    # The protocol moves to private descriptors, out of reach of print() and input().
    answers, requests = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def ask(request: str) -> str:
        requests.write(request + "\n")
        return answers.readline()

    solver = load(json.loads(answers.readline()))
    if description := answers.readline():
        error = drive(solver, description, ask)
        requests.write(json.dumps({"error": error}) + "\n")
    else:
        seen = getattr(solver, "trained_on", None) or []
        names = [seen] if isinstance(seen, str) else list(map(str, seen))
        requests.write(json.dumps({"trained_on": names}) + "\n")


if __name__ == "__main__":
    serve()
