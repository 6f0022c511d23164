//! What a model says about each of its inputs.

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Value, names};

/// The type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A whole number.
    Int,
    /// A real number.
    Float,
    /// A real number from 0 to 1.
    Probability,
    /// True or false.
    Bool,
    /// A word.
    Str,
    /// Whatever it is given; a search takes its type from the range.
    Any,
}

/// One input of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its type.
    pub kind: Kind,
    /// The value it has unless a study sets it. Without one, a study must.
    pub default: Option<Value>,
    /// The least value allowed.
    pub low: Option<f64>,
    /// The greatest value allowed.
    pub high: Option<f64>,
    /// The only values allowed, if not empty.
    pub choices: Vec<Value>,
    /// The unit shown beside its values.
    pub unit: Option<String>,
    /// What it means.
    pub description: Option<String>,
}

impl Parameter {
    /// A parameter without a default or bounds.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        let (low, high) =
            if kind == Kind::Probability { (Some(0.0), Some(1.0)) } else { (None, None) };
        let name = name.into();
        Self {
            name,
            kind,
            default: None,
            low,
            high,
            choices: vec![],
            unit: None,
            description: None,
        }
    }

    /// A whole number with a default.
    pub fn int(name: &str, default: i64) -> Self {
        Self { default: Some(default.into()), ..Self::new(name, Kind::Int) }
    }

    /// A real number with a default.
    pub fn float(name: &str, default: f64) -> Self {
        Self { default: Some(default.into()), ..Self::new(name, Kind::Float) }
    }

    /// One of several words; the first is the default.
    pub fn choice(name: &str, words: &[&str]) -> Self {
        let choices: Vec<Value> = words.iter().map(|&word| word.into()).collect();
        Self { default: choices.first().cloned(), choices, ..Self::new(name, Kind::Str) }
    }

    /// Sets the least value.
    pub fn at_least(self, low: f64) -> Self {
        Self { low: Some(low), ..self }
    }

    /// Sets the greatest value.
    pub fn at_most(self, high: f64) -> Self {
        Self { high: Some(high), ..self }
    }

    /// Sets the unit.
    pub fn unit(self, unit: &str) -> Self {
        Self { unit: Some(unit.into()), ..self }
    }

    /// Says what it means.
    pub fn describe(self, description: &str) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Checks a value and gives it this parameter's type: 3.0 becomes the whole number 3.
    pub fn accept(&self, value: &Value) -> Result<Value> {
        let typed = self.typed(value)?;
        if !self.choices.is_empty() {
            if let Some(choice) = self.choices.iter().find(|choice| choice.same_as(&typed)) {
                return Ok(choice.clone());
            }
            let words: Vec<String> = self.choices.iter().map(Value::to_string).collect();
            let chosen = names::find(&format!("`{}`", self.name), &typed.to_string(), &words)?;
            return Ok(self.choices[chosen].clone());
        }
        typed.number().map_or(Ok(()), |number| self.within_bounds(number))?;
        Ok(typed)
    }

    /// Checks a number against `low` and `high`.
    pub fn within_bounds(&self, number: f64) -> Result<()> {
        let (side, limit) = match (self.low, self.high) {
            (Some(low), _) if number < low => ("least", low),
            (_, Some(high)) if number > high => ("most", high),
            _ => return Ok(()),
        };
        Err(Error::input(format!("the model does not allow {number} for `{}`", self.name))
            .fix(format!("make it at {side} {limit}")))
    }

    fn typed(&self, value: &Value) -> Result<Value> {
        let wrong = |wanted: &str| {
            Err(Error::input(format!("`{}` cannot be `{value}`", self.name))
                .fix(format!("give it {wanted}")))
        };
        match (self.kind, value) {
            (Kind::Any, _) | (Kind::Int, Value::Int(_)) | (Kind::Bool, Value::Bool(_)) => {
                Ok(value.clone())
            }
            (Kind::Int, &Value::Float(x)) if x.fract() == 0.0 && x.abs() < 9e15 => {
                Ok(Value::Int(x as i64))
            }
            (Kind::Int, _) => wrong("a whole number"),
            (Kind::Float | Kind::Probability, &Value::Int(n)) => Ok(Value::Float(n as f64)),
            (Kind::Float | Kind::Probability, &Value::Float(x)) if !x.is_nan() => Ok(x.into()),
            (Kind::Float | Kind::Probability, _) => wrong("a number, such as 2.5"),
            (Kind::Bool, &Value::Int(n @ (0 | 1))) => Ok(Value::Bool(n == 1)),
            (Kind::Bool, _) => match value.to_string().to_lowercase().as_str() {
                "true" | "yes" => Ok(true.into()),
                "false" | "no" => Ok(false.into()),
                _ => wrong("true or false"),
            },
            (Kind::Str, Value::Other(_)) => wrong("a word"),
            (Kind::Str, _) => Ok(Value::Text(value.to_string())),
        }
    }
}
