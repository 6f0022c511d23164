//! The tests of the core crate, as one program.

mod costs;
mod expressions;
mod spaces;
mod statistics;
