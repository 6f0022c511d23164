"""Cheap stand-ins for a simulation, and which of its inputs matter.

>>> def model(params, seed):
...     return {"cost": 3 * params["x"] + {"fast": 5.0, "slow": 0.0}[params["mode"]]}
>>> surrogate = fit_surrogate(model, {"x": (0.0, 1.0), "mode": ["fast", "slow"]}, ["cost"], n=20)
>>> round(float(surrogate.predict({"x": 0.5, "mode": "fast"})[0]), 1)
6.5
>>> list(surrogate.sensitivity("cost"))
['mode', 'x']
"""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from simprove._job import Costs, Ranges, RunOptions, job
from simprove._native import surrogate as native
from simprove.errors import ConfigError
from simprove.gaussian_process import GaussianProcess
from simprove.model import ModelLike
from simprove.records import RunsResult, _Record

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from simprove.gaussian_process import Array

Points: TypeAlias = Sequence[Mapping[str, Any]] | Mapping[str, Any]


class ExtrapolationWarning(UserWarning):
    """A prediction lies outside the sampled ranges, where a surrogate only guesses."""


@dataclass(frozen=True)
class Effect(_Record):
    """What one input does to an output.

    Attributes:
        first_order: The share of the output's variance that the input causes alone.
        total: The share that it causes alone or together with others.
        values: Values of the input.
        main_effect: The output at each of them, averaged over the other inputs.
    """

    first_order: float
    total: float
    values: list[Any]
    main_effect: list[float]


