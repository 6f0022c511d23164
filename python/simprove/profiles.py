"""Progress curves and solver profiles from certified benchmark runs.

Infinity stands for "censored": infeasible, crashed or never solved. Where `metric` or `axis` is
left out it is that of the runs: the gap against `sp_calls`, or `progress` against `runs`.
"""

from __future__ import annotations

import functools
import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from simprove._data import ReportedResult, real
from simprove._native import profiles as native
from simprove._native.profiles import StepCurve as StepCurve
from simprove.errors import ConfigError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from simprove.bench import BenchmarkResult

FilePath: TypeAlias = str | os.PathLike[str]
#: `"t2"`, pairs such as `"solver=algo,metric=loss"`, a file of them, or a dict.
ColumnMapping: TypeAlias = FilePath | Mapping[str, Any]
#: A run, a benchmark's result, a file or a folder, or several of these.
Runs: TypeAlias = "Run | BenchmarkResult | FilePath | Iterable[Run | BenchmarkResult | FilePath]"


class Run:
    """One problem's checkpoints with their manifest. The rows are read once, when it is made."""

    _native: native.Rows | ConfigError

    def __init__(self, rows: Iterable[dict[str, Any]], manifest: Mapping[str, Any]) -> None:
        vars(self).update(rows=list(rows), manifest=dict(manifest))
        try:
            self._native = native.Rows(self.rows, manifest)
        except ConfigError as refusal:
            self._native = refusal

    @classmethod
    def from_result(cls, result: Any) -> Run:
        """The run of a benchmark on one problem, or of anything with `rows` and `manifest`."""
        if hasattr(result, "manifest"):
            return cls(result.rows, result.manifest)
        if len(result.runs) != 1:
            raise ConfigError("the result has several problems\n  fix: take one of `result.runs`")
        run: Run = result.runs[0]
        return run

    @classmethod
    def _of(cls, rows: native.Rows) -> Run:
        run = cls.__new__(cls)
        run._native = rows
        return run

    def _checked(self) -> native.Rows:
        if isinstance(self._native, ConfigError):
            raise self._native
        return self._native

    @functools.cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One dict for each checkpoint, in which a blank cell is NaN."""
        return self._checked().dicts()

    @functools.cached_property
    def manifest(self) -> dict[str, Any]:
        """What the run says about itself."""
        return self._checked().manifest()

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.rows, self.manifest)

    def __repr__(self) -> str:
        return f"<Run of {self.manifest.get('scenario')!r}>"


class Profile(dict[str, StepCurve]):
    """A curve for each solver. `protocol` holds the constants with which they were computed."""

    protocol: dict[str, Any]

    def __init__(self, curves: Mapping[str, StepCurve], **protocol: Any) -> None:
        super().__init__(curves)
        self.protocol = protocol


@dataclass(frozen=True)
class BootstrapCI:
    """A mean with its percentile interval."""

    point: float
    lo: float
    hi: float
    level: float


class Analysis(ReportedResult):
    """Every profile of some runs, with bands, a ranking and notes."""

    @property
    def ranking(self) -> list[dict[str, Any]]:
        """The solvers, best first, each with `rank`, `score`, `interval`, `solved` and `beats`."""
        return [
            {**row, "median_terminal": real(row["median_terminal"])}
            for row in self._data["ranking"]
        ]

    @property
    def profiles(self) -> dict[str, dict[str, StepCurve]]:
        """Each kind of profile."""
        return {
            kind: {solver: StepCurve.from_json(curve) for solver, curve in profile.items()}
            for kind, profile in self._data["profiles"].items()
        }

    @property
    def solve_times(self) -> dict[str, dict[str, list[float]]]:
        """By problem, solver and macroreplication, in the axis's units."""
        return {
            problem: {solver: [real(time) for time in times] for solver, times in solvers.items()}
            for problem, solvers in self._data["solve_times"].items()
        }

    @property
    def notes(self) -> list[str]:
        """What could mislead."""
        return list(self._data["notes"])

    def rows(self) -> list[dict[str, Any]]:
        """The ranking."""
        return self.ranking


def load_run(
    path: FilePath,
    columns: ColumnMapping | None = None,
    *,
    metric: str | None = None,
    axis: str | None = None,
) -> Run:
    """Reads `{stem}.csv` with its manifest, or another table through `columns`.

    Of a file over 64 MB, or if `metric` or `axis` is given, only the columns that these need are
    kept.
    """
    only = (metric, axis, False) if metric or axis else None
    return Run._of(native.load([path], columns, only, True)[0])


