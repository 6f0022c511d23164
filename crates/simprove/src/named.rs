//! A mapping from names to values that shares its names with its siblings.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use simprove_core::{Value, text};

/// Values by name, written as a JSON object. A million designs hold their names once.
#[derive(Clone, Debug, PartialEq)]
pub struct Named<T> {
    /// The names.
    pub names: Arc<[String]>,
    /// The values, in the same order.
    pub values: Arc<[T]>,
}

/// Parameter values by name.
pub type Setting = Named<Value>;

impl<T> Named<T> {
    /// The value of this name.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.names.iter().map(String::as_str).zip(self.values.iter())
    }

    /// The same as an ordinary map.
    pub fn to_map(&self) -> IndexMap<String, T>
    where
        T: Clone,
    {
        self.names.iter().cloned().zip(self.values.iter().cloned()).collect()
    }
}

impl<T> FromIterator<(String, T)> for Named<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        let (names, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        Self { names: names.into(), values: values.into() }
    }
}

impl<T: Serialize> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(IndexMap::<String, T>::deserialize(from)?.into_iter().collect())
    }
}

/// Parameter values for people: "day = 14, rate = 0.3217".
pub fn describe<'a>(values: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let one = |(name, value): (&str, &Value)| match value {
        Value::Float(real) => format!("{name} = {}", text::readable(*real, 5)),
        _ => format!("{name} = {value}"),
    };
    let words: Vec<String> = values.into_iter().map(one).collect();
    if words.is_empty() { "the default values".into() } else { words.join(", ") }
}

/// Whether two lists hold the same names, which is quick when they are one list.
pub(crate) fn same_names(a: &Arc<[String]>, b: &Arc<[String]>) -> bool {
    Arc::ptr_eq(a, b) || a == b
}
