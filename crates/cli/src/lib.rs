//! The simprove command.
