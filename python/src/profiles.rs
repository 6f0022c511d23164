//! Step curves, runs and their profiles.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use serde_json::{Map, Value as Json};
use simprove::bench::profiles::run::{BLANK, Builder, Columns, Manifest, Reading, gather};
use simprove::bench::profiles::{self as inner, Artifact, Bootstrap, Crossing, Measure, Quantile};
use simprove::bench::profiles::{Options, QuantileMethod, SolveTimes, WorkUnit};
use simprove_core::Error;

use crate::convert::{Array, from_python, node, to_python};
use crate::errors::{ConfigError, OrRaise};
use crate::interrupt::interruptible;

/// A right-continuous step function that is infinite before its first knot.
#[pyclass(frozen, eq, from_py_object, module = "simprove.profiles")]
#[derive(Clone, PartialEq)]
struct StepCurve(inner::StepCurve);

#[pymethods]
impl StepCurve {
    #[new]
    fn new(x: Vec<f64>, y: Vec<f64>) -> PyResult<Self> {
        inner::StepCurve::new(x, y).map(Self).or_raise()
    }

    /// The knots, finite and strictly increasing.
    #[getter]
    fn x<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.x())
    }

    /// The value from each knot on; infinite where it is censored.
    #[getter]
    fn y<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.y())
    }

    /// The value of the last knot at or before `t`.
    fn lookup(&self, t: f64) -> f64 {
        self.0.lookup(t)
    }

    /// The first knot below `threshold`, or with `lasting` the first from which all are.
    #[pyo3(signature = (threshold, strict = true, lasting = false))]
    fn crossing_time(&self, threshold: f64, strict: bool, lasting: bool) -> f64 {
        self.0.crossing_time(Crossing { threshold, strict, lasting })
    }

    /// The integral from the first knot to the last.
    fn area(&self) -> f64 {
        self.0.area()
    }

    /// The curve as strict JSON data.
    fn to_json<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0)
    }

    /// The curve that `to_json` gave.
    #[staticmethod]
    fn from_json(obj: &Bound<PyAny>) -> PyResult<Self> {
        let numbers = |key| -> PyResult<Vec<f64>> {
            let list: Vec<Bound<PyAny>> = obj.get_item(key)?.extract()?;
            let float = obj.py().get_type::<pyo3::types::PyFloat>();
            list.iter().map(|value| float.call1((value,))?.extract()).collect()
        };
        Self::new(numbers("x")?, numbers("y")?)
    }

    fn __getnewargs__(&self) -> (Vec<f64>, Vec<f64>) {
        (self.0.x().into(), self.0.y().into())
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("StepCurve(x={}, y={})", self.x(py)?, self.y(py)?))
    }
}

type Profile = IndexMap<String, StepCurve>;

fn wrapped(profile: inner::Profile) -> Profile {
    profile.into_iter().map(|(solver, curve)| (solver, StepCurve(curve))).collect()
}

fn unwrapped(profile: Profile) -> inner::Profile {
    profile.into_iter().map(|(solver, curve)| (solver, curve.0)).collect()
}

fn bare(curves: Vec<StepCurve>) -> Vec<inner::StepCurve> {
    curves.into_iter().map(|curve| curve.0).collect()
}

/// A run's rows, by column.
#[pyclass(frozen, from_py_object, module = "simprove._native.profiles")]
#[derive(Clone)]
pub struct Rows(pub Arc<inner::Run>);

impl std::borrow::Borrow<inner::Run> for Rows {
    fn borrow(&self) -> &inner::Run {
        &self.0
    }
}

#[pymethods]
impl Rows {
    #[new]
    fn new(py: Python, rows: Vec<Bound<PyDict>>, manifest: &Bound<PyAny>) -> PyResult<Self> {
        let mut names = IndexSet::new();
        // Rows of one length nearly always have the same keys; a blank cell stands for the rest.
        let mut lengths = IndexSet::new();
        for row in rows.iter().filter(|row| lengths.insert(row.len())) {
            names.extend(row.keys().extract::<Vec<String>>()?);
        }
        inner::Run::refuse_estimation(&Vec::from_iter(&names)).or_raise()?;
        names.retain(|name| !["scenario", "scenario_hash", "model", "macrorep"].contains(&&**name));
        let keys: Vec<_> = names.iter().map(|name| PyString::intern(py, name)).collect();
        let manifest = Manifest::new(node(manifest)?.to_json()).or_raise()?;
        let (mut builder, mut cells) =
            (Builder::new(manifest, &Vec::from_iter(&names)), Vec::new());
        for (index, row) in rows.iter().enumerate() {
            let required = |key: &str| {
                row.get_item(key)?
                    .ok_or_else(|| ConfigError::new_err(format!("row {index} has no `{key}`")))
            };
            cells.clear();
            for (column, key) in keys.iter().enumerate() {
                let cell = row.get_item(key)?.map_or(Some(BLANK), |cell| number(&cell));
                if cell.is_none() {
                    builder.withhold(
                        column,
                        Error::input(format!("`{key}` of row {index} is not a number")),
                    );
                }
                cells.push(cell.unwrap_or(BLANK));
            }
            let macrorep = number(&required("macrorep")?).filter(|m| *m >= 0.0 && m.fract() == 0.0);
            let macrorep = macrorep.ok_or_else(|| {
                ConfigError::new_err(format!("`macrorep` of row {index} is not a whole number"))
            })?;
            let solver = required("model")?.str()?;
            builder.push(&solver.to_cow()?, macrorep as u64, &cells).or_raise()?;
        }
        Ok(Self(builder.finish().or_raise()?.into()))
    }

