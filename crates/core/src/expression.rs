//! Arithmetic over named numbers, and comparisons between such expressions.
//!
//! The grammar has `+ - * / ^`, parentheses, and `min`, `max`, `abs`, `sqrt`, `exp` and `log`.
//! A name may hold letters, digits, `_`, `.` and single spaces; any other goes in backticks.

mod parser;

use crate::Result;
use parser::Parser;

/// How many values an expression may hold at once while it is worked out.
const MAX_STACK: usize = 32;

/// An expression as written, with its names not yet looked up.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    text: String,
    names: Vec<String>,
    steps: Vec<Step>,
}

/// One step in postfix order.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Constant(f64),
    Load(usize),
    Unary(Unary),
    Binary(Binary),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Unary {
    Negate,
    Abs,
    Sqrt,
    Exp,
    Log,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
}

impl Expression {
    /// Reads an expression.
    pub fn parse(text: &str) -> Result<Self> {
        Parser::whole(text, Parser::expression)
    }

    /// The expression that is just this name, whatever characters it holds.
    pub fn name(name: &str) -> Self {
        Self { text: name.into(), names: vec![name.into()], steps: vec![Step::Load(0)] }
    }

    /// The expression as written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The names it uses, each once.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Its value, if it uses no name.
    pub fn constant(&self) -> Option<f64> {
        self.names.is_empty().then(|| Formula(self.steps.clone()).value(&[]))
    }

    /// Looks its names up, once.
    pub fn bind(&self, look_up: impl FnMut(&str) -> Result<Operand>) -> Result<Formula> {
        let operands: Vec<Operand> =
            self.names.iter().map(String::as_str).map(look_up).collect::<Result<_>>()?;
        let bound = |&step| match step {
            Step::Load(name) => match operands[name] {
                Operand::Slot(slot) => Step::Load(slot),
                Operand::Constant(number) => Step::Constant(number),
            },
            other => other,
        };
        Ok(Formula(self.steps.iter().map(bound).collect()))
    }
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// The number at this position.
    Slot(usize),
    /// Always this number.
    Constant(f64),
}

/// An expression whose names have become positions.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula(Vec<Step>);

impl Formula {
    /// Works it out. NaN in gives NaN out.
    pub fn value(&self, slots: &[f64]) -> f64 {
        if let [Step::Load(slot)] = self.0[..] {
            return slots[slot];
        }
        let mut stack = [0.0; MAX_STACK];
        let mut height = 0;
        for &step in &self.0 {
            let (taken, value) = match step {
                Step::Constant(number) => (0, number),
                Step::Load(slot) => (0, slots[slot]),
                Step::Unary(function) => (1, function.of(stack[height - 1])),
                Step::Binary(operator) => (2, operator.of(stack[height - 2], stack[height - 1])),
            };
            height = height + 1 - taken;
            stack[height - 1] = value;
        }
        stack[0]
    }

    /// The positions it reads.
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .filter_map(|step| if let Step::Load(slot) = step { Some(*slot) } else { None })
    }
}

impl Unary {
    fn of(self, x: f64) -> f64 {
        match self {
            Self::Negate => -x,
            Self::Abs => x.abs(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => libm::exp(x),
            Self::Log => libm::log(x),
        }
    }
}

impl Binary {
    fn of(self, a: f64, b: f64) -> f64 {
        match self {
            // `min`, `max` and `pow` would otherwise hide a failed metric.
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => libm::pow(a, b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }
}

/// How two numbers must compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Relation {
    /// `<`
    #[serde(rename = "<")]
    Below,
    /// `<=`
    #[serde(rename = "<=")]
    AtMost,
    /// `>`
    #[serde(rename = ">")]
    Above,
    /// `>=`
    #[serde(rename = ">=")]
    AtLeast,
    /// `==`
    #[serde(rename = "==")]
    Equal,
    /// `!=`
    #[serde(rename = "!=")]
    Unequal,
}

impl Relation {
    /// Whether `left` stands in this relation to `right`.
    pub fn holds(self, left: f64, right: f64) -> bool {
        match self {
            Self::Below => left < right,
            Self::AtMost => left <= right,
            Self::Above => left > right,
            Self::AtLeast => left >= right,
            Self::Equal => left == right,
            Self::Unequal => left != right,
        }
    }

    /// The same relation with its sides exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::AtMost => Self::AtLeast,
            Self::Above => Self::Below,
            Self::AtLeast => Self::AtMost,
            symmetric => symmetric,
        }
    }

    /// 1 if the left side must be small, −1 if it must be large, and nothing for `==` and `!=`.
    pub fn direction(self) -> Option<f64> {
        match self {
            Self::Below | Self::AtMost => Some(1.0),
            Self::Above | Self::AtLeast => Some(-1.0),
            Self::Equal | Self::Unequal => None,
        }
    }
}

/// Two sides and the relation between them. A side that is a constant is the right one.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison<Side = Expression> {
    /// The left side.
    pub left: Side,
    /// The relation.
    pub relation: Relation,
    /// The right side.
    pub right: Side,
}

impl Comparison {
    /// The names that either side uses.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.left.names.iter().chain(&self.right.names)
    }

    /// Looks the names of both sides up.
    pub fn bind(
        &self,
        mut look_up: impl FnMut(&str) -> Result<Operand>,
    ) -> Result<Comparison<Formula>> {
        let (left, right) = (self.left.bind(&mut look_up)?, self.right.bind(&mut look_up)?);
        Ok(Comparison { left, relation: self.relation, right })
    }
}

/// A constraint as written.
#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    /// `wait <= 4`, or `day + evening <= 30`.
    Plain(Comparison),
    /// `P(lost > 100) <= 0.1`.
    Share {
        /// What is counted.
        event: Comparison,
        /// How its share of runs must compare with `share`.
        relation: Relation,
        /// The bound, from 0 to 1.
        share: f64,
    },
}

impl Constraint {
    /// Reads a constraint.
    pub fn parse(text: &str) -> Result<Self> {
        Parser::whole(text, Parser::constraint)
    }
}
