//! Python objects to Rust data, and back.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use simprove_core::document::{Content, Entry, Node};
use simprove_core::{Metrics, Place, Value};

use crate::errors::ConfigError;

const MAX_DEPTH: usize = 64;
const MAX_ITEMS: usize = 10_000_000;

/// Mappings, sequences, paths, numbers and NumPy values as the tree that a study file gives.
pub fn node(object: &Bound<PyAny>) -> PyResult<Node> {
    nested(object, MAX_DEPTH)
}

/// The keys of a study from the arguments of a call. An error names the argument where it would
/// name the line of a file.
pub fn arguments(keys: &Bound<PyAny>) -> PyResult<Node> {
    fn locate(node: &mut Node, place: &Place) {
        node.place = place.clone();
        match &mut node.content {
            Content::List(items) => items.iter_mut().for_each(|item| locate(item, place)),
            Content::Map(entries) => entries.iter_mut().for_each(|entry| {
                entry.place = place.clone();
                locate(&mut entry.value, place);
            }),
            Content::Null | Content::Scalar(_) => {}
        }
    }
    let mut keys = node(keys)?;
    if let Content::Map(entries) = &mut keys.content {
        for Entry { key, value, .. } in entries {
            let argument = match key.as_str() {
                "decisions" => "ranges",
                "minimize" | "maximize" => "metric",
                same => same,
            };
            locate(value, &Place::file(format!("`{argument}`")));
        }
    }
    Ok(keys)
}

fn nested(object: &Bound<PyAny>, depth: usize) -> PyResult<Node> {
    let Some(depth) = depth.checked_sub(1) else {
        return Err(ConfigError::new_err(format!("a value is nested over {MAX_DEPTH} deep")));
    };
    let content = if object.is_none() {
        Content::Null
    } else if let Some(scalar) = scalar(object)? {
        Content::Scalar(scalar)
    } else if object.hasattr("items")? {
        let entry = |item: PyResult<Bound<PyAny>>| {
            let (key, value): (Bound<PyAny>, Bound<PyAny>) = item?.extract()?;
            let value = nested(&value, depth)?;
            Ok(Entry { key: key.str()?.to_string(), place: Place::default(), value })
        };
        Content::Map(object.call_method0("items")?.try_iter()?.map(entry).collect::<PyResult<_>>()?)
    } else if object.hasattr("tolist")? {
        return nested(&object.call_method0("tolist")?, depth);
    } else if object.hasattr("__fspath__")? {
        return nested(&object.call_method0("__fspath__")?, depth);
    } else if let Some(length) = object.len().ok().filter(|_| !object.is_instance_of::<PyBytes>()) {
        if length > MAX_ITEMS {
            let cause = format!("a list of {length} items is beyond the limit of {MAX_ITEMS}");
            return Err(ConfigError::new_err(format!("{cause}\n  fix: for a range, give a tuple")));
        }
        let items = object.try_iter()?.map(|item| nested(&item?, depth));
        Content::List(items.collect::<PyResult<_>>()?)
    } else if let Ok(real) = object.extract::<f64>() {
        Content::Scalar(real.into())
    } else {
        return Err(ConfigError::new_err(format!(
            "cannot use {} here\n  fix: give a number, a word, or a list or dict of them",
            object.repr()?
        )));
    };
    Ok(Node { place: Place::default(), content })
}

fn scalar(object: &Bound<PyAny>) -> PyResult<Option<Value>> {
    Ok(Some(if let Ok(flag) = object.cast::<PyBool>() {
        flag.is_true().into()
    } else if object.is_instance_of::<PyInt>() {
        object.extract().map(Value::Int).or_else(|_| object.extract().map(Value::Float))?
    } else if let Ok(real) = object.cast::<PyFloat>() {
        real.value().into()
    } else if let Ok(text) = object.cast::<PyString>() {
        text.to_cow()?.into_owned().into()
    } else {
        return Ok(None);
    }))
}

/// Any serde type from Python data, such as a result from the dict that [`to_python`] gave.
pub fn from_python<T: DeserializeOwned>(object: &Bound<PyAny>) -> PyResult<T> {
    let json = node(object)?.to_json();
    serde_json::from_value(json).map_err(|cause| ConfigError::new_err(cause.to_string()))
}

/// Any serde type as the dicts and lists of its JSON. So a `json::Real` that is not finite
/// arrives as `None`, `"Infinity"` or `"-Infinity"`, which `simprove._data.real` reads.
pub fn to_python<'py>(py: Python<'py>, data: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(data);
    let text = text.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    py.import("json")?.call_method1("loads", (text,))
}

/// A parameter's value as a Python object.
pub fn value_to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(whole) => whole.into_bound_py_any(py),
        Value::Float(real) => real.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Other(json) => to_python(py, json),
    }
}

/// Metrics as a dict.
pub fn metrics_to_python<'py>(py: Python<'py>, metrics: &Metrics) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    metrics.iter().try_for_each(|(name, value)| dict.set_item(name, value))?;
    Ok(dict)
}

/// Real numbers in row-major order. As an argument it takes whatever `numpy.asarray` does, and
/// as a return value it becomes a NumPy array.
#[derive(Clone, Debug)]
pub struct Array {
    /// The length along each axis.
    pub shape: Vec<usize>,
    /// The numbers, the last axis running fastest.
    pub values: Vec<f64>,
}

impl From<Vec<f64>> for Array {
    fn from(values: Vec<f64>) -> Self {
        Self { shape: vec![values.len()], values }
    }
}

impl FromPyObject<'_, '_> for Array {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let array = object.py().import("numpy")?.call_method1("asarray", (object, "float64"));
        let array = array.map_err(|cause| {
            ConfigError::new_err(format!("expected an array of numbers: {cause}"))
        })?;
        let bytes = array.call_method0("tobytes")?.cast_into::<PyBytes>()?;
        let values = bytes.as_bytes().as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes));
        Ok(Self { shape: array.getattr("shape")?.extract()?, values: values.collect() })
    }
}

impl<'py> IntoPyObject<'py> for Array {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let buffer = PyByteArray::new_with(py, 8 * self.values.len(), |bytes| {
            let slots = bytes.as_chunks_mut().0.iter_mut();
            slots.zip(&self.values).for_each(|(slot, value)| *slot = value.to_ne_bytes());
            Ok(())
        })?;
        py.import("numpy")?.call_method1("ndarray", (self.shape, "float64", buffer))
    }
}
