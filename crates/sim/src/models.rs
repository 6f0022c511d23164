//! The built-in models. They use only the engine's public API, as a user's own would.

mod disruption_recovery;
mod inventory;
mod mmc;

use std::sync::Arc;

use simprove_core::{Model, Parameters, Result, names};

/// The names that [`builtin`] knows.
pub const BUILTIN_NAMES: [&str; 3] = ["mmc", "disruption_recovery", "inventory"];

/// The built-in model of this name.
pub fn builtin(name: &str) -> Result<Arc<dyn Model>> {
    let makers = [mmc::model, disruption_recovery::model, inventory::model];
    Ok(Arc::new(makers[names::find("built-in model", name, &BUILTIN_NAMES)?]()?))
}

/// The value of a parameter that was declared as a number.
fn number(values: &Parameters, name: &str) -> f64 {
    values[name].number().unwrap_or(f64::NAN)
}
