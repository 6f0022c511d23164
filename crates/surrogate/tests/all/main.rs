//! The tests of the crate, as one program.

mod design;
mod gaussian_process;
mod surrogate;
