//! The tests of the command line, as one program.

mod reports;
mod studies;
mod support;
