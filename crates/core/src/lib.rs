//! The vocabulary of simprove: models, decisions, costs, random streams and statistics.

pub mod cost;
pub mod distribution;
pub mod document;
mod error;
pub mod expression;
pub mod json;
mod model;
pub mod names;
mod parameter;
pub mod random;
pub mod space;
pub mod stats;
pub mod table;
pub mod text;
mod value;

pub use error::{Error, ErrorKind, Place, Result};
pub use model::{
    Failure, FailureKind, FnModel, Metrics, Model, ModelInfo, Outcome, Review, Runner,
};
pub use parameter::{Kind, Parameter};
pub use value::{Parameters, Value};
