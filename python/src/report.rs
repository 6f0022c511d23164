//! Results as people read them.

use pyo3::prelude::*;

use crate::errors::OrRaise;

/// A result of any kind, given as JSON, as the command line prints it.
#[pyfunction]
fn text(result: &str) -> PyResult<String> {
    simprove_report::text::any(result).or_raise()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(text, module)?)
}
