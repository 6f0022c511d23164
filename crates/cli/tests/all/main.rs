//! The tests of the command line, as one program.

mod studies;
mod support;
