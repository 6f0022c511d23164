//! Tests of the search crate.

mod conformance;
mod harness;
mod methods;
mod pareto;
mod pareto_search;
