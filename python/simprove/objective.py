"""A model and a metric as a plain function, for other optimisers to call."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from simprove import records
from simprove._job import Costs, Transform, goal, job
from simprove._native import optimize as native
from simprove.errors import ConfigError
from simprove.model import LoadedModel, Model, ModelLike, as_model
from simprove.records import Evaluation

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Vector: TypeAlias = "Sequence[Any] | Mapping[str, Any] | ArrayLike"


class Objective:
    """`f(x) -> float` for a vector or a mapping of decisions, as `scipy.optimize` wants it.

    The value is the mean over `replications` runs, negated if `minimize` is false. Every design
    gets the same seeds and is run once. A design that is out of the model's bounds, or that fails,
    gives `invalid_value`. Parameters that are integers, or whose default is one, are rounded.
    `transform` computes the objective from the metrics of one run, in place of `metric`.

    The best value found this way is optimistic: estimate its design again with an `Experiment`.

    >>> from simprove.models import mmc
    >>> Objective(mmc, "resource.server.wait.mean", ["servers"], replications=2).bounds
    [(1.0, None)]
    """

    def __init__(
        self,
        model: ModelLike,
        metric: str | None,
        parameters: Sequence[str],
        *,
        fixed: Mapping[str, Any] | None = None,
        replications: int = 5,
        seed: int = 0,
        minimize: bool = True,
        transform: Transform | None = None,
        invalid_value: float = math.inf,
        costs: Costs | None = None,
        workers: int | None = 1,
        timeout: float | None = None,
    ) -> None:
        self.model, self.metric, self.transform = as_model(model), metric, transform
        self.parameters = [parameters] if isinstance(parameters, str) else list(parameters)
        self.fixed, self.replications, self.seed = dict(fixed or {}), replications, seed
        self.minimize, self.invalid_value = minimize, invalid_value
        self.costs, self.workers, self.timeout = costs, workers, timeout
        self._start()

    def _start(self) -> None:
        keys = {"fixed": self.fixed, "replications": self.replications, "seed": self.seed}
        keys |= {"costs": self.costs, **goal(self.metric, self.minimize, self.transform)}
        model = _with_whole_defaults_as_integers(self.model, self.parameters)
        made = job(model, keys, {"workers": self.workers, "timeout": self.timeout}, self.transform)
        self._native = native.Objective(made, self.parameters)

    @property
    def bounds(self) -> list[tuple[float | None, float | None]]:
        """The least and greatest value that the model allows for each parameter."""
        return [(parameter["low"], parameter["high"]) for parameter in self._native.parameters()]

    @property
    def history(self) -> list[Evaluation]:
        """Every design evaluated so far in this process, in order."""
        return [self._evaluation(design) for design in self._native.history()]

    def to_params(self, x: Vector) -> dict[str, Any]:
        """The values that the model gets for `x`, the fixed ones included."""
        return {**self.fixed, **self._native.to_parameters(self._ordered(x))}

    def evaluate(self, x: Vector) -> Evaluation:
        """Runs the replications for `x`, and returns the objective without a change of sign."""
        return self._evaluation(self._native.evaluate(self._ordered(x)))

    def best(self) -> Evaluation | None:
        """The valid design with the best value so far."""
        best = self._native.best()
        return None if best is None else self._evaluation(best)

    def __call__(self, x: Vector) -> float:
        """The value to minimise."""
        found = self.evaluate(x)
        signed = found.value if self.minimize else -found.value
        return signed if found.feasible else self.invalid_value

    def __getstate__(self) -> str:
        from simprove._shipping import pack

        return pack({name: value for name, value in vars(self).items() if name != "_native"})

    def __setstate__(self, packed: str) -> None:
        from simprove._shipping import unpack

        vars(self).update(unpack(packed))
        self._start()

    def _ordered(self, x: Vector) -> object:
        if not isinstance(x, Mapping):
            return x
        missing = [name for name in self.parameters if name not in x]
        if missing:
            raise ConfigError(f"there is no value for `{missing[0]}`\n  fix: give it one")
        return [x[name] for name in self.parameters]

    def _evaluation(self, stored: dict[str, Any]) -> Evaluation:
        value = stored["value"] if stored["feasible"] else None
        parameters = {**self.fixed, **stored["parameters"]}
        return records.evaluation({**stored, "value": value, "parameters": parameters})


def _with_whole_defaults_as_integers(model: Model, decided: Sequence[str]) -> Model:
    """Without a range, the default is all that tells an integer from a real."""
    if isinstance(model, LoadedModel):
        return model
    model = copy.copy(model)
    model.parameters = {
        name: dataclasses.replace(parameter, kind="int")
        if name in decided and parameter.kind == "any" and type(parameter.default) is int
        else parameter
        for name, parameter in model.parameters.items()
    }
    return model
