//! Errors as Python exceptions.

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use simprove_core::{Error, ErrorKind};

pyo3::import_exception!(simprove.errors, ConfigError);
pyo3::import_exception!(simprove.errors, ModelError);

/// The exception for an error.
pub fn exception(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::BadInput => ConfigError::new_err(error.to_string()),
        ErrorKind::Model => ModelError::new_err(error.to_string()),
        ErrorKind::Failed => PyRuntimeError::new_err(error.to_string()),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// `.or_raise()?` on any result of simprove.
pub trait OrRaise<T> {
    /// The value, or the exception for the error.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}
