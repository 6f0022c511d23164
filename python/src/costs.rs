//! Cost models.

use pyo3::prelude::*;
use simprove_core::Metrics;
use simprove_core::cost::CostModel;

use crate::convert::{node, to_python};
use crate::errors::OrRaise;

fn read(data: &Bound<PyAny>) -> PyResult<CostModel> {
    CostModel::from_node(&node(data)?).or_raise()
}

/// Checks terms in any of their written forms, and returns the prefix and the terms as records.
#[pyfunction]
fn check<'py>(data: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    to_python(data.py(), &read(data)?)
}

/// The amount of each term for one run, then the total cost, the revenue and the profit.
#[pyfunction]
fn calculate(data: &Bound<PyAny>, metrics: Vec<(String, f64)>) -> PyResult<(Vec<f64>, [f64; 3])> {
    let metrics: Metrics = metrics.into_iter().collect();
    let found = read(data)?.calculate(&metrics).or_raise()?;
    let amounts = found.items.values().map(|amount| amount.0).collect();
    Ok((amounts, [found.total_cost, found.total_revenue, found.profit]))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(check, module)?)?;
    module.add_function(wrap_pyfunction!(calculate, module)?)
}