    fn manifest<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.0.manifest())
    }

    fn provenance<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &inner::provenance(&self.0))
    }

    fn dicts<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let run = &self.0;
        let columns: Vec<_> =
            run.columns().map(|(name, cells)| (PyString::intern(py, name), cells)).collect();
        let mut rows = Vec::with_capacity(run.rows());
        for trace in run.traces() {
            let labels = PyDict::new(py);
            labels.set_item("scenario", run.manifest().scenario())?;
            labels.set_item("model", &run.solvers()[trace.solver])?;
            labels.set_item("macrorep", trace.macrorep)?;
            for index in trace.rows.clone() {
                let row = labels.copy()?;
                columns.iter().try_for_each(|(name, cells)| {
                    row.set_item(name, cells.get(index).unwrap_or(&f64::NAN))
                })?;
                rows.push(row);
            }
        }
        Ok(rows)
    }
}

/// `None` for a cell that is neither a number nor blank.
fn number(cell: &Bound<PyAny>) -> Option<f64> {
    match cell.cast::<PyString>() {
        Ok(text) => match text.to_cow().ok()?.trim() {
            "" => Some(BLANK),
            text => text.parse().ok(),
        },
        Err(_) if cell.is_none() => Some(BLANK),
        Err(_) => cell.extract().ok(),
    }
}

/// The metric, the axis, and whether to normalise.
type Measured = (Option<String>, Option<String>, bool);

fn measure((metric, axis, normalise): Measured) -> Measure {
    Measure { metric, axis, normalise }
}

/// With `single`, the one path must hold one run.
#[pyfunction]
fn load(
    paths: Vec<PathBuf>,
    columns: &Bound<PyAny>,
    only: Option<Measured>,
    single: bool,
) -> PyResult<Vec<Rows>> {
    let py = columns.py();
    let columns =
        (!columns.is_none()).then(|| Columns::from_node(&node(columns)?).or_raise()).transpose()?;
    let reading = Reading { columns, only: only.map(measure) };
    let runs = interruptible(py, move |_| match single {
        true => paths.iter().map(|path| inner::Run::load(path, &reading)).collect(),
        false => simprove::bench::on_threads(0, || gather(&paths, &reading)),
    })?;
    Ok(runs.into_iter().map(|run| Rows(run.into())).collect())
}

#[pyfunction]
fn progress_curves(run: Rows, measured: Measured) -> PyResult<IndexMap<(String, u64), StepCurve>> {
    let curves = inner::progress_curves(&run.0, &measure(measured)).or_raise()?;
    Ok(curves.into_iter().map(|(key, curve)| (key, StepCurve(curve))).collect())
}

fn quantile(beta: f64, method: &str) -> PyResult<Quantile> {
    QuantileMethod::named(method).and_then(|method| Quantile::new(beta, method)).or_raise()
}

/// The table from which the profiles are drawn.
#[pyclass(frozen, module = "simprove._native.profiles")]
struct Times(SolveTimes);

#[pymethods]
impl Times {
    #[new]
    fn new(
        py: Python,
        runs: Vec<Rows>,
        measured: Measured,
        threshold: f64,
        strict: bool,
        lasting: bool,
    ) -> PyResult<Self> {
        let crossing = Crossing { threshold, strict, lasting };
        py.detach(|| SolveTimes::new(&runs, &measure(measured), crossing)).map(Self).or_raise()
    }

    fn measured(&self) -> Option<(String, String)> {
        self.0.measured.clone()
    }

    fn cdf(&self) -> Profile {
        wrapped(self.0.cdf_solvability())
    }

    fn quantile(&self, beta: f64, method: &str) -> PyResult<Profile> {
        Ok(wrapped(self.0.quantile_solvability(quantile(beta, method)?)))
    }

    fn data(&self, unit: &Bound<PyAny>) -> PyResult<Profile> {
        self.0.data_profile(&work_unit(unit)?).map(wrapped).or_raise()
    }

    fn performance(&self) -> Profile {
        wrapped(self.0.performance_profile())
    }
}

fn work_unit(unit: &Bound<PyAny>) -> PyResult<WorkUnit> {
    unit.extract().map(WorkUnit::Same).or_else(|_| unit.extract().map(WorkUnit::ByScenario))
}

