//! The results of simprove as tables, SVG and HTML.

pub mod number;
pub mod text;
