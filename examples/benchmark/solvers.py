"""Three solvers for `simprove bench`: a function, an ask/tell class and one for road networks."""

import random
from statistics import fmean


def clipped(design, decisions):
    return {d["name"]: min(max(design[d["name"]], d["low"]), d["high"]) for d in decisions}


def compass(problem):
    """Tries a step along each axis, and halves the step when none helps."""
    replications = range(problem.options.get("replications", 5))

    def mean(design):
        return fmean(problem.run(design, replication) for replication in replications)

    best, step = problem.start, 0.25
    lowest = mean(best)
    while True:  # The benchmark ends the solver when its runs are spent.
        before = lowest
        for decision in problem.decisions:
            name, width = decision["name"], decision["high"] - decision["low"]
            for move in (step * width, -step * width):
                design = clipped({**best, name: best[name] + move}, problem.decisions)
                if (value := mean(design)) < lowest:
                    best, lowest = design, value
                    problem.recommend(best)
                    break
        step *= 1 if lowest < before else 0.5


class HillClimber:
    """Keeps a random neighbour whenever its one run is better."""

    def __init__(self, problem):
        self.decisions, self.random = problem.decisions, random.Random(problem.seed)
        self.best, self.lowest = problem.start, float("inf")

    def ask(self):
        spread = {d["name"]: 0.1 * (d["high"] - d["low"]) for d in self.decisions}
        moved = {name: self.random.gauss(x, spread[name]) for name, x in self.best.items()}
        return clipped(moved, self.decisions)

    def tell(self, design, score):
        if score < self.lowest:
            self.best, self.lowest = design, score

    def recommend(self):
        return self.best


def weighted_averages(problem):
    """Successive averages with the step 2 / (k + 1), which forgets early loadings sooner."""
    flows = [0.0] * len(problem.links)
    for k in range(1, problem.sp_calls + 1):
        target = problem.load(problem.costs(flows))
        flows = [v + 2 / (k + 1) * (y - v) for v, y in zip(flows, target, strict=True)]
        problem.report(flows)
