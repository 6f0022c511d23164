//! The value of a parameter.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Parameter values by name, in the order they were written.
pub type Parameters = IndexMap<String, Value>;

/// What a parameter can be set to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A real number.
    Float(#[serde(with = "crate::json::tagged_real")] f64),
    /// A word, such as the name of a policy.
    Text(String),
    /// A list, a mapping or null, handed to an outside model as it is.
    Other(Box<serde_json::Value>),
}

impl Value {
    /// The value as a number, with true as 1 and false as 0.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Bool(flag) => Some(f64::from(flag)),
            Self::Int(whole) => Some(whole as f64),
            Self::Float(real) => Some(real),
            Self::Text(_) | Self::Other(_) => None,
        }
    }

    /// The value as a word.
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Equality that takes 2 and 2.0 for the same.
    pub fn same_as(&self, other: &Self) -> bool {
        self == other || self.number().is_some_and(|number| other.number() == Some(number))
    }

    /// Reads a value as typed on a command line: JSON where it is JSON, otherwise a number or a word.
    pub fn parse(typed: &str) -> Self {
        serde_json::from_str(typed).unwrap_or_else(|_| match typed.parse::<f64>() {
            Ok(real) if real.is_finite() => Self::Float(real),
            _ => Self::Text(typed.into()),
        })
    }
}

/// Writes the value so that it reads back exactly.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(whole) => whole.fmt(f),
            Self::Float(real) => write!(f, "{real:?}"),
            Self::Text(text) => f.write_str(text),
            Self::Other(json) => json.fmt(f),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}
value_from!(bool => Bool, i32 => Int, i64 => Int, f64 => Float, &str => Text, String => Text);
