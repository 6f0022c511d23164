//! Tests of the search crate.

mod auto;
mod conformance;
mod harness;
mod methods;
mod pareto;
mod pareto_search;
