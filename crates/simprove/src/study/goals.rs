//! What a study wants of the outputs: objectives and limits.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use simprove_core::expression::{Comparison, Constraint, Expression};
use simprove_core::stats::{Confidence, Estimate, Moments};
use simprove_core::{Error, Failure, Metrics, Place, Result};
use simprove_search::{Limit, Record, Verdict};

use crate::jumps::Jumps;

/// A function from the metrics of one run to its objective.
pub type Transform = Arc<dyn Fn(&Metrics) -> Result<f64, Failure> + Send + Sync>;

/// An objective.
#[derive(Clone)]
pub struct Goal {
    /// The metric or expression as written.
    pub name: String,
    /// Whether less is better.
    pub minimize: bool,
    pub(crate) quantity: Quantity,
    pub(crate) place: Place,
}

#[derive(Clone)]
pub(crate) enum Quantity {
    /// The goal's name is a metric's or, failing that, this expression.
    Written(Result<Expression>),
    Computed(Transform),
}

impl Goal {
    /// A metric, or arithmetic over metrics and parameters.
    pub fn new(text: &str, minimize: bool) -> Self {
        let quantity = Quantity::Written(Expression::parse(text));
        Self { name: text.trim().into(), minimize, quantity, place: Place::default() }
    }

    /// A function of all the metrics of a run.
    pub fn transform(name: &str, minimize: bool, transform: Transform) -> Self {
        let quantity = Quantity::Computed(transform);
        Self { name: name.into(), minimize, quantity, place: Place::default() }
    }

    /// What turns its value into a score to minimise, and back: 1 or −1.
    pub fn sign(&self) -> f64 {
        if self.minimize { 1.0 } else { -1.0 }
    }
}

/// A constraint on outputs: on their mean over runs, or on the share of runs.
#[derive(Clone, Debug)]
pub struct OutputLimit {
    /// The constraint as written.
    pub text: String,
    /// How a solver sees it.
    pub kind: Limit,
    /// What is held to the bound: a metric, an expression or `P(…)`.
    pub quantity: String,
    /// The bound.
    pub bound: f64,
    /// 1 if the quantity must be at most the bound, −1 if at least.
    pub direction: f64,
    pub(crate) test: Test,
    pub(crate) place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    /// The excess is the difference between the sides.
    Difference(Comparison),
    /// The runs in which this holds are counted.
    Event(Comparison),
}

impl OutputLimit {
    pub(super) fn new(text: &str, constraint: Constraint, place: &Place) -> Result<Self> {
        let relation = match &constraint {
            Constraint::Plain(comparison) => comparison.relation,
            Constraint::Share { relation, .. } => *relation,
        };
        let direction = relation.direction().ok_or_else(|| {
            Error::input(format!("runs cannot show that `{text}` holds exactly"))
                .fix("give a tolerance with two constraints, one with <= and one with >=")
        })?;
        let (kind, quantity, bound, test) = match constraint {
            Constraint::Plain(comparison) => {
                let (left, right) = (comparison.left.text(), comparison.right.text());
                let (quantity, bound) = match comparison.right.constant() {
                    Some(bound) => (left.into(), bound),
                    None => (format!("{left} - ({right})"), 0.0),
                };
                (Limit::Mean, quantity, bound, Test::Difference(comparison))
            }
            Constraint::Share { event, share, .. } => {
                let quantity = text.find(['P', 'p']).zip(text.rfind(')'));
                let quantity = quantity.and_then(|(open, close)| text.get(open..=close));
                let kind = Limit::Share { allowed: allowed_share(share, direction) };
                (kind, quantity.unwrap_or(text).into(), share, Test::Event(event))
            }
        };
        Ok(Self { text: text.into(), kind, quantity, bound, direction, test, place: place.clone() })
    }

    /// The same limit with another bound.
    pub(crate) fn with_bound(&self, bound: f64) -> Self {
        let kind = match self.kind {
            Limit::Mean => Limit::Mean,
            Limit::Share { .. } => Limit::Share { allowed: allowed_share(bound, self.direction) },
        };
        let relation = if self.direction > 0.0 { "<=" } else { ">=" };
        Self { text: format!("{} {relation} {bound}", self.quantity), kind, bound, ..self.clone() }
    }

    /// The verdict on a design whose runs gave these excesses.
    fn estimate(&self, excess: &Moments, confidence: Confidence) -> LimitEstimate {
        let interval = self.kind.interval(excess, confidence);
        // Adding the bound back leaves rounding dust where a share is exactly 0.
        let value = |excess: f64| {
            let value = self.bound + self.direction * excess;
            if value.abs() < 1e-13 * self.bound.abs() { 0.0 } else { value }
        };
        let (a, b) = (value(interval.0), value(interval.1));
        let (low, high) = if self.direction > 0.0 { (a, b) } else { (b, a) };
        let (mean, std, n) = (value(excess.mean()), excess.std(), excess.count());
        LimitEstimate {
            constraint: self.text.clone(),
            quantity: self.quantity.clone(),
            bound: self.bound,
            estimate: Estimate { mean, std, low, high, n },
            verdict: Verdict::of(interval),
        }
    }
}

fn allowed_share(bound: f64, direction: f64) -> f64 {
    if direction > 0.0 { bound } else { 1.0 - bound }
}

/// How one design stands against one limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimitEstimate {
    /// The constraint as written.
    pub constraint: String,
    /// What is held to the bound.
    pub quantity: String,
    /// The bound.
    pub bound: f64,
    /// The quantity, with its interval.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// On which side of the bound that interval lies.
    pub verdict: Verdict,
}

impl LimitEstimate {
    /// How a design stands against each limit. In its `record`, their excesses follow `goals` scores.
    ///
    /// A failed run counts as the design's worst, or as a breach where breaches are counted. A
    /// design that fails often is never called feasible on the strength of its other runs.
    /// `jumps` gives those near the design for the limit at a position.
    pub(crate) fn of_record(
        limits: &[OutputLimit],
        record: &Record,
        goals: usize,
        confidence: Confidence,
        jumps: impl Fn(usize) -> Jumps,
    ) -> Vec<Self> {
        let estimate = |(i, limit): (usize, &OutputLimit)| {
            let excess = match limit.kind {
                Limit::Mean => record.moments(goals + i),
                Limit::Share { allowed } => {
                    record.runs().map(|run| run.1.map_or(1.0 - allowed, |s| s[goals + i])).collect()
                }
            };
            let least = if record.unreliable() { Verdict::Undecided } else { Verdict::Feasible };
            let estimate = limit.estimate(&excess, confidence);
            let mut found = Self { verdict: estimate.verdict.max(least), ..estimate };
            if limit.kind == Limit::Mean {
                jumps(i).allow_in_limit(limit, &mut found, confidence);
            }
            found
        };
        limits.iter().enumerate().map(estimate).collect()
    }

    /// The verdict on all of a design's limits: the worst of them.
    pub fn overall(limits: &[Self]) -> Verdict {
        limits.iter().map(|limit| limit.verdict).max().unwrap_or(Verdict::Feasible)
    }
}

/// Other bounds for one limit.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The position of the limit among the study's.
    pub limit: usize,
    /// The bounds.
    pub bounds: Vec<f64>,
}