#[pyfunction]
fn mean(curves: Vec<StepCurve>) -> PyResult<StepCurve> {
    inner::StepCurve::mean(&bare(curves)).map(StepCurve).or_raise()
}

#[pyfunction]
fn quantile_curve(curves: Vec<StepCurve>, beta: f64, method: &str) -> PyResult<StepCurve> {
    inner::StepCurve::quantile(&bare(curves), quantile(beta, method)?).map(StepCurve).or_raise()
}

#[pyfunction]
fn difference(curve: &StepCurve, reference: &StepCurve) -> StepCurve {
    StepCurve(curve.0.minus(&reference.0))
}

#[pyfunction]
fn diff_profile(profile: Profile, reference: &str) -> PyResult<Profile> {
    inner::diff_profile(&unwrapped(profile), reference).map(wrapped).or_raise()
}

/// The seed, the number of resamples and the level.
type Resampling = (u64, i64, f64);

fn bootstrap((seed, resamples, level): Resampling) -> PyResult<Bootstrap> {
    Bootstrap::new(seed, resamples.max(0) as usize, level).or_raise()
}

#[pyfunction]
fn interval(py: Python, values: Array, resampling: Resampling) -> PyResult<(f64, f64, f64, f64)> {
    let bootstrap = bootstrap(resampling)?;
    let found = interruptible(py, move |_| bootstrap.interval(&values.values))?;
    Ok((found.point, found.lo, found.hi, found.level))
}

#[pyfunction]
fn matrix_band(py: Python, matrix: Array, resampling: Resampling) -> PyResult<(Array, Array)> {
    let (bootstrap, &[rows, width]) = (bootstrap(resampling)?, &matrix.shape[..]) else {
        return Err(ConfigError::new_err(
            "the matrix must have two dimensions: macroreps by points",
        ));
    };
    let limits = interruptible(py, move |_| {
        bootstrap.band(&Vec::from_iter((0..rows).map(|row| &matrix.values[row * width..][..width])))
    })?;
    let (low, high): (Vec<f64>, Vec<f64>) = limits.into_iter().unzip();
    Ok((low.into(), high.into()))
}

#[pyfunction]
fn curve_band(
    py: Python,
    curves: Vec<StepCurve>,
    resampling: Resampling,
) -> PyResult<(StepCurve, StepCurve)> {
    let bootstrap = bootstrap(resampling)?;
    let band = interruptible(py, move |_| bootstrap.curve_band(&bare(curves)))?;
    Ok((StepCurve(band.low), StepCurve(band.high)))
}

/// `described` is the JSON of the protocol and the provenance.
#[pyfunction]
fn write<'py>(
    py: Python<'py>,
    path: PathBuf,
    profiles: IndexMap<String, Profile>,
    described: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let (protocol, provenance): (Map<String, Json>, Vec<Json>) = serde_json::from_str(described)
        .map_err(|_| {
            ConfigError::new_err(
                "the protocol must be a dict and the provenance a list, without NaN or infinity",
            )
        })?;
    let profiles = profiles.into_iter().map(|(kind, profile)| (kind, unwrapped(profile))).collect();
    let artifact = Artifact::new(profiles, protocol, provenance);
    artifact.write(&path).or_raise()?;
    to_python(py, &artifact)
}

#[pyfunction]
fn read(py: Python<'_>, path: PathBuf) -> PyResult<(Bound<'_, PyAny>, IndexMap<String, Profile>)> {
    let artifact = Artifact::read(&path).or_raise()?;
    let document = to_python(py, &artifact)?;
    Ok((
        document,
        artifact.profiles.into_iter().map(|(kind, profile)| (kind, wrapped(profile))).collect(),
    ))
}

#[pyfunction]
fn analyse<'py>(
    runs: Vec<Rows>,
    options: &Bound<'py, PyAny>,
    out: Option<PathBuf>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, options) = (options.py(), from_python::<Options>(options)?);
    let analysis = interruptible(py, move |_| {
        let analysis = simprove::bench::on_threads(0, || inner::analyse(&runs, &options))?;
        out.iter().try_for_each(|out| simprove::bench::save_profile(&analysis, out))?;
        simprove_report::save_report(&analysis, out.as_deref())?;
        Ok(analysis)
    })?;
    to_python(py, &analysis)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<StepCurve>()?;
    module.add_class::<Rows>()?;
    module.add_class::<Times>()?;
    let functions = [
        wrap_pyfunction!(load, module),
        wrap_pyfunction!(progress_curves, module),
        wrap_pyfunction!(mean, module),
        wrap_pyfunction!(quantile_curve, module),
        wrap_pyfunction!(difference, module),
        wrap_pyfunction!(diff_profile, module),
        wrap_pyfunction!(interval, module),
        wrap_pyfunction!(matrix_band, module),
        wrap_pyfunction!(curve_band, module),
        wrap_pyfunction!(write, module),
        wrap_pyfunction!(read, module),
        wrap_pyfunction!(analyse, module),
    ];
    functions.into_iter().try_for_each(|function| module.add_function(function?))
}
