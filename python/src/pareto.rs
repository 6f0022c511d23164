//! Fronts of points, and the front search.

use pyo3::prelude::*;
use simprove::search::pareto::{self, Sense};

use crate::convert::{Array, to_python};
use crate::errors::{ConfigError, OrRaise};
use crate::job::Job;

fn read_senses(names: &[String]) -> PyResult<Vec<Sense>> {
    names.iter().map(|name| Sense::named(name).or_raise()).collect()
}

/// The numbers of a table with a column for each sense.
fn rows(points: Array, senses: &[Sense]) -> PyResult<Vec<f64>> {
    match points.shape[..] {
        [0] => Ok(Vec::new()),
        [_, columns] if columns == senses.len() => Ok(points.values),
        _ => Err(ConfigError::new_err(format!(
            "wrong shape: the points are {:?} for {} senses\n  fix: give a row for each point, \
             with one value for each sense",
            points.shape,
            senses.len()
        ))),
    }
}

#[pyfunction]
fn dominates(a: Vec<f64>, b: Vec<f64>, senses: Vec<String>) -> PyResult<bool> {
    pareto::dominates(&a, &b, &read_senses(&senses)?).or_raise()
}

#[pyfunction]
fn front(py: Python, points: Array, senses: Vec<String>) -> PyResult<Vec<usize>> {
    let senses = read_senses(&senses)?;
    let points = rows(points, &senses)?;
    py.detach(|| pareto::pareto_front(&points, &senses)).or_raise()
}

#[pyfunction]
fn hypervolume(py: Python, points: Array, senses: Vec<String>, reference: Array) -> PyResult<f64> {
    let senses = read_senses(&senses)?;
    let points = rows(points, &senses)?;
    py.detach(|| pareto::hypervolume(&points, &senses, &reference.values)).or_raise()
}

#[pyfunction]
fn search<'py>(py: Python<'py>, job: &Job) -> PyResult<Bound<'py, PyAny>> {
    to_python(py, &job.run_with_report(py, simprove::pareto)?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(dominates, module)?)?;
    module.add_function(wrap_pyfunction!(front, module)?)?;
    module.add_function(wrap_pyfunction!(hypervolume, module)?)?;
    module.add_function(wrap_pyfunction!(search, module)?)
}
