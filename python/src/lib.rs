//! The native part of the Python package: one submodule of `simprove._native` per feature.

mod bench;
mod command;
mod compare;
pub mod convert;
mod costs;
pub mod errors;
mod executor;
mod fit;
mod function;
pub mod interrupt;
mod job;
mod model;
mod optimize;
mod pareto;
mod profiles;
mod report;
mod surrogate;
mod traffic;

use pyo3::prelude::*;

type Register = fn(&Bound<PyModule>) -> PyResult<()>;

#[rustfmt::skip]
const SUBMODULES: &[(&str, Register)] = &[
    ("bench", bench::register),
    ("command", command::register),
    ("compare", compare::register),
    ("costs", costs::register),
    ("fit", fit::register),
    ("job", job::register),
    ("model", model::register),
    ("optimize", optimize::register),
    ("pareto", pareto::register),
    ("profiles", profiles::register),
    ("report", report::register),
    ("surrogate", surrogate::register),
    ("traffic", traffic::register),
];

#[pymodule]
fn _native(native: &Bound<PyModule>) -> PyResult<()> {
    native.add("__version__", env!("CARGO_PKG_VERSION"))?;
    let imported = native.py().import("sys")?.getattr("modules")?;
    for (name, register) in SUBMODULES {
        let full_name = format!("simprove._native.{name}");
        let submodule = PyModule::new(native.py(), &full_name)?;
        register(&submodule)?;
        imported.set_item(full_name, &submodule)?;
        native.add(name, &submodule)?;
        submodule.delattr("__all__")?;
    }
    // PyO3 lists every name there, which each stub would have to repeat.
    native.delattr("__all__")
}
