//! Results as people read them.

use pyo3::prelude::*;
use simprove::{OptimizationResult, Stored};
use simprove_core::Place;

use crate::errors::OrRaise;

/// A result of any kind, given as JSON, as the command line prints it.
#[pyfunction]
fn text(result: &str) -> PyResult<String> {
    let result = OptimizationResult::from_json(result, &Place::default()).or_raise()?;
    Ok(simprove_report::text::optimize(&result))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(text, module)?)
}
