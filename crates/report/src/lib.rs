//! The results of simprove as tables, SVG and HTML.
//!
//! [`text`] writes a result for a terminal. `Report::from(&result)` turns it into a [`Report`],
//! which is a page and a set of [`Figure`]s.

mod figure;
mod jobs;
mod markup;
pub mod number;
mod page;
mod svg;
pub mod text;

pub use figure::{Drawing, Figure};
pub use jobs::Front;
pub use page::{Report, save_report};
