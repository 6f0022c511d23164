//! The `simprove` command.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

/// Runs the command line, whose first word is the program's name, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>, interpreter: PathBuf) -> u8 {
    simprove::outside::set_host_interpreter(interpreter);
    py.detach(|| simprove_cli::main(arguments))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(main, module)?)
}
