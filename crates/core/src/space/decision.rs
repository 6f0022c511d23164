//! One decision: a range of numbers or a list of choices.

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Value, names};

/// A parameter that the search may set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The parameter's name.
    pub name: String,
    /// The values it may take.
    #[serde(flatten)]
    pub domain: Domain,
    /// The unit shown beside its values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

/// The values of a decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Domain {
    /// Numbers between two ends.
    Range(Range),
    /// Values without an order. A design holds the position of one.
    Choices {
        /// The values.
        choices: Vec<Value>,
    },
}

/// Numbers from `low` to `high`, both of which the decision can take.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    /// The least value.
    pub low: f64,
    /// The greatest value.
    pub high: f64,
    /// The distance between neighbouring values, if not every number is allowed.
    pub step: Option<f64>,
    /// Whether the model receives whole numbers.
    pub integer: bool,
    /// Whether the search treats equal ratios alike, rather than equal differences.
    pub log: bool,
}

impl Range {
    /// The `index`-th value, exactly as it would be typed: 0.3, not 0.30000000000000004.
    pub(super) fn nth(&self, step: f64, index: f64) -> f64 {
        let raw = self.low + index * step;
        let typed = (raw * 1e10).round() / 1e10;
        let rounding_only = (typed - raw).abs() <= 1e-15 * (self.low.abs() + raw.abs());
        if self.integer || !rounding_only { raw } else { typed }
    }

    /// The ends on the search's scale, widened so that the end values get a whole cell each.
    fn scaled_ends(&self) -> (f64, f64) {
        let half = self.step.unwrap_or(0.0) / 2.0;
        if self.log {
            (libm::log((self.low - half).max(self.low / 2.0)), libm::log(self.high + half))
        } else {
            (self.low - half, self.high + half)
        }
    }
}

impl Decision {
    /// Any real number from `low` to `high`.
    pub fn real(name: &str, low: f64, high: f64) -> Self {
        Self::new(name, Domain::Range(Range { low, high, step: None, integer: false, log: false }))
    }

    /// Any whole number from `low` to `high`.
    pub fn integer(name: &str, low: i64, high: i64) -> Self {
        let (low, high) = (low as f64, high as f64);
        Self::new(
            name,
            Domain::Range(Range { low, high, step: Some(1.0), integer: true, log: false }),
        )
    }

    /// Any of some values.
    pub fn choice(name: &str, choices: Vec<Value>) -> Self {
        Self::new(name, Domain::Choices { choices })
    }

    fn new(name: &str, domain: Domain) -> Self {
        Self { name: name.into(), domain, unit: None }
    }

    /// How many values it has; `None` for a real range.
    pub fn count(&self) -> Option<u64> {
        match &self.domain {
            Domain::Choices { choices } => Some(choices.len() as u64),
            Domain::Range(range) if range.low == range.high => Some(1),
            Domain::Range(range) => {
                Some(((range.high - range.low) / range.step?).round() as u64 + 1)
            }
        }
    }

    /// The coordinate of the `index`-th of its [`count`](Self::count) values.
    pub fn nth(&self, index: u64) -> f64 {
        match &self.domain {
            Domain::Choices { .. } => index as f64,
            Domain::Range(range) => range.nth(range.step.unwrap_or(0.0), index as f64),
        }
    }

    /// The nearest coordinate that it can take.
    pub fn nearest(&self, x: f64) -> f64 {
        match &self.domain {
            Domain::Choices { choices } => x.round().max(0.0).min((choices.len() - 1) as f64),
            Domain::Range(range) => {
                let x = x.max(range.low).min(range.high);
                range.step.map_or(x, |step| range.nth(step, ((x - range.low) / step).round()))
            }
        }
    }

    /// The coordinate at `u` from 0 to 1. Each discrete value owns a cell of that interval.
    pub fn at_unit(&self, u: f64) -> f64 {
        self.nearest(match &self.domain {
            Domain::Choices { choices } => (u * choices.len() as f64).floor(),
            Domain::Range(range) if u <= 0.0 => range.low,
            Domain::Range(range) if u >= 1.0 => range.high,
            Domain::Range(range) => {
                let (low, high) = range.scaled_ends();
                let scaled = low + u * (high - low);
                if range.log { libm::exp(scaled) } else { scaled }
            }
        })
    }

    /// Where a coordinate lies from 0 to 1; the inverse of [`at_unit`](Self::at_unit).
    pub fn unit_of(&self, x: f64) -> f64 {
        match &self.domain {
            Domain::Choices { choices } => (x + 0.5) / choices.len() as f64,
            Domain::Range(range) if range.low == range.high => 0.5,
            Domain::Range(range) => {
                let (low, high) = range.scaled_ends();
                (if range.log { libm::log(x) } else { x } - low) / (high - low)
            }
        }
    }

    /// The value that the model receives for a coordinate.
    pub fn value(&self, x: f64) -> Value {
        match &self.domain {
            Domain::Choices { choices } => choices[x as usize].clone(),
            Domain::Range(range) if range.integer => Value::Int(x as i64),
            Domain::Range(_) => Value::Float(x),
        }
    }

    /// That value as a number; NaN for a word.
    pub fn number(&self, x: f64) -> f64 {
        match &self.domain {
            Domain::Choices { choices } => choices[x as usize].number().unwrap_or(f64::NAN),
            Domain::Range(_) => x,
        }
    }

    /// An error unless every value is a number, as arithmetic needs.
    pub fn require_numeric(&self) -> Result<()> {
        match &self.domain {
            Domain::Choices { choices } if choices.iter().any(|c| c.number().is_none()) => {
                Err(Error::input(format!("`{}` is a choice of words, not a number", self.name))
                    .fix("let the model report what depends on it as a metric"))
            }
            _ => Ok(()),
        }
    }

    /// The coordinate of a value, which must be one that the decision can take.
    pub fn coordinate(&self, value: &Value) -> Result<f64> {
        let found = match &self.domain {
            Domain::Choices { choices } => {
                let words = || choices.iter().map(Value::to_string).collect::<Vec<_>>();
                let exact = choices.iter().position(|choice| choice.same_as(value));
                exact.or_else(|| names::position(value.text()?, &words())).map(|i| i as f64)
            }
            Domain::Range(_) => value.number().and_then(|x| {
                Some(self.nearest(x)).filter(|near| (near - x).abs() <= 1e-12 * near.abs())
            }),
        };
        found.ok_or_else(|| {
            Error::input(format!("`{}` is {value}, which the decision does not allow", self.name))
                .fix(format!("use {self}, or widen the decision"))
        })
    }
}

/// Says in words which values the decision takes.
impl std::fmt::Display for Decision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let range = match &self.domain {
            Domain::Range(range) => range,
            Domain::Choices { choices } => {
                let words: Vec<String> = choices.iter().map(Value::to_string).collect();
                return write!(f, "one of {}", words.join(", "));
            }
        };
        if range.low == range.high {
            return write!(f, "only {}", range.low);
        }
        let kind = if range.integer { "integers" } else { "real numbers" };
        write!(f, "{kind} from {} to {}", range.low, range.high)?;
        if let Some(step) = range.step.filter(|&step| !(range.integer && step == 1.0)) {
            write!(f, " in steps of {step}")?;
        }
        f.write_str(if range.log { " on a log scale" } else { "" })
    }
}
