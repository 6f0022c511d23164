//! The tests of the event engine, flowcharts and built-in models.

mod bad_flowcharts;
mod builtins;
mod distributions;
mod engine;
mod fit;
mod flowcharts;
mod queueing_theory;
mod reference;
mod review;
mod support;
