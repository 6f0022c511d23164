//! The tests of the event engine, flowcharts and built-in models.

mod reference;
mod support;