def load_runs(*paths: FilePath, columns: ColumnMapping | None = None) -> list[Run]:
    """Reads every run in these files and folders, with shards put together."""
    return [Run._of(rows) for rows in native.load(list(paths), columns, None, False)]


def _rows(runs: Any, only: tuple[str | None, str | None, bool] | None = None) -> list[native.Rows]:
    is_many = isinstance(runs, Iterable) and not isinstance(runs, str)
    found, paths = [], []
    for run in runs if is_many else [runs]:
        if isinstance(run, str | os.PathLike):
            paths.append(run)
        else:
            several = [run] if isinstance(run, Run) else getattr(run, "runs", None)
            found += [one._checked() for one in several or [Run.from_result(run)]]
    return found + (native.load(paths, None, only, False) if paths else [])


def progress_curves(
    run: Runs, metric: str | None = None, axis: str | None = None, *, normalise: bool = False
) -> dict[tuple[str, int], StepCurve]:
    """One curve for each `(model, macrorep)` of a run, in the axis's own units."""
    rows = _rows(run, (metric, axis, normalise))
    if len(rows) != 1:
        raise ConfigError(f"progress curves are of one run, not {len(rows)}\n  fix: give one")
    return native.progress_curves(rows[0], (metric, axis, normalise))


def solve_times(
    curves: Mapping[tuple[str, int], StepCurve],
    alpha: float,
    strict: bool = True,
    *,
    lasting: bool = False,
) -> dict[tuple[str, int], float]:
    """When each curve first falls below `alpha`, or with `lasting` from when it stays there."""
    return {key: curve.crossing_time(alpha, strict, lasting) for key, curve in curves.items()}


def _times(
    runs: Runs, threshold: float, axis: str | None, metric: str | None, strict: bool, lasting: bool
) -> tuple[native.Times, dict[str, Any]]:
    measured = (metric, axis, False)
    times = native.Times(_rows(runs, measured), measured, threshold, strict, lasting)
    protocol = dict(zip(["metric", "axis"], times.measured() or [], strict=False))
    return times, {**protocol, "censoring": "in-denominator"}


def _solved(alpha: float, strict: bool, lasting: bool) -> dict[str, Any]:
    return {"alpha": alpha, "crossing": "lasting-" * lasting + ("strict-<" if strict else "<=")}


def cdf_solvability(
    runs: Runs,
    alpha: float,
    axis: str | None = None,
    metric: str | None = None,
    strict: bool = True,
    *,
    lasting: bool = False,
) -> Profile:
    """The share of runs solved within each fraction of the budget, averaged over problems."""
    times, protocol = _times(runs, alpha, axis, metric, strict, lasting)
    return Profile(times.cdf(), **protocol, **_solved(alpha, strict, lasting))


def quantile_solvability(
    runs: Runs,
    alpha: float,
    beta: float,
    axis: str | None = None,
    metric: str | None = None,
    strict: bool = True,
    quantile_method: str = "simopt",
    *,
    lasting: bool = False,
) -> Profile:
    """The share of problems whose `beta`-quantile solve time is within each budget fraction."""
    times, protocol = _times(runs, alpha, axis, metric, strict, lasting)
    protocol |= {
        **_solved(alpha, strict, lasting),
        "beta": beta,
        "quantile_method": quantile_method,
    }
    return Profile(times.quantile(beta, quantile_method), **protocol)


def data_profile(
    runs: Runs,
    tau: float,
    axis: str | None = None,
    work_unit: float | Mapping[str, float] = 1.0,
    metric: str | None = None,
    *,
    lasting: bool = False,
) -> Profile:
    """Moré and Wild's share of runs that reach `tau` within each number of work units."""
    times, protocol = _times(runs, tau, axis, metric, False, lasting)
    return Profile(times.data(work_unit), **protocol, tau=tau, aon_work_unit=work_unit)


def performance_profile(
    runs: Runs,
    alpha: float,
    axis: str | None = None,
    metric: str | None = None,
    strict: bool = True,
    *,
    lasting: bool = False,
) -> Profile:
    """Dolan and Moré's share of runs solved within each multiple of the least work."""
    times, protocol = _times(runs, alpha, axis, metric, strict, lasting)
    return Profile(times.performance(), **protocol, **_solved(alpha, strict, lasting))


