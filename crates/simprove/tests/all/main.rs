//! The tests of the library, as one program.

mod bench;
mod compare;
mod failures;
mod limits;
mod objective;
mod resume;
mod stored;
mod study;
mod support;
mod winner;
