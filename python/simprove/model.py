"""Models: a Python function, a flowchart, a built-in model or another program."""

from __future__ import annotations

import copy
import dataclasses
import enum
import inspect
import math
import numbers
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from simprove._data import html_table, real
from simprove._native.model import Runnable
from simprove.errors import ConfigError

ModelFunction: TypeAlias = Callable[[dict[str, Any], int], Any]
Kind: TypeAlias = Literal["int", "float", "probability", "bool", "str", "any"]

_KINDS: dict[type, Kind] = {bool: "bool", int: "int", float: "float", str: "str"}


@dataclass(frozen=True)
class Parameter:
    """One input of a model. Without a `default`, every job must give it a value."""

    name: str
    default: Any = None
    kind: Kind = "any"
    low: float | None = None
    high: float | None = None
    choices: Sequence[Any] = ()
    description: str | None = None
    unit: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The parameter as plain data."""
        bounds = {"low": self.low, "high": self.high}
        bounds = {end: None if x in (-math.inf, math.inf) else x for end, x in bounds.items()}
        return {**vars(self), **bounds, "choices": list(self.choices or ())}


@dataclass(frozen=True)
class SimulationResult:
    """What one run measured, and what it was given."""

    metrics: dict[str, float]
    parameters: dict[str, Any]
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """The run as plain data."""
        return dataclasses.asdict(self)

    def _repr_html_(self) -> str:
        rows = [{"metric": name, "value": value} for name, value in self.metrics.items()]
        return html_table(rows, 100)


class Model:
    """A function `f(params, seed)` with its parameters declared.

    Every job also takes the bare function. It returns a dict of metrics, or one number, which is
    the metric "value". Declaring its parameters gives them defaults, and has names and ranges
    checked before a run is spent.

    `parameters` is a list of `Parameter` or of names. Or it maps each name to a default, to a
    tuple `(low, high)`, to one of the types `int`, `float`, `bool` and `str`, or to a dict of the
    fields of `Parameter`.

    >>> model = Model(lambda p, seed: p["a"] * p["x"], parameters={"a": 2.0, "x": float})
    >>> model.simulate({"x": 3}).metrics
    {'value': 6.0}
    """

    name: str
    description: str
    #: The declared parameters by name; empty if the model takes whatever it is given.
    parameters: dict[str, Parameter]

    def __init__(
        self,
        function: ModelFunction,
        parameters: Mapping[str, Any] | Sequence[Parameter | str] | None = None,
        *,
        name: str | None = None,
        description: str = "",
    ) -> None:
        if not _takes_two_arguments(function):
            raise ConfigError(
                f"{function!r} is not a model\n"
                "  fix: give a function `f(params, seed)` of a dict and an integer, "
                "or the result of `load_model`"
            )
        if isinstance(parameters, Mapping):
            declared = [_parameter(*entry) for entry in parameters.items()]
        else:
            declared = [p if isinstance(p, Parameter) else Parameter(p) for p in parameters or ()]
        self.function = function
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self.description = description
        self.parameters = {parameter.name: parameter for parameter in declared}
        self._objects: dict[str, Any] = {}
        if self.parameters:
            self._runnable()

    @property
    def defaults(self) -> dict[str, Any]:
        """The value of each parameter that has a default."""
        return {name: p.default for name, p in self.parameters.items() if p.default is not None}

    def simulate(
        self, params: Mapping[str, Any] | None = None, *, seed: int = 0
    ) -> SimulationResult:
        """One run, with every metric. A run that fails raises `ModelError`."""
        if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**64:
            raise ConfigError(f"the seed is {seed!r}\n  fix: give a whole number from 0 up")
        model, values = self._holding(params or {})
        metrics = model._runnable().simulate(values, seed)
        return SimulationResult(metrics, {**self.defaults, **(params or {})}, seed)

    def __call__(self, params: dict[str, Any], seed: int) -> Any:
        """Calls the function, with defaults for the parameters that are left out."""
        values = {**self.defaults, **params}
        for name, value in params.items() if self._objects else ():
            if isinstance(value, str):
                values[name] = self._objects.get(value, value)
        return self.function(values, seed)

    def __getstate__(self) -> dict[str, Any] | str:
        # `pickle` finds a function by its name, which a lambda or a closure does not have.
        if "<" not in getattr(self.function, "__qualname__", ""):
            return vars(self)
        from simprove._shipping import pack

        return pack(vars(self))

    def __setstate__(self, state: dict[str, Any] | str) -> None:
        from simprove._shipping import unpack

        vars(self).update(unpack(state) if isinstance(state, str) else state)

    def __copy__(self) -> Model:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __repr__(self) -> str:
        return f"<Model {self.name}({', '.join(self.parameters)})>"

    def _repr_html_(self) -> str | None:
        rows = [{k: v for k, v in p.items() if v not in (None, [])} for p in self._declared or ()]
        return html_table(rows, 100) if rows else None

    @property
    def _declared(self) -> list[dict[str, Any]] | None:
        """The parameters as the native part reads them. Other defaults stay in Python."""
        declared = [parameter.to_dict() for parameter in self.parameters.values()]
        return [p if _is_plain(p["default"]) else p | {"default": None} for p in declared] or None

    def _holding(self, values: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
        """Arrays, tables and other objects reach a function as they are, not through JSON.

        Returns `values` with labels for those, and a model that puts them back.
        """
        if not isinstance(values, Mapping):
            raise ConfigError(f"{values!r} is not a dict of parameter values")
        model, labelled = copy.copy(self), dict(values)
        for name, value in values.items():
            if not _is_plain(value):
                labelled[name] = f"<{type(value).__name__} {len(model._objects) + 1}>"
                model._objects = {**model._objects, labelled[name]: value}
        return model, labelled

    def _runnable(
        self, *, apart: bool = False, timeout: float | None = None, identified: bool = False
    ) -> Runnable:
        """The model for one job: in other processes if `apart` or if runs may have to be ended."""
        identity = self.name
        if identified:
            from simprove._fingerprint import fingerprint

            identity = f"{self.name}@{fingerprint(self.function)}"
        function = self if self.parameters or self._objects else self.function
        runnable = Runnable.function(function, self.name, identity, self._declared)
        if not apart and timeout is None:
            return runnable
        from simprove._shipping import pack

        module_path = [os.fspath(folder) for folder in sys.path]
        return runnable.in_processes(pack(function), sys.executable, module_path, timeout)


class LoadedModel(Model):
    """What `load_model` returns. It is pickled as its source, and loaded again from there."""

    #: Every metric it can measure; empty if only a run will tell.
    metrics: list[str]
    #: Named parameter sets.
    presets: dict[str, dict[str, Any]]

    def __init__(self, source: str | Mapping[str, Any], fingerprint: str | None = None) -> None:
        self.source = source
        self._loaded = Runnable.load(source, None, sys.executable)
        info = self._loaded.info()
        self._fingerprint, self._native = info["fingerprint"], info["native"]
        if fingerprint not in (None, self._fingerprint):
            raise ConfigError(f"{source} has changed since it was loaded\n  fix: load it again")
        self.name, self.description = info["name"], info["description"] or ""
        self.metrics, self.presets = info["metrics"] or [], info["presets"]
        self.parameters = {p["name"]: _read_parameter(p) for p in info["parameters"] or ()}

    def __call__(self, params: dict[str, Any], seed: int) -> dict[str, float]:
        """The metrics of one run."""
        return self._loaded.simulate(params, seed)

    def __reduce__(self) -> tuple[Any, ...]:
        return LoadedModel, (self.source, self._fingerprint)

    def _holding(self, values: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
        return self, dict(values)

    def _runnable(
        self, *, apart: bool = False, timeout: float | None = None, identified: bool = False
    ) -> Runnable:
        if timeout is None or self._native:
            return self._loaded
        return Runnable.load(self.source, timeout, sys.executable)


def load_model(source: str | os.PathLike[str] | Mapping[str, Any]) -> LoadedModel:
    """Loads whatever the key `model` of a study file may hold.

    That is a flowchart file, `"builtin:mmc"`, `"clinic.py:clinic"`, or a dict such as
    `{"command": ["./sim", "{seed}"]}` or `{"worker": ["julia", "sim.jl"]}`.
    """
    if isinstance(source, Mapping):
        return LoadedModel(source)
    name = os.fspath(source)
    return LoadedModel(name if name.lower().startswith("builtin:") else os.path.abspath(name))


ModelLike: TypeAlias = Model | ModelFunction | str | os.PathLike[str]


def as_model(model: ModelLike) -> Model:
    """A `Model` for whatever a job accepts as one."""
    if isinstance(model, Model):
        return model
    return load_model(model) if isinstance(model, str | os.PathLike) else Model(model)


def _takes_two_arguments(function: Any) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind({}, 0)
    except TypeError:
        return False
    except ValueError:  # compiled code need not have a signature
        pass
    return True


def _is_plain(value: Any, depth: int = 3) -> bool:
    """Whether it is small, and comes back from JSON as it was."""
    if type(value) is dict and all(type(key) is str for key in value):
        value = list(value.values())
    if type(value) is list:
        return depth > 0 and len(value) <= 50 and all(_is_plain(v, depth - 1) for v in value)
    if isinstance(value, enum.Enum) or (isinstance(value, int) and abs(value) >= 2**63):
        return False
    if isinstance(value, numbers.Real):
        return depth == 3 or math.isfinite(value)
    return value is None or isinstance(value, str)


def _parameter(name: str, given: Any) -> Parameter:
    if isinstance(given, Parameter):
        return dataclasses.replace(given, name=name)
    if isinstance(given, type) and given in _KINDS:
        return Parameter(name, kind=_KINDS[given])
    if type(given) is tuple and len(given) == 2 and {*map(type, given)} <= {int, float}:
        whole = {*map(type, given)} == {int}
        return Parameter(name, None, "int" if whole else "float", *given)
    fields = {field.name for field in dataclasses.fields(Parameter)} - {"name"}
    if isinstance(given, Mapping) and given and fields.issuperset(given):
        return Parameter(name, **given)
    # A default written `1` does not say that the parameter is whole: its range will.
    kind = "any" if type(given) is int else _KINDS.get(type(given), "any")
    return Parameter(name, given, kind)


def _read_parameter(stored: dict[str, Any]) -> Parameter:
    default = stored["default"]
    if isinstance(default, dict) and "$real" in default:
        default = real(default["$real"])
    return Parameter(**{**stored, "default": default, "choices": tuple(stored["choices"])})
