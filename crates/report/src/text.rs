//! Results as text for a terminal: one function for each job.

mod optimize;
mod page;
mod run;

pub use optimize::{fate, gain, optimize};
pub use page::{Page, Table};
pub use run::run;
