//! Cost models.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use simprove_core::Metrics;
use simprove_core::cost::{BoundCosts, CostModel};
use simprove_core::expression::Operand;

use crate::convert::{node, to_python};
use crate::errors::OrRaise;
use crate::function::MetricsReader;

/// A cost model that has been checked.
#[pyclass(frozen, module = "simprove._native.costs")]
struct Costs {
    model: CostModel,
    /// The metrics that `bound` reads, in its order.
    needed: Vec<String>,
    bound: BoundCosts,
}

#[pymethods]
impl Costs {
    /// Reads terms in any of their written forms.
    #[new]
    fn new(data: &Bound<PyAny>) -> PyResult<Self> {
        let (model, mut needed) = (CostModel::from_node(&node(data)?).or_raise()?, Vec::new());
        let slot = |name: &str| {
            needed.push(name.to_owned());
            Ok(Operand::Slot(needed.len() - 1))
        };
        Ok(Self { bound: model.bind(slot).or_raise()?, needed, model })
    }

    /// The prefix, and the terms as records.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.model)
    }

    /// The amount of each term for one run, then the total cost, the revenue and the profit.
    fn calculate<'py>(
        &self,
        metrics: &Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyDict>, f64, f64, f64)> {
        let (terms, items) = (self.model.terms(), PyDict::new(metrics.py()));
        let read = |name| metrics.get_item(name)?.extract();
        let Ok(slots) = self.needed.iter().map(read).collect::<PyResult<Vec<f64>>>() else {
            // Only a look at every name finds another spelling, or the nearest for an error.
            let all: Metrics = MetricsReader::default().read(metrics)?;
            let found = self.model.calculate(&all).or_raise()?;
            found.items.iter().try_for_each(|(name, amount)| items.set_item(name, amount.0))?;
            return Ok((items, found.total_cost, found.total_revenue, found.profit));
        };
        let mut amounts = vec![0.0; terms.len() + 3];
        self.bound.apply(&slots, &mut amounts);
        terms
            .iter()
            .zip(&amounts)
            .try_for_each(|(term, amount)| items.set_item(&term.name, amount))?;
        let sums = &amounts[terms.len()..];
        Ok((items, sums[0], sums[1], sums[2]))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Costs>()
}
