//! The event engine, flowcharts and built-in models of simprove.

mod flowchart;
mod kernel;
mod statistics;
mod timetable;

pub use flowchart::Flowchart;
pub use kernel::{Claim, Discipline, MAX_EVENTS, MAX_OBSERVATIONS, MAX_PRESENT, ResourcePlan};
pub use timetable::Timetable;
