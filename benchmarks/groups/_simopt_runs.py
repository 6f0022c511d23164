"""Prints the seconds that one replication of each named problem takes in simoptlib."""

import json
import sys
import time

from mrg32k3a.mrg32k3a import MRG32k3a
from simopt.base import Solution
from simopt.directory import problem_directory


def seconds(name: str, runs: int) -> float:
    """The time for each of `runs` replications at the start."""
    problem = problem_directory[name]()
    solution = Solution(problem.factors["initial_solution"], problem)
    streams = [MRG32k3a(s_ss_sss_index=[0, i, 0]) for i in range(problem.model.n_rngs)]
    solution.attach_rngs(streams, copy=False)
    start = time.perf_counter()
    problem.simulate(solution, runs)
    return (time.perf_counter() - start) / runs


def best(name: str) -> float:
    """The least of five tries of about 50 ms each."""
    runs = max(5, int(0.05 / seconds(name, 5)))
    return min(seconds(name, runs) for _ in range(5))


print(json.dumps({name: best(name) for name in sys.argv[1:]}))
