//! Comparing finalists on fresh seeds.
