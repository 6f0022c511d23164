//! The event engine, flowcharts and built-in models of simprove.
//!
//! A [`Flowchart`] is a model written as data. The [`engine`] runs models written as `async`
//! functions, as the [`builtin`] ones are. Both run on one kernel, with one rule for ties.

mod draws;
pub mod engine;
pub mod fit;
mod flowchart;
mod kernel;
mod lookup;
mod models;
mod statistics;
mod timetable;

pub use draws::Draws;
pub use flowchart::Flowchart;
pub use kernel::{Claim, Discipline, MAX_EVENTS, MAX_OBSERVATIONS, MAX_PRESENT, ResourcePlan};
pub use models::{BUILTIN_NAMES, builtin};
pub use timetable::Timetable;
