//! Results as people read them.

use std::path::PathBuf;

use pyo3::prelude::*;
use simprove::search::pareto::{Sense, Status};
use simprove::{Estimate, Parameters, ParetoDesign, ParetoResult, Saved, Stored, Verdict};
use simprove_core::Place;
use simprove_core::json::Real;
use simprove_report::Front;

use crate::convert::{from_python, to_python};
use crate::errors::OrRaise;

/// A result of any kind, given as JSON, as the command line prints it.
#[pyfunction]
fn text(result: &str) -> PyResult<String> {
    simprove_report::text::any(result).or_raise()
}

#[pyclass(frozen, module = "simprove._native.report")]
struct Report(simprove_report::Report);

#[pymethods]
impl Report {
    #[new]
    fn new(result: &str) -> PyResult<Self> {
        Ok(Self((&Saved::from_json(result, &Place::default()).or_raise()?).into()))
    }

    fn write(&self, path: PathBuf) -> PyResult<PathBuf> {
        self.0.write(&path).or_raise()
    }

    fn excerpt(&self) -> String {
        self.0.excerpt()
    }

    fn figures(&self) -> Vec<&str> {
        self.0.figures().into_iter().map(|figure| &*figure.name).collect()
    }

    fn drawing<'py>(&self, py: Python<'py>, name: Option<&str>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.figure(name).or_raise()?.drawing())
    }
}

/// The drawing of a front search's result, given as JSON, by two of its objectives.
#[pyfunction]
fn front<'py>(
    py: Python<'py>,
    result: &str,
    x: Option<&str>,
    y: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let result = ParetoResult::from_json(result, &Place::default()).or_raise()?;
    to_python(py, &Front::from(&result).figure(x, y).or_raise()?.drawing())
}

/// A design's name, whether it is on the front, and each objective's mean and half-width.
type ByHand = (String, bool, Vec<(String, f64, f64)>);

/// The same for designs that were put together by hand.
#[pyfunction]
fn front_of<'py>(
    objectives: &Bound<'py, PyAny>,
    designs: Vec<ByHand>,
    x: Option<&str>,
    y: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let senses: Vec<(String, Sense)> = from_python(objectives)?;
    let design = |(name, on_front, values): ByHand| {
        let estimate = |(name, mean, half): &(String, f64, f64)| {
            let (low, high) = (mean - half, mean + half);
            (name.clone(), Estimate { mean: *mean, std: f64::NAN, low, high, n: 0 })
        };
        ParetoDesign {
            name,
            parameters: Parameters::new(),
            objectives: values.iter().map(|value| (value.0.clone(), Real(value.1))).collect(),
            estimates: values.iter().map(estimate).collect(),
            on_front,
            status: if on_front { Status::On } else { Status::Off },
            validated: false,
            is_start: false,
            runs: 0,
            failures: 0,
            verdict: Verdict::Feasible,
            constraints: Vec::new(),
        }
    };
    let designs: Vec<_> = designs.into_iter().map(design).collect();
    let front =
        Front::new(senses.iter().map(|(name, sense)| (&**name, *sense)).collect(), &designs);
    to_python(objectives.py(), &front.figure(x, y).or_raise()?.drawing())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(front, module)?)?;
    module.add_function(wrap_pyfunction!(front_of, module)?)?;
    module.add_function(wrap_pyfunction!(text, module)?)?;
    module.add_class::<Report>()
}
