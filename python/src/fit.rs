//! Distributions and arrival rates from data.

use std::path::PathBuf;

use pyo3::prelude::*;
use simprove::sim::fit::{Fit, Options};

use crate::convert::{Array, from_python, node, to_python};
use crate::errors::OrRaise;

fn read(options: &Bound<PyAny>) -> PyResult<Options> {
    Options::from_node(&node(options)?).or_raise()
}

#[pyfunction]
fn of_file<'py>(path: PathBuf, options: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (py, options) = (options.py(), read(options)?);
    to_python(py, &py.detach(|| Fit::of_file(&path, &options)).or_raise()?)
}

#[pyfunction]
fn of_text<'py>(table: String, options: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (py, options) = (options.py(), read(options)?);
    to_python(py, &py.detach(|| Fit::of_text(table, &options)).or_raise()?)
}

#[pyfunction]
fn of_numbers<'py>(py: Python<'py>, name: &str, numbers: Array) -> PyResult<Bound<'py, PyAny>> {
    to_python(py, &py.detach(|| Fit::of_numbers(name, numbers.values)).or_raise()?)
}

#[pyfunction]
fn text(fit: &Bound<PyAny>) -> PyResult<String> {
    Ok(simprove_report::text::fit(&from_python::<Fit>(fit)?))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(of_file, module)?)?;
    module.add_function(wrap_pyfunction!(of_text, module)?)?;
    module.add_function(wrap_pyfunction!(of_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(text, module)?)
}