@dataclass(eq=False, repr=False)
class Surrogate(RunsResult):
    """A Gaussian process for each of some outputs, over a box of parameters.

    Attributes:
        parameters: The inputs, in the order of the columns that each process takes.
        ranges: The sampled ends of each numeric input, and the list of each categorical one.
        outputs: The process of each output. A category is given to it by its position.
        design: The distinct designs that were run.
        data: Each output's mean at those designs.
    """

    parameters: list[str]
    ranges: dict[str, Any]
    outputs: dict[str, GaussianProcess]
    design: list[dict[str, Any]]
    data: dict[str, Array]
    _native: native.Surrogate | None = None
    _data: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_csv(
        cls,
        path: str | os.PathLike[str],
        outputs: Sequence[str],
        inputs: Sequence[str] = (),
        *,
        seed: int = 0,
    ) -> Surrogate:
        """Learns from past runs, one a row. By default all other columns that vary are inputs."""
        return cls._of(*native.fit_file(path, _names(inputs), _names(outputs), seed))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Surrogate:
        """Reads what `save` wrote, or the `surrogate.json` in a job's folder."""
        return cls._of(*native.load(path))

    @classmethod
    def _of(cls, fitted: native.Surrogate, result: dict[str, Any]) -> Surrogate:
        import numpy as np

        ranges = {i["name"]: i.get("choices") or (i["low"], i["high"]) for i in result["inputs"]}
        outputs = {name: GaussianProcess(seed=result["seed"]) for name in result["accuracy"]}
        for name, process in outputs.items():
            process._make = functools.partial(fitted.output, name)
        data = {name: np.array(check["observed"]) for name, check in result["accuracy"].items()}
        design = [dict(parameters) for parameters in result["designs"]]
        return cls(list(ranges), ranges, outputs, design, data, fitted, result)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the runs and what was learnt from them as versioned JSON."""
        self._learnt().save(path)

    def predict(
        self, points: Points, output: str | None = None, *, return_std: bool = False
    ) -> Any:
        """The mean of `output`, by default the first, at one mapping of parameters or at several.

        With `return_std`, also the standard error. A point outside the sampled ranges gives an
        `ExtrapolationWarning`.
        """
        process = self.outputs[self._output(output)]
        return process.predict(self._checked(points), return_std=return_std)

    def predict_interval(
        self, points: Points, output: str | None = None, level: float = 0.95
    ) -> tuple[Array, Array]:
        """The arrays `(low, high)` for the true mean, with the error of shared seeds included."""
        return self.outputs[self._output(output)].predict_interval(self._checked(points), level)

    def outside(self, points: Points) -> list[list[str]]:
        """For each point, the inputs in which it lies outside the sampled ranges."""
        return self._learnt().outside(self._matrix(points))

    def accuracy(self) -> dict[str, float]:
        """The leave-one-out R² of each output: 1 is perfect; below about 0.8, add runs."""
        return {name: process.loo_r2() for name, process in self.outputs.items()}

    def coverage(self) -> dict[str, float]:
        """For each output, the share of designs inside the interval that the others predict."""
        self._learnt()
        return {name: check["coverage"] for name, check in self._data["accuracy"].items()}

    def sensitivity(self, output: str | None = None) -> dict[str, Effect]:
        """The Sobol indices and main effect of each input, the most important first."""
        self._learnt()
        effects = self._data["sensitivity"][self._output(output)]["inputs"]
        return {
            e["name"]: Effect(e["first_order"], e["total"], [*e["values"]], [*e["main_effect"]])
            for e in effects
        }

    def rows(self) -> list[dict[str, Any]]:
        """One row per design: its values, and the mean of each output."""
        return [
            {**parameters, **{name: float(means[i]) for name, means in self.data.items()}}
            for i, parameters in enumerate(self.design)
        ]

    def __repr__(self) -> str:
        return self.format() if self._data else f"Surrogate({self.parameters}, {[*self.outputs]})"

    def _learnt(self) -> native.Surrogate:
        if self._native is None:
            raise ConfigError("this surrogate does not know its runs\n  fix: use `fit_surrogate`")
        return self._native

    def _output(self, name: str | None) -> str:
        if name is not None and name not in self.outputs:
            raise ConfigError(f"unknown output `{name}`\n  fix: use one of {[*self.outputs]}")
        return next(iter(self.outputs)) if name is None else name

    def _matrix(self, points: Points) -> ArrayLike:
        if hasattr(points, "columns") and hasattr(points, "to_dict"):
            points = points.to_dict("records")
        listed = [points] if isinstance(points, Mapping) else list(points)
        if self._native is None:
            return [[point[name] for name in self.parameters] for point in listed]
        return self._native.matrix(listed)

    def _checked(self, points: Points) -> ArrayLike:
        matrix = self._matrix(points)
        outside = self._native.outside(matrix) if self._native else []
        if names := dict.fromkeys(name for point in outside for name in point):
            message = f"outside the sampled range of {', '.join(names)}: the prediction is a guess"
            warnings.warn(message, ExtrapolationWarning, stacklevel=3)
        return matrix


def _names(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def fit_surrogate(
    model: ModelLike,
    ranges: Ranges,
    outputs: Sequence[str],
    n: int = 40,
    *,
    replications: int = 1,
    seed: int = 0,
    fixed: Mapping[str, Any] | None = None,
    costs: Costs | None = None,
    constraints: Sequence[str] | None = None,
    confidence: float = 0.95,
    time_limit: float | None = None,
    **options: Unpack[RunOptions],
) -> Surrogate:
    """Runs a Latin hypercube of `n` designs, and learns each of `outputs`.

    Args:
        model: A function `f(params, seed)`, a `Model`, or whatever `load_model` takes.
        ranges: For each input a tuple `(low, high)`, a list of choices, or a dict as in a study.
        outputs: The metrics to learn.
        n: The designs, from 3 to 5,000.
        replications: The runs of each design. Several share their seeds across the designs, which
            makes the surface smoother; with one, each design has its own seed.
        seed: Decides the designs and the seed of every run.
        fixed: Parameters that keep one value.
        costs: A `CostModel`; it adds the metrics `cost.total`, `cost.profit` and so on.
        constraints: On the inputs, such as `"a + b <= 30"`. No design that breaks one is run.
        confidence: The level of the intervals in the leave-one-out check.
        time_limit: The seconds that the runs may take.
        options: `workers`, `executor`, `timeout`, `out`, `resume` and `progress`; see `RunOptions`.
    """
    keys = {
        "decisions": ranges,
        "outputs": _names(outputs),
        "budget": n,
        "replications": replications,
        "seed": seed,
        "fixed": fixed,
        "costs": costs,
        "constraints": constraints,
        "confidence": confidence,
        "time_limit": time_limit,
    }
    return Surrogate._of(*native.fit(job(model, keys, options)))