def diff_profile(profile: Mapping[str, StepCurve], reference_model: str) -> Profile:
    """Each solver's curve minus that of `reference_model`."""
    protocol = {**getattr(profile, "protocol", {}), "reference_model": reference_model}
    return Profile(native.diff_profile(dict(profile), reference_model), **protocol)


def mean_of_curves(curves: Iterable[StepCurve]) -> StepCurve:
    """The pointwise mean, on the union of the knots."""
    return native.mean(list(curves))


def quantile_of_curves(
    curves: Iterable[StepCurve], beta: float, method: str = "simopt"
) -> StepCurve:
    """The pointwise quantile, by the method `simopt` or `censoring-robust`."""
    return native.quantile_curve(list(curves), beta, method)


def difference_of_curves(curve: StepCurve, reference: StepCurve) -> StepCurve:
    """`curve` minus `reference`. Equal infinities cancel."""
    return native.difference(curve, reference)


def bootstrap_ci(
    values: ArrayLike, root_seed: int, b: int = 10000, level: float = 0.95
) -> BootstrapCI:
    """The percentile interval for the mean of at least two values."""
    return BootstrapCI(*native.interval(values, (root_seed, b, level)))


def bootstrap_curve_band(
    matrix: ArrayLike, root_seed: int, b: int = 10000, level: float = 0.95
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The percentile limits for the mean of each column, from resampling whole rows."""
    return native.matrix_band(matrix, (root_seed, b, level))


def bootstrap_progress_band(
    curves: Iterable[StepCurve], root_seed: int, b: int = 10000, level: float = 0.95
) -> tuple[StepCurve, StepCurve]:
    """The pointwise percentile band for the mean of at least two curves."""
    return native.curve_band(list(curves), (root_seed, b, level))


def run_provenance(runs: Runs) -> list[dict[str, Any]]:
    """Each run's scenario, hash, budget and seed."""
    return [rows.provenance() for rows in _rows(runs)]


def write_profiles(
    path: FilePath,
    profiles: Mapping[str, Mapping[str, StepCurve]],
    protocol: Mapping[str, Any] | None = None,
    provenance: Iterable[Mapping[str, Any]] = (),
) -> dict[str, Any]:
    """Writes `profiles.json`, and returns its content.

    The constants with which the profiles were computed are added to `protocol`, and replace any
    that it states wrongly. One that differs between the profiles is given for each kind.
    """
    stated = dict(protocol or {})
    used = {kind: getattr(profile, "protocol", {}) for kind, profile in profiles.items()}
    for key in dict.fromkeys(key for constants in used.values() for key in constants):
        values = {kind: constants[key] for kind, constants in used.items() if key in constants}
        first = next(iter(values.values()))
        true = first if all(value == first for value in values.values()) else values
        if stated.get(key, true) != true:
            message = f"the profiles were computed with {key}={true!r}, not {stated[key]!r}"
            warnings.warn(message, stacklevel=2)
        stated[key] = true
    curves = {kind: dict(profile) for kind, profile in profiles.items()}
    return native.write(path, curves, json.dumps([stated, list(provenance)], default=float))


def read_profiles(path: FilePath) -> tuple[dict[str, Any], dict[str, dict[str, StepCurve]]]:
    """The content of a `profiles.json`, and its curves."""
    return native.read(path)


def analyse(
    runs: Runs,
    alpha: float | None = None,
    beta: float | None = None,
    *,
    metric: str | None = None,
    axis: str | None = None,
    normalise: bool = False,
    tau: float | None = None,
    quantile_method: str = "simopt",
    lasting: bool = False,
    reference: str | None = None,
    work_unit: float | Mapping[str, float] = 1.0,
    confidence: float = 0.95,
    resamples: int | None = None,
    seed: int = 0,
    curves_only: bool = False,
    out: FilePath | None = None,
) -> Analysis:
    """What `simprove profile` does: every profile, with bands, a ranking and notes."""
    options = {
        "measure": {"metric": metric, "axis": axis, "normalise": normalise},
        **{"alpha": alpha, "beta": beta, "tau": tau, "quantile_method": quantile_method},
        **{"lasting": lasting, "reference": reference, "work_unit": work_unit},
        **{"confidence": confidence, "resamples": resamples, "seed": seed},
        "curves_only": curves_only,
    }
    return Analysis(native.analyse(_rows(runs, (metric, axis, normalise)), options, out))
