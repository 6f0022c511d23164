//! The decisions of a study, and the designs they allow.

mod decision;
mod read;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use decision::{Decision, Domain, Range};

use crate::expression::{Comparison, Formula, Operand, Relation};
use crate::{Error, Parameters, Result, Value, names};

/// One value for each decision: the number itself, or the position of a choice.
#[derive(Clone, Debug, PartialEq)]
pub struct Design(Arc<[f64]>);

impl Eq for Design {}

impl Hash for Design {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.iter().fold(0, |sum, x| crate::random::mix(sum ^ x.to_bits()) ^ 1));
    }
}

impl std::ops::Deref for Design {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl FromIterator<f64> for Design {
    fn from_iter<I: IntoIterator<Item = f64>>(coordinates: I) -> Self {
        // Adding 0 turns -0 into 0, which is equal to it but would hash differently.
        Self(coordinates.into_iter().map(|x| x + 0.0).collect())
    }
}

/// The decisions, and the rules that every design must keep.
#[derive(Clone, Debug, Default)]
pub struct Space {
    decisions: Vec<Decision>,
    rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
struct Rule {
    text: String,
    comparison: Comparison<Formula>,
    /// The relative difference that counts as none. Steps of 0.1 and 0.2 must add up to 0.3.
    tolerance: f64,
}

impl Space {
    /// The most decisions a study may have.
    pub const MAX_DECISIONS: usize = 1000;

    /// A space without rules.
    pub fn new(decisions: Vec<Decision>) -> Self {
        Self { decisions, rules: Vec::new() }
    }

    /// Adds a rule. Each of its names is a decision, or has a value by `constant`.
    pub fn add_rule(
        &mut self,
        text: &str,
        comparison: &Comparison,
        constant: impl Fn(&str) -> Result<f64>,
    ) -> Result<()> {
        let known = self.names();
        let comparison = comparison.bind(|name| match names::position(name, &known) {
            Some(i) => self.decisions[i].require_numeric().map(|()| Operand::Slot(i)),
            None => constant(name).map(Operand::Constant),
        })?;
        let mut used = comparison.left.slots().chain(comparison.right.slots());
        let discrete = used.all(|i| self.decisions[i].count().is_some());
        drop(used);
        let tolerance =
            if discrete || comparison.relation == Relation::Equal { 1e-12 } else { 0.0 };
        self.rules.push(Rule { text: text.into(), comparison, tolerance });
        Ok(())
    }

    /// The decisions.
    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    /// Their names.
    pub fn names(&self) -> Vec<String> {
        self.decisions.iter().map(|decision| decision.name.clone()).collect()
    }

    /// The rules as written.
    pub fn rules(&self) -> impl ExactSizeIterator<Item = &str> {
        self.rules.iter().map(|rule| rule.text.as_str())
    }

    /// How many designs there are before any rule; `None` if endless or beyond counting.
    pub fn count(&self) -> Option<u64> {
        self.decisions
            .iter()
            .try_fold(1_u64, |count, decision| count.checked_mul(decision.count()?))
    }

    /// The design at a point of the unit cube. Uniform points give each value its fair share.
    pub fn design_at(&self, unit: &[f64]) -> Design {
        self.decisions.iter().zip(unit).map(|(decision, &u)| decision.at_unit(u)).collect()
    }

    /// The point of the unit cube that stands for a design.
    pub fn unit_of(&self, design: &[f64]) -> Vec<f64> {
        self.decisions.iter().zip(design).map(|(decision, &x)| decision.unit_of(x)).collect()
    }

    /// Whether a design keeps every rule.
    pub fn allows(&self, design: &[f64]) -> bool {
        self.broken_rule(design).is_none()
    }

    /// The first rule that a design breaks.
    pub fn broken_rule(&self, design: &[f64]) -> Option<&str> {
        self.rules().zip(self.violations(design)).find(|rule| rule.1 > 0.0).map(|rule| rule.0)
    }

    /// For each rule, 0 if the design keeps it, and otherwise how far off it is.
    pub fn violations(&self, design: &[f64]) -> impl Iterator<Item = f64> {
        let numbers: Vec<f64> = match self.rules.len() {
            0 => Vec::new(),
            _ => {
                self.decisions.iter().zip(design).map(|(decision, &x)| decision.number(x)).collect()
            }
        };
        self.rules.iter().map(move |Rule { comparison, tolerance, .. }| {
            let (left, right) = (comparison.left.value(&numbers), comparison.right.value(&numbers));
            let gap = left - right;
            let close =
                gap.is_finite() && gap.abs() <= tolerance * left.abs().max(right.abs()).max(1.0);
            match comparison.relation.holds(if close { right } else { left }, right) {
                _ if gap.is_nan() => f64::INFINITY,
                true => 0.0,
                false => gap.abs().max(1e-12),
            }
        })
    }

    /// The value of each decision, as the model receives it.
    pub fn values(&self, design: &[f64]) -> impl Iterator<Item = Value> {
        self.decisions.iter().zip(design).map(|(decision, &x)| decision.value(x))
    }

    /// The value of each decision, by name.
    pub fn parameters(&self, design: &[f64]) -> Parameters {
        self.names().into_iter().zip(self.values(design)).collect()
    }

    /// The design with these values, each of which must be one that its decision can take.
    pub fn design_of(&self, parameters: &Parameters) -> Result<Design> {
        let coordinate = |decision: &Decision| match parameters.get(&decision.name) {
            Some(value) => decision.coordinate(value),
            None => Err(Error::input(format!("`{}` has no value", decision.name)).fix("add one")),
        };
        self.decisions.iter().map(coordinate).collect()
    }
}
