"""Small models whose optima are known, with decisions that do nothing."""

from __future__ import annotations

import random


def newsvendors(params: dict[str, float], seed: int) -> float:
    """Three stocks for exponential demand of mean m, best at m ln(9/5) for m (4 − 5 ln(9/5))."""
    draw = random.Random(seed)
    means = {"a": 0.3125, "b": 0.9, "c": 1.5}
    sold = sum(min(params[name], draw.expovariate(1 / mean)) for name, mean in means.items())
    return 9 * sold - 5 * sum(params[name] for name in means)


def tilted_bowl(params: dict[str, float], seed: int) -> float:
    """A bowl with its least mean, 0, off the axes. Shared seeds cancel none of its skewed noise."""
    draw = random.Random(f"{seed} {sorted(params.items())}")
    a, b, c, d = params["a"] - 4, params["b"] + 2, params["c"] - 0.5, params["d"] - 3
    mean = (a + b) ** 2 + 0.5 * (a - b) ** 2 + (c - d) ** 2 + 0.3 * d**2
    return mean + (1 + 0.1 * mean) * (draw.expovariate(1) - 1)
