//! Scenarios side by side, and the selection of the best.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::to_python;
use crate::errors::OrRaise;
use crate::job::Job;

/// The result, and for each scenario and metric the value in each replication.
#[pyfunction]
fn compare<'py>(py: Python<'py>, job: &Job) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyDict>)> {
    let (result, samples) = (job.run_with_report(py, simprove::compare)?, PyDict::new(py));
    for (name, scenario) in &result.scenarios {
        let columns = PyDict::new(py);
        scenario
            .samples
            .iter()
            .try_for_each(|(metric, values)| columns.set_item(metric, values))?;
        samples.set_item(name, columns)?;
    }
    Ok((to_python(py, &result)?, samples))
}

#[pyfunction]
fn select_best<'py>(py: Python<'py>, job: &Job) -> PyResult<Bound<'py, PyAny>> {
    to_python(py, &job.run_with_report(py, simprove::select_best)?)
}

/// The known name that `name` stands for, or an error with the nearest.
#[pyfunction]
fn find_name(what: &str, name: &str, mut known: Vec<String>) -> PyResult<String> {
    let position = simprove_core::names::find(what, name, &known).or_raise()?;
    Ok(known.swap_remove(position))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(compare, module)?)?;
    module.add_function(wrap_pyfunction!(select_best, module)?)?;
    module.add_function(wrap_pyfunction!(find_name, module)?)
}
